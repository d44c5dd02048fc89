//! How strongly a set's counts speak for a change of any kind: a Bayes factor against no change.

use crate::findings::contrast::{Contrast, Trials};
use crate::findings::tally::{Periods, Sum};
use crate::findings::wobble::Wobble;

/// Ratios to the baseline, each with its prior weight. Fixed ratios, unlike a fitted one, do not make much of
/// a handful of cases that happen to share a week.
const FAILURE_GROWTHS: &[(f64, f64)] = &[(1.5, 0.05), (2.0, 0.1), (3.0, 0.1), (5.0, 0.1)];
const DEMAND_GROWTHS: &[(f64, f64)] =
    &[(1.5, 0.05), (2.0, 0.1), (3.0, 0.1), (5.0, 0.1), (10.0, 0.1), (30.0, 0.1)];
const RATE_GROWTHS: &[(f64, f64)] = &[(1.5, 0.025), (2.0, 0.025), (3.0, 0.025), (5.0, 0.025)];

/// A contrast weaker than this is not worth working out.
const LEAST_Z: f64 = 1.0;

pub struct Scale {
    pub usual: Periods,
    /// For each contrast, the variance of its log odds that does not come from the set's own counts.
    allowances: [f64; 3],
}

impl Scale {
    pub fn new(usual: Periods, wobble: Wobble) -> Self {
        let uncertainty = |current: Sum, baseline: Sum| current.log_variance() + baseline.log_variance();
        let failures = uncertainty(usual.current.failures, usual.baseline.failures);
        let successes = uncertainty(usual.current.successes, usual.baseline.successes);
        let both = 1.0 / (1.0 / failures + 1.0 / successes);
        let allowances = [wobble.volume + failures, wobble.volume + both, wobble.rate + failures + successes];
        // A class that one period lacks has no trials either.
        Self {
            usual,
            allowances: allowances.map(|allowance| if allowance.is_finite() { allowance } else { 0.0 }),
        }
    }

    pub fn log_factor(&self, set: Periods) -> f64 {
        self.weigh(contrasts(Trials::of(set, self.usual)))
    }

    /// For counts that were dealt by chance alone, and so lack the wobble of real weeks.
    pub fn log_factor_of_dealt(&self, trials: [Trials; 2]) -> f64 {
        let mut contrasts = contrasts(trials);
        for (contrast, allowance) in contrasts.iter_mut().zip(self.allowances) {
            contrast.excess *= (1.0 + allowance * contrast.variance).sqrt();
        }
        self.weigh(contrasts)
    }

    fn weigh(&self, contrasts: [Contrast; 3]) -> f64 {
        let mut total = f64::NEG_INFINITY;
        let kinds = [FAILURE_GROWTHS, DEMAND_GROWTHS, RATE_GROWTHS];
        for ((contrast, allowance), growths) in contrasts.into_iter().zip(self.allowances).zip(kinds) {
            let contrast = contrast.allowing(allowance);
            if contrast.z() > LEAST_Z {
                total = growths.iter().fold(total, |total, &(ratio, weight)| {
                    log_sum(total, contrast.log_likelihood(ratio) + weight.ln())
                });
            }
        }
        total
    }
}

/// More failures; more of both; more failures for its successes.
fn contrasts([failures, successes]: [Trials; 2]) -> [Contrast; 3] {
    [failures.contrast(), failures.contrast().pooled(successes.contrast()), failures.against(successes)]
}

fn log_sum(a: f64, b: f64) -> f64 {
    a.max(b) + (-(a - b).abs()).exp().ln_1p()
}
