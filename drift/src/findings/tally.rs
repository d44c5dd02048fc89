//! Weighted sums of records, and the rates and ratios that follow from them.

use std::ops::{Add, AddAssign};

use pawl_schemas::Judgement;
use pawl_schemas::report::{Estimate, Figures, WeekFigures};

use super::window::{Record, Window};

const Z_95: f64 = 1.96;

/// A number of requests, estimated from a sample of them.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Sum {
    pub weight: f64,
    pub variance: f64,
}

impl Sum {
    /// The requests that one record typically stands for.
    pub fn unit(self) -> Option<f64> {
        (self.weight > 0.0).then(|| self.variance / self.weight)
    }

    /// The number of equal records that would tell as much.
    pub fn effective_count(self) -> f64 {
        self.unit().map_or(0.0, |unit| self.weight / unit)
    }

    /// With half a record more, so that none at all still has a logarithm. `like` tells the size of a record
    /// when there is none.
    pub fn padded(self, like: Self) -> Self {
        let unit = self.unit().or(like.unit()).unwrap_or(1.0);
        self + Self { weight: 0.5 * unit, variance: 0.5 * unit * unit }
    }

    /// The variance of its logarithm.
    pub fn log_variance(self) -> f64 {
        1.0 / self.effective_count()
    }
}

impl Add for Sum {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { weight: self.weight + other.weight, variance: self.variance + other.variance }
    }
}

impl AddAssign for Sum {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Tally {
    pub failures: Sum,
    /// Those of the failures that count in rates.
    pub rated_failures: Sum,
    pub successes: Sum,
}

impl Tally {
    pub fn of<'r>(records: impl IntoIterator<Item = &'r Record<'r>>) -> Self {
        let mut tally = Self::default();
        records.into_iter().for_each(|record| tally.count(record));
        tally
    }

    pub fn count(&mut self, record: &Record) {
        let sum = Sum { weight: record.weight, variance: record.variance };
        *if record.failed { &mut self.failures } else { &mut self.successes } += sum;
        if record.failed && record.rated {
            self.rated_failures += sum;
        }
    }

    pub fn requests(self) -> Sum {
        self.rated_failures + self.successes
    }

    pub fn rate(self) -> f64 {
        self.rated_failures.weight / self.requests().weight
    }

    /// See [`Sum::padded`].
    pub fn padded(self, like: Self) -> Self {
        Self {
            failures: self.failures.padded(like.failures),
            rated_failures: self.rated_failures.padded(like.failures),
            successes: self.successes.padded(like.successes),
        }
    }

    /// The variance of the log odds of failing.
    pub fn log_odds_variance(self) -> f64 {
        self.rated_failures.log_variance() + self.successes.log_variance()
    }

    fn rate_estimate(self, whole: Self) -> Option<Estimate> {
        let (value, padded) = (Some(self.rate()).filter(|rate| rate.is_finite())?, self.padded(whole));
        let odds = ratio_estimate(
            padded.rated_failures.weight / padded.successes.weight,
            padded.log_odds_variance(),
        );
        let rate = |odds: f64| odds / (1.0 + odds);
        Some(Estimate { value, low: rate(odds.low).min(value), high: rate(odds.high).max(value) })
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.failures += other.failures;
        self.rated_failures += other.rated_failures;
        self.successes += other.successes;
    }
}

/// One set of records, in the week and in its baseline.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Periods {
    pub current: Tally,
    pub baseline: Tally,
}

impl Periods {
    pub fn of<'r>(records: impl IntoIterator<Item = &'r Record<'r>>) -> Self {
        let mut periods = Self::default();
        records.into_iter().for_each(|record| periods.count(record));
        periods
    }

    pub fn count(&mut self, record: &Record) {
        if record.current { &mut self.current } else { &mut self.baseline }.count(record);
    }

    pub fn padded(self, like: Self) -> Self {
        Self { current: self.current.padded(like.current), baseline: self.baseline.padded(like.baseline) }
    }

    pub fn without(self, part: Self) -> Self {
        let sum = |whole: Sum, part: Sum| {
            let rest = Sum { weight: whole.weight - part.weight, variance: whole.variance - part.variance };
            // Anything less than one request is rounding error.
            if rest.weight.min(rest.variance) < 0.5 { Sum::default() } else { rest }
        };
        let tally = |whole: Tally, part: Tally| Tally {
            failures: sum(whole.failures, part.failures),
            rated_failures: sum(whole.rated_failures, part.rated_failures),
            successes: sum(whole.successes, part.successes),
        };
        Self { current: tally(self.current, part.current), baseline: tally(self.baseline, part.baseline) }
    }

    /// Whether both periods have traffic data.
    pub fn has_rates(self) -> bool {
        self.current.successes.weight > 0.0 && self.baseline.successes.weight > 0.0
    }

    /// How many times the baseline's amount the week has.
    pub fn growth(self, of: impl Fn(Tally) -> Sum) -> f64 {
        of(self.current).weight / of(self.baseline).weight
    }
}

impl AddAssign for Periods {
    fn add_assign(&mut self, other: Self) {
        self.current += other.current;
        self.baseline += other.baseline;
    }
}

impl std::iter::Sum for Periods {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut total = Self::default();
        parts.for_each(|part| total += part);
        total
    }
}

pub fn ratio_estimate(value: f64, log_variance: f64) -> Estimate {
    let margin = (Z_95 * log_variance.sqrt()).exp();
    Estimate { value, low: value / margin, high: value * margin }
}

/// The figures of some of a period's records; `whole` is the tally of all of them.
pub fn figures<'r>(records: impl IntoIterator<Item = &'r Record<'r>>, whole: Tally) -> Figures {
    let (mut figures, mut tally) = (Figures::default(), Tally::default());
    for record in records {
        tally.count(record);
        figures.success_cases += u64::from(record.sampled_success().is_some());
        if let Some(case) = record.case.filter(|_| record.failed) {
            figures.failed_cases += 1;
            *match case.judgement {
                Judgement::Confirmed => &mut figures.confirmed,
                Judgement::Unreviewed => &mut figures.unreviewed,
                Judgement::Right => &mut figures.right,
                Judgement::Dismissed => &mut figures.dismissed,
            } += 1;
        }
    }
    let has_traffic = whole.requests().weight > 0.0;
    Figures {
        failures: tally.failures.weight,
        requests: has_traffic.then_some(tally.requests().weight),
        failure_rate: tally.rate_estimate(whole),
        ..figures
    }
}

/// The figures of the week, and of its baseline.
pub fn period_figures<'r>(
    records: impl Iterator<Item = &'r Record<'r>> + Clone,
    whole: Periods,
) -> [Figures; 2] {
    [(true, whole.current), (false, whole.baseline)]
        .map(|(current, whole)| figures(records.clone().filter(|record| record.current == current), whole))
}

pub fn weekly_figures<'r>(
    records: impl Iterator<Item = &'r Record<'r>> + Clone,
    window: &Window,
) -> Vec<WeekFigures> {
    let of_week = |(index, &week)| {
        let whole = Tally::of(window.records.iter().filter(|record| record.week == index));
        WeekFigures { week, figures: figures(records.clone().filter(|record| record.week == index), whole) }
    };
    window.weeks.iter().enumerate().map(of_week).collect()
}
