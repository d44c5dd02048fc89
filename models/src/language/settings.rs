//! The language model's settings.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// An optional language model, which drafts references from ticket notes and judges rubrics.
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The base URL of an OpenAI-compatible API, usually ending in `/v1`. Without it no model is used.
    pub url: Option<String>,
    /// The model's name at that endpoint.
    pub model: Option<String>,
    /// Sent as a bearer token. Best set in the environment.
    pub api_key: Option<String>,
    /// The longest that one attempt may take.
    pub timeout_seconds: u64,
    /// Further attempts after a timeout, a rate limit or a server's error.
    pub retries: u32,
    /// The most calls in a day (UTC), over all workers. Cached answers are free.
    pub calls_per_day: u32,
}

impl Default for Settings {
    fn default() -> Self {
        Self { url: None, model: None, api_key: None, timeout_seconds: 60, retries: 3, calls_per_day: 1000 }
    }
}

// Leaves out the key, and the URL, which may hold one.
impl std::fmt::Debug for Settings {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Settings").field("model", &self.model).finish_non_exhaustive()
    }
}
