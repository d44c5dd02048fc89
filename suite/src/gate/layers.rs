//! What each layer of the gate objects to.

use std::collections::BTreeSet;

use pawl_schemas::run::{Summary, TrialResult};
use pawl_schemas::trial::Verdict;

use super::statistics::{Shift, broke};
use super::{Pair, Settings};
use crate::results::percent;

/// The most tasks that one objection names.
const NAMED: usize = 8;

pub struct Evidence<'a> {
    pub settings: &'a Settings,
    pub pairs: &'a [Pair<'a>],
    pub shift: &'a Shift,
    pub before: &'a Summary,
    pub after: &'a Summary,
}

struct Limit {
    what: &'static str,
    most: f64,
    /// `None` when the runs do not say.
    found: Option<f64>,
}

impl Evidence<'_> {
    pub fn broken_checks(&self, candidate: &[TrialResult]) -> Vec<String> {
        let Settings { must_pass_graders, must_pass_tasks, min_pass_rate, .. } = self.settings;
        let mut objections = Vec::new();
        for &grader in must_pass_graders {
            let failed = candidate.iter().map(|result| &result.graded).filter(|graded| {
                graded.graders.iter().any(|grade| grade.grader == grader && grade.verdict == Verdict::Fail)
            });
            let ids = failed.map(|graded| graded.task_id.as_str()).collect();
            objections.extend(naming(&format!("The must-pass grader {grader} failed"), ids));
        }
        objections.extend(self.about("A must-pass task failed", |pair| {
            pair.candidate.passed < pair.candidate.graded && must_pass_tasks.iter().any(|id| id == pair.id)
        }));
        if let Some((rate, least)) =
            self.after.pass_rate.zip(*min_pass_rate).filter(|(rate, least)| rate + 1e-9 < *least)
        {
            objections.push(format!(
                "The pass rate is {}, and must be {} or more.",
                percent(rate),
                percent(least)
            ));
        }
        objections
    }

    pub fn regressions(&self) -> Vec<String> {
        let fall = self.shift.difference.filter(|_| self.shift.fell()).map(|difference| {
            let (points, p) = (-100.0 * difference.value, self.shift.p_value);
            format!("The pass rate fell by {points:.1} points, which chance does not explain (p = {p:.1e}).")
        });
        let broken =
            self.broken_tasks("What always passed now never does").filter(|_| self.shift.broke_tasks());
        fall.into_iter().chain(broken).collect()
    }

    pub fn exceeded_limits(&self) -> Vec<String> {
        let exceeded = |Limit { what, most, found }| {
            found
                .filter(|&found| found > most)
                .map(|found| format!("{what} is {found:.4}, over the limit of {most}."))
        };
        self.limits().filter_map(exceeded).collect()
    }

    pub fn gaps(&self) -> Vec<String> {
        let ran = |id: &&String| self.pairs.iter().any(|pair| pair.id == *id);
        let not_run =
            self.settings.must_pass_tasks.iter().filter(|id| !ran(id)).map(String::as_str).collect();
        let gaps = [
            self.pairs.is_empty().then(|| "Neither run has any trial.".into()),
            self.about("The candidate lacks trials", |pair| pair.missing.1 > 0),
            self.about("The candidate has ungraded trials", |pair| {
                pair.candidate.graded < pair.candidate.trials
            }),
            self.about("The baseline lacks trials", |pair| pair.missing.0 > 0),
            self.about("The baseline has ungraded trials", |pair| {
                pair.baseline.graded < pair.baseline.trials
            }),
            self.about("The task's version differs between trials", |pair| !pair.same_version),
            naming("A must-pass task is in neither run", not_run),
        ];
        let mut gaps: Vec<String> = gaps.into_iter().flatten().collect();
        let unknown = self.limits().filter(|limit| limit.found.is_none());
        gaps.extend(unknown.map(|limit| format!("{} has a limit, but the runs do not give it.", limit.what)));
        if self.shift.fell() || self.shift.broke_tasks() {
            return gaps;
        }
        if self.shift.may_have_broken_tasks() {
            gaps.extend(self.broken_tasks("Only more trials can tell whether what always passed has broken"));
        }
        let doubtful =
            self.shift.difference.filter(|found| self.shift.any_worse && found.low < -self.settings.margin);
        gaps.extend(doubtful.map(|difference| {
            let (fall, margin) = (-100.0 * difference.low, 100.0 * self.settings.margin);
            format!("The trials do not rule out a fall of {fall:.1} points, and the margin is {margin:.1}. Run more.")
        }));
        gaps
    }

    fn limits(&self) -> impl Iterator<Item = Limit> {
        let cost = |summary: &Summary| summary.cost_per_success;
        let p95 = |summary: &Summary| summary.latency.map(|latency| latency.p95);
        let ratio = |of: fn(&Summary) -> Option<f64>| {
            of(self.after)
                .zip(of(self.before))
                .map(|(after, before)| if after == before { 1.0 } else { after / before })
        };
        let limits = [
            ("The cost per success", self.settings.max_cost_per_success, cost(self.after)),
            ("The cost per success against the baseline's", self.settings.max_cost_ratio, ratio(cost)),
            ("The p95 latency in seconds", self.settings.max_p95_seconds, p95(self.after)),
            ("The p95 latency against the baseline's", self.settings.max_latency_ratio, ratio(p95)),
        ];
        limits.into_iter().filter_map(|(what, most, found)| Some(Limit { what, most: most?, found }))
    }

    fn broken_tasks(&self, statement: &str) -> Option<String> {
        self.about(statement, |pair| pair.is_comparable() && broke(pair.baseline, pair.candidate))
    }

    fn about(&self, statement: &str, holds: impl Fn(&Pair) -> bool) -> Option<String> {
        naming(statement, self.pairs.iter().filter(|pair| holds(pair)).map(|pair| pair.id).collect())
    }
}

fn naming(statement: &str, ids: BTreeSet<&str>) -> Option<String> {
    let named = ids.iter().take(NAMED).copied().collect::<Vec<_>>().join(", ");
    match ids.len() {
        0 => None,
        1..=NAMED => Some(format!("{statement}: {named}.")),
        count => Some(format!("{statement}: {named} and {} more.", count - NAMED)),
    }
}
