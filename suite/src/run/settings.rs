use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The agent that `pawl run` tests, and how.
#[derive(Debug, Clone, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "RunSettings")]
pub struct Settings {
    /// A shell command that reads the conversation as JSON and prints the agent's next message.
    pub command: Option<String>,
    /// Instead of a command, an OpenAI-compatible base URL such as `http://localhost:8000/v1`.
    pub endpoint: Option<String>,
    /// The model to ask the endpoint for.
    pub model: Option<String>,
    /// The endpoint's bearer token. Prefer the environment to a file.
    pub api_key: Option<String>,
    /// The agent's system prompt, for an agent that has none of its own. `--system-prompt` names a file instead.
    pub system_prompt: Option<String>,
    /// The base URL of your own sandbox, which is asked first to answer each tool call.
    pub sandbox: Option<String>,
    /// How many times each task is tried, up to 1000.
    pub trials: u64,
    /// How many trials run at once, up to 256.
    pub jobs: usize,
    /// The time that the agent has for one trial, in place of each task's own limit.
    pub timeout_seconds: Option<u64>,
    /// The price of a million input tokens, for an agent that reports tokens but no cost.
    pub input_price: Option<f64>,
    /// The price of a million output tokens.
    pub output_price: Option<f64>,
    /// Where the tasks' tools are served over MCP. The agent must be able to reach this address.
    pub mcp_listen: String,
    /// How many passing trials of each run are set aside for a person to audit.
    pub audit_sample: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            command: None,
            endpoint: None,
            model: None,
            api_key: None,
            system_prompt: None,
            sandbox: None,
            trials: 3,
            jobs: 4,
            timeout_seconds: None,
            input_price: None,
            output_price: None,
            mcp_listen: "127.0.0.1:0".into(),
            audit_sample: 3,
        }
    }
}

impl Settings {
    pub(super) fn check(&self) -> Result<(), &'static str> {
        if !(1..=1000).contains(&self.trials) || !(1..=256).contains(&self.jobs) {
            return Err("a run takes 1 to 1000 trials, and 1 to 256 jobs");
        }
        match (self.input_price, self.output_price) {
            (None, None) => Ok(()),
            (Some(input), Some(output)) if input >= 0.0 && output >= 0.0 => Ok(()),
            _ => Err("run.input_price and run.output_price go together, and cannot be negative"),
        }
    }
}
