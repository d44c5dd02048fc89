//! Pieces of a case that arrive apart: the spans of a trace, the rows of a ticket, the entries of an audit log.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::Event;

/// All of a fragment's text is in its event, so it is redacted like any other.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Fragment {
    /// A keyed hash of the raw fragment.
    pub fingerprint: String,
    pub step: Step,
    /// Each model call repeats the conversation so far, and that is kept once: this fragment's transcript opens
    /// with so many messages of an earlier fragment, and goes on with its event's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub opening: Option<Opening>,
    /// Its time is the step's start.
    pub event: Event,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Opening {
    /// An index into the case's fragments.
    pub of: usize,
    pub length: usize,
}

/// Where a fragment belongs in its case. The names are keyed hashes, and empty when unknown.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub part: Part,
    pub trace: String,
    /// Two fragments of one part and name are copies of one step.
    pub name: String,
    pub parent: String,
    pub ended_at: DateTime<Utc>,
    /// Orders steps that have the same time.
    pub position: u64,
    /// How many of the messages went in; the rest came out.
    pub inputs: usize,
    /// The chance that the sender's sampler kept the trace, if it said.
    pub kept: Option<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    /// An agent's whole turn, from the request to the reply.
    Run,
    ModelCall,
    /// A call and its result.
    ToolCall,
    /// One message of the user, the agent or a tool.
    Message,
    /// One message of the person who took over.
    StaffMessage,
    /// A write that the back office made after the agent.
    Addition,
    /// A write that the back office undid.
    Reversal,
    /// Fields only, such as a score's verdict.
    Remark,
}
