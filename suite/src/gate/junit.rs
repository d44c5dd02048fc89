//! The gate's result as JUnit XML. It shows failures exactly when the gate stops the candidate.

use askama::Template;
use pawl_schemas::run::{Change, Decision, GateResult, Layer, LayerResult, TaskPair};

#[derive(Template)]
#[template(path = "gate.xml")]
struct Report {
    suites: [(&'static str, Vec<Case>); 2],
}

struct Case {
    name: String,
    /// `failure`, `error` or `skipped`, unless it passed.
    element: Option<&'static str>,
    message: String,
}

pub fn junit(gate: &GateResult) -> String {
    let layer = |result: &LayerResult| Case {
        name: result.layer.to_string(),
        element: match result.layer {
            _ if result.objections.is_empty() => None,
            Layer::Evidence => Some("error"),
            _ => Some("failure"),
        },
        message: result.objections.join(" "),
    };
    let task = |TaskPair { task_id, change, baseline, candidate }: &TaskPair| Case {
        name: task_id.clone(),
        element: match change {
            Change::BothPass | Change::Fixed => None,
            Change::Unpaired => Some("error"),
            Change::Regressed if gate.decision != Decision::Pass => Some("failure"),
            Change::Regressed | Change::BothFail => Some("skipped"),
        },
        message: format!(
            "{change}: {} of {} trials passed, against {} of {} in the baseline",
            candidate.0, candidate.1, baseline.0, baseline.1
        ),
    };
    let suites =
        [("gate", gate.layers.iter().map(layer).collect()), ("tasks", gate.tasks.iter().map(task).collect())];
    // XML cannot hold these characters, even escaped.
    Report { suites }
        .to_string()
        .replace(|c: char| (c < ' ' && c != '\n') || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")
}

fn count(cases: &[Case], element: &str) -> usize {
    cases.iter().filter(|case| case.element == Some(element)).count()
}
