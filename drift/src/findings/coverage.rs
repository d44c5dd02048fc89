//! The capability-set refresh: where approved tasks fall short of traffic, and the cases that would fill the gap.

use std::collections::{BTreeSet, HashSet};

use pawl_schemas::Judgement;
use pawl_schemas::report::Coverage;
use pawl_schemas::request_type::Observation;

use super::AgentData;
use super::breakdown::{ByType, most_typical_first, name_of};
use super::tally::{Periods, Tally};

/// A smaller set of tasks is measured against one of this size, so that a first one gets started.
const SMALLEST_SET: usize = 30;
const MOST_TO_ADD: usize = 10;
/// The cases to add are chosen among this many times as many typical ones.
const CHOICE: usize = 5;

pub fn refresh(by_type: &ByType, whole: Periods, data: &AgentData) -> Vec<Coverage> {
    let has_traffic = whole.current.requests().weight > 0.0;
    let traffic = |tally: Tally| if has_traffic { tally.requests() } else { tally.failures }.weight;
    let approved = &data.approved_tasks;
    let covered: HashSet<&str> = approved.iter().map(|task| task.case_id.as_str()).collect();
    let ids: BTreeSet<&str> =
        by_type.keys().copied().chain(approved.iter().map(|task| task.type_id.as_str())).collect();

    let mut refresh = Vec::new();
    for id in ids {
        let records = by_type.get(id).into_iter().flatten().copied().filter(|record| record.current);
        let traffic_share =
            traffic(Tally::of(records.clone())) / traffic(whole.current).max(f64::MIN_POSITIVE);
        let tasks = approved.iter().filter(|task| task.type_id == id).count();
        let due = (traffic_share * approved.len().max(SMALLEST_SET) as f64).round().max(1.0) as usize;
        let cases = records.filter_map(|record| record.current_failure());
        let cases: Vec<_> = cases.filter(|case| !covered.contains(case.case_id.as_str())).collect();
        if traffic_share > 0.0 || tasks > 0 {
            refresh.push(Coverage {
                type_id: id.into(),
                name: name_of(id, &data.types),
                traffic_share,
                approved_tasks: tasks as u64,
                task_share: tasks as f64 / approved.len().max(1) as f64,
                add_case_ids: cases_to_add(&cases, due.saturating_sub(tasks).min(MOST_TO_ADD)),
            });
        }
    }
    refresh.sort_by(|a, b| (a.task_share - a.traffic_share).total_cmp(&(b.task_share - b.traffic_share)));
    refresh
}

fn cases_to_add(cases: &[&Observation], count: usize) -> Vec<String> {
    let ranked = most_typical_first(cases);
    let mut chosen: Vec<&Observation> = Vec::new();
    for judgement in [Judgement::Confirmed, Judgement::Unreviewed] {
        let mut choice: Vec<_> =
            ranked.iter().copied().filter(|case| case.judgement == judgement).take(CHOICE * count).collect();
        while chosen.len() < count && !choice.is_empty() {
            let likeness = |place: usize| {
                chosen
                    .iter()
                    .map(|other| choice[place].embedding.cosine(&other.embedding))
                    .fold(0.0, f32::max)
            };
            let least_like =
                (0..choice.len()).min_by(|&a, &b| likeness(a).total_cmp(&likeness(b))).unwrap_or_default();
            chosen.push(choice.remove(least_like));
        }
    }
    chosen.into_iter().map(|case| case.case_id.clone()).collect()
}
