//! The settings that drafts are built with.

use std::collections::BTreeMap;

use pawl_schemas::task::{Access, HandOff, ProcessRule};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How tasks are drafted. A change rebuilds the drafts that nobody has decided yet.
#[derive(Debug, Clone, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// For each tool named, whether it is a `read`, a `write` or a `hand_off`. Other tools are guessed at.
    pub tools: BTreeMap<String, Access>,
    /// Tools that fail a trial when called.
    pub forbidden_tools: Vec<String>,
    /// Rules about the path, such as `{ rule = "confirm_before_write" }` or
    /// `{ rule = "before", first = "verify_identity", then = "refund" }`.
    pub process: Vec<ProcessRule>,
    /// Whether an agent may hand off to a person, in a task whose case does not settle it.
    pub hand_off: HandOff,
    /// The most assistant messages in a trial. A task whose production run was long gets twice its length.
    pub max_steps: usize,
    /// The longest that a trial may take.
    pub max_seconds: u64,
    /// The percentage of new tasks that are held out, from 0 to 100.
    pub holdout_percent: u8,
    /// Pair each failure with a control: a case of the same type where the agent was right.
    pub controls: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            tools: BTreeMap::new(),
            forbidden_tools: Vec::new(),
            process: Vec::new(),
            hand_off: HandOff::Allowed,
            max_steps: 50,
            max_seconds: 300,
            holdout_percent: 20,
            controls: true,
        }
    }
}
