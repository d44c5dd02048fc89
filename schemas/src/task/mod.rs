//! A task: a case made replayable, with all that is needed to grade an agent on it.

mod conditions;
mod edits;
mod environment;
mod proof;
mod text;

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
pub use conditions::{Conditions, Effect, HandOff, ProcessRule};
pub use edits::Edits;
pub use environment::{Access, Basis, Environment, Fault, Fixture, Limits, Tool};
pub use proof::{Check, CheckName, Proof};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use text::TaskText;

use crate::{FailureMode, Kind, Message, word_enum};

/// The version of the task format that this build reads and writes.
pub const FORMAT: u32 = 1;

/// One version of a task. It stands alone: replaying and grading need nothing else.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Task {
    /// The version of this format.
    pub format: u32,
    pub id: String,
    /// Starts at 1, and rises with every edit or rebuild.
    pub version: i64,
    pub role: TaskRole,
    pub suite: Suite,
    pub split: Split,
    pub source: Source,
    /// Absent for a control, and where nothing shows what went wrong.
    pub diagnosis: Option<Diagnosis>,
    pub input: Input,
    pub environment: Environment,
    pub success: Conditions,
    /// Absent until someone says what would have been right.
    pub reference: Option<Reference>,
    pub proof: Proof,
}

word_enum! {
    pub enum TaskRole {
        /// The agent was wrong in production.
        Failure,
        /// The agent was right in production. It keeps a fix from overshooting.
        Control,
    }
}

word_enum! {
    #[derive(Default)]
    pub enum Suite {
        /// What the agent is meant to handle already.
        #[default]
        Regression,
        /// New or growing demand.
        Capability,
    }
}

word_enum! {
    pub enum Split {
        Dev,
        Holdout,
    }
}

word_enum! {
    /// Where a task stands in review.
    pub enum Status {
        AwaitingReview,
        /// Its proof fails, so it cannot be approved.
        NeedsWork,
        /// Another task stands for it.
        Duplicate,
        Approved,
        Rejected,
    }
}

/// The case that a task comes from.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Source {
    pub case_id: String,
    pub agent: String,
    pub kind: Kind,
    pub occurred_at: DateTime<Utc>,
    /// The id of the case's request type, once it has one.
    pub request_type: Option<String>,
    pub source_url: Option<String>,
    /// What was deployed when the case happened.
    pub versions: BTreeMap<String, String>,
    pub segments: BTreeMap<String, String>,
    /// The production system prompt. It is no part of the input: a candidate brings its own.
    pub system_prompt: Option<String>,
}

/// Where and how the production run first went wrong.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Diagnosis {
    /// A 0-based index into the case's messages.
    pub step: usize,
    pub stage: Stage,
    pub mode: Option<FailureMode>,
    pub evidence: String,
    /// False when the step is a guess, which errs on the early side.
    pub sure: bool,
    /// Added by a reviewer.
    pub cause: Option<Cause>,
}

word_enum! {
    pub enum Stage {
        Understanding,
        Planning,
        ToolChoice,
        Arguments,
        ReadingResult,
        Verification,
        Response,
    }
}

word_enum! {
    pub enum Cause {
        Model,
        Prompt,
        Tool,
        Environment,
        Policy,
    }
}

/// What a candidate agent starts from.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Input {
    /// The conversation up to the first wrong step, without the system prompt.
    pub messages: Vec<Message>,
    pub brief: Brief,
    /// The task needs something that the customer says only later, so a plain "yes" cannot stand in for them.
    pub needs_customer: bool,
}

/// What whoever plays the customer knows and wants.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Brief {
    pub goal: String,
    /// What the customer brings up unprompted.
    pub facts: Vec<String>,
    /// What the customer reveals only when asked.
    pub when_asked: Vec<String>,
}

/// One right way through the task. Other routes to the same effects pass too.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Reference {
    pub origin: Origin,
    /// The whole transcript, starting with the input.
    pub messages: Vec<Message>,
    /// The closing reply only restates the effects and facts; nobody wrote it.
    pub stock_reply: bool,
}

/// Who or what said that this is right.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "from", rename_all = "snake_case")]
pub enum Origin {
    /// The actions, facts or reply of the event's resolution.
    Resolution,
    /// The human's continuation of the conversation.
    Continuation,
    /// The recorded calls, mended to give the corrected records.
    CorrectedState,
    /// The production run, which was right.
    Production,
    Reviewer,
    /// A language model's reading of the ticket note.
    Model {
        model: String,
        prompt_version: u32,
    },
}

/// A task as lists show it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TaskSummary {
    pub id: String,
    pub case_id: String,
    pub agent: String,
    pub role: TaskRole,
    pub status: Status,
    pub suite: Suite,
    pub split: Split,
    /// The newest version, which `status` describes.
    pub version: i64,
    /// The version that is exported, which an edit does not change until it is approved in turn.
    pub approved_version: Option<i64>,
    pub first_wrong_step: Option<usize>,
    pub stage: Option<Stage>,
    pub mode: Option<FailureMode>,
    /// Whether each check of the proof holds.
    pub checks: BTreeMap<CheckName, bool>,
    /// What would mend a task that needs work.
    pub needs: Vec<String>,
    pub duplicate_of: Option<String>,
    /// How many near-duplicates this task stands for.
    pub duplicates: i64,
    /// The control that this failure is paired with.
    pub control_id: Option<String>,
}
