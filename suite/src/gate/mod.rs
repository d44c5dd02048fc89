//! The release gate: may a candidate replace the baseline?
//!
//! It pairs two runs task by task, and decides in layers. A candidate passes only when no layer objects, and the
//! last layer objects to any gap in the evidence.

mod junit;
mod layers;
mod markdown;
mod settings;
mod statistics;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

pub use junit::junit;
pub use markdown::markdown;
use pawl_schemas::run::{Change, Decision, GateResult, Layer, LayerResult, Summary, TaskPair, TrialResult};
pub use settings::Settings;

use crate::results::{Tally, summarize};

/// One of the two runs.
#[derive(Debug, Clone, Default)]
pub struct Side {
    pub results: Vec<TrialResult>,
    /// How many trials each task was to have. A file does not say, and leaves it empty.
    pub planned: BTreeMap<String, u64>,
}

/// Both runs' trials of one task.
struct Pair<'a> {
    id: &'a str,
    baseline: Tally,
    candidate: Tally,
    /// How many trials the two runs lack.
    missing: (u64, u64),
    same_version: bool,
}

impl Pair<'_> {
    fn is_comparable(&self) -> bool {
        self.same_version && self.baseline.graded > 0 && self.candidate.graded > 0
    }

    fn change(&self) -> Change {
        let passes = |tally: Tally| 2 * tally.passed > tally.graded;
        match (passes(self.baseline), passes(self.candidate)) {
            _ if !self.is_comparable() => Change::Unpaired,
            (true, true) => Change::BothPass,
            (false, true) => Change::Fixed,
            (true, false) => Change::Regressed,
            (false, false) => Change::BothFail,
        }
    }
}

pub fn decide(baseline: &Side, candidate: &Side, settings: &Settings) -> GateResult {
    let pairs = pair(baseline, candidate);
    let comparable = pairs.iter().filter(|pair| pair.is_comparable());
    let shift =
        statistics::Shift::between(&comparable.map(|p| (p.baseline, p.candidate)).collect::<Vec<_>>());
    let [before, after] =
        [baseline, candidate].map(|side| Summary { by_request_type: Vec::new(), ..summarize(&side.results) });

    let evidence =
        layers::Evidence { settings, pairs: &pairs, shift: &shift, before: &before, after: &after };
    let verdicts = [
        (Layer::MustPass, Decision::MustPassBroken, evidence.broken_checks(&candidate.results)),
        (Layer::Regressions, Decision::Regression, evidence.regressions()),
        (Layer::Limits, Decision::OverLimit, evidence.exceeded_limits()),
        (Layer::Evidence, Decision::NotEnoughEvidence, evidence.gaps()),
    ];
    let tasks = pairs.iter().map(|pair| TaskPair {
        task_id: pair.id.into(),
        change: pair.change(),
        baseline: (pair.baseline.passed, pair.baseline.graded),
        candidate: (pair.candidate.passed, pair.candidate.graded),
    });
    GateResult {
        decision: verdicts.iter().find(|layer| !layer.2.is_empty()).map_or(Decision::Pass, |layer| layer.1),
        layers: verdicts
            .into_iter()
            .map(|(layer, _, objections)| LayerResult { layer, objections })
            .collect(),
        difference: shift.difference,
        p_value: shift.p_value,
        tasks: tasks.collect(),
        baseline: before,
        candidate: after,
    }
}

/// What `pawl gate` exits with. Every command uses 1 and 2, for bad input.
pub fn exit_code(decision: Decision) -> u8 {
    match decision {
        Decision::Pass => 0,
        Decision::MustPassBroken => 3,
        Decision::Regression => 4,
        Decision::OverLimit => 5,
        Decision::NotEnoughEvidence => 6,
    }
}

fn pair<'a>(baseline: &'a Side, candidate: &'a Side) -> Vec<Pair<'a>> {
    let sides = [baseline, candidate];
    let tallies = sides.map(|side| Tally::by_task(&side.results));
    let usual = tallies.each_ref().map(usual_trials);
    let mut versions = BTreeMap::<&str, BTreeSet<i64>>::new();
    for side in sides {
        versions.extend(side.planned.keys().map(|id| (id.as_str(), BTreeSet::new())));
    }
    for graded in sides.iter().flat_map(|side| &side.results).map(|result| &result.graded) {
        versions.entry(&graded.task_id).or_default().extend(graded.task_version);
    }
    let pair = |(id, versions): (&'a str, BTreeSet<i64>)| {
        let [before, after] = tallies.each_ref().map(|tallies| tallies.get(id).copied().unwrap_or_default());
        let due = |side: usize| sides[side].planned.get(id).copied().unwrap_or(usual[side]);
        // With fewer trials than the baseline, a candidate could pass by leaving out those that failed.
        let missing =
            (due(0).saturating_sub(before.trials), due(1).max(before.trials).saturating_sub(after.trials));
        Pair { id, baseline: before, candidate: after, missing, same_version: versions.len() <= 1 }
    };
    versions.into_iter().map(pair).collect()
}

/// The number of trials that most tasks have.
fn usual_trials(tallies: &BTreeMap<&str, Tally>) -> u64 {
    let mut tasks_with = BTreeMap::<u64, usize>::new();
    tallies.values().for_each(|tally| *tasks_with.entry(tally.trials).or_default() += 1);
    tasks_with.into_iter().max_by_key(|&(_, tasks)| tasks).map_or(1, |(trials, _)| trials)
}
