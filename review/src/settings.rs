//! The `[review]` section of the configuration.

use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

/// How tasks are decided.
#[derive(Debug, Clone, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// How many different people must approve the same version of a task.
    pub quorum: NonZeroUsize,
    /// The percentage of decided tasks that also go to a second reviewer, who does not see the first verdict.
    #[serde(deserialize_with = "percentage")]
    #[schemars(range(max = 100))]
    pub second_review_percent: u8,
}

impl Default for Settings {
    fn default() -> Self {
        Self { quorum: NonZeroUsize::MIN, second_review_percent: 10 }
    }
}

fn percentage<'de, D: Deserializer<'de>>(input: D) -> Result<u8, D::Error> {
    match u8::deserialize(input)? {
        percent @ ..=100 => Ok(percent),
        _ => Err(serde::de::Error::custom("expected a percentage from 0 to 100")),
    }
}
