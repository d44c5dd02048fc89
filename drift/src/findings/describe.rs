//! Turns a set of records and its verdict into a finding.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use pawl_schemas::report::{Concentration, DayFigures, Estimate, Finding, Verdict};

use super::AgentData;
use super::breakdown::{examples, linked_types};
use super::concentration::concentrations;
use super::onset::{Exposed, onset};
use super::tally::{Periods, Tally, period_figures, weekly_figures};
use super::title::title;
use super::window::{Record, Window};

const MOSTLY_RIGHT: &str =
    "Reviewers found the agent right in most of these cases: look for a change in policy or in the requests.";

#[derive(PartialEq, Eq)]
pub enum Scope {
    /// A set of like requests.
    Local,
    AllTypes,
    /// All types, where a segment has some value.
    Segment(String, String),
}

/// What a test concluded about a set of records.
pub struct Conclusion {
    pub records: Vec<usize>,
    pub verdict: Verdict,
    pub scope: Scope,
    pub expected_failures: f64,
    pub failure_ratio: Option<Estimate>,
    pub traffic_ratio: Option<Estimate>,
    pub rate_ratio: Option<Estimate>,
    pub adjusted_p_value: f64,
}

/// `steady` are the records outside every local change.
pub fn describe(conclusion: Conclusion, window: &Window, steady: &[usize], data: &AgentData) -> Finding {
    let Conclusion { verdict, expected_failures, .. } = conclusion;
    let spread = conclusion.scope != Scope::Local;
    let records = window.select(&conclusion.records);
    let cases: Vec<_> = records.clone().filter_map(Record::current_failure).collect();
    let types = linked_types(&cases, &data.types);
    let [current, baseline] = period_figures(records.clone(), Periods::of(&window.records));

    let (onset, concentrations) = causes(&conclusion, window, steady);

    let subject = types.first().filter(|_| !spread).map_or("", |main| &main.id);
    let identity =
        format!("{:?}", (&data.agent, subject, spread, verdict.blames_agent(), verdict.is_alarm()));
    let is_mostly_right = verdict.blames_agent() && 2 * current.right > current.failed_cases;
    Finding {
        key: format!("{}-{}", window.week(), &blake3::hash(identity.as_bytes()).to_hex()[..8]),
        agent: data.agent.clone(),
        verdict,
        title: title(&conclusion.scope, &types, &cases, window, &data.types),
        action: if is_mostly_right { MOSTLY_RIGHT } else { verdict.action() }.into(),
        spread,
        types,
        case_ids: cases.iter().map(|case| case.case_id.clone()).collect(),
        example_case_ids: examples(&cases),
        current,
        baseline,
        expected_failures,
        failure_ratio: conclusion.failure_ratio,
        traffic_ratio: conclusion.traffic_ratio,
        rate_ratio: conclusion.rate_ratio,
        adjusted_p_value: conclusion.adjusted_p_value,
        weekly: weekly_figures(records.clone(), window),
        daily: daily_figures(records, window),
        onset,
        concentrations,
    }
}

/// The onset and concentrations of a change that is the agent's.
pub fn causes(
    conclusion: &Conclusion,
    window: &Window,
    steady: &[usize],
) -> (Option<NaiveDate>, Vec<Concentration>) {
    if !conclusion.verdict.blames_agent() {
        return (None, Vec::new());
    }
    let exposed = if conclusion.scope == Scope::Local {
        let failures = |indices| window.select(indices).filter(|record| record.failed).collect();
        Exposed::new(failures(&conclusion.records), failures(steady))
    } else {
        let rated = window.select(&conclusion.records).filter(|record| record.rated);
        let (failures, successes) = rated.partition(|record| record.failed);
        Exposed::new(failures, successes)
    };
    let onset = onset(&exposed);
    (onset.day, concentrations(&exposed, conclusion.expected_failures, onset.gain))
}

fn daily_figures<'r>(records: impl Iterator<Item = &'r Record<'r>>, window: &Window) -> Vec<DayFigures> {
    let mut days: BTreeMap<NaiveDate, (Tally, bool)> = BTreeMap::new();
    window.records.iter().for_each(|record| days.entry(record.day).or_default().1 |= record.rated);
    records.for_each(|record| days.entry(record.day).or_default().0.count(record));
    let figures = |(day, (tally, has_traffic)): (_, (Tally, bool))| DayFigures {
        day,
        failures: tally.failures.weight,
        requests: has_traffic.then_some(tally.requests().weight),
    };
    days.into_iter().map(figures).collect()
}
