//! The one statistical comparison behind every test: of these cases, how many more fell in the week than
//! would by chance?

use statrs::function::erf::erfc;

use super::tally::{Periods, Sum};

/// Cases of one class as a binomial experiment, in which each falls in the week or in the baseline.
#[derive(Debug, Clone, Copy, Default)]
pub struct Trials {
    pub current: f64,
    pub all: f64,
    /// The chance of falling in the week if nothing changed.
    pub chance: f64,
}

impl Trials {
    /// Counts each period in its own records, so that a change of sample rate, even for one type, moves the
    /// chance along with the counts. `usual` gives the two periods' sums over cases that did not change.
    pub fn new([current, baseline]: [Sum; 2], [usual_current, usual_baseline]: [Sum; 2]) -> Self {
        let (Some(usual_now), Some(usual_before)) = (usual_current.unit(), usual_baseline.unit()) else {
            return Self::default();
        };
        // With no case in the baseline its sample rate is unknown: assume the one that makes less of the week.
        let assumed = usual_before / current.unit().map_or(usual_now, |now| now.min(usual_now));
        let units = baseline.unit().zip(current.unit()).map_or(assumed, |(before, now)| before / now);
        let odds = usual_current.weight / usual_baseline.weight * units;
        let current = current.effective_count();
        Self { current, all: current + baseline.effective_count(), chance: odds / (1.0 + odds) }
    }

    /// The trials of a set's failures, and of its successes.
    pub fn of(set: Periods, usual: Periods) -> [Self; 2] {
        let failures = |of: Periods| [of.current.failures, of.baseline.failures];
        let successes = |of: Periods| [of.current.successes, of.baseline.successes];
        [Self::new(failures(set), failures(usual)), Self::new(successes(set), successes(usual))]
    }

    pub fn contrast(self) -> Contrast {
        let Self { current, all, chance } = self;
        Contrast { excess: current - all * chance, variance: all * chance * (1.0 - chance), chance }
    }

    /// Against successes of the same set: is the week's share of failures higher, whatever the traffic did?
    pub fn against(self, successes: Self) -> Contrast {
        let odds = |trials: Self| trials.chance / (1.0 - trials.chance);
        let (ratio, current) = (odds(self) / odds(successes), self.current + successes.current);
        // The table with these margins and that odds ratio (Cornfield), in a form that is stable at a ratio of 1.
        let b = successes.all - current + ratio * (self.all + current);
        let c = ratio * self.all * current;
        let expected = 2.0 * c / (b + (b * b - 4.0 * (ratio - 1.0) * c).max(0.0).sqrt());
        let cells = [expected, self.all - expected, current - expected, successes.all - current + expected];
        if !cells.iter().all(|&cell| cell > 1e-9) {
            return Contrast::default();
        }
        let variance = 1.0 / cells.iter().map(|cell| 1.0 / cell).sum::<f64>();
        Contrast { excess: self.current - expected, variance, chance: expected / self.all }
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Contrast {
    /// Cases in the week beyond those expected.
    pub excess: f64,
    /// The variance of the excess by chance alone; its inverse is the variance of the log odds ratio.
    pub variance: f64,
    /// The share of the cases that is expected in the week.
    pub chance: f64,
}

impl Contrast {
    /// Two independent contrasts as one.
    pub fn pooled(self, other: Self) -> Self {
        let variance = self.variance + other.variance;
        let chance =
            (self.chance * self.variance + other.chance * other.variance) / variance.max(f64::MIN_POSITIVE);
        Self { excess: self.excess + other.excess, variance, chance }
    }

    /// Discounted for a further variance of the log odds, which no number of cases reduces.
    pub fn allowing(self, log_variance: f64) -> Self {
        let inflation = 1.0 + log_variance * self.variance;
        Self { excess: self.excess / inflation, variance: self.variance / inflation, ..self }
    }

    pub fn z(self) -> f64 {
        if self.variance > 0.0 { self.excess / self.variance.sqrt() } else { 0.0 }
    }

    /// The log likelihood ratio of the odds having grown `ratio` times, against no change.
    pub fn log_likelihood(self, ratio: f64) -> f64 {
        let all = self.variance / (self.chance * (1.0 - self.chance)).max(f64::MIN_POSITIVE);
        (self.excess + all * self.chance) * ratio.ln() - all * (1.0 + self.chance * (ratio - 1.0)).ln()
    }

    /// One-sided, from the likelihood ratio, which holds up with few cases where `z` does not.
    pub fn p_value(self) -> f64 {
        let all = self.variance / (self.chance * (1.0 - self.chance)).max(f64::MIN_POSITIVE);
        let gain = binomial_gain(self.excess + all * self.chance, all, self.chance);
        if self.excess > 0.0 { upper_tail((2.0 * gain).sqrt()) } else { 1.0 }
    }
}

/// The log likelihood ratio of `hits` in `all` at their own share, against `chance`.
pub fn binomial_gain(hits: f64, all: f64, chance: f64) -> f64 {
    let term =
        |count: f64, chance: f64| if count > 0.0 { count * (count / (all * chance)).ln() } else { 0.0 };
    (term(hits, chance) + term(all - hits, 1.0 - chance)).max(0.0)
}

/// The chance that a standard normal value exceeds `z`.
pub fn upper_tail(z: f64) -> f64 {
    0.5 * erfc(z / std::f64::consts::SQRT_2)
}
