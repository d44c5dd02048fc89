//! Splits the change of the overall failure rate into mix, new types and within-type rate.

use pawl_schemas::report::RateSplit;

use super::tally::Periods;

/// `groups` partition the records; each says whether it is new demand.
///
/// The mix is what the week's traffic would have done at the baseline's rates, and the within-type part is the
/// rest. The week's own rate of a group is never needed, which a thin sample of successes would make wild.
pub fn split(groups: &[(Periods, bool)]) -> Option<RateSplit> {
    let whole: Periods = groups.iter().map(|&(group, _)| group).sum();
    if !whole.has_rates() {
        return None;
    }
    let (baseline_rate, current_rate) = (whole.baseline.rate(), whole.current.rate());
    let (mut mix, mut new_types, mut within_types) = (0.0, 0.0, 0.0);
    for &(Periods { current, baseline }, is_new) in groups {
        let [failures, requests] = [current.rated_failures, current.requests()]
            .map(|sum| sum.weight / whole.current.requests().weight);
        if is_new || baseline.requests().weight == 0.0 {
            new_types += failures - requests * baseline_rate;
        } else {
            mix += requests * (baseline.rate() - baseline_rate);
            within_types += failures - requests * baseline.rate();
        }
    }
    Some(RateSplit { baseline_rate, mix, new_types, within_types, current_rate })
}
