//! The parts of a task that can hold a case's words.

use std::collections::BTreeMap;
use std::mem::swap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Effect, Fault, Fixture, Input, Task};
use crate::{Action, Message};

/// What the redactor scans. The rest of a task is ids and Pawl's own vocabulary, which must survive a customer
/// who is called Dev.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct TaskText {
    source_url: Option<String>,
    versions: BTreeMap<String, String>,
    segments: BTreeMap<String, String>,
    system_prompt: Option<String>,
    input: Input,
    tools: Vec<ToolText>,
    faults: Vec<Fault>,
    fixtures: Vec<Fixture>,
    unrecorded: Vec<Action>,
    effects: Option<Vec<Effect>>,
    state: Option<Value>,
    must_tell: Vec<String>,
    rubric: Option<String>,
    messages: Vec<Message>,
    evidence: String,
    details: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
struct ToolText {
    description: Option<String>,
    parameters: Value,
}

impl Task {
    pub fn text(&self) -> TaskText {
        let mut text = TaskText::default();
        self.clone().swap_text(&mut text);
        text
    }

    /// This task with all its text replaced.
    pub fn with_text(mut self, mut text: TaskText) -> Self {
        self.swap_text(&mut text);
        self
    }

    fn swap_text(&mut self, text: &mut TaskText) {
        swap(&mut self.source.source_url, &mut text.source_url);
        swap(&mut self.source.versions, &mut text.versions);
        swap(&mut self.source.segments, &mut text.segments);
        swap(&mut self.source.system_prompt, &mut text.system_prompt);
        swap(&mut self.input, &mut text.input);
        swap(&mut self.environment.faults, &mut text.faults);
        swap(&mut self.environment.fixtures, &mut text.fixtures);
        swap(&mut self.environment.unrecorded, &mut text.unrecorded);
        swap(&mut self.success.effects, &mut text.effects);
        swap(&mut self.success.state, &mut text.state);
        swap(&mut self.success.must_tell, &mut text.must_tell);
        swap(&mut self.success.rubric, &mut text.rubric);
        if let Some(reference) = &mut self.reference {
            swap(&mut reference.messages, &mut text.messages);
        }
        if let Some(diagnosis) = &mut self.diagnosis {
            swap(&mut diagnosis.evidence, &mut text.evidence);
        }
        text.tools.resize(self.environment.tools.len(), ToolText::default());
        for (tool, text) in self.environment.tools.iter_mut().zip(&mut text.tools) {
            swap(&mut tool.description, &mut text.description);
            swap(&mut tool.parameters, &mut text.parameters);
        }
        text.details.resize(self.proof.checks.len(), String::new());
        for (check, detail) in self.proof.checks.iter_mut().zip(&mut text.details) {
            swap(&mut check.detail, detail);
        }
    }
}
