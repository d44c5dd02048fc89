//! What a set of records is measured against: how the rest of the traffic moved.

use super::contrast::{Contrast, Trials};
use super::tally::{Periods, Sum, Tally};

#[derive(Debug, Clone, Copy)]
pub struct Usual {
    pub periods: Periods,
    /// How much the odds of failing grew within types. Never below 1: a type that did not share an improvement
    /// has not regressed.
    pub worsening: f64,
}

impl Usual {
    /// `floor` is the least growth of failures, and of successes, to measure against.
    pub fn new(mut periods: Periods, floor: [f64; 2], worsening: f64) -> Self {
        let lift = |floor: f64, growth: f64| {
            Some(floor / growth).filter(|lift| lift.is_finite()).unwrap_or(1.0).max(1.0)
        };
        let failures = lift(floor[0], periods.growth(|tally| tally.failures));
        let successes = lift(floor[1], periods.growth(|tally| tally.successes));
        let current = &mut periods.current;
        for (sum, lift) in [
            (&mut current.failures, failures),
            (&mut current.rated_failures, failures),
            (&mut current.successes, successes),
        ] {
            *sum = Sum { weight: sum.weight * lift, variance: sum.variance * lift };
        }
        Self { periods, worsening: worsening.max(1.0) }
    }

    /// Whether the set's failures grew more than its own successes explain.
    pub fn rate_contrast(&self, set: Periods) -> Contrast {
        // Rated failures and successes cover the same time, so only sample rates and the worsening set their chances.
        let trials = |of: fn(Tally) -> Sum, growth: f64| {
            let usual = |tally, weight| Sum { weight, variance: weight * of(tally).unit().unwrap_or(1.0) };
            Trials::new(
                [set.current, set.baseline].map(of),
                [usual(self.periods.current, growth), usual(self.periods.baseline, 1.0)],
            )
        };
        trials(|tally| tally.rated_failures, self.worsening).against(trials(|tally| tally.successes, 1.0))
    }
}

/// The growth of failures per `denominator` within strata, pooled as Mantel and Haenszel did.
pub fn ratio_within(strata: &[Periods], denominator: fn(Tally) -> Sum) -> Option<f64> {
    let (mut observed, mut expected) = (0.0, 0.0);
    for &Periods { current, baseline } in strata {
        let requests = (current.requests() + baseline.requests()).weight.max(f64::MIN_POSITIVE);
        observed += current.rated_failures.weight * denominator(baseline).weight / requests;
        expected += baseline.rated_failures.weight * denominator(current).weight / requests;
    }
    Some(observed / expected).filter(|ratio| ratio.is_finite())
}
