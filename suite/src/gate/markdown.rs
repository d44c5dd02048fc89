//! The gate's result as a comment for a pull request.

use askama::Template;
use pawl_schemas::run::{Change, Decision, GateResult, Summary, TaskPair};

use crate::results::{classes, percent};

/// Keeps a comment within what code hosts accept.
const LISTED: usize = 50;

#[derive(Template)]
#[template(path = "gate.md", escape = "markdown")]
struct Comment<'a> {
    gate: &'a GateResult,
}

pub fn markdown(gate: &GateResult) -> String {
    Comment { gate }.to_string()
}

impl Comment<'_> {
    fn headline(&self) -> &'static str {
        match self.gate.decision {
            Decision::Pass => "passed",
            Decision::MustPassBroken => "stopped by a must-pass check",
            Decision::Regression => "stopped by a regression",
            Decision::OverLimit => "stopped by a cost or latency limit",
            Decision::NotEnoughEvidence => "not enough evidence",
        }
    }

    /// A name, the baseline's figure and the candidate's, for each figure that either run has.
    fn figures(&self) -> Vec<[String; 3]> {
        let sides = [&self.gate.baseline, &self.gate.candidate];
        let row = |name: &str, figure: &dyn Fn(&Summary) -> Option<String>| match sides.map(figure) {
            [None, None] => None,
            [before, after] => Some([name.into(), before.unwrap_or("–".into()), after.unwrap_or("–".into())]),
        };
        let k = sides.iter().map(|side| side.pass_hat_k.len() as u64).min().filter(|&k| k > 1);
        let rows = [
            row("Pass rate", &|side| side.pass_rate.map(percent)),
            k.and_then(|k| {
                row(&format!("All of {k} trials pass"), &|side| Some(percent(side.pass_hat_k[&k])))
            }),
            row("Trials", &|side| Some(classes(side))),
            row("Cost per success", &|side| side.cost_per_success.map(|cost| format!("{cost:.4}"))),
            row("Latency, p95", &|side| side.latency.map(|latency| format!("{:.2} s", latency.p95))),
        ];
        rows.into_iter().flatten().collect()
    }

    fn count(&self, change: Change) -> usize {
        self.gate.tasks_with(change).count()
    }

    /// The tasks that changed, regressions first, and how many more there are.
    fn changed(&self) -> (Vec<&TaskPair>, usize) {
        let changes = [Change::Regressed, Change::Unpaired, Change::Fixed];
        let mut pairs = changes.into_iter().flat_map(|change| self.gate.tasks_with(change));
        (pairs.by_ref().take(LISTED).collect(), pairs.count())
    }
}
