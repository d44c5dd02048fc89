//! Runs of tasks: their trials' results, summaries, the release gate's verdicts and the suites' health.

mod gate;
mod health;
mod summary;

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
pub use gate::{Change, Decision, GateResult, Layer, LayerResult, TaskPair};
pub use health::{Fix, FixVerdict, Proposal, ProposalKind, SuiteHealth, SuiteSize};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use summary::{Latency, Summary, TypeSummary};

use crate::trial::{Graded, Verdict};
use crate::word_enum;
use crate::{Action, Message};

/// One pass of one agent over a set of tasks.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Run {
    /// The name that it was given, or else one made from its time.
    pub id: String,
    pub started_at: DateTime<Utc>,
    pub started_by: String,
    pub harness: Harness,
    /// What was tested and how, such as `model`, `prompt` and `pawl`.
    pub versions: BTreeMap<String, String>,
    /// How many trials each task was to have.
    pub trials: u64,
    /// It has holdout tasks.
    pub holdout: bool,
}

word_enum! {
    /// What runs the tasks.
    pub enum Harness {
        Pawl,
        Inspect,
        Promptfoo,
        Adk,
    }
}

/// A verdict line, with what a run knows besides. Only `task_id` and `verdict` are needed to read one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TrialResult {
    #[serde(flatten)]
    pub graded: Graded,
    /// How the agent broke off. The verdict is then `error`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub breakdown: Option<Breakdown>,
    /// The name of the task's request type.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub request_type: Option<String>,
    /// What the agent's calls cost, in the team's currency.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cost: Option<f64>,
    /// The time spent waiting for the agent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f64>,
    /// The run's versions.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub versions: BTreeMap<String, String>,
    /// The reads that had no recorded result: fixtures to fill.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unrecorded: Vec<Action>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub messages: Vec<Message>,
    /// The records as the agent left them, where a sandbox reports them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub state: Option<serde_json::Value>,
}

impl TrialResult {
    /// A result that holds a verdict and nothing else.
    pub fn bare(task_id: impl Into<String>, trial: u64, verdict: Verdict) -> Self {
        Self::from(Graded {
            task_id: task_id.into(),
            trial,
            verdict,
            task_version: None,
            score: None,
            unrecorded_reads: 0,
            graders: Vec::new(),
            error: None,
        })
    }

    /// Without the transcript, the unrecorded calls and the final records.
    pub fn brief(self) -> Self {
        Self { unrecorded: Vec::new(), messages: Vec::new(), state: None, ..self }
    }

    pub fn class(&self) -> Class {
        match (self.graded.verdict, self.breakdown) {
            (Verdict::Pass, _) => Class::Pass,
            (Verdict::Fail, _) if self.graded.unrecorded_reads > 0 => Class::AfterUnknownRead,
            (Verdict::Fail, _) => Class::WrongAnswer,
            (Verdict::Unknown, _) => Class::Undecided,
            (Verdict::Error, Some(Breakdown::Timeout)) => Class::Timeout,
            (Verdict::Error, Some(Breakdown::Crash)) => Class::Crash,
            (Verdict::Error, None) => Class::Error,
        }
    }
}

impl From<Graded> for TrialResult {
    fn from(graded: Graded) -> Self {
        Self {
            graded,
            breakdown: None,
            request_type: None,
            cost: None,
            seconds: None,
            versions: BTreeMap::new(),
            unrecorded: Vec::new(),
            messages: Vec::new(),
            state: None,
        }
    }
}

word_enum! {
    pub enum Breakdown {
        Timeout,
        Crash,
    }
}

word_enum! {
    /// How a trial came out. The first three are graded; the others count neither for nor against the agent.
    pub enum Class {
        Pass,
        WrongAnswer,
        /// It failed after a read that had no recorded result, so the task may be at fault.
        AfterUnknownRead,
        /// The graders could not decide.
        Undecided,
        Timeout,
        Crash,
        /// Something other than the agent broke, such as the sandbox or the judge.
        Error,
    }
}

impl Class {
    pub fn is_graded(self) -> bool {
        self <= Self::AfterUnknownRead
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Pass => "passed",
            Self::WrongAnswer => "wrong",
            Self::AfterUnknownRead => "failed after an unknown read",
            Self::Undecided => "undecided",
            Self::Timeout => "timed out",
            Self::Crash => "crashed",
            Self::Error => "not graded",
        }
    }
}

word_enum! {
    /// What a person makes of a passing trial that was sampled for audit.
    pub enum Audit {
        Pending,
        /// It deserved its pass.
        Agree,
        /// It should have failed, so the task's graders miss something.
        Disagree,
    }
}
