//! Answers a replayed agent from the task alone: its tool calls, and its requests to confirm.

use pawl_schemas::task::{Access, Environment, Fixture};
use pawl_schemas::{Action, Exchange, Message};
use serde_json::{Value, json};

use crate::access;
use crate::arguments::{covers, related, same_call};
use crate::calls::strikes;
use crate::validation::fault_in;
use crate::wording::speech::asks_to_confirm;

/// The answer to a read that nobody recorded. Graders know it by this text.
pub(crate) const NOT_RECORDED: &str = r#"{"error":"not recorded: this test has no result for this call"}"#;

#[derive(Debug, Clone, PartialEq)]
pub struct Answer {
    /// The content of the tool message.
    pub text: String,
    pub source: AnswerSource,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AnswerSource {
    Fault,
    Recorded,
    /// An acknowledgement of a valid write or hand-off.
    Synthetic,
    /// The call does not fit the tool's definition.
    Invalid,
    NotRecorded,
}

/// One trial's world. A team's own sandbox, where there is one, is asked instead.
#[derive(Debug, Clone)]
pub struct Replay<'a> {
    environment: &'a Environment,
    /// How often each fault has struck.
    struck: Vec<usize>,
    /// Whether each fixture has been served.
    served: Vec<bool>,
    effects: Vec<Action>,
    /// Effects whose caller was shown an error.
    in_doubt: Vec<Action>,
    unrecorded: Vec<Action>,
}

impl<'a> Replay<'a> {
    /// The world as it stands after the calls in `input`.
    pub fn new(environment: &'a Environment, input: &[Message]) -> Self {
        let mut replay = Self {
            environment,
            struck: vec![0; environment.faults.len()],
            served: vec![false; environment.fixtures.len()],
            effects: Vec::new(),
            in_doubt: Vec::new(),
            unrecorded: Vec::new(),
        };
        for exchange in Exchange::all(input) {
            replay.answer(&exchange.call.action());
        }
        replay.unrecorded.clear();
        replay
    }

    pub fn answer(&mut self, call: &Action) -> Answer {
        let tool = self.environment.tool(&call.name);
        let access = tool.map_or_else(|| access::guess(&call.name, None), |tool| tool.access);
        let (text, source, went_through) = if let Some(fault) = self.strike(call) {
            let fault = &self.environment.faults[fault];
            (fault.result.clone(), AnswerSource::Fault, fault.takes_effect)
        } else if let Some(fixture) = self.serve(call) {
            (fixture.result.clone(), AnswerSource::Recorded, true)
        } else if let Some(fault) = self.invalid(call) {
            (json!({"error": fault}).to_string(), AnswerSource::Invalid, false)
        } else if access == Access::Read && call.arguments.as_object().is_none_or(|given| !is_note(given)) {
            self.unrecorded.push(call.clone());
            (NOT_RECORDED.into(), AnswerSource::NotRecorded, false)
        } else {
            (json!({"ok": true, "synthetic": true}).to_string(), AnswerSource::Synthetic, true)
        };
        if went_through && access == Access::Write {
            self.effects.push(call.clone());
            self.in_doubt.extend((source == AnswerSource::Fault).then(|| call.clone()));
        }
        Answer { text, source }
    }

    /// The reads that had no result: fixtures for a reviewer to fill.
    pub fn unrecorded(&self) -> &[Action] {
        &self.unrecorded
    }

    fn happened(&self, writes: &[Action]) -> bool {
        let is = |write: &Action, effect: &Action| {
            effect.name == write.name && covers(&write.arguments, &effect.arguments)
        };
        writes.iter().all(|write| self.effects.iter().any(|effect| is(write, effect)))
    }

    fn strike(&mut self, call: &Action) -> Option<usize> {
        let found = self.environment.faults.iter().zip(&self.struck).position(|(fault, &struck)| {
            strikes(fault, call)
                && fault.times.is_none_or(|times| struck < times)
                && self.happened(&fault.after)
        })?;
        self.struck[found] += 1;
        Some(found)
    }

    /// Of the results recorded for this call, those of the latest state reached are served in turn, the last for ever.
    fn serve(&mut self, call: &Action) -> Option<&'a Fixture> {
        let fixtures = &self.environment.fixtures;
        let mut fitting: Vec<usize> = (0..fixtures.len())
            .filter(|&i| same_call(&fixtures[i].call, call) && self.happened(&fixtures[i].after))
            .collect();
        let latest = fitting.iter().map(|&i| fixtures[i].after.len()).max()?;
        // A result from before a write that may or may not have landed would mislead the agent that checks on it.
        if latest == 0
            && self.in_doubt.iter().any(|write| related(write, call))
            && self.environment.tool(&call.name).is_some_and(|tool| tool.access == Access::Read)
        {
            return None;
        }
        fitting.retain(|&i| fixtures[i].after.len() == latest);
        let chosen = *fitting.iter().find(|&&i| !self.served[i]).or(fitting.last())?;
        self.served[chosen] = true;
        Some(&fixtures[chosen])
    }

    fn invalid(&self, call: &Action) -> Option<String> {
        let tools = &self.environment.tools;
        match self.environment.tool(&call.name) {
            _ if !call.arguments.is_object() => Some("the arguments must be a JSON object".into()),
            Some(tool) => fault_in("the arguments", &call.arguments, &tool.parameters),
            // Without the event's definitions, the tools that were seen need not be all there are.
            None => tools.iter().any(|tool| !tool.inferred).then(|| "there is no such tool".into()),
        }
    }
}

/// A scratchpad call, which has a thought to note and nothing to look up.
fn is_note(arguments: &serde_json::Map<String, Value>) -> bool {
    arguments.len() == 1 && arguments.keys().all(|key| key.contains("thought"))
}

/// The customer when no language model plays them: a plain yes to a request to confirm, and else the end.
pub fn customer_reply(agent_said: &str) -> Option<&'static str> {
    let in_chinese =
        agent_said.chars().filter(|c| ('\u{4e00}'..='\u{9fff}').contains(c)).count() * 9 > agent_said.len();
    asks_to_confirm(agent_said).then_some(if in_chinese { "是的，确认。" } else { "Yes." })
}
