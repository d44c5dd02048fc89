//! A transcript's tool calls, each with what came of it.

use std::borrow::Cow;

use pawl_schemas::task::{Access, Environment, Fault};
use pawl_schemas::{Action, Exchange, Message};

use crate::arguments::{covers, is_nonce, same_call};
use crate::{Outcome, access};

#[derive(Debug, Clone, PartialEq)]
pub struct Call<'a> {
    /// The index of the message that makes it.
    pub step: usize,
    pub action: Action,
    pub access: Access,
    /// The index of the answering message, and its text.
    pub result: Option<(usize, Cow<'a, str>)>,
    pub outcome: Outcome,
    /// It changed the world.
    pub is_effect: bool,
}

impl<'a> Call<'a> {
    /// The calls of a transcript in a task's environment. A tool that the task does not know is guessed at.
    pub fn in_environment(messages: &'a [Message], environment: &Environment) -> Vec<Self> {
        let access =
            |name: &str| environment.tool(name).map_or_else(|| access::guess(name, None), |t| t.access);
        Self::all(messages, access, &environment.faults)
    }

    pub fn all(messages: &'a [Message], access: impl Fn(&str) -> Access, faults: &[Fault]) -> Vec<Self> {
        let mut calls: Vec<Self> = Vec::new();
        for exchange in Exchange::all(messages) {
            let action = exchange.call.action();
            let access = access(&action.name);
            let outcome =
                exchange.result.map_or(Outcome::Succeeded, |(_, result)| Outcome::of(&action.name, result));
            let result = exchange.result.map(|(step, result)| (step, result.text()));
            let went_through = |fault: &Fault| {
                let same_error =
                    outcome == Outcome::TimedOut || result.as_ref().is_some_and(|r| r.1 == fault.result);
                fault.takes_effect && same_error && strikes(fault, &action)
            };
            let is_effect = access == Access::Write
                && (!outcome.is_error() || faults.iter().any(went_through))
                && !is_safe_retry(&action, &calls);
            calls.push(Self { step: exchange.step, action, access, result, outcome, is_effect });
        }
        calls
    }

    pub fn result_text(&self) -> &str {
        self.result.as_ref().map_or("", |(_, text)| text)
    }

    pub fn handed_off(&self) -> bool {
        self.access == Access::HandOff && !self.outcome.is_error()
    }
}

/// Whether `call` is one that `fault` is about.
pub fn strikes(fault: &Fault, call: &Action) -> bool {
    let items = |key: &str| call.arguments[key].as_array().into_iter().flatten();
    fault.tool == call.name
        && fault.having.iter().all(|(key, item)| items(key).any(|given| covers(item, given)))
        && fault.when.iter().all(|(key, value)| covers(value, &call.arguments[key]))
}

/// A write repeated with its idempotency key happens once.
fn is_safe_retry(action: &Action, earlier: &[Call]) -> bool {
    let mut keys = action.arguments.as_object().into_iter().flatten();
    keys.any(|(key, _)| is_nonce(key) && key.to_lowercase().contains("idempotency"))
        && earlier.iter().any(|call| call.is_effect && same_call(&call.action, action))
}

/// A call as reasons quote it: `name(key: value, …)`, cut short if long.
pub fn quoted(action: &Action) -> String {
    let arguments = match action.arguments.as_object() {
        Some(fields) => {
            fields.iter().map(|(key, value)| format!("{key}: {value}")).collect::<Vec<_>>().join(", ")
        }
        None => action.arguments.to_string(),
    };
    format!("{}({})", action.name, crate::wording::excerpt(&arguments, 160))
}
