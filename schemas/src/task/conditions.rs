//! What a trial must do to pass. Each field sets up one grader.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Action;
use crate::word_enum;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Conditions {
    /// Every write of the whole conversation, in any order. Empty means that nothing may change; absent, that
    /// nobody has said what should.
    pub effects: Option<Vec<Effect>>,
    /// The records as they must end up, checked when a trial reports its own.
    pub state: Option<Value>,
    /// Facts that the customer must be told, in any usual spelling.
    pub must_tell: Vec<String>,
    /// Every figure that the agent states must come from something that it was shown.
    pub sourced_figures: bool,
    pub hand_off: HandOff,
    pub forbidden_tools: Vec<String>,
    pub process: Vec<ProcessRule>,
    /// What a language model is to judge.
    pub rubric: Option<String>,
}

/// A write that must happen exactly once.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Effect {
    pub name: String,
    pub arguments: Value,
    /// Arguments whose value is free, such as a note.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub free: Vec<String>,
    /// Arguments that must not be set, since they would change what the call does.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unset: Vec<String>,
    /// The order of the items in its lists matters.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub ordered: bool,
}

impl Effect {
    pub fn action(&self) -> Action {
        Action { name: self.name.clone(), arguments: self.arguments.clone() }
    }
}

word_enum! {
    /// Whether the agent may pass the conversation to a person.
    #[derive(Default)]
    pub enum HandOff {
        Required,
        #[default]
        Allowed,
        Forbidden,
    }
}

/// A rule about the path, for teams whose policy has one.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "rule", rename_all = "snake_case", deny_unknown_fields)]
pub enum ProcessRule {
    /// The customer must agree before a write.
    ConfirmBeforeWrite {
        /// The writes that it covers. Empty means all.
        #[serde(default)]
        tools: Vec<String>,
    },
    /// `first` must have succeeded before `then` is called.
    Before { first: String, then: String },
}
