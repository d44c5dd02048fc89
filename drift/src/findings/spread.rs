//! A regression that is spread over all types, in all traffic or in one segment of it.
//!
//! Rates are compared within each stratum of like requests and then pooled (Mantel and Haenszel), so a shift
//! of traffic towards harder or easier types neither makes nor hides one.

use std::collections::BTreeMap;

use pawl_schemas::report::Estimate;

use super::contrast::Contrast;
use super::describe::Scope;
use super::tally::{Periods, Sum, Tally, ratio_estimate};
use super::usual::{Usual, ratio_within};
use super::window::{Record, Window};
use super::wobble::{RATE_SHARE, against_others, excess_variance};

const LEAST_RATIO: f64 = 1.2;
/// A segment with fewer of the week's failures is not tested.
const LEAST_SEGMENT_FAILURES: usize = 20;
/// If requests fell below this pace and failures stayed under that, lost successes explain the higher rate too.
const FEED_SHIFT_PACES: (f64, f64) = (0.8, 1.3);

pub struct Spread {
    pub records: Vec<usize>,
    pub scope: Scope,
    pub rate_ratio: Estimate,
    /// Adjusted for the segments tried.
    pub p_value: f64,
}

/// Tests `records`; failing that, each of their segments.
pub fn spread(
    window: &Window,
    records: &[usize],
    strata: &[usize],
    least_wobble: f64,
    level: f64,
) -> Option<Spread> {
    let mut segments: BTreeMap<(&String, &String), Vec<usize>> = BTreeMap::new();
    for &index in records {
        for segment in window.records[index].case.iter().flat_map(|case| &*case.segments) {
            segments.entry(segment).or_default().push(index);
        }
    }
    segments.retain(|_, part| {
        let failures = window.select(part).filter(|record| record.failed && record.current).count();
        failures >= LEAST_SEGMENT_FAILURES && part.len() < records.len()
    });
    let adjusted = |part: &[usize], tests: usize| {
        let found = test(window, part, strata, least_wobble)?;
        Some(Spread { p_value: found.p_value * tests as f64, ..found }).filter(|found| found.p_value <= level)
    };
    // Half of the level goes to the whole, and half to the segments.
    adjusted(records, if segments.is_empty() { 1 } else { 2 }).or_else(|| {
        let found = segments.iter().filter_map(|(&(name, value), part)| {
            Some(Spread {
                scope: Scope::Segment(name.clone(), value.clone()),
                ..adjusted(part, 2 * segments.len())?
            })
        });
        found.min_by(|a, b| a.p_value.total_cmp(&b.p_value))
    })
}

/// The pace of successes against their usual one, if they fell away while failures went on as usual.
pub fn feed_shift<'r>(window: &Window, records: impl Iterator<Item = &'r Record<'r>> + Clone) -> Option<f64> {
    let mut failures = vec![0.0; window.weeks.len()];
    records.clone().filter(|record| record.failed).for_each(|record| failures[record.week] += record.weight);
    let current = failures.pop()?;
    failures.sort_by(f64::total_cmp);
    let failure_pace = current / failures.get(failures.len() / 2)?;
    // Through the failures, so that the time of an outage is left out.
    let periods = Periods::of(records);
    let pace = |of: fn(Tally) -> Sum| {
        failure_pace * periods.growth(of) / periods.growth(|tally| tally.rated_failures)
    };
    (pace(Tally::requests) < FEED_SHIFT_PACES.0 && failure_pace < FEED_SHIFT_PACES.1)
        .then(|| pace(|tally| tally.successes))
}

fn test(window: &Window, records: &[usize], strata: &[usize], least_wobble: f64) -> Option<Spread> {
    let weeks = window.baseline_weeks().len();
    let mut tallies: BTreeMap<usize, Vec<Tally>> = BTreeMap::new();
    for &index in records {
        let record = &window.records[index];
        tallies.entry(strata[index]).or_insert_with(|| vec![Tally::default(); weeks + 1])[record.week]
            .count(record);
    }
    let week_against = |week: usize, others: usize| -> Vec<Periods> {
        tallies.values().map(|tallies| against_others(&tallies[..others], week)).collect()
    };
    let history: Vec<Contrast> = (0..weeks).map(|week| within_strata(&week_against(week, weeks))).collect();
    let strata = week_against(weeks, weeks + 1);
    let contrast =
        within_strata(&strata).allowing(excess_variance(&history, weeks, RATE_SHARE * least_wobble));

    let ratio = ratio_within(&strata, Tally::requests)?;
    let variance = (1.0 - strata.into_iter().sum::<Periods>().current.rate()).powi(2) / contrast.variance;
    (ratio >= LEAST_RATIO && contrast.variance > 0.0).then(|| Spread {
        records: records.to_vec(),
        scope: Scope::AllTypes,
        rate_ratio: ratio_estimate(ratio, variance),
        p_value: contrast.p_value(),
    })
}

fn within_strata(strata: &[Periods]) -> Contrast {
    let unchanged = Usual { periods: strata.iter().copied().sum(), worsening: 1.0 };
    strata.iter().map(|&stratum| unchanged.rate_contrast(stratum)).fold(Contrast::default(), Contrast::pooled)
}
