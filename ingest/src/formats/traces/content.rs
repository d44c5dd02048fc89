//! What a span is and what was said in it, by the conventions of OpenTelemetry GenAI, OpenInference, OpenLLMetry,
//! the AI SDK and Langfuse.

use std::borrow::Cow;
use std::collections::BTreeMap;

use pawl_schemas::case::Part;
use pawl_schemas::{Message, Role};
use serde_json::{Value, json};

use super::{Attributes, Span};
use crate::formats::fields::{Fields, listed, text};
use crate::formats::transcript::{self, Transcript, is_empty};
use crate::json::unwrapped;

const INPUTS: &str = "gen_ai.input.messages langfuse.observation.input ai.prompt.messages ai.prompt input.value \
                      gen_ai.prompt traceloop.entity.input gcp.vertex.agent.llm_request mlflow.spanInputs langfuse.trace.input";
const OUTPUTS: &str = "gen_ai.output.messages langfuse.observation.output output.value gen_ai.completion \
                       traceloop.entity.output gcp.vertex.agent.llm_response mlflow.spanOutputs pydantic_ai.all_messages \
                       final_result langfuse.trace.output";
const ARGUMENTS: &str = "gen_ai.tool.call.arguments ai.toolCall.args ai.toolCall.input tool_arguments gcp.vertex.agent.tool_call_args";
const RESULTS: &str = "gen_ai.tool.call.result ai.toolCall.result ai.toolCall.output tool_response gcp.vertex.agent.tool_response";
/// No convention flattens deeper.
const DEEPEST_KEY: usize = 12;

pub(super) struct Content {
    pub part: Part,
    pub transcript: Transcript,
    /// How many of its messages went in.
    pub inputs: usize,
}

pub(super) fn of(span: &Span) -> Content {
    match part_of(span) {
        Part::ToolCall => tool_call(span),
        Part::Message => {
            let is_reply = span.name == "gen_ai.choice";
            let transcript =
                Transcript::of(&event_message(&span.name, &span.input), Role::Assistant).unwrap_or_default();
            Content {
                part: Part::Message,
                inputs: if is_reply { 0 } else { transcript.messages.len() },
                transcript,
            }
        }
        part @ (Part::ModelCall | Part::Run) => exchange(span, part),
        _ if answers_a_call(span) => tool_call(span),
        _ => Content { part: Part::Remark, transcript: Transcript::default(), inputs: 0 },
    }
}

fn part_of(span: &Span) -> Part {
    let named = "gen_ai.operation.name openinference.span.kind langfuse.observation.type traceloop.span.kind \
                 llm.request.type ai.operationId mlflow.spanType";
    let part = |kind: Cow<str>| {
        let parts = [
            (
                "chat text_completion generate_content completion llm generation chat_model doGenerate doStream",
                Part::ModelCall,
            ),
            ("execute_tool tool toolCall", Part::ToolCall),
            (
                "invoke_agent invoke_workflow agent workflow generateText streamText generateObject streamObject",
                Part::Run,
            ),
            ("embeddings embedding embed doEmbed create_agent", Part::Remark),
        ];
        let word = kind.trim_matches('"').rsplit('.').next()?;
        parts.into_iter().find(|(words, _)| listed(words, word)).map(|(_, part)| part)
    };
    let by_attribute = named.split_ascii_whitespace().find_map(|name| part(text(span.attribute(name)?)?));
    let by_shape = || {
        let has = |names| span.attribute(names).is_some();
        if has("gen_ai.tool.name") {
            Part::ToolCall
        } else if has(
            "gen_ai.request.model gen_ai.input.messages gen_ai.prompt.0.role llm.input_messages.0.message.role",
        ) {
            Part::ModelCall
        } else if span.parent.is_empty() {
            Part::Run
        } else {
            Part::Remark
        }
    };
    span.part
        .filter(|part| span.is_summary || matches!(part, Part::Message | Part::Remark))
        .or(by_attribute)
        .or(span.part)
        .unwrap_or_else(by_shape)
}

fn exchange(span: &Span, part: Part) -> Content {
    let in_events = |is_output: bool| {
        let is_wanted = |name: &str| {
            if is_output {
                name == "gen_ai.choice"
            } else {
                name.starts_with("gen_ai.") && name.ends_with(".message")
            }
        };
        let wanted = span.events.iter().filter(|(name, _)| is_wanted(name));
        wanted.map(|(name, attributes)| event_message(name, &attributes.clone().into())).collect()
    };
    let flattened = |prefix| unflattened(&span.attributes, prefix);
    let ai_sdk_reply = json!({
        "role": "assistant",
        "content": span.attribute("ai.response.text ai.response.object"),
        "tool_calls": span.attribute("ai.response.toolCalls"),
    });
    let inputs = [flattened("llm.input_messages."), flattened("gen_ai.prompt."), in_events(false)];
    let outputs =
        [flattened("llm.output_messages."), flattened("gen_ai.completion."), in_events(true), ai_sdk_reply];

    let mut transcript = fullest(given(span, &span.input, INPUTS), &inputs, Role::User);
    let inputs = transcript.respond(fullest(given(span, &span.output, OUTPUTS), &outputs, Role::Assistant));
    let before = transcript.messages.len();
    if let Some(instructions) = span.attribute("gen_ai.system_instructions").filter(|_| before > 0) {
        transcript.instruct(instructions);
    }
    transcript.link_calls();
    if transcript.tools.is_empty() && before > 0 {
        let lists = [flattened("llm.tools."), flattened("llm.request.functions.")];
        let offered = span.attribute("gen_ai.tool.definitions ai.prompt.tools model_request_parameters");
        transcript.tools = offered.into_iter().chain(&lists).flat_map(transcript::definitions).collect();
    }
    Content { part, inputs: inputs + transcript.messages.len() - before, transcript }
}

/// The span's own payload, and those in the attributes `names` of the span and of its events.
fn given<'a>(span: &'a Span, own: &'a Value, names: &'a str) -> Vec<&'a Value> {
    let holders =
        std::iter::once(&span.attributes).chain(span.events.iter().map(|(_, attributes)| attributes));
    let named =
        holders.flat_map(|attributes| names.split_ascii_whitespace().filter_map(|name| attributes.get(name)));
    std::iter::once(own).chain(named).filter(|payload| !is_empty(&unwrapped(payload))).collect()
}

/// Instrumentations record a conversation in several ways at once, and SDKs cut each short in a different way.
fn fullest(payloads: Vec<&Value>, lists: &[Value], speaker: Role) -> Transcript {
    let weight = |transcript: &Transcript| {
        let pieces = |message: &Message| usize::from(!message.text().is_empty()) + message.tool_calls.len();
        transcript.messages.iter().map(pieces).sum::<usize>()
    };
    let read = |payload: &Value| {
        let payload = unwrapped(payload);
        let split = payload.as_str().filter(|_| speaker == Role::User).and_then(with_roles);
        let payload = split.map_or(payload, Cow::Owned);
        Some((!payload.is_string(), Transcript::of(&payload, speaker)?))
    };
    let mut readings: Vec<_> = payloads
        .iter()
        .rev()
        .copied()
        .chain(lists)
        .filter_map(read)
        .filter(|(_, read)| weight(read) > 0)
        .collect();
    let tools =
        readings.iter_mut().map(|(_, read)| std::mem::take(&mut read.tools)).find(|tools| !tools.is_empty());
    // Of equals the last wins: a flattened list, whose roles are certain, or else the first payload.
    let best =
        readings.into_iter().max_by_key(|(has_roles, read)| (*has_roles, weight(read))).map(|(_, read)| read);
    let as_json = || {
        payloads
            .first()
            .filter(|payload| Transcript::of(payload, speaker).is_none())
            .map(|payload| Transcript::of_anything(payload, speaker))
    };
    Transcript { tools: tools.unwrap_or_default(), ..best.or_else(as_json).unwrap_or_default() }
}

/// OpenLIT records a prompt as text, with each message's role at the start of a line.
fn with_roles(prompt: &str) -> Option<Value> {
    let mut messages: Vec<(&str, String)> = Vec::new();
    for line in prompt.lines() {
        match line.split_once(": ").filter(|(role, _)| ["system", "user", "assistant", "tool"].contains(role))
        {
            Some((role, text)) => messages.push((role, text.into())),
            None => messages.last_mut()?.1.extend(["\n", line]),
        }
    }
    let said = messages.into_iter().filter(|(_, text)| text != "None");
    Some(said.map(|(role, text)| json!({"role": role, "content": text})).collect())
}

/// The older GenAI conventions send each message as an event, such as `gen_ai.user.message`.
fn event_message(name: &str, body: &Value) -> Value {
    let body = body.field("gen_ai.event.content").map_or_else(|| unwrapped(body), unwrapped);
    let message = body.field("message").map_or(Cow::Borrowed(&*body), unwrapped);
    let mut message = match message.into_owned() {
        Value::Object(fields) => fields,
        content => [("content".to_owned(), content)].into_iter().collect(),
    };
    message.insert("role".into(), name.into());
    message.into()
}

/// Rebuilds a list from attributes such as `llm.input_messages.10.message.role`. The indices sort as numbers.
fn unflattened(attributes: &Attributes, prefix: &str) -> Value {
    fn build(entries: Vec<(&str, &Value)>) -> Value {
        if let Some((_, leaf)) = entries.iter().find(|(key, _)| key.is_empty()) {
            return (*leaf).clone();
        }
        let mut groups = BTreeMap::<(Option<u64>, &str), Vec<_>>::new();
        for (key, value) in entries {
            let (first, rest) = key.split_once('.').unwrap_or((key, ""));
            groups.entry((first.parse().ok(), first)).or_default().push((rest, value));
        }
        let is_wrapping = |(_, name): &(_, &str)| listed("message tool_call message_content", name);
        if groups.keys().all(|(index, _)| index.is_some()) {
            groups.into_values().map(build).collect()
        } else if groups.len() == 1 && groups.keys().all(is_wrapping) {
            build(groups.into_values().flatten().collect())
        } else {
            groups.into_iter().map(|((_, name), entries)| (name, build(entries))).collect()
        }
    }
    let is_item =
        |key: &str| key.starts_with(|c: char| c.is_ascii_digit()) && key.matches('.').count() < DEEPEST_KEY;
    let entries = attributes
        .iter()
        .filter_map(|(key, value)| Some((key.strip_prefix(prefix).filter(|key| is_item(key))?, value)));
    build(entries.collect())
}

/// LangChain's older tracers give a tool's span no type, but its output is a tool's message.
fn answers_a_call(span: &Span) -> bool {
    let may_be = span.output.as_str().is_none_or(|text| text.contains("tool_call_id"));
    may_be && unwrapped(&span.output).field("tool_call_id").is_some()
}

fn tool_call(span: &Span) -> Content {
    let in_event = |wanted: &str| {
        let (_, attributes) = span.events.iter().find(|(name, _)| name == wanted)?;
        attributes.field("content message")
    };
    let first = |specific, own, names, event| {
        let specific = given(span, &Value::Null, specific).into_iter();
        specific.chain(given(span, own, names)).chain(in_event(event)).next().map(unwrapped)
    };
    let arguments = first(ARGUMENTS, &span.input, INPUTS, "gen_ai.tool.message").unwrap_or_default();
    let output = first(RESULTS, &span.output, OUTPUTS, "gen_ai.choice");
    // An empty list is an answer too: the search found nothing.
    let empty_answer = || {
        span.attribute(RESULTS)
            .or(span.attribute(OUTPUTS))
            .or(Some(&span.output).filter(|own| !own.is_null()))
    };
    let output = output.or_else(|| empty_answer().map(unwrapped));

    let as_message =
        output.as_deref().and_then(|output| Transcript::of(output, Role::Assistant)?.messages.pop());
    let as_message = as_message.filter(|message| message.role == Role::Tool);
    let mut result = match (as_message, output, &span.error) {
        (Some(message), ..) => Some(message),
        (None, Some(output), _) => Some(Message::new(Role::Tool, transcript::result_content(&output))),
        (None, None, error) => {
            error.as_ref().map(|error| Message::new(Role::Tool, format!("Error: {error}")))
        }
    };

    let bare_name = ["execute_tool ", "running tool: ", "tool: "]
        .iter()
        .find_map(|prefix| span.name.strip_prefix(prefix));
    let name = span.label("gen_ai.tool.name tool.name ai.toolCall.name traceloop.entity.name");
    // A dispatcher's span has the whole call as its input.
    let dispatched =
        arguments.field("args arguments").filter(|_| name.is_none()).and(transcript::named_call(&arguments));
    let name = name.or(dispatched.as_ref().map(|call| call.function.name.clone()));
    let name = name.unwrap_or_else(|| bare_name.unwrap_or(&span.name).into());
    let id = span.label("gen_ai.tool.call.id tool_call.id tool.id ai.toolCall.id");
    let id = id.or_else(|| result.as_ref()?.tool_call_id.clone()).unwrap_or_else(|| span.id.clone());
    // A traced Python function records its arguments as `args` and `kwargs`.
    let by_keyword = arguments.field("kwargs").filter(|_| arguments.list("args").is_empty());
    let inner = dispatched.and(arguments.field("args arguments"));
    let call = transcript::call(&id, &name, inner.or(by_keyword).unwrap_or(&arguments));
    if let Some(result) = &mut result {
        result.tool_call_id = Some(id);
        result.extra.extend(span.error.is_some().then(|| ("is_error".into(), true.into())));
    }
    let messages = [Message { tool_calls: vec![call], ..Message::new(Role::Assistant, Value::Null) }]
        .into_iter()
        .chain(result);
    // Google's ADK adds a span that stands for all parallel calls together.
    let messages = messages.filter(|_| !name.starts_with("(merged")).collect();
    Content { part: Part::ToolCall, transcript: Transcript { messages, tools: Vec::new() }, inputs: 0 }
}
