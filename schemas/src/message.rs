//! Transcripts, in OpenAI chat form.

use std::borrow::Cow;
use std::collections::{HashMap, VecDeque};

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

use crate::Action;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    #[serde(alias = "developer")]
    System,
    User,
    Assistant,
    Tool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Message {
    pub role: Role,
    /// Text, null, a list of content parts, or a tool's structured result.
    #[serde(default)]
    pub content: Value,
    #[serde(default, deserialize_with = "null_as_empty", skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "Option<Vec<ToolCall>>")]
    pub tool_calls: Vec<ToolCall>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tool_call_id: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Fields that Pawl keeps without reading them, such as `refusal`.
    #[serde(flatten)]
    pub extra: Map<String, Value>,
}

impl Message {
    pub fn new(role: Role, content: impl Into<Value>) -> Self {
        Self {
            role,
            content: content.into(),
            tool_calls: Vec::new(),
            tool_call_id: None,
            name: None,
            extra: Map::new(),
        }
    }

    /// An assistant message that makes one call.
    pub fn call(id: impl Into<String>, action: &Action) -> Self {
        let function = Function { name: action.name.clone(), arguments: action.arguments.to_string() };
        let call = ToolCall { id: id.into(), r#type: CallType::Function, function };
        Self { tool_calls: vec![call], ..Self::new(Role::Assistant, Value::Null) }
    }

    /// A tool's answer to the call `id`.
    pub fn result(id: impl Into<String>, content: impl Into<Value>) -> Self {
        Self { tool_call_id: Some(id.into()), ..Self::new(Role::Tool, content) }
    }

    /// The content as text: the text parts joined, or a structured result as JSON.
    pub fn text(&self) -> Cow<'_, str> {
        match &self.content {
            Value::Null => "".into(),
            Value::String(text) => text.into(),
            Value::Array(parts) if self.role != Role::Tool || are_text_parts(parts) => {
                let texts = parts.iter().filter_map(|part| part.as_str().or(part["text"].as_str()));
                texts.collect::<Vec<_>>().join("\n").into()
            }
            other => other.to_string().into(),
        }
    }
}

fn are_text_parts(parts: &[Value]) -> bool {
    !parts.is_empty() && parts.iter().all(|part| part["type"] == "text" && part["text"].is_string())
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ToolCall {
    #[serde(default)]
    pub id: String,
    #[serde(default)]
    pub r#type: CallType,
    pub function: Function,
}

impl ToolCall {
    /// The call with its arguments parsed. Arguments that are not valid JSON stay a string.
    pub fn action(&self) -> Action {
        let text = self.function.arguments.trim();
        let arguments = match text {
            "" => Value::Object(Map::new()),
            _ => serde_json::from_str(text).unwrap_or_else(|_| text.into()),
        };
        Action { name: self.function.name.clone(), arguments }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CallType {
    #[default]
    Function,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Function {
    pub name: String,
    /// JSON text as the model wrote it, which may be invalid. An object is accepted too.
    #[serde(default, deserialize_with = "json_text")]
    #[schemars(extend("type" = ["string", "object", "null"]))]
    pub arguments: String,
}

/// A tool call and the message that answered it, with their indices in the transcript.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Exchange<'a> {
    pub step: usize,
    pub call: &'a ToolCall,
    pub result: Option<(usize, &'a Message)>,
}

impl<'a> Exchange<'a> {
    /// Every call of a transcript, in order. Ids can repeat, so a call pairs with the next result of its id.
    pub fn all(messages: &'a [Message]) -> Vec<Self> {
        let mut exchanges: Vec<Self> = Vec::new();
        let mut waiting: HashMap<&str, VecDeque<usize>> = HashMap::new();
        for (step, message) in messages.iter().enumerate() {
            for call in &message.tool_calls {
                let queue = waiting.entry(&call.id).or_default();
                // An earlier turn's call that was never answered must not take this call's result.
                if queue.front().is_some_and(|&earlier| exchanges[earlier].step < step) {
                    queue.clear();
                }
                queue.push_back(exchanges.len());
                exchanges.push(Self { step, call, result: None });
            }
            let id = message.tool_call_id.as_deref().unwrap_or_default();
            if message.role == Role::Tool
                && let Some(answered) = waiting.get_mut(id).and_then(VecDeque::pop_front)
            {
                exchanges[answered].result = Some((step, message));
            }
        }
        exchanges
    }
}

fn null_as_empty<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<ToolCall>, D::Error> {
    Ok(Option::deserialize(input)?.unwrap_or_default())
}

fn json_text<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    Ok(match Value::deserialize(input)? {
        Value::String(text) => text,
        Value::Null => String::new(),
        other => other.to_string(),
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn call(id: &str, name: &str) -> Message {
        Message::call(id, &Action { name: name.into(), arguments: json!({}) })
    }

    #[test]
    fn a_call_pairs_with_the_next_result_of_its_id() {
        let messages = [
            call("c", "first"),
            Message::result("c", "1"),
            call("c", "unanswered"),
            call("c", "third"),
            Message::result("c", "3"),
        ];
        let steps: Vec<_> =
            Exchange::all(&messages).iter().map(|found| (found.step, found.result.map(|r| r.0))).collect();
        assert_eq!(steps, [(0, Some(1)), (2, None), (3, Some(4))]);
    }

    #[test]
    fn reads_messages_as_sdks_dump_them() {
        let dumped = json!({"role": "assistant", "content": "Hi", "tool_calls": null, "refusal": null});
        let message: Message = serde_json::from_value(dumped).unwrap();
        assert!(message.tool_calls.is_empty() && message.extra.contains_key("refusal"));

        let call: ToolCall =
            serde_json::from_value(json!({"function": {"name": "f", "arguments": {"a": 1}}})).unwrap();
        assert_eq!(call.action().arguments, json!({"a": 1}));
    }

    #[test]
    fn text_joins_parts_but_keeps_a_tools_list_as_json() {
        let parts =
            json!([{"type": "text", "text": "a"}, {"type": "image_url"}, {"type": "text", "text": "b"}]);
        assert_eq!(Message::new(Role::User, parts).text(), "a\nb");
        assert_eq!(Message::result("c", json!([{"seat": 4}])).text(), r#"[{"seat":4}]"#);
        assert_eq!(Message::result("c", json!([])).text(), "[]");
    }
}
