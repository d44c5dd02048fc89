//! The agent under test, which is asked for one message at a time.

use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use pawl_schemas::task::Task;
use pawl_schemas::{Message, Role};
use serde_json::Value;

use super::endpoint::Endpoint;
use super::{Error, Settings, command};

pub const LARGEST_REPLY: u64 = 4 << 20;

pub enum Agent {
    Command(String),
    Endpoint(Endpoint),
}

/// One request for the agent's next message.
pub struct Step<'a> {
    pub task: &'a Task,
    pub trial: u64,
    pub messages: &'a [Message],
    /// In OpenAI form.
    pub tools: &'a [Value],
    pub mcp_url: &'a str,
    /// A folder that only this trial uses.
    pub scratch: &'a Path,
    pub time_left: Duration,
    /// False once the agent has called a tool over MCP, which asking again would do twice.
    pub may_repeat: &'a dyn Fn() -> bool,
    pub stopped: &'a AtomicBool,
}

/// No variant quotes the agent.
#[derive(Debug)]
pub enum Failure {
    Timeout,
    /// Completes the sentence "The agent …".
    Crash(String),
    /// The sandbox or the customer's model broke.
    Outside(String),
    /// Every other trial would fail alike.
    Fatal(Error),
}

impl Failure {
    pub fn fatal(cause: impl Into<String>) -> Self {
        Self::Fatal(Error::Agent(cause.into()))
    }
}

#[derive(Debug)]
pub struct Reply {
    pub message: Message,
    usage: Value,
    cost: Option<f64>,
}

impl Agent {
    pub fn new(settings: &Settings) -> Result<Self, Error> {
        match (&settings.command, &settings.endpoint) {
            (Some(command), None) => Ok(Self::Command(command.clone())),
            (None, Some(url)) => Endpoint::new(url, settings).map(Self::Endpoint),
            (None, None) => Err(Error::Settings("name the agent with --command or --endpoint")),
            (Some(_), Some(_)) => Err(Error::Settings("the agent is a command or an endpoint, not both")),
        }
    }

    pub fn step(&self, step: &Step) -> Result<Reply, Failure> {
        let answer = match self {
            Self::Command(line) => command::step(line, step)?,
            Self::Endpoint(endpoint) => endpoint.step(step)?,
        };
        Reply::read(answer)
            .ok_or_else(|| Failure::Crash("answered with something other than an assistant message".into()))
    }
}

impl Reply {
    /// From a chat completion, or from its message alone.
    fn read(mut answer: Value) -> Option<Self> {
        let fields = answer.as_object_mut()?;
        let usage = fields.remove("usage").unwrap_or_default();
        let cost =
            fields.remove("cost").as_ref().unwrap_or(&usage["cost"]).as_f64().filter(|&cost| cost >= 0.0);
        let mut message = answer.pointer_mut("/choices/0/message").map(Value::take).unwrap_or(answer);
        message.get("content").or(message.get("tool_calls"))?;
        message.as_object_mut()?.entry("role").or_insert("assistant".into());
        let message: Message = serde_json::from_value(message).ok()?;
        (message.role == Role::Assistant).then_some(Self { message, usage, cost })
    }

    pub fn cost(&self, settings: &Settings) -> Option<f64> {
        let priced =
            |tokens: &str, price: Option<f64>| Some(self.usage[tokens].as_u64()? as f64 * price? / 1e6);
        let from_tokens = || {
            Some(
                priced("prompt_tokens", settings.input_price)?
                    + priced("completion_tokens", settings.output_price)?,
            )
        };
        self.cost.or_else(from_tokens)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn reads_a_message_or_a_whole_completion_with_its_cost() {
        let prices = Settings { input_price: Some(2.0), output_price: Some(8.0), ..Settings::default() };
        let usage = json!({"prompt_tokens": 500_000, "completion_tokens": 250_000});
        let completion =
            json!({"choices": [{"message": {"role": "assistant", "content": "Hi"}}], "usage": usage});
        let answers = [completion, json!({"content": "Hi", "cost": 0.5}), json!({"content": "Hi"})];
        for (answer, cost) in answers.into_iter().zip([Some(3.0), Some(0.5), None]) {
            let reply = Reply::read(answer).unwrap();
            assert_eq!((reply.cost(&prices), reply.message), (cost, Message::new(Role::Assistant, "Hi")));
        }
    }

    #[test]
    fn only_an_assistant_message_is_an_answer() {
        for answer in [
            json!({"role": "user", "content": "Yes."}),
            json!({"error": "busy"}),
            json!({"choices": []}),
            json!("Hi"),
        ] {
            assert!(Reply::read(answer).is_none());
        }
    }
}
