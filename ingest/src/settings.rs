//! The `[ingest]` section of the configuration.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How records in other formats than Pawl's own are read.
#[derive(Debug, Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {}
