//! The event that producers send: version 1 of Pawl's input contract.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Message;

/// One report about a case. Several events with the same `id` complete one another.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Event {
    /// Names the case.
    pub id: String,
    /// When it happened. The event with the transcript sets the case's week.
    pub occurred_at: DateTime<Utc>,
    pub kind: Kind,
    /// The chance that such an event is sent: above 0 and at most 1. Default 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(max = 1), extend("exclusiveMinimum" = 0))]
    pub sample_rate: Option<f64>,
    /// Each agent is analysed apart. Default `default`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// Whose data this is, for erasure. Stored as a keyed hash only.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject_id: Option<String>,
    /// The producer's own label for the request.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub request_type: Option<String>,
    /// The ticket or trace, for reviewers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source_url: Option<String>,
    /// What was deployed, such as `model` and `prompt`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub versions: BTreeMap<String, String>,
    /// Whom it served, such as `channel` and `locale`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub segments: BTreeMap<String, String>,
    /// Why the case was escalated or reworked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The transcript, in OpenAI chat form. Some event of the case must bring it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub messages: Vec<Message>,
    /// The agent's tool definitions, in OpenAI form.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<Value>,
    /// Strings known to be personal: replaced everywhere, never stored.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub personal_values: Vec<String>,
    /// A person has already confirmed that the agent was wrong.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub confirmed: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resolution: Option<Resolution>,
    /// The records as the agent left them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub state: Option<Value>,
}

impl Event {
    /// An event with only the required fields.
    pub fn new(id: impl Into<String>, occurred_at: DateTime<Utc>, kind: Kind) -> Self {
        Self {
            id: id.into(),
            occurred_at,
            kind,
            sample_rate: None,
            agent: None,
            subject_id: None,
            request_type: None,
            source_url: None,
            versions: BTreeMap::new(),
            segments: BTreeMap::new(),
            reason: None,
            messages: Vec::new(),
            tools: Vec::new(),
            personal_values: Vec::new(),
            confirmed: false,
            resolution: None,
            state: None,
        }
    }

    pub fn agent(&self) -> &str {
        self.agent.as_deref().unwrap_or("default")
    }

    pub fn sample_rate(&self) -> f64 {
        self.sample_rate.unwrap_or(1.0)
    }
}

crate::word_enum! {
    /// How the conversation ended.
    pub enum Kind {
        /// Nothing went wrong.
        Success,
        /// A check or the user said that it failed.
        Failure,
        /// It was handed to a person.
        Escalation,
        /// A person redid it.
        Rework,
    }
}

impl Kind {
    pub fn is_failure(self) -> bool {
        self != Self::Success
    }
}

/// What would have been right.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Resolution {
    /// Every call that should have been made, reads optional. An empty list means that nothing should change.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub actions: Option<Vec<Action>>,
    /// Facts that the user had to be told.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub must_tell: Vec<String>,
    /// The reply that the user should have had.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reply: Option<String>,
    /// The human's continuation of the conversation.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub messages: Vec<Message>,
    /// Free text, such as a ticket note.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// The records as they should end up.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub state: Option<Value>,
}

/// A tool call without its place in a transcript.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Action {
    pub name: String,
    #[serde(default = "no_arguments")]
    pub arguments: Value,
}

fn no_arguments() -> Value {
    Value::Object(serde_json::Map::new())
}
