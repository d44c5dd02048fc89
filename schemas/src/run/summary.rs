//! A run in figures. Rates are fractions of 1, and intervals are 95% intervals.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Class;
use crate::report::Estimate;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Summary {
    pub tasks: u64,
    pub trials: u64,
    /// The mean over tasks of the share of graded trials that passed; null when none was graded.
    pub pass_rate: Option<f64>,
    /// The chance that at least one of k trials of a task passes.
    pub pass_at_k: BTreeMap<u64, f64>,
    /// The chance that all k trials of a task pass.
    pub pass_hat_k: BTreeMap<u64, f64>,
    /// How many tasks have k graded trials or more, and so count in the figures for k.
    pub tasks_at_k: BTreeMap<u64, u64>,
    pub pass_rate_interval: Option<Estimate>,
    pub pass_at_k_intervals: BTreeMap<u64, Estimate>,
    pub pass_hat_k_intervals: BTreeMap<u64, Estimate>,
    /// How many trials came out each way.
    pub classes: BTreeMap<Class, u64>,
    /// Trials with neither a pass nor a fail, which the rates above leave out.
    pub ungraded: u64,
    /// The pass rate had every ungraded trial failed.
    pub pass_rate_at_worst: Option<f64>,
    pub unrecorded_reads: u64,
    /// What the trials with a known cost cost, over how many of them passed.
    pub cost_per_success: Option<f64>,
    pub total_cost: Option<f64>,
    pub latency: Option<Latency>,
    /// Lowest pass rate first. Empty when no trial's type is known.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub by_request_type: Vec<TypeSummary>,
}

/// Seconds spent waiting for the agent in one trial.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Latency {
    pub mean: f64,
    pub p50: f64,
    pub p95: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TypeSummary {
    /// Null for the trials whose type is not known.
    pub request_type: Option<String>,
    pub summary: Summary,
}
