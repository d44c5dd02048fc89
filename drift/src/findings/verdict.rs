//! Whether traffic or the failure rate explains a set's growth.

use pawl_schemas::report::{Estimate, Verdict};

use super::contrast::{Trials, upper_tail};
use super::tally::{Periods, Sum, Tally, ratio_estimate};
use super::usual::Usual;

/// From this many times its usual share up, the baseline hardly had a type: what it had may be strays that
/// only look alike.
const NEW_GROWTH: f64 = 8.0;
const SHOWN: f64 = 0.05;
/// A type with more traffic has regressed as well if its rate grew this much, and this surely. The bar is high
/// since the set was chosen for its many failures.
const ALSO_WORSE: (f64, f64) = (1.5, 0.001);

/// Failures that grew less than this against the traffic are no change, even if others' fell.
const LEAST_GROWTH: f64 = 1.25;

/// One set of records against the usual ones.
pub struct Reading {
    set: Periods,
    usual: Usual,
}

impl Reading {
    pub fn new(set: Periods, usual: Usual) -> Self {
        Self { set, usual }
    }

    /// `None` if the set only stood out because the others improved.
    pub fn verdict(&self) -> Option<Verdict> {
        let (set, usual) = (self.set, self.usual.periods);
        let padded = set.padded(usual);
        let growth = |of: fn(Tally) -> Sum| padded.growth(of) / usual.growth(of);
        if !usual.has_rates() || set.current.requests().weight == 0.0 {
            let had_successes = set.baseline.successes.weight > set.current.failures.weight;
            let is_new = growth(|tally| tally.failures) >= NEW_GROWTH && !had_successes;
            return Some(if is_new { Verdict::NewDemand } else { Verdict::FailureGrowth });
        }

        // Failures grew by the product of these two.
        let traffic = set.growth(Tally::requests) / usual.growth(Tally::requests);
        let failures = padded.growth(|tally| tally.rated_failures) / usual.growth(Tally::requests);
        let rate = failures / traffic / self.usual.worsening;

        let worse = self.usual.rate_contrast(set).p_value();
        let noise =
            (padded.current.requests().log_variance() + padded.baseline.requests().log_variance()).sqrt();
        let [_, successes] = Trials::of(set, usual);
        let busier = upper_tail(growth(Tally::requests).ln() / noise).min(successes.contrast().p_value());

        if traffic >= NEW_GROWTH && (busier <= SHOWN || set.baseline.failures.weight == 0.0) {
            Some(Verdict::NewDemand)
        } else if worse <= SHOWN && rate > traffic || worse <= ALSO_WORSE.1 && rate >= ALSO_WORSE.0 {
            // With no more failures than before, lost successes would look the same.
            Some(if failures >= LEAST_GROWTH { Verdict::Regression } else { Verdict::Watch })
        } else if busier <= SHOWN && traffic >= rate.max(LEAST_GROWTH) {
            Some(Verdict::DemandGrowth)
        } else {
            let in_outage = set.current.failures.weight > LEAST_GROWTH * set.current.rated_failures.weight;
            (traffic * rate >= LEAST_GROWTH || in_outage).then_some(Verdict::FailureGrowth)
        }
    }

    /// The failures that the set would have had, had it moved with the usual records.
    pub fn expected_failures(&self) -> f64 {
        let growth = self.usual.periods.growth(|tally| tally.failures);
        if growth.is_finite() { self.set.baseline.failures.weight * growth } else { 0.0 }
    }

    pub fn failure_ratio(&self) -> Option<Estimate> {
        ratio(self.set, self.usual.periods, |tally| tally.failures)
    }

    pub fn traffic_ratio(&self) -> Option<Estimate> {
        ratio(self.set, self.usual.periods, Tally::requests).filter(|_| self.usual.periods.has_rates())
    }

    pub fn rate_ratio(&self) -> Option<Estimate> {
        let Periods { current, baseline } = self.set.padded(self.usual.periods);
        let variance = |tally: Tally| (1.0 - tally.rate()).powi(2) * tally.log_odds_variance();
        let value = self.set.current.rate() / self.set.baseline.rate();
        (self.usual.periods.has_rates() && value.is_normal())
            .then(|| ratio_estimate(value, variance(current) + variance(baseline)))
    }
}

/// The set's growth against the usual growth.
fn ratio(set: Periods, usual: Periods, of: fn(Tally) -> Sum) -> Option<Estimate> {
    let value = set.growth(of) / usual.growth(of);
    let padded = set.padded(usual);
    let sums = [padded.current, padded.baseline, usual.current, usual.baseline].map(of);
    value.is_normal().then(|| ratio_estimate(value, sums.iter().map(|sum| sum.log_variance()).sum()))
}
