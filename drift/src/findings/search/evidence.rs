//! How strongly a set's counts speak for a change of any kind, against no change.

use super::candidates::Candidate;
use super::floor::Floor;
use crate::findings::contrast::{Contrast, Trials};
use crate::findings::tally::{Periods, Sum};
use crate::findings::usual::{Usual, ratio_within};
use crate::findings::wobble::Wobble;

/// Ratios to the baseline, each with its prior weight. Fixed ratios, unlike a fitted one, do not make much of
/// a handful of cases that happen to share a week.
const GROWTHS: &[(f64, f64)] = &[(1.5, 0.02), (2.0, 0.08), (3.0, 0.15), (5.0, 0.1)];
const RATE_GROWTHS: &[(f64, f64)] = &[(1.5, 0.01), (2.0, 0.02), (3.0, 0.02), (5.0, 0.02)];
const NOVELTIES: &[(f64, f64)] = &[(10.0, 0.1), (40.0, 0.13)];

/// A contrast weaker than this is not worth working out.
const LEAST_Z: f64 = 1.5;
/// The allowance when there is nothing to measure against.
const BOUNDLESS: f64 = 1e9;

/// For each of a set's three contrasts, the variance of its log odds that does not come from its own counts.
pub type Allowances = [f64; 3];

/// Measures sets against the other free sites.
pub struct Scale {
    free: Periods,
    floor: Floor,
    worsening: f64,
    wobble: Wobble,
}

impl Scale {
    pub fn new(free_strata: &[Periods], floor: Floor, wobble: Wobble) -> Self {
        let worsening = ratio_within(free_strata, |tally| tally.successes).unwrap_or(1.0);
        Self { free: free_strata.iter().copied().sum(), floor, worsening, wobble }
    }

    pub fn usual_without(&self, set: Periods) -> Usual {
        Usual::new(self.free.without(set), self.floor.for_set(set, self.free), self.worsening)
    }

    pub fn allowances(&self, set: Periods) -> Allowances {
        let Periods { current, baseline } = self.free.without(set);
        let uncertainty = |current: Sum, baseline: Sum| current.log_variance() + baseline.log_variance();
        let failures = uncertainty(current.failures, baseline.failures);
        let successes = uncertainty(current.successes, baseline.successes);
        let both = 1.0 / (1.0 / failures + 1.0 / successes);
        let Wobble { volume, rate } = self.wobble;
        [volume + failures, volume + both, rate + failures + successes]
            .map(|allowance| allowance.min(BOUNDLESS))
    }

    /// The log of the candidate's prior times the Bayes factor of `set`, which is what is left of it.
    pub fn score(&self, set: Periods, candidate: &Candidate) -> f64 {
        let usual = self.usual_without(set);
        let [failures, successes] = Trials::of(set, usual.periods).map(Trials::contrast);
        weigh(
            [failures, failures.pooled(successes), usual.rate_contrast(set)],
            self.allowances(set),
            candidate,
        )
    }
}

/// As [`Scale::score`], for counts that were dealt by chance alone, to which it adds the noise that is allowed for.
pub fn dealt_score([failures, successes]: [Trials; 2], allowances: Allowances, candidate: &Candidate) -> f64 {
    let mut contrasts =
        [failures.contrast(), failures.contrast().pooled(successes.contrast()), failures.against(successes)];
    for (contrast, allowance) in contrasts.iter_mut().zip(allowances) {
        let inflation = 1.0 + allowance * contrast.variance;
        let excess = contrast.excess * if allowance < BOUNDLESS { inflation.sqrt() } else { 0.0 };
        // Wobble multiplies, so it adds more cases than it takes away.
        let log_odds = (1.0 - 1.0 / inflation) * excess / contrast.variance.max(f64::MIN_POSITIVE);
        contrast.excess = excess * (1.0 + (0.5 - contrast.chance) * log_odds.clamp(-1.0, 1.0));
    }
    weigh(contrasts, allowances, candidate)
}

/// The contrasts are: more failures; more of both; more failures for its successes.
fn weigh(contrasts: [Contrast; 3], allowances: Allowances, candidate: &Candidate) -> f64 {
    let [failures, both, rate] = std::array::from_fn(|i| contrasts[i].allowing(allowances[i]));
    let kinds = [
        (failures, GROWTHS, candidate.prior),
        (both, GROWTHS, candidate.prior),
        (both, NOVELTIES, candidate.prior_if_new),
        (rate, RATE_GROWTHS, candidate.prior),
    ];
    let (mut top, mut sum) = (0.0, 0.0);
    for (contrast, growths, prior) in kinds.into_iter().filter(|(contrast, ..)| contrast.z() > LEAST_Z) {
        for &(ratio, weight) in growths {
            // The sum is kept as a multiple of the largest likelihood so far, which could overflow.
            let likelihood = contrast.log_likelihood(ratio);
            if likelihood > top {
                (top, sum) = (likelihood, sum * f64::exp(top - likelihood) + prior * weight);
            } else {
                sum += prior * weight * f64::exp(likelihood - top);
            }
        }
    }
    if sum > 0.0 { top + sum.ln() } else { f64::NEG_INFINITY }
}
