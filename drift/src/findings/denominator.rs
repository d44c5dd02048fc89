//! Decides where the number of requests comes from, and for which records it is known.

use std::collections::{HashMap, HashSet};

use chrono::{DateTime, TimeDelta, Utc};
use pawl_schemas::Week;
use pawl_schemas::report::{Denominator, Note, TrafficCount};

use super::Settings;
use super::window::{Record, Window};

/// The chance that a window of steady feeds is said to have an outage.
const FALSE_OUTAGE_CHANCE: f64 = 0.001;
const SHORTEST_OUTAGE: TimeDelta = TimeDelta::hours(1);
/// Traffic counts are used if they cover this share of the failures, or if there is nothing else.
const COUNTED_SHARE: f64 = 0.8;

pub fn choose<'a>(window: &mut Window<'a>, traffic: &'a [TrafficCount], settings: &Settings) {
    let has_successes =
        |current| window.records.iter().any(|r| r.current == current && r.sampled_success().is_some());
    let (before, now) = (has_successes(false), has_successes(true));
    if !traffic.is_empty() {
        if use_counts(window, traffic, settings, if before && now { COUNTED_SHARE } else { 0.0 }) {
            window.denominator = Denominator::TrafficCounts;
            return;
        }
        window.notes.push(Note::TrafficCountsUnused);
    }
    if now {
        window.denominator = Denominator::SampledSuccesses;
        note_sample_rate(window);
    }
    if before || now {
        leave_out_outages(window);
    }
    for record in &mut window.records {
        record.rated &= if record.current { now } else { before };
    }
    window.records.retain(|record| record.failed || record.rated);
}

/// Replaces the successes by those that the counts imply.
fn use_counts<'a>(
    window: &mut Window<'a>,
    traffic: &'a [TrafficCount],
    settings: &Settings,
    least_share: f64,
) -> bool {
    let place = |count: &TrafficCount| {
        let week = window.weeks.binary_search(&Week::containing(count.day)).ok()?;
        let end =
            settings.start_of(count.day + TimeDelta::days(1)) - settings.bounds(window.weeks[week]).start;
        (!window.part_week || end <= window.length).then_some(week)
    };
    let counts: Vec<_> = traffic.iter().filter_map(|count| Some((count, place(count)?))).collect();
    let days: HashSet<_> = counts.iter().map(|(count, _)| count.day).collect();
    let mut requests: HashMap<_, f64> =
        counts.iter().map(|(count, _)| ((count.request_type.as_str(), count.day), count.requests)).collect();

    // A label whose counts have holes would seem to rise and fall with them.
    let failures = || window.records.iter().filter(|record| record.failed && days.contains(&record.day));
    let mut labels: HashMap<&str, (f64, f64, Option<&str>)> = HashMap::new();
    for record in window.records.iter().filter(|record| days.contains(&record.day)) {
        let Some(label) = record.label else { continue };
        let (counted, all, _) = labels.entry(label).or_insert((0.0, 0.0, record.type_id));
        *counted += f64::from(requests.contains_key(&(label, record.day)));
        *all += 1.0;
    }
    labels.retain(|_, (counted, all, _)| *counted >= 0.9 * *all);
    let is_counted = |record: &Record| {
        days.contains(&record.day) && record.label.is_some_and(|label| labels.contains_key(label))
    };
    let covers = |current: bool| {
        let counted = failures().filter(|record| record.current == current && is_counted(record)).count();
        let all = window.records.iter().filter(|record| record.failed && record.current == current).count();
        counted > 0 && counted as f64 >= least_share * all as f64
    };
    if !covers(true) || !covers(false) && window.weeks.len() > 1 {
        return false;
    }

    let seen: HashSet<&str> = window.records.iter().filter_map(|record| record.label).collect();
    window.records.retain(|record| record.failed);
    for record in &mut window.records {
        record.rated = is_counted(record);
        if let Some(requests) = record.label.and_then(|label| requests.get_mut(&(label, record.day))) {
            *requests -= record.weight;
        }
    }
    for (count, week) in counts {
        let name = count.request_type.as_str();
        let known = labels.get_key_value(name);
        if known.is_some() || !seen.contains(name) {
            let successes = requests[&(name, count.day)].max(0.0);
            window.records.push(Record {
                case: None,
                label: Some(name),
                type_id: known.and_then(|(_, &(.., type_id))| type_id),
                week,
                current: week == window.weeks.len() - 1,
                day: count.day,
                failed: false,
                weight: successes,
                variance: successes,
                rated: true,
            });
        }
    }
    true
}

fn note_sample_rate(window: &mut Window) {
    let [baseline, current] = [false, true].map(|current| {
        let successes =
            window.records.iter().filter(|r| r.current == current && r.sampled_success().is_some());
        successes.clone().count() as f64 / successes.map(|record| record.weight).sum::<f64>()
    });
    if (current / baseline).ln().abs() > 0.2 {
        window.notes.push(Note::SampleRateChanged { baseline, current });
    }
}

/// Finds runs of failures with no success among them that are too long for chance.
fn leave_out_outages(window: &mut Window) {
    let time = |record: &Record| record.case.expect("there are no traffic counts").occurred_at;
    let is_success = |record: &Record| record.sampled_success().is_some();
    let records = &window.records;
    let successes = records.iter().filter(|record| is_success(record)).count() as f64;
    let weight = |failed| records.iter().filter(|r| r.failed == failed).map(|r| r.weight).sum::<f64>();
    let seconds = window.length.as_seconds_f64() * window.weeks.len() as f64;
    // When the agent itself is down, all requests fail: then failures come at the pace of requests, not their own.
    let fastest_pace =
        (weight(true) * (weight(true) + weight(false))).sqrt().max(2.0 * weight(true)) / seconds;

    // The share of successes is taken week by week, since their sample rate may change.
    let mut shares = vec![(0.0, 0.0); window.weeks.len()];
    for record in records {
        shares[record.week].0 += f64::from(is_success(record));
        shares[record.week].1 += 1.0;
    }
    let surprise = |record: &Record| match shares[record.week] {
        (0.0, _) => -(1.0 - successes / records.len() as f64).ln(),
        (successes, all) => -(1.0 - successes / all).ln(),
    };

    let mut outages: Vec<(std::ops::Range<usize>, DateTime<Utc>, DateTime<Utc>)> = Vec::new();
    let mut start = 0;
    for run in records.split(is_success) {
        if let [first, .., last] = run {
            let length = time(last) - time(first);
            let pace = run.iter().map(|record| record.weight).sum::<f64>() / length.as_seconds_f64();
            let is_unlikely = run.iter().map(surprise).sum::<f64>() > (successes / FALSE_OUTAGE_CHANCE).ln();
            if is_unlikely && length >= SHORTEST_OUTAGE && pace <= fastest_pace {
                outages.push((start..start + run.len(), time(first), time(last)));
            }
        }
        start += run.len() + 1;
    }
    for (run, from, to) in outages {
        window.records[run].iter_mut().for_each(|record| record.rated = false);
        window.notes.push(Note::SuccessFeedOutage { from, to });
    }
}
