//! One message, or one item of an OpenAI Responses list.

use pawl_schemas::{Message, Role};
use serde_json::Value;

use super::{Transcript, parts, tools};
use crate::formats::fields::{Fields, is_near, listed};
use crate::json::unwrapped;

const CONTENT: &str = "content parts contents blocks items text message body";

/// The role that a role's name, or the name of a message's class, stands for.
pub(in crate::formats) fn role_named(name: &str) -> Option<Role> {
    let name = name.trim().to_lowercase();
    let name = name.rsplit('.').find(|word| *word != "message").unwrap_or_default();
    let name = name.trim_end_matches("chunk").trim_end_matches("message");
    let roles = [
        ("user human customer end_user client visitor requester request", Role::User),
        (
            "assistant ai model bot chatbot ai_agent virtual_agent agent choice response tool_call",
            Role::Assistant,
        ),
        ("system developer", Role::System),
        ("tool function ipython tool_response tool_result function_execution_result", Role::Tool),
    ];
    roles.into_iter().find(|(names, _)| listed(names, name)).map(|(_, role)| role)
}

/// Whether a message can be stored as it is. Nearly all are, so this must be quick.
pub(in crate::formats) fn is_chat_form(message: &Value) -> bool {
    let Value::Object(fields) = message else { return false };
    let role = fields.get("role").and_then(Value::as_str).unwrap_or_default();
    let is_text_part = |part: &Value| part["type"] == "text" && part["text"].is_string();
    let is_call = |call: &Value| {
        call["function"]["name"].is_string()
            && call["id"].is_string()
            && call.get("type").is_none_or(|kind| kind == "function")
    };
    let is_plain = |(name, value): (&String, &Value)| match (name.as_str(), value) {
        (_, Value::Null) | ("role" | "content" | "tool_call_id" | "name", Value::String(_)) => true,
        ("content", Value::Array(items)) => {
            items.iter().all(is_text_part) || role == "tool" && !items.iter().any(parts::is_typed)
        }
        ("content", _) => role == "tool",
        ("tool_calls", Value::Array(calls)) => calls.iter().all(is_call),
        (name, _) => {
            !listed("role content parts tool_calls tool_call_id function_call additional_kwargs name", name)
                && (fields.contains_key("content") || !listed(CONTENT, name))
                && misspelt(name).is_none()
        }
    };
    matches!(role, "system" | "developer" | "user" | "assistant" | "tool") && fields.iter().all(is_plain)
}

fn misspelt(name: &str) -> Option<&'static str> {
    let is_own_word = listed("contents context tool_call call_id", name);
    ["content", "tool_calls", "tool_call_id"]
        .into_iter()
        .find(|known| !is_own_word && is_near(name, known, 1))
}

/// Refuses what conversion would drop without a word: a misspelt `content`, or a call that it cannot read.
pub(super) fn check(message: &Value) -> Result<(), String> {
    let is_unreadable =
        |calls: &Value| calls_in(calls).len() < unwrapped(calls).as_array().map_or(1, Vec::len);
    if message.field("tool_calls").is_some_and(is_unreadable)
        || message.list(CONTENT).iter().any(parts::is_nameless_call)
    {
        return Err("a tool call has no name".into());
    }
    let names = message.as_object().into_iter().flat_map(|fields| fields.keys());
    match names.filter_map(|name| misspelt(name)).find(|known| message.field(known).is_none()) {
        Some(known) => Err(format!("an unknown field looks like a misspelling of `{known}`")),
        None => Ok(()),
    }
}

impl Transcript {
    /// False if `item` is no message. `speaker` is for one that names no role.
    pub(super) fn add_message(&mut self, item: &Value, speaker: Role) -> bool {
        if let Some([Value::String(role), content]) = item.as_array().map(Vec::as_slice)
            && let Some(role) = role_named(role)
        {
            parts::add(&mut self.messages, content, role);
            return true;
        }
        let Some((role, body)) = role_and_body(item, speaker) else {
            return self.add_item(item);
        };
        let content = body.field(CONTENT).unwrap_or(&Value::Null);
        let extras = body.field("additional_kwargs").unwrap_or(&Value::Null);
        if role == Role::Tool {
            let id = body.text("tool_call_id call_id tool_use_id").or(extras.text("tool_call_id"));
            let content = unwrapped_parts(content);
            if content.as_array().is_some_and(|items| items.iter().any(parts::is_result)) {
                parts::add(&mut self.messages, &content, role);
            } else if id.is_none() && content["type"] == "function" && content["function"].is_object() {
                // Langfuse lists the tools that a model was offered as messages.
                self.tools.extend(tools::definitions(&content));
            } else {
                let content = if content.is_null() {
                    body.field("output result").unwrap_or(&content)
                } else {
                    &content
                };
                self.messages.push(parts::result(body, id.or(body.text("id")), content));
            }
            return true;
        }

        let first = self.messages.len();
        parts::add(&mut self.messages, &unwrapped_parts(content), role);
        let listed_calls = [body, extras]
            .into_iter()
            .filter_map(|holder| holder.field("tool_calls function_call tool_call"));
        let mut calls = listed_calls.map(calls_in).find(|calls| !calls.is_empty()).unwrap_or_default();
        calls.extend(body.field("invalid_tool_calls").map(calls_in).unwrap_or_default());
        let refusal = body.text("refusal").filter(|_| self.messages.len() == first);
        self.messages.extend(refusal.map(|refusal| Message::new(role, refusal)));
        match self.messages[first..].last_mut().filter(|last| last.role == Role::Assistant) {
            // LangChain lists Anthropic's calls twice: among the content, and apart.
            Some(last) if !last.tool_calls.is_empty() => {}
            Some(last) => last.tool_calls = calls,
            None if calls.is_empty() => {}
            None => self
                .messages
                .push(Message { tool_calls: calls, ..Message::new(Role::Assistant, Value::Null) }),
        }
        true
    }

    /// A call, a result or a thought that stands in a list by itself.
    fn add_item(&mut self, item: &Value) -> bool {
        if parts::is_result(item) {
            parts::add(&mut self.messages, item, Role::Tool);
        } else if let Some(call) = parts::as_call(item) {
            match self.messages.last_mut().filter(|last| last.role == Role::Assistant) {
                Some(last) => last.tool_calls.push(call),
                None => {
                    self.messages.push(Message {
                        tool_calls: vec![call],
                        ..Message::new(Role::Assistant, Value::Null)
                    });
                }
            }
        } else {
            let kind = item.text("type").unwrap_or_default();
            // A provider's own tools, such as `web_search_call`, leave nothing that could be replayed.
            return listed("reasoning item_reference mcp_list_tools compaction", &kind)
                || kind.ends_with("_call")
                || kind.starts_with("mcp_approval");
        }
        true
    }
}

fn role_and_body(item: &Value, speaker: Role) -> Option<(Role, &Value)> {
    // LangChain serialises a message as its class and its constructor's arguments.
    if let Some(class) = item.list("id").last().and_then(Value::as_str) {
        return Some((role_named(class)?, item.field("kwargs")?));
    }
    if let Some(role) = item.text("role") {
        // LangChain's tracers may put the tool's name here.
        let answers = item
            .field("tool_call_id")
            .or(item["additional_kwargs"].field("tool_call_id"))
            .map(|_| Role::Tool);
        return Some((role_named(&role).or(answers)?, item));
    }
    if parts::is_result(item) || parts::as_call(item).is_some() {
        return None;
    }
    let body = item
        .field("data message")
        .filter(|inner| inner.field("content tool_calls").is_some())
        .unwrap_or(item);
    body.field(CONTENT).or(body.field("tool_calls"))?;
    let named = ["type", "kind", "event.name", "from", "speaker", "sender", "author"];
    let role = named.iter().find_map(|name| role_named(&item.text(name)?)).or_else(|| {
        // AutoGen names the speaker: `user`, or one of its agents.
        let source = item.text("source").filter(|_| item.field("type").is_some());
        source.map(|source| if source == "user" { Role::User } else { Role::Assistant })
    });
    let is_bare = body.field("parts").is_some() || body.field("tool_calls").is_some();
    Some((role.or(is_bare.then_some(speaker))?, body))
}

fn calls_in(value: &Value) -> Vec<pawl_schemas::ToolCall> {
    match &*unwrapped(value) {
        Value::Array(calls) => calls.iter().filter_map(|call| parts::named_call(&unwrapped(call))).collect(),
        call => parts::named_call(call).into_iter().collect(),
    }
}

/// Instrumentations that must give text give the parts as JSON.
fn unwrapped_parts(content: &Value) -> std::borrow::Cow<'_, Value> {
    let inner = content.as_str().filter(|text| text.starts_with("[{")).map(|_| unwrapped(content));
    let is_part = |part: &Value| {
        parts::is_typed(part) || part.as_object().is_some_and(|p| p.len() == 1 && p.contains_key("text"))
    };
    let are_parts = |inner: &Value| inner.as_array().is_some_and(|items| items.iter().all(is_part));
    inner.filter(|inner| are_parts(inner)).unwrap_or(std::borrow::Cow::Borrowed(content))
}
