//! The suites' health, for the weekly report. It holds ids, counts and type names, never case text.

use chrono::NaiveDate;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::report::Estimate;
use crate::task::Suite;
use crate::word_enum;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SuiteHealth {
    /// Each agent's suites that have approved tasks.
    pub suites: Vec<SuiteSize>,
    /// Those that nobody has decided yet.
    pub proposals: Vec<Proposal>,
    pub fixes: Vec<Fix>,
    /// Passing trials that wait for a person's audit.
    pub audits_pending: u64,
    pub audits_agreed: u64,
    pub audits_disagreed: u64,
    /// How many exports and runs have had holdout tasks.
    pub holdout_uses: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SuiteSize {
    pub agent: String,
    pub suite: Suite,
    pub tasks: u64,
    /// Tasks with a graded trial of their approved version.
    pub tasks_run: u64,
    /// Over each of those tasks' latest run.
    pub pass_rate: Option<f64>,
}

/// A change to a suite, which happens only when a person accepts it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Proposal {
    /// The same for as long as the task's version and the cause are.
    pub key: String,
    pub kind: ProposalKind,
    pub agent: String,
    /// Absent when it is about a whole suite.
    pub task_id: Option<String>,
    pub task_version: Option<i64>,
    /// The evidence, in a sentence.
    pub reason: String,
}

word_enum! {
    pub enum ProposalKind {
        /// A capability task passes steadily.
        Graduate,
        /// Nearly all of the capability suite passes, so it no longer shows progress.
        Saturated,
        /// No trial has ever passed: suspect the task.
        NeverPasses,
        /// Trials fail after reads that have no recorded result.
        FixturesMissing,
        /// A person audited a passing trial and would have failed it.
        FalsePass,
        PolicyChanged,
        TypeVanished,
    }
}

impl ProposalKind {
    pub fn title(self) -> &'static str {
        match self {
            Self::Graduate => "Passes steadily",
            Self::Saturated => "Saturated suite",
            Self::NeverPasses => "Never passes",
            Self::FixturesMissing => "Fixtures missing",
            Self::FalsePass => "Passed wrongly",
            Self::PolicyChanged => "Policy changed",
            Self::TypeVanished => "Request type vanished",
        }
    }

    /// What accepting it does.
    pub fn action(self) -> &'static str {
        match self {
            Self::Graduate => "Move the task to the regression suite.",
            Self::Saturated => "Note that the suite needs harder tasks from recent failures.",
            Self::NeverPasses | Self::FixturesMissing | Self::FalsePass | Self::PolicyChanged => {
                "Send the task back to review."
            }
            Self::TypeVanished => "Retire the task.",
        }
    }
}

/// Regression tasks of one request type that now pass, held against that type's failures in production.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Fix {
    pub agent: String,
    pub request_type: String,
    pub task_ids: Vec<String>,
    /// The day since which all of them have passed.
    pub fixed_on: NaiveDate,
    pub verdict: FixVerdict,
    /// Failures after that day against before it; null while there is nothing to compare.
    pub ratio: Option<Estimate>,
    /// The ratio is of failures per request. Otherwise no successes are known, and it is of failures per day.
    pub per_request: bool,
}

word_enum! {
    pub enum FixVerdict {
        /// Production failures fell too.
        Fell,
        /// They have not even halved: the fix is not deployed, or the tasks miss the real cause.
        NotFallen,
        TooEarly,
    }
}
