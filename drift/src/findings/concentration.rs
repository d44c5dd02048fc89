//! The versions, segments and failure modes in which a regression is concentrated.

use std::collections::BTreeMap;

use pawl_schemas::report::{Concentration, Dimension};
use pawl_schemas::request_type::Observation;
use statrs::distribution::{DiscreteCDF, Hypergeometric};

use super::onset::Exposed;
use super::window::Record;

const LEVEL: f64 = 0.05;
/// A version may fit the failures this much worse than the likeliest onset day, which was free to fit them.
const VERSION_SLACK: f64 = 3.0;
/// A segment's odds among the failures must have grown this many times more than in other traffic.
const SEGMENT_ODDS: f64 = 2.0;

type Trait<'a> = (Dimension, &'a str, &'a str);

/// A value is a concentration if its share of the set's failures rose, it holds half of the excess, and that is
/// not just because traffic moved to it.
pub fn concentrations(exposed: &Exposed, expected_failures: f64, onset_gain: f64) -> Vec<Concentration> {
    let (failures, reference) = (Counts::of(&exposed.failures), Counts::of(&exposed.reference));
    let [before, now] = failures.all;
    let weight: f64 =
        exposed.failures.iter().filter(|(record, _)| record.current).map(|(r, _)| r.weight).sum();
    let expected_share = (expected_failures / weight).min(1.0);
    let common: Vec<_> = failures.with.iter().filter(|(_, [_, cases])| 5 * cases >= now.max(1)).collect();

    let mut found = Vec::new();
    for &(&(dimension, name, value), &[earlier, cases]) in &common {
        let (share, usual_share) = (cases as f64 / now as f64, earlier as f64 / before.max(1) as f64);
        let holds_excess = share - expected_share * usual_share >= 0.5 * (1.0 - expected_share);
        let stands_out = match dimension {
            Dimension::Mode => true,
            Dimension::Segment => {
                failures.odds_growth((dimension, name, value))
                    >= SEGMENT_ODDS * reference.odds_growth((dimension, name, value))
            }
            Dimension::Version => {
                let has_it = |record: &Record| {
                    record.case.is_some_and(|case| case.versions.get(name).is_some_and(|v| v == value))
                };
                reference.with.keys().any(|key| (key.0, key.1) == (dimension, name))
                    && exposed.gain(has_it) >= onset_gain - VERSION_SLACK
            }
        };
        let table =
            Hypergeometric::new(before + now, earlier + cases, now).expect("parts do not exceed the whole");
        let adjusted_p_value = table.sf(cases - 1) * common.len() as f64;
        if holds_excess && stands_out && adjusted_p_value <= LEVEL {
            let (name, value) = (name.into(), value.into());
            found.push(Concentration { dimension, name, value, cases, share, usual_share, adjusted_p_value });
        }
    }
    found.sort_by(|a, b| a.adjusted_p_value.total_cmp(&b.adjusted_p_value));
    found
}

/// Cases in the baseline, and in the week.
struct Counts<'a> {
    all: [u64; 2],
    with: BTreeMap<Trait<'a>, [u64; 2]>,
}

impl<'a> Counts<'a> {
    fn of(records: &[(&Record<'a>, f64)]) -> Self {
        let mut counts = Self { all: [0; 2], with: BTreeMap::new() };
        for (case, period) in
            records.iter().filter_map(|(record, _)| Some((record.case?, usize::from(record.current))))
        {
            counts.all[period] += 1;
            traits(case).for_each(|key| counts.with.entry(key).or_default()[period] += 1);
        }
        counts
    }

    fn odds_growth(&self, key: Trait<'a>) -> f64 {
        let with = self.with.get(&key).copied().unwrap_or_default();
        let odds =
            |period: usize| (with[period] as f64 + 0.5) / ((self.all[period] - with[period]) as f64 + 0.5);
        odds(1) / odds(0)
    }
}

fn traits(case: &Observation) -> impl Iterator<Item = Trait<'_>> {
    let maps = [(Dimension::Version, &*case.versions), (Dimension::Segment, &*case.segments)].into_iter();
    maps.flat_map(|(dimension, map)| {
        map.iter().map(move |(name, value)| (dimension, name.as_str(), value.as_str()))
    })
    .chain(case.mode.as_deref().map(|mode| (Dimension::Mode, "mode", mode)))
}
