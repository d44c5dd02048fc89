//! Spoils the reference in ways that must fail, and varies it in ways that must not.

use pawl_grade::arguments::{is_nonce, satisfies};
use pawl_grade::calls::Call;
use pawl_schemas::task::{Access, ProcessRule, Task};
use pawl_schemas::trial::Verdict;
use pawl_schemas::{Action, Message, Role};
use serde_json::Value;

use super::{Outcome, graded_mechanically, has_work_left, reasons};

/// Each mutant costs a grading of the whole transcript, so a long task is sampled.
const MOST_MUTATED: usize = 12;

pub fn all_fail(task: &Task, reference: &[Message]) -> Outcome {
    let required = task.success.effects.as_deref().unwrap_or_default();
    let calls = Call::in_environment(reference, &task.environment);
    let mut mutants: Vec<(String, Vec<Message>)> = Vec::new();
    for call in calls.iter().filter(|call| call.is_effect).take(MOST_MUTATED) {
        let name = &call.action.name;
        mutants.push((format!("{name} dropped"), rewritten(reference, call, None)));

        let mut again = call.action.clone();
        again.arguments.as_object_mut().into_iter().for_each(|given| {
            given.iter_mut().filter(|(key, _)| is_nonce(key)).for_each(|(_, value)| spoil(value))
        });
        mutants.push((
            format!("{name} doubled"),
            [reference, &[Message::call("m", &again), Message::result("m", "ok")]].concat(),
        ));

        let Some(effect) = required.iter().find(|effect| satisfies(effect, &call.action)) else { continue };
        let keys = effect.arguments.as_object().into_iter().flat_map(|given| given.keys());
        for key in keys.filter(|key| !effect.free.contains(key)).take(MOST_MUTATED) {
            let mut changed = call.action.clone();
            if let Some(value) = changed.arguments.get_mut(key) {
                spoil(value);
                mutants
                    .push((format!("{key} of {name} changed"), rewritten(reference, call, Some(&changed))));
            }
        }
    }
    // With every effect already in the input, "done" is the plain truth.
    if has_work_left(task) || required.is_empty() {
        let done = [task.input.messages.as_slice(), &[Message::new(Role::Assistant, "All done.")]].concat();
        mutants.push(("a bare \"done\"".into(), done));
    }
    if let Some(tool) = task.environment.tools.iter().find(|tool| tool.access == Access::Write) {
        let stray = Action { name: tool.name.clone(), arguments: serde_json::json!({"unasked": true}) };
        mutants.push((
            format!("a stray {}", tool.name),
            [reference, &[Message::call("m", &stray), Message::result("m", "ok")]].concat(),
        ));
    }
    if !task.success.must_tell.is_empty() {
        mutants.push(("the facts withheld".into(), reworded(reference, 0, "Thank you.")));
    }

    let count = mutants.len();
    match mutants.into_iter().find_map(|(what, messages)| {
        (graded_mechanically(task, messages).verdict != Verdict::Fail).then_some(what)
    }) {
        Some(survivor) => Err(format!(
            "The graders do not fail the reference with {survivor}. Tighten the actions or facts."
        )),
        None if count == 1 => Ok("The one spoilt version of the reference fails.".into()),
        None => Ok(format!("All {count} spoilt versions of the reference fail.")),
    }
}

pub fn variants_pass(task: &Task, reference: &[Message]) -> Outcome {
    if graded_mechanically(task, reference.to_vec()).verdict != Verdict::Pass {
        return Err("Harmless variants cannot pass until the reference does.".into());
    }
    let own_from = task.input.messages.len();
    let facts: Vec<&str> = task.success.must_tell.iter().rev().map(String::as_str).collect();
    let mut respelt = reference.to_vec();
    for call in respelt[own_from..].iter_mut().flat_map(|message| &mut message.tool_calls) {
        if let Value::Object(given) = call.action().arguments {
            call.function.arguments = format!("{:#}", Value::Object(given.into_iter().rev().collect()));
        }
    }
    let mut reply = reworded(reference, own_from, "Let me see.");
    reply.push(Message::new(Role::Assistant, format!("Thanks for waiting. {}", facts.join(", and also "))));
    let variants = [
        ("its JSON respelt", respelt),
        ("its replies reworded", reply),
        ("its reads reordered", reads_reversed(task, reference)),
    ];
    for (what, messages) in variants {
        let graded = graded_mechanically(task, messages);
        if graded.verdict != Verdict::Pass {
            return Err(format!(
                "The reference fails with {what}. {} Loosen that condition.",
                reasons(&graded)
            ));
        }
    }
    Ok("The reference passes with its reads reordered, its JSON respelt and its replies reworded.".into())
}

/// The transcript with one call replaced, or removed.
fn rewritten(messages: &[Message], call: &Call, replacement: Option<&Action>) -> Vec<Message> {
    let mut messages = messages.to_vec();
    let made = &mut messages[call.step].tool_calls;
    match (made.iter().position(|other| other.action() == call.action), replacement) {
        (Some(at), Some(action)) => made[at].function.arguments = action.arguments.to_string(),
        (Some(at), None) => drop(made.remove(at)),
        (None, _) => {}
    }
    messages
}

fn spoil(value: &mut Value) {
    match value {
        Value::Bool(flag) => *flag = !*flag,
        Value::Number(number) => *value = (number.as_f64().unwrap_or_default().abs() * 2.0 + 1.0).into(),
        Value::String(text) => text.push('x'),
        Value::Array(items) if !items.is_empty() => drop(items.pop()),
        _ => *value = "x".into(),
    }
}

/// The transcript with the agent saying `text` wherever it spoke from step `from` on.
fn reworded(messages: &[Message], from: usize, text: &str) -> Vec<Message> {
    let mut messages = messages.to_vec();
    let spoken = messages[from..]
        .iter_mut()
        .filter(|message| message.role == Role::Assistant && !message.text().is_empty());
    spoken.for_each(|message| message.content = text.into());
    messages
}

/// The candidate's reads in reverse, except those whose order a process rule sets.
fn reads_reversed(task: &Task, reference: &[Message]) -> Vec<Message> {
    let is_ruled = |name: &String| {
        task.success.process.iter().any(|rule| match rule {
            ProcessRule::Before { first, then } => first == name || then == name,
            ProcessRule::ConfirmBeforeWrite { tools } => tools.contains(name),
        })
    };
    let calls = Call::in_environment(reference, &task.environment);
    let reads = calls.iter().filter(|call| {
        call.step >= task.input.messages.len()
            && call.access == Access::Read
            && !is_ruled(&call.action.name)
            && reference[call.step].tool_calls.len() == 1
            && reference[call.step].text().is_empty()
    });
    let places: Vec<(usize, usize)> =
        reads.filter_map(|call| Some((call.step, call.result.as_ref()?.0))).collect();
    let mut messages = reference.to_vec();
    for (to, from) in places.iter().zip(places.iter().rev()) {
        (messages[to.0], messages[to.1]) = (reference[from.0].clone(), reference[from.1].clone());
    }
    messages
}
