use pawl_schemas::trial::Grader;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What `pawl gate` asks of a candidate.
#[derive(Debug, Clone, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Graders that no trial of the candidate may fail, whatever the baseline did.
    pub must_pass_graders: Vec<Grader>,
    /// Ids of tasks that the candidate must pass in every trial.
    pub must_pass_tasks: Vec<String>,
    /// The least pass rate that the candidate may have, from 0 to 1.
    pub min_pass_rate: Option<f64>,
    /// A fall in the pass rate that the trials must rule out, from 0 to 1. A smaller one needs more trials.
    pub margin: f64,
    /// The most that a success may cost.
    pub max_cost_per_success: Option<f64>,
    /// The most that a success may cost, as a multiple of the baseline's.
    pub max_cost_ratio: Option<f64>,
    /// The most seconds that the 95th percentile of trials may take.
    pub max_p95_seconds: Option<f64>,
    /// The longest that the 95th percentile of trials may take, as a multiple of the baseline's.
    pub max_latency_ratio: Option<f64>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            must_pass_graders: vec![Grader::ForbiddenTools, Grader::Process],
            must_pass_tasks: Vec::new(),
            min_pass_rate: None,
            margin: 0.1,
            max_cost_per_success: None,
            max_cost_ratio: None,
            max_p95_seconds: None,
            max_latency_ratio: None,
        }
    }
}

impl Settings {
    /// A limit such as NaN, or a margin given in percent, would let every candidate through.
    pub fn check(&self) -> Result<(), &'static str> {
        let limits =
            [self.max_cost_per_success, self.max_cost_ratio, self.max_p95_seconds, self.max_latency_ratio];
        if !self.min_pass_rate.iter().chain([&self.margin]).all(|share| (0.0..=1.0).contains(share)) {
            Err("the gate's margin and least pass rate are fractions from 0 to 1")
        } else if !limits.iter().flatten().all(|&limit| limit >= 0.0) {
            Err("the gate's limits must be numbers of 0 or more")
        } else {
            Ok(())
        }
    }
}
