//! Whether traffic or the failure rate explains a set's growth.

use pawl_schemas::report::{Estimate, Verdict};

use super::contrast::Trials;
use super::tally::{Periods, Sum, Tally, ratio_estimate};

/// From this many times its usual share up, the baseline hardly had a type: what it had may be strays that
/// only look alike.
const NEW_GROWTH: f64 = 7.0;
const SHOWN: f64 = 0.05;
/// A type with more traffic has regressed as well if its rate grew this much, and this surely. The bar is high
/// since the set was chosen for its many failures.
const ALSO_WORSE: (f64, f64) = (1.5, 0.001);

/// One set of records against the usual ones.
pub struct Reading {
    set: Periods,
    usual: Periods,
}

impl Reading {
    pub fn new(set: Periods, usual: Periods) -> Self {
        Self { set, usual }
    }

    pub fn verdict(&self) -> Verdict {
        let padded = self.set.padded(self.usual);
        let growth = |of: fn(Tally) -> Sum| padded.growth(of) / self.usual.growth(of);
        let has_requests = self.set.current.requests().weight > 0.0;
        if !self.usual.has_rates() || !has_requests {
            let had_successes = self.set.baseline.successes.weight > self.set.current.failures.weight;
            let is_new = growth(|tally| tally.failures) >= NEW_GROWTH && !had_successes;
            return if is_new { Verdict::NewDemand } else { Verdict::FailureGrowth };
        }

        let rated = |periods: Periods| [periods.current.rated_failures, periods.baseline.rated_failures];
        let failures = Trials::new(rated(self.set), rated(self.usual));
        let [_, successes] = Trials::of(self.set, self.usual);
        let worse = failures.against(successes).p_value();
        let traffic = ratio(self.set, self.usual, Tally::requests).map_or(f64::INFINITY, |ratio| ratio.value);
        let rate = growth(|tally| tally.rated_failures) / traffic;
        let traffic_variance =
            padded.current.requests().log_variance() + padded.baseline.requests().log_variance();
        let busier = super::contrast::upper_tail(growth(Tally::requests).ln() / traffic_variance.sqrt());
        let is_busier = busier <= 2.0 * SHOWN || successes.contrast().p_value() <= SHOWN;

        if traffic >= NEW_GROWTH && (is_busier || self.set.baseline.failures.weight == 0.0) {
            Verdict::NewDemand
        } else if worse <= SHOWN && rate > traffic || worse <= ALSO_WORSE.1 && rate >= ALSO_WORSE.0 {
            Verdict::Regression
        } else if is_busier && traffic >= rate {
            Verdict::DemandGrowth
        } else {
            Verdict::FailureGrowth
        }
    }

    /// The failures that the set would have had, had it moved with the usual records.
    pub fn expected_failures(&self) -> f64 {
        let growth = self.usual.growth(|tally| tally.failures);
        if growth.is_finite() { self.set.baseline.failures.weight * growth } else { 0.0 }
    }

    pub fn failure_ratio(&self) -> Option<Estimate> {
        ratio(self.set, self.usual, |tally| tally.failures)
    }

    pub fn traffic_ratio(&self) -> Option<Estimate> {
        ratio(self.set, self.usual, Tally::requests).filter(|_| self.usual.has_rates())
    }

    pub fn rate_ratio(&self) -> Option<Estimate> {
        let Periods { current, baseline } = self.set.padded(self.usual);
        let variance = |tally: Tally| (1.0 - tally.rate()).powi(2) * tally.log_odds_variance();
        let value = self.set.current.rate() / self.set.baseline.rate();
        (self.usual.has_rates() && value.is_normal())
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
