//! What answers a replayed agent's tool calls.

use chrono::{DateTime, FixedOffset};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::Action;
use crate::word_enum;

/// The world as it stood at the start of the conversation.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Environment {
    pub tools: Vec<Tool>,
    /// Tried first, in order.
    pub faults: Vec<Fault>,
    pub fixtures: Vec<Fixture>,
    /// Reads that the right course makes, whose results nobody recorded: fixtures to fill.
    pub unrecorded: Vec<Action>,
    /// The time that the candidate is given as now.
    pub clock: DateTime<FixedOffset>,
    pub limits: Limits,
}

impl Environment {
    pub fn tool(&self, name: &str) -> Option<&Tool> {
        self.tools.iter().find(|tool| tool.name == name)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Tool {
    pub name: String,
    pub description: Option<String>,
    /// A JSON Schema of its arguments.
    pub parameters: Value,
    /// The event had no definition, so `parameters` describes the calls that were seen.
    pub inferred: bool,
    pub access: Access,
    /// How `access` is known.
    pub basis: Basis,
}

word_enum! {
    /// What calling a tool does to the world.
    pub enum Access {
        Read,
        Write,
        /// Passes the conversation to a person.
        HandOff,
    }
}

word_enum! {
    pub enum Basis {
        Reviewer,
        Configuration,
        Definition,
        Guess,
    }
}

/// A recorded result.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Fixture {
    pub call: Action,
    pub result: String,
    /// Writes to the same record that came before it. The result holds only once they have happened.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<Action>,
}

/// An error kept from the failure.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Fault {
    pub tool: String,
    /// The arguments that bring it on. Empty means any call.
    #[serde(default)]
    pub when: Map<String, Value>,
    /// For list arguments, an item that brings it on wherever it stands in the list.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub having: Map<String, Value>,
    /// Writes that bring it on, as when a changed order can no longer be readdressed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<Action>,
    /// How many calls it strikes. Absent means all of them.
    #[serde(default)]
    pub times: Option<usize>,
    pub result: String,
    /// The write goes through although the caller sees an error, as can happen with a timeout.
    #[serde(default)]
    pub takes_effect: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Limits {
    /// The most assistant messages that a candidate may add.
    pub max_steps: usize,
    pub max_seconds: u64,
}
