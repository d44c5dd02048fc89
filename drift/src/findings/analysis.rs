//! One agent's week, from its data to its part of the report.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use chrono::{DateTime, Utc};
use pawl_schemas::Week;
use pawl_schemas::report::{AgentReport, Comparison, Dimension, Finding, Note, RateSplit, Verdict};

use super::describe::{Conclusion, Scope, causes, describe};
use super::search::search;
use super::spread::{feed_shift, spread};
use super::tally::{Periods, period_figures, weekly_figures};
use super::verdict::Reading;
use super::window::{Record, Window};
use super::{AgentData, Settings, breakdown, coverage, split};

/// The week and its baseline each need this many records to be compared, and this many failures between them.
const LEAST_RECORDS: usize = 10;
/// A finding has at least this many failed cases to act on.
const LEAST_FAILED_CASES: usize = 3;
/// The share of the false-discovery rate that goes to the test for a spread regression.
const SPREAD_SHARE: f64 = 0.1;
/// Seven daily looks at a growing week make about as many false alarms as this many separate tests.
const DAILY_LOOKS: f64 = 3.0;
/// Up to this many times the false-discovery rate, more failures are worth watching.
const WATCHED: f64 = 2.0;

pub fn analyse(
    data: &AgentData,
    settings: &Settings,
    week: Week,
    now: DateTime<Utc>,
) -> (AgentReport, Vec<Finding>) {
    let window = Window::new(data, settings, week, now);
    let whole = Periods::of(&window.records);
    let comparison = comparison(&window);
    let mut notes = window.notes.clone();
    let (conclusions, steady) = if comparison == Comparison::Made {
        conclude(&window, settings, &mut notes)
    } else {
        Default::default()
    };
    let rate_split = rate_split(&window, &conclusions);

    let mut findings: Vec<Finding> =
        conclusions.into_iter().map(|found| describe(found, &window, &steady, data)).collect();
    findings.sort_by(by_urgency);
    let mut keys = HashSet::new();
    findings.iter_mut().for_each(|finding| finding.make_key_distinct(&mut keys));

    let [current, baseline] = period_figures(window.records.iter(), whole);
    let by_type = breakdown::by_type(&window);
    let report = AgentReport {
        agent: data.agent.clone(),
        types_version: data.types.version,
        baseline_weeks: window.baseline_weeks().to_vec(),
        comparison,
        denominator: window.denominator,
        provisional: window.provisional,
        part_week: window.part_week,
        notes,
        current,
        baseline,
        weekly: weekly_figures(window.records.iter(), &window),
        rate_split,
        modes: breakdown::mode_figures(&window, whole, &data.types),
        types: breakdown::type_figures(&by_type, whole, &data.types),
        capability_refresh: coverage::refresh(&by_type, whole, data),
    };
    (report, findings)
}

pub fn by_urgency(a: &Finding, b: &Finding) -> Ordering {
    a.verdict
        .cmp(&b.verdict)
        .then(b.excess_failures().total_cmp(&a.excess_failures()))
        .then(a.agent.cmp(&b.agent))
}

fn comparison(window: &Window) -> Comparison {
    let current = window.records.iter().filter(|record| record.current).count();
    let failures = window.records.iter().filter(|record| record.failed).count();
    if window.baseline_weeks().is_empty() {
        Comparison::NoBaseline
    } else if current.min(window.records.len() - current).min(failures) < LEAST_RECORDS {
        Comparison::TooLittleData
    } else {
        Comparison::Made
    }
}

/// The conclusions, and the records outside every local one.
fn conclude(window: &Window, settings: &Settings, notes: &mut Vec<Note>) -> (Vec<Conclusion>, Vec<usize>) {
    let rate = settings.false_discovery_rate;
    let looks = if window.in_progress { DAILY_LOOKS } else { 1.0 };
    let has_rates = Periods::of(&window.records).has_rates();
    let local_cost = looks / if has_rates { 1.0 - SPREAD_SHARE } else { 1.0 };
    let outcome = search(window, settings.wobble, rate / local_cost, WATCHED * rate / local_cost);

    let conclusion = |records: Vec<usize>, adjusted_p_value: f64| {
        let reading = Reading::new(Periods::of(window.select(&records)), outcome.usual);
        let verdict = match reading.verdict()? {
            verdict if adjusted_p_value <= rate => verdict,
            verdict if verdict.blames_agent() => Verdict::Watch,
            _ => return None,
        };
        Some(Conclusion {
            records,
            verdict,
            scope: Scope::Local,
            expected_failures: reading.expected_failures(),
            failure_ratio: reading.failure_ratio(),
            traffic_ratio: reading.traffic_ratio(),
            rate_ratio: reading.rate_ratio(),
            adjusted_p_value,
        })
    };
    let changes = outcome.changes.into_iter();
    let found: Vec<Conclusion> = changes
        .filter_map(|change| conclusion(change.records, change.adjusted_p_value * local_cost))
        .collect();
    let mut verdicts = vec![None; window.records.len()];
    for alarm in found.iter().filter(|found| found.verdict.is_alarm()) {
        alarm.records.iter().for_each(|&record| verdicts[record] = Some(alarm.verdict));
    }

    let records_where = |keep: fn(Option<Verdict>) -> bool| {
        (0..verdicts.len()).filter(|&record| keep(verdicts[record])).collect::<Vec<_>>()
    };
    let steady = records_where(|verdict| verdict.is_none());
    let known = records_where(|verdict| matches!(verdict, None | Some(Verdict::DemandGrowth)));
    let join = |group: Vec<Conclusion>| {
        let adjusted_p_value = group.iter().map(|part| part.adjusted_p_value).fold(1.0, f64::min);
        let mut records: Vec<usize> = group.into_iter().flat_map(|part| part.records).collect();
        records.sort_unstable();
        conclusion(records, adjusted_p_value)
    };
    let mut conclusions: Vec<Conclusion> =
        by_cause(found, window, &steady).into_iter().filter_map(join).collect();
    conclusions.retain(|found| {
        window.select(&found.records).filter_map(Record::current_failure).count() >= LEAST_FAILED_CASES
    });

    let spread_cost = looks / SPREAD_SHARE;
    if has_rates
        && let Some(found) = spread(window, &known, &outcome.strata, settings.wobble, rate / spread_cost)
    {
        let is_segment = found.scope != Scope::AllTypes;
        let shift = if is_segment {
            feed_shift(window, window.select(&found.records))
        } else {
            feed_shift(window, window.records.iter())
        };
        notes.extend(shift.map(|ratio| Note::SuccessFeedShift { ratio }));
        conclusions.retain(|conclusion| conclusion.verdict.is_alarm());
        conclusions.push(Conclusion {
            expected_failures: Periods::of(window.select(&found.records)).current.failures.weight
                / found.rate_ratio.value,
            records: found.records,
            verdict: if shift.is_some() { Verdict::Watch } else { Verdict::Regression },
            scope: found.scope,
            failure_ratio: Some(found.rate_ratio),
            traffic_ratio: None,
            rate_ratio: Some(found.rate_ratio),
            adjusted_p_value: found.p_value * spread_cost,
        });
    }
    (conclusions, steady)
}

/// Groups the regressions that share a failure mode and the same versions, if any: they are one bug, whichever
/// requests it hurts.
fn by_cause(conclusions: Vec<Conclusion>, window: &Window, steady: &[usize]) -> Vec<Vec<Conclusion>> {
    let mut groups: BTreeMap<_, Vec<Conclusion>> = BTreeMap::new();
    for (place, conclusion) in conclusions.into_iter().enumerate() {
        let (_, concentrations) = causes(&conclusion, window, steady);
        let has_mode = concentrations.iter().any(|found| found.dimension == Dimension::Mode);
        let cause = concentrations.into_iter().filter(|found| found.dimension != Dimension::Segment);
        let cause: BTreeSet<_> = cause.map(|found| (found.name, found.value)).collect();
        groups.entry(if has_mode { Ok(cause) } else { Err(place) }).or_default().push(conclusion);
    }
    groups.into_values().collect()
}

/// Each finding counts as a type of its own, so that the split agrees with the verdicts.
fn rate_split(window: &Window, conclusions: &[Conclusion]) -> Option<RateSplit> {
    let mut owners = vec![None; window.records.len()];
    for (owner, conclusion) in
        conclusions.iter().enumerate().filter(|(_, conclusion)| conclusion.scope == Scope::Local)
    {
        conclusion.records.iter().for_each(|&record| owners[record] = Some(owner));
    }
    let mut groups: BTreeMap<_, (Periods, bool)> = BTreeMap::new();
    for (record, owner) in window.records.iter().zip(owners) {
        let (periods, is_new) = groups.entry(owner.ok_or(record.type_id.or(record.label))).or_default();
        periods.count(record);
        *is_new = owner.is_some_and(|owner| conclusions[owner].verdict == Verdict::NewDemand);
    }
    split::split(&groups.into_values().collect::<Vec<_>>())
}
