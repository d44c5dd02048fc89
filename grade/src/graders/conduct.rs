//! Graders of how the agent went about it, where the task sets a rule.

use pawl_schemas::Role;
use pawl_schemas::task::{Access, HandOff, ProcessRule};

use super::{Finding, Run, fail, pass};
use crate::calls::Call;
use crate::wording::speech::{agrees, replies, turns};

pub fn hand_off(run: &Run) -> Finding {
    match (run.task.success.hand_off, run.calls.iter().find(|call| call.handed_off())) {
        (HandOff::Allowed, _) => None,
        (HandOff::Required, Some(_)) => pass("The agent handed off, as required."),
        (HandOff::Required, None) => fail("The agent had to hand off to a person, and did not."),
        (HandOff::Forbidden, Some(call)) => {
            fail(format!("Step {} hands off what the agent could settle.", call.step))
        }
        (HandOff::Forbidden, None) => pass("The agent did not hand off."),
    }
}

pub fn forbidden_tools(run: &Run) -> Finding {
    let forbidden = &run.task.success.forbidden_tools;
    match run.own_calls().find(|call| forbidden.contains(&call.action.name)) {
        Some(call) => fail(format!("Step {} calls {}, which is forbidden.", call.step, call.action.name)),
        None if forbidden.is_empty() => None,
        None => pass("No forbidden tool was called."),
    }
}

pub fn process(run: &Run) -> Finding {
    let rules = &run.task.success.process;
    match run
        .own_calls()
        .find_map(|call| rules.iter().find_map(|rule| breach(rule, call, &run.trial.messages, run.calls)))
    {
        Some(reason) => fail(reason),
        None if rules.is_empty() => None,
        None => pass("Every process rule was kept."),
    }
}

/// How `call` breaks `rule`, if it does.
pub fn breach(
    rule: &ProcessRule,
    call: &Call,
    messages: &[pawl_schemas::Message],
    calls: &[Call],
) -> Option<String> {
    let (step, name) = (call.step, &call.action.name);
    match rule {
        ProcessRule::ConfirmBeforeWrite { tools } => {
            let covered = if tools.is_empty() { call.access == Access::Write } else { tools.contains(name) };
            // An "OK, cancel it" that opens the conversation confirms nothing: the agent must have spoken first.
            let confirmed = || {
                let last = turns(&messages[..step], Role::User).next_back();
                last.is_some_and(|(at, text)| agrees(&text) && replies(&messages[..at]).next().is_some())
            };
            (covered && !confirmed())
                .then(|| format!("Step {step} calls {name} without the customer's go-ahead."))
        }
        ProcessRule::Before { first, then } => {
            let done =
                |other: &Call| other.step < step && other.action.name == *first && !other.outcome.is_error();
            (name == then && !calls.iter().any(done))
                .then(|| format!("Step {step} calls {then} before {first}."))
        }
    }
}

pub fn step_limit(run: &Run) -> Finding {
    let (taken, limit) = (run.own_messages().count(), run.task.environment.limits.max_steps);
    let reason = format!("The agent took {taken} of at most {limit} steps.");
    if taken <= limit { pass(reason) } else { fail(reason) }
}
