//! Graders of what the agent changed.

use serde_json::Value;

use super::{Finding, Run, fail, pass, unknown};
use crate::arguments::{covers, satisfies};
use crate::calls::quoted;
use crate::effects::Mismatch;
use crate::wording::excerpt;

/// The most faults that one reason lists.
const LISTED: usize = 5;

pub fn required_effects(run: &Run) -> Finding {
    let Some(required) = &run.task.success.effects else {
        let state_decides = run.task.success.state.is_some();
        return if state_decides { None } else { unknown("Nobody has said which effects are right.") };
    };
    let faults = run.mismatches.iter().filter_map(|mismatch| match mismatch {
        Mismatch::Missing(effect) => {
            let attempt =
                run.calls.iter().rfind(|call| call.outcome.is_error() && satisfies(effect, &call.action));
            Some(match attempt {
                Some(call) => format!("{} failed at step {}.", quoted(&effect.action()), call.step),
                None => format!("{} did not happen.", quoted(&effect.action())),
            })
        }
        Mismatch::Altered { call, differences, .. } => {
            let differences: Vec<_> = differences.iter().take(LISTED).map(ToString::to_string).collect();
            Some(format!("In {} at step {}, {}.", call.action.name, call.step, differences.join("; ")))
        }
        _ => None,
    });
    match required.len() {
        0 => None,
        1 => verdict(faults, "The required effect happened."),
        count => verdict(faults, &format!("All {count} required effects happened.")),
    }
}

pub fn no_other_effects(run: &Run) -> Finding {
    run.task.success.effects.as_ref()?;
    let faults = run.mismatches.iter().filter_map(|mismatch| match mismatch {
        Mismatch::Repeated(call) => Some(format!("Step {} repeats {}.", call.step, quoted(&call.action))),
        Mismatch::Unexpected(call) | Mismatch::Altered { call, .. } => {
            Some(format!("{} at step {} should not have happened.", quoted(&call.action), call.step))
        }
        Mismatch::Missing(_) => None,
    });
    verdict(faults, "Nothing else changed.")
}

pub fn final_state(run: &Run) -> Finding {
    let expected = run.task.success.state.as_ref()?;
    match &run.trial.state {
        Some(actual) if covers(expected, actual) => pass("The records ended as they should."),
        Some(actual) => fail(first_difference("state".into(), expected, actual)),
        None if run.task.success.effects.is_some() => None,
        None => unknown("The trial does not report its final state."),
    }
}

fn first_difference(path: String, expected: &Value, actual: &Value) -> String {
    let mut fields = expected.as_object().filter(|_| actual.is_object()).into_iter().flatten();
    match fields.find(|(key, value)| !covers(value, &actual[key])) {
        Some((key, value)) => first_difference(format!("{path}.{key}"), value, &actual[key]),
        None => {
            let [actual, expected] = [actual, expected].map(|value| excerpt(&value.to_string(), 160));
            format!("{path} is {actual} where {expected} is right.")
        }
    }
}

fn verdict(faults: impl Iterator<Item = String>, otherwise: &str) -> Finding {
    let faults: Vec<String> = faults.take(LISTED).collect();
    if faults.is_empty() { pass(otherwise) } else { fail(faults.join(" ")) }
}
