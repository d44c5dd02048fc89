//! Brings any provider's or framework's transcript to OpenAI chat form.
//!
//! Shapes are told apart by their fields and never by the sender's name, since frameworks borrow one another's.

mod message;
mod parts;
#[cfg(test)]
mod tests;
mod tools;

use std::collections::VecDeque;

use pawl_schemas::{Message, Role};
use serde_json::Value;

use super::fields::{Fields, spelt};
use crate::json::unwrapped;
pub(super) use message::{is_chat_form, role_named};
pub(super) use parts::{call, named_call, result_content};
pub(super) use tools::definitions;

/// Where a request keeps the system prompt.
pub(super) const INSTRUCTIONS: &str =
    "system instructions system_instruction system_instructions system_prompt";
/// Where a request or a chain's input keeps the conversation, and the turns before it.
const REQUEST: &str = "messages contents new_message input inputs input_messages prompt prompts message \
                       user_prompt user_input user_message user_msg question query task text request start_event";
const HISTORY: &str = "chat_history history message_history";
/// Where a response or a chain's output keeps what was said.
const RESPONSE: &str = "choices candidates generations output outputs messages message chat_message content \
                        final_output final_answer answer response reply completion output_text result text raw";

/// JSON inside strings can nest past the limit on a record, and deeply enough to overflow the stack.
const MOST_WRAPPINGS: usize = 12;
/// Bounds the search for a result's call.
const MOST_PARALLEL_CALLS: usize = 256;

#[derive(Debug, Default, Clone, PartialEq)]
pub(super) struct Transcript {
    pub messages: Vec<Message>,
    pub tools: Vec<Value>,
}

impl Transcript {
    /// What went into a model or an agent (`Role::User`) or came out of it (`Role::Assistant`), if it is a
    /// conversation or plain text.
    pub fn of(payload: &Value, speaker: Role) -> Option<Self> {
        let mut transcript = Self::default();
        transcript.add_payload(payload, speaker, MOST_WRAPPINGS).then_some(transcript)
    }

    /// The same, with anything else as one message of JSON.
    pub fn of_anything(payload: &Value, speaker: Role) -> Self {
        Self::of(payload, speaker).unwrap_or_else(|| {
            let payload = unwrapped(payload);
            let said = (!is_empty(&payload)).then(|| Message::new(speaker, spelt(&payload)));
            Self { messages: said.into_iter().collect(), tools: Vec::new() }
        })
    }

    /// Every item must be a message: the error is the place of one that is not.
    pub fn of_messages(items: &[Value]) -> Result<Self, String> {
        let mut transcript = Self::default();
        for (index, item) in items.iter().enumerate() {
            message::check(item).map_err(|cause| format!("[{index}]`: {cause}"))?;
            if !transcript.add_message(item, Role::User) {
                let roles = "`system`, `user`, `assistant`, `tool`";
                return Err(match item {
                    Value::Object(_) => format!("[{index}].role`: expected one of {roles}"),
                    _ => format!("[{index}]`: expected an object"),
                });
            }
        }
        Ok(transcript)
    }

    /// Puts the system prompt first, unless there is one.
    pub fn instruct(&mut self, instructions: &Value) {
        self.instruct_within(instructions, MOST_WRAPPINGS);
    }

    fn instruct_within(&mut self, instructions: &Value, depth: usize) {
        let mut said = Self::default();
        if !said.add_payload(instructions, Role::System, depth) && !is_empty(&unwrapped(instructions)) {
            said.messages.push(Message::new(Role::System, spelt(instructions)));
        }
        let text = said.messages.iter().map(Message::text).collect::<Vec<_>>().join("\n");
        if !text.trim().is_empty() && self.messages.iter().all(|message| message.role != Role::System) {
            self.messages.insert(0, Message::new(Role::System, text));
        }
    }

    /// Adds a response, which may repeat the conversation before it says anything new.
    /// Gives the index at which the new messages start.
    pub fn respond(&mut self, mut response: Self) -> usize {
        let system = |message: &mut Message| message.role == Role::System;
        for instructions in response.messages.extract_if(.., system).collect::<Vec<_>>() {
            self.instruct(&instructions.content);
        }
        if let Some(last) = response.messages.iter().rposition(|message| message.role == Role::User) {
            self.messages.retain(|message| message.role == Role::System);
            self.messages.extend(response.messages.drain(..=last));
        }
        let inputs = self.messages.len();
        self.messages.extend(response.messages);
        if self.tools.is_empty() {
            self.tools = response.tools;
        }
        inputs
    }

    /// Gives ids to calls that have none, and to their results, which Gemini pairs by the tool's name.
    pub fn link_calls(&mut self) {
        let mut waiting = VecDeque::<(String, String)>::new();
        let mut count = 0;
        for message in &mut self.messages {
            if !message.tool_calls.is_empty() {
                waiting.clear();
            }
            for call in &mut message.tool_calls {
                count += 1;
                if call.id.is_empty() {
                    call.id = format!("call_{count}");
                }
                waiting.push_back((call.id.clone(), call.function.name.clone()));
            }
            if message.role == Role::Tool {
                let answered = waiting.iter().take(MOST_PARALLEL_CALLS).position(|(id, name)| {
                    match (&message.tool_call_id, &message.name) {
                        (Some(answers), _) => answers == id,
                        (None, Some(tool)) => tool == name,
                        (None, None) => true,
                    }
                });
                if let Some((id, _)) = answered.and_then(|index| waiting.remove(index)) {
                    message.tool_call_id = Some(id);
                }
            }
        }
    }

    fn add_payload(&mut self, payload: &Value, speaker: Role, depth: usize) -> bool {
        let Some(depth) = depth.checked_sub(1) else { return false };
        match &*unwrapped(payload) {
            Value::String(text) if text.trim().is_empty() => false,
            Value::String(text) => {
                self.messages.push(Message::new(speaker, text.as_str()));
                true
            }
            payload if self.add_message(payload, speaker) => true,
            payload @ Value::Array(items)
                if items.iter().any(parts::is_content)
                    && items.iter().all(|item| item.field("role").is_none()) =>
            {
                parts::add(&mut self.messages, payload, speaker);
                true
            }
            // A list of plain values is data.
            Value::Array(items)
                if items.len() > 1 && items.iter().all(|item| !item.is_object() && !item.is_array()) =>
            {
                false
            }
            Value::Array(items) => {
                items.iter().filter(|item| self.add_payload(item, speaker, depth)).count() > 0
            }
            wrapper @ Value::Object(_) => self.add_wrapped(wrapper, speaker, depth),
            _ => false,
        }
    }

    /// A request, a response, or the arguments of a traced function.
    fn add_wrapped(&mut self, wrapper: &Value, speaker: Role, depth: usize) -> bool {
        let before = self.messages.len();
        if speaker == Role::User {
            wrapper.list(HISTORY).iter().for_each(|turn| _ = self.add_message(turn, speaker));
        }
        let names = if speaker == Role::Assistant { RESPONSE } else { REQUEST };
        let found = names.split_ascii_whitespace().any(|name| match (name, wrapper.field(name)) {
            // The others are alternatives to the first.
            ("choices" | "candidates", Some(Value::Array(all))) => {
                all.first().is_some_and(|first| self.add_payload(first, speaker, depth))
            }
            (_, inner) => inner.is_some_and(|inner| self.add_payload(inner, speaker, depth)),
        }) || ["kwargs", "args"]
            .iter()
            .filter_map(|name| wrapper.field(name))
            .any(|inner| self.add_payload(inner, speaker, depth));
        if !found {
            self.messages.truncate(before);
            return false;
        }
        for holder in [Some(wrapper), wrapper.field("config")].into_iter().flatten() {
            holder.field(INSTRUCTIONS).inspect(|instructions| self.instruct_within(instructions, depth));
            self.tools.extend(holder.field("tools functions").map(definitions).unwrap_or_default());
        }
        true
    }
}

pub(super) fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        // An exporter that encodes twice makes this of no value.
        Value::String(text) => ["", "null"].contains(&text.trim()),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.values().all(is_empty),
        _ => false,
    }
}
