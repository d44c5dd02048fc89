//! What the release gate says of a candidate run against a baseline.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Summary;
use crate::report::Estimate;
use crate::word_enum;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GateResult {
    pub decision: Decision,
    /// Every layer, in order. The first with an objection decides.
    pub layers: Vec<LayerResult>,
    /// The candidate's pass rate less the baseline's over the paired tasks, with one-sided 95% bounds.
    pub difference: Option<Estimate>,
    /// The chance of such a fall between equal agents.
    pub p_value: f64,
    /// By id.
    pub tasks: Vec<TaskPair>,
    pub baseline: Summary,
    pub candidate: Summary,
}

impl GateResult {
    pub fn tasks_with(&self, change: Change) -> impl Iterator<Item = &TaskPair> {
        self.tasks.iter().filter(move |pair| pair.change == change)
    }
}

word_enum! {
    pub enum Decision {
        Pass,
        MustPassBroken,
        Regression,
        OverLimit,
        NotEnoughEvidence,
    }
}

word_enum! {
    pub enum Layer {
        MustPass,
        Regressions,
        Limits,
        Evidence,
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LayerResult {
    pub layer: Layer,
    /// Why it stops the candidate, in sentences that hold ids and figures only. Empty when it does not.
    pub objections: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TaskPair {
    pub task_id: String,
    pub change: Change,
    /// Passes, and graded trials.
    pub baseline: (u64, u64),
    pub candidate: (u64, u64),
}

word_enum! {
    /// A task passes in a run when most of its graded trials do.
    pub enum Change {
        BothPass,
        Fixed,
        Regressed,
        BothFail,
        /// One run has no graded trial of it, or the runs had different versions of it.
        Unpaired,
    }
}
