//! One trial's conversation: the task's input, and then the agent, its tools and the customer in turn.

use std::sync::Arc;

use pawl_grade::calls::Call;
use pawl_grade::{AnswerSource, Replay};
use pawl_schemas::task::Task;
use pawl_schemas::{Action, Message, Role};
use serde_json::{Value, json};

use super::Cast;
use super::sandbox::Session;

const MOST_CALLS_A_STEP: usize = 128;

pub struct Episode {
    pub task: Arc<Task>,
    /// A system message with the task's clock, the input, and what has happened since.
    pub messages: Vec<Message>,
    /// The reads that nobody had a result for.
    pub unrecorded: Vec<Action>,
    pub(super) sandbox_fault: Option<String>,
    sandbox: Option<Session>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Turn {
    /// The agent is to go on.
    Agent,
    Over,
}

impl Episode {
    /// `system_prompt` is the candidate's. The one from production is never used.
    pub fn new(task: Arc<Task>, system_prompt: Option<&str>) -> Self {
        let clock = task.environment.clock.format("The current time is %A %Y-%m-%d %H:%M (UTC%:z).");
        let system = system_prompt
            .map_or_else(|| clock.to_string(), |prompt| format!("{}\n\n{clock}", prompt.trim_end()));
        let messages =
            [Message::new(Role::System, system)].into_iter().chain(task.input.messages.clone()).collect();
        Self::resume(task, messages)
    }

    /// Goes on from a conversation that a harness has kept.
    pub fn resume(task: Arc<Task>, messages: Vec<Message>) -> Self {
        Self { task, messages, unrecorded: Vec::new(), sandbox_fault: None, sandbox: None }
    }

    /// The conversation and the tools, in the strict form that OpenAI's API takes.
    pub fn for_agent(&self) -> (Vec<Message>, Vec<Value>) {
        let mut messages = self.messages.clone();
        // Recorded messages carry whatever their SDK dumped. The agent's own stay as it wrote them.
        for message in messages.iter_mut().take(1 + self.task.input.messages.len()) {
            let text = message.text().into_owned();
            message.content =
                if text.is_empty() && !message.tool_calls.is_empty() { Value::Null } else { text.into() };
            (message.name, message.extra) = Default::default();
        }
        let tools = self.task.environment.tools.iter().map(|tool| {
            let (description, parameters) = (tool.description.as_ref().unwrap_or(&tool.name), object_schema(&tool.parameters));
            json!({"type": "function", "function": {"name": tool.name, "description": description, "parameters": parameters}})
        });
        (messages, tools.collect())
    }

    /// Adds the agent's message, and whatever answers it. An error is not the agent's fault.
    pub fn take(&mut self, message: Message, cast: &Cast) -> Result<Turn, String> {
        let (said, has_calls) = (!message.text().trim().is_empty(), !message.tool_calls.is_empty());
        let is_answered = self.add(message);
        if let Some(cause) = &self.sandbox_fault {
            return Err(cause.clone());
        } else if is_answered && has_calls {
            return Ok(Turn::Agent);
        }
        // A reply that the agent has no step left to answer would only make it fail.
        if !said || self.steps() >= self.task.environment.limits.max_steps || self.has_handed_off() {
            return Ok(Turn::Over);
        }
        let reply = cast.customer(&self.task, &self.messages)?;
        let turn = if reply.is_some() { Turn::Agent } else { Turn::Over };
        self.messages.extend(reply.map(|text| Message::new(Role::User, text)));
        Ok(turn)
    }

    /// Answers one call that arrives by itself. `None` once the trial is over.
    pub(super) fn call(&mut self, action: &Action) -> Option<&Message> {
        let is_open = !self.is_out_of_steps() && self.sandbox_fault.is_none();
        (is_open && self.add(Message::call("", action))).then(|| self.messages.last())?
    }

    pub(super) fn is_out_of_steps(&self) -> bool {
        self.steps() > self.task.environment.limits.max_steps
    }

    pub(super) fn enter_sandbox(&mut self, session: Session) {
        self.sandbox = Some(session);
    }

    /// Gives the final records, if the sandbox reports them.
    pub(super) fn leave_sandbox(&mut self) -> Option<Value> {
        self.sandbox.take()?.finish().unwrap_or_else(|cause| {
            self.sandbox_fault.get_or_insert(cause);
            None
        })
    }

    /// False when the message is past the limit of steps, or the sandbox broke.
    fn add(&mut self, mut message: Message) -> bool {
        let task = self.task.clone();
        let mut replay = Replay::new(&task.environment, &self.messages);
        for (n, call) in message.tool_calls.iter_mut().enumerate().filter(|(_, call)| call.id.is_empty()) {
            call.id = format!("call_{}_{n}", self.messages.len());
        }
        let calls = message.tool_calls.clone();
        self.messages.push(message);
        if self.is_out_of_steps() {
            return false;
        }
        for (n, call) in calls.iter().enumerate() {
            let answer = match n {
                MOST_CALLS_A_STEP.. => Ok(json!({"error": "too many calls in one message"}).to_string()),
                _ => self.answer(call.action(), &mut replay),
            };
            match answer {
                Ok(text) => self.messages.push(Message::result(&call.id, text)),
                Err(cause) => {
                    self.sandbox_fault = Some(cause);
                    return false;
                }
            }
        }
        true
    }

    fn answer(&mut self, action: Action, replay: &mut Replay) -> Result<String, String> {
        let recorded = replay.answer(&action);
        if let Some(text) =
            self.sandbox.as_ref().map(|sandbox| sandbox.answer(&action)).transpose()?.flatten()
        {
            return Ok(text);
        }
        if recorded.source == AnswerSource::NotRecorded {
            self.unrecorded.push(action);
        }
        Ok(recorded.text)
    }

    fn steps(&self) -> usize {
        let steps =
            |messages: &[Message]| messages.iter().filter(|message| message.role == Role::Assistant).count();
        steps(&self.messages).saturating_sub(steps(&self.task.input.messages))
    }

    fn has_handed_off(&self) -> bool {
        Call::in_environment(&self.messages, &self.task.environment).iter().any(Call::handed_off)
    }
}

/// APIs and MCP refuse a tool whose schema does not say that it takes an object.
pub(super) fn object_schema(parameters: &Value) -> Value {
    let mut schema = parameters.as_object().cloned().unwrap_or_default();
    schema.insert("type".into(), "object".into());
    schema.entry("properties").or_insert(json!({}));
    schema.into()
}
