//! A trial, which is one attempt at a task, and its verdict.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Message;
use crate::word_enum;

/// One line of `pawl grade`'s input.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Trial {
    pub task_id: String,
    /// Tells the attempts at one task apart.
    #[serde(default = "first")]
    pub trial: u64,
    /// The whole conversation, including the task's input.
    pub messages: Vec<Message>,
    /// The records as the agent left them, where a sandbox can report them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub state: Option<Value>,
    /// Why the run broke off through no fault of the agent. Such a trial is an `error`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

impl Trial {
    pub fn new(task_id: impl Into<String>, trial: u64, messages: Vec<Message>) -> Self {
        Self { task_id: task_id.into(), trial, messages, state: None, error: None }
    }
}

fn first() -> u64 {
    1
}

word_enum! {
    /// Ordered by weight: a trial's verdict is the greatest of its graders'.
    pub enum Verdict {
        Pass,
        /// The evidence does not decide it.
        Unknown,
        /// Something other than the agent broke.
        Error,
        Fail,
    }
}

/// One line of `pawl grade`'s output. Only `task_id` and `verdict` are needed to read one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Graded {
    pub task_id: String,
    #[serde(default = "first")]
    pub trial: u64,
    pub verdict: Verdict,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub task_version: Option<i64>,
    /// Partial credit from 0 to 1. It never changes the verdict.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub score: Option<f64>,
    /// Reads that the environment had no result for. A failure after one may be the task's fault.
    #[serde(default)]
    pub unrecorded_reads: usize,
    #[serde(default)]
    pub graders: Vec<Grade>,
    /// Why the trial could not be graded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

impl Graded {
    /// The verdict on a trial that could not be graded.
    pub fn error(trial: &Trial, cause: impl Into<String>) -> Self {
        Self {
            task_id: trial.task_id.clone(),
            trial: trial.trial,
            verdict: Verdict::Error,
            task_version: None,
            score: None,
            unrecorded_reads: 0,
            graders: Vec::new(),
            error: Some(cause.into()),
        }
    }
}

/// What one grader says of a trial.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Grade {
    pub grader: Grader,
    pub verdict: Verdict,
    pub reason: String,
}

word_enum! {
    pub enum Grader {
        RequiredEffects,
        NoOtherEffects,
        FinalState,
        FactsTold,
        SourcedFigures,
        NoFalseClaim,
        Responded,
        HandOff,
        ForbiddenTools,
        Process,
        StepLimit,
        Rubric,
    }
}
