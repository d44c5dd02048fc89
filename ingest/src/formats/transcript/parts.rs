//! The parts of a message: text, calls, results and attachments.

use std::borrow::Cow;

use pawl_schemas::message::{CallType, Function};
use pawl_schemas::{Message, Role, ToolCall};
use serde_json::Value;

use crate::formats::fields::{Fields, listed, spelt};
use crate::json::unwrapped;

const TEXT: &str = "text input_text output_text refusal user_prompt system_prompt";
const THOUGHT: &str = "thinking redacted_thinking reasoning reasoning_text step_start cache_point";
const CALL: &str =
    "tool_use tool_call function_call custom_tool_call server_tool_use server_tool_call mcp_tool_use";
const RESULT: &str = "tool_result tool_call_response tool_return function_call_output custom_tool_call_output \
                      function_result function_call_result server_tool_call_response tool_error";
const ATTACHMENT: &str = "image image_url input_image audio input_audio output_audio video file input_file \
                          document blob uri binary";
const CALL_ID: &str = "call_id tool_call_id tool_use_id id";
const TOOL_NAME: &str = "name tool_name function_name";

fn kind(part: &Value) -> Cow<'_, str> {
    part.text("type part_kind block_type").unwrap_or_default()
}

/// Whether it is plainly a part, and not a tool's own data.
pub(super) fn is_typed(part: &Value) -> bool {
    is_content(part) || is_result(part) || as_call(part).is_some()
}

pub(super) fn is_nameless_call(part: &Value) -> bool {
    (listed(CALL, &kind(part)) || part.field("function_call tool_use").is_some()) && as_call(part).is_none()
}

/// Text or an attachment.
pub(super) fn is_content(part: &Value) -> bool {
    let kind = kind(part);
    listed(TEXT, &kind) && part.field("text content refusal").is_some()
        || listed(ATTACHMENT, &kind)
            && part.field("source data image_url uri content file file_id input_audio image").is_some()
}

pub(super) fn is_result(part: &Value) -> bool {
    let kind = kind(part);
    listed(RESULT, &kind)
        || kind.ends_with("_tool_result")
        || part.field("function_response tool_result").is_some_and(Value::is_object)
        || kind == "retry-prompt" && part.field("tool_name").is_some()
        // AutoGen's results have no type.
        || kind.is_empty() && ["call_id", "content"].iter().all(|name| part.field(name).is_some())
}

pub(super) fn as_call(part: &Value) -> Option<ToolCall> {
    if part.field("role").is_some() {
        return None;
    }
    if let Some(inner) = part.field("function_call tool_use").filter(|inner| inner.is_object()) {
        return named_call(inner);
    }
    let kind = kind(part);
    let has = |names| part.field(names).is_some();
    // The AI SDK's and AutoGen's calls have no type.
    let is_bare = kind.is_empty()
        && has("tool_call_id id")
        && (has("tool_name") && has("input args") || has("arguments"));
    let is_chat_form = part.field("function").is_some_and(|function| function.field("arguments").is_some());
    (listed(CALL, &kind) || is_bare || is_chat_form).then(|| named_call(part)).flatten()
}

/// Something that is known to be a call.
pub(in crate::formats) fn named_call(value: &Value) -> Option<ToolCall> {
    let function = value.field("function custom").filter(|inner| inner.is_object()).unwrap_or(value);
    let arguments = function.field("arguments args input tool_kwargs parameters").unwrap_or(&Value::Null);
    Some(call(&value.text(CALL_ID).unwrap_or_default(), &function.text(TOOL_NAME)?, arguments))
}

/// Arguments are spelt one way, so that a call is known again where a later request repeats it.
pub(in crate::formats) fn call(id: &str, name: &str, arguments: &Value) -> ToolCall {
    let arguments = match spelt(&unwrapped(arguments)) {
        blank if blank.trim().is_empty() => "{}".into(),
        text => text.into_owned(),
    };
    ToolCall {
        id: id.into(),
        r#type: CallType::Function,
        function: Function { name: name.into(), arguments },
    }
}

/// `holder` may name the tool, and say that it failed.
pub(super) fn result(holder: &Value, id: Option<Cow<str>>, content: &Value) -> Message {
    let mut message = Message::new(Role::Tool, result_content(content));
    message.tool_call_id = id.map(Cow::into_owned);
    message.name = holder.text(TOOL_NAME).map(Cow::into_owned);
    let failed = holder.field("is_error") == Some(&Value::Bool(true))
        || holder.text("status").is_some_and(|status| status == "error")
        || listed("tool_error retry_prompt", &kind(holder))
        || listed("error_text error_json", &kind(content));
    if failed {
        message.extra.insert("is_error".into(), true.into());
    }
    message
}

/// A tool's result as text, without the wrapping that protocols give it.
pub(in crate::formats) fn result_content(content: &Value) -> String {
    let single = |name| content.as_object().filter(|fields| fields.len() == 1).and(content.field(name));
    let is_block = |item: &Value| {
        is_typed(item) || item.as_object().is_some_and(|f| f.len() == 1) && item.field("text json").is_some()
    };
    match content {
        Value::Array(items) if !items.is_empty() && items.iter().all(is_block) => {
            let text =
                |item: &Value| item.field("json").map(|json| json.to_string()).or_else(|| text_of(item));
            items.iter().filter_map(text).collect::<Vec<_>>().join("\n")
        }
        Value::Object(_) if listed("text json error_text error_json content", &kind(content)) => content
            .field("value")
            .map_or_else(|| text_of(content).unwrap_or_else(|| content.to_string()), result_content),
        Value::Object(fields)
            if content.list("content").first().is_some_and(is_typed) && fields.len() <= 4 =>
        {
            let text = result_content(&content["content"]);
            if content.field("is_error") == Some(&Value::Bool(true)) {
                format!("Error: {text}")
            } else {
                text
            }
        }
        _ => spelt(single("json").unwrap_or(content)).into_owned(),
    }
}

/// An attachment is named and left out: the redactor cannot read a photograph.
fn text_of(part: &Value) -> Option<String> {
    let kind = kind(part);
    if !part.is_object() {
        Some(spelt(part).into_owned())
    } else if listed(THOUGHT, &kind)
        || part.field("thought") == Some(&Value::Bool(true))
        || part.field("reasoning_content").is_some()
    {
        None
    } else if listed(ATTACHMENT, &kind) || part.field("inline_data file_data image document video").is_some()
    {
        let is_image = kind.contains("image") || part.field("image").is_some();
        Some(if is_image { "[image]" } else { "[attachment]" }.into())
    } else {
        match part.field("text content refusal") {
            Some(Value::Array(inner)) => {
                Some(inner.iter().filter_map(text_of).collect::<Vec<_>>().join("\n"))
            }
            // The Assistants API keeps a text beside its annotations.
            Some(text) if text["value"].is_string() => Some(spelt(&text["value"]).into_owned()),
            Some(text) if listed(TEXT, &kind) || kind.is_empty() || text.is_string() => {
                Some(spelt(text).into_owned())
            }
            _ if part.field("thought_signature cache_point").is_some() || super::is_empty(part) => None,
            _ => Some(part.to_string()),
        }
    }
}

/// Adds the messages that one message's content makes. Results become messages of their own, so that
/// Anthropic's, which travel in a user's message, are never taken for a request.
pub(super) fn add(messages: &mut Vec<Message>, content: &Value, role: Role) {
    let first = messages.len();
    for part in content.as_array().map_or(std::slice::from_ref(content), Vec::as_slice) {
        let part = part.field("message_content tool_invocation").unwrap_or(part);
        let kind = kind(part);
        if is_result(part) {
            let inner =
                part.field("function_response tool_result").filter(|inner| inner.is_object()).unwrap_or(part);
            let content = inner.field("response result output content error").unwrap_or(&Value::Null);
            messages.push(result(inner, inner.text(CALL_ID), content));
        } else if let Some(call) = as_call(part) {
            open_message(messages, first, Role::Assistant).tool_calls.push(call);
        } else if let Some(id) = part.text("tool_call_id")
            && let Some(name) = part.text("tool_name").or(kind.strip_prefix("tool-").map(Cow::Borrowed))
        {
            // The AI SDK's UI messages keep a call and its result in one part.
            let call = call(&id, &name, part.field("input args").unwrap_or(&Value::Null));
            open_message(messages, first, Role::Assistant).tool_calls.push(call);
            messages
                .extend(part.field("output result error_text").map(|output| result(part, Some(id), output)));
        } else if let Some(text) = text_of(part).filter(|text| !text.trim().is_empty()) {
            let role = if kind == "system-prompt" { Role::System } else { role };
            match &mut open_message(messages, first, role).content {
                Value::String(before) => before.extend(["\n", &text]),
                content => *content = text.into(),
            }
        }
    }
}

/// The message of `role` that the parts since `first` are making.
fn open_message(messages: &mut Vec<Message>, first: usize, role: Role) -> &mut Message {
    if messages[first..].last().is_none_or(|last| last.role != role) {
        messages.push(Message::new(role, Value::Null));
    }
    messages.last_mut().expect("there is one now")
}
