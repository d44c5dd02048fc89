//! Langfuse: a trace downloaded with its observations, or the traces, observations and scores that its API and
//! exports list apart.

use std::collections::HashSet;

use pawl_schemas::case::Part;
use serde_json::Value;

use super::{Attributes, Score, Span, content, items};
use crate::formats::fields::{Fields, listed};
use crate::formats::{Items, Reading, time};
use crate::json::unwrapped;

/// Langfuse's fields, and the attributes that say the same in a span.
const AS_ATTRIBUTES: [(&str, &str); 8] = [
    ("user_id", "user.id"),
    ("model provided_model_name", "gen_ai.request.model"),
    ("prompt_version", "gen_ai.prompt.version"),
    ("release", "langfuse.release"),
    ("version", "langfuse.version"),
    ("environment", "deployment.environment.name"),
    ("tags trace_tags", "tags"),
    ("level", "level"),
];

/// `None` if it is not Langfuse's.
pub(in crate::formats) fn read(record: &Value, reading: &Reading) -> Option<Result<Items, String>> {
    let has = |names| record.field(names).is_some();
    let spans = if has("occurred_at") {
        return None;
    } else if let Some(trace) =
        record.field("trace").filter(|trace| trace.field("id").is_some() && !has("data_type"))
    {
        whole_trace(trace, record, reading)
    } else if has("start_time") && has("trace_id") {
        observation(record, "", reading).map(|span| vec![span])
    } else if has("data_type") && has("name") && has("timestamp") {
        score(record, "", reading).map(|span| span.into_iter().collect())
    } else if has("id") && has("timestamp") && has("observations project_id html_path bookmarked") {
        whole_trace(record, &Value::Null, reading)
    } else if has("observations") && !has("id") {
        whole_trace(&Value::Null, record, reading)
    } else {
        return None;
    };
    Some(spans.map(|spans| items(spans, reading)))
}

/// `download` may list the observations and scores beside the trace, or the trace may list them.
fn whole_trace(trace: &Value, download: &Value, reading: &Reading) -> Result<Vec<Span>, String> {
    let id = trace.text("id").unwrap_or_default();
    // A list of traces gives only their ids.
    let listed = |name| {
        let fuller =
            [download, trace].into_iter().map(|holder| holder.list(name)).find(|list| !list.is_empty());
        fuller.unwrap_or_default().iter().enumerate().filter(|(_, item)| item.is_object())
    };
    let mut spans = Vec::new();
    for (index, item) in listed("observations") {
        spans.push(
            observation(item, &id, reading).map_err(|cause| format!("`observations[{index}]`: {cause}"))?,
        );
    }
    find_untyped_tools(&mut spans);
    if !id.is_empty() {
        let mut summary = Span {
            trace: id.to_string(),
            id: id.to_string(),
            part: Some(Part::Run),
            is_summary: true,
            ..span(trace, "timestamp", reading)?
        };
        summary.start = spans.iter().map(|span| span.start).fold(summary.start, Ord::min);
        summary.end = spans.iter().map(|span| span.end).fold(summary.start, Ord::max);
        spans.push(summary);
    }
    for (index, item) in listed("scores").chain(listed("corrections")) {
        spans.extend(score(item, &id, reading).map_err(|cause| format!("`scores[{index}]`: {cause}"))?);
    }
    Ok(spans)
}

/// A function traced as a plain span is a tool if a model called it by that name.
fn find_untyped_tools(spans: &mut [Span]) {
    let is_untyped = |span: &Span| span.part.is_none() && !span.parent.is_empty();
    if spans.iter().any(|span| span.part == Some(Part::ToolCall)) || !spans.iter().any(is_untyped) {
        return;
    }
    let generations = spans.iter().filter(|span| span.part == Some(Part::ModelCall));
    let messages = generations.flat_map(|span| content::of(span).transcript.messages);
    let called: HashSet<_> =
        messages.flat_map(|message| message.tool_calls).map(|call| call.function.name).collect();
    for span in spans.iter_mut().filter(|span| is_untyped(span) && called.contains(&span.name)) {
        span.part = Some(Part::ToolCall);
    }
}

fn observation(record: &Value, trace: &str, reading: &Reading) -> Result<Span, String> {
    let kind = record.text("type").unwrap_or_default();
    let parts = [
        ("generation", Part::ModelCall),
        ("tool", Part::ToolCall),
        ("agent", Part::Run),
        ("embedding", Part::Remark),
    ];
    let mut span = Span {
        trace: record.text("trace_id").map_or(trace.into(), Into::into),
        id: record.text("id").unwrap_or_default().into(),
        parent: record.text("parent_observation_id").unwrap_or_default().into(),
        part: parts.into_iter().find(|(name, _)| listed(name, &kind)).map(|(_, part)| part),
        ..span(record, "start_time", reading)?
    };
    span.end = record.field("end_time").and_then(|end| time::read(end, reading).ok()).unwrap_or(span.start);
    if record.text("level").is_some_and(|level| level == "ERROR") {
        span.error = Some(record.text("status_message").map_or("the call failed".into(), Into::into));
    }
    Ok(span)
}

/// What traces and observations have in common.
fn span(record: &Value, time_field: &str, reading: &Reading) -> Result<Span, String> {
    let start = time::read(record.field(time_field).unwrap_or(&Value::Null), reading);
    let start = start.map_err(|cause| format!("`{time_field}`: {cause}"))?;
    let object = |value: Option<Value>| match value.as_ref().map(unwrapped).map(std::borrow::Cow::into_owned)
    {
        Some(Value::Object(fields)) => fields,
        _ => Attributes::new(),
    };
    // What came through OpenTelemetry keeps its attributes in the metadata, nested or with dotted names.
    let mut metadata = object(record.field("metadata").cloned());
    let (nested, resource) =
        (object(metadata.remove("attributes")), object(metadata.remove("resourceAttributes")));
    let undotted = |(name, value): (String, Value)| {
        (name.strip_prefix("attributes.").unwrap_or(&name).to_owned(), value)
    };
    let mut attributes: Attributes = metadata.into_iter().map(undotted).chain(nested).collect();
    for (names, attribute) in AS_ATTRIBUTES {
        attributes.extend(
            record
                .field(names)
                .filter(|value| *value != "" && *value != "default")
                .map(|value| (attribute.into(), value.clone())),
        );
    }
    Ok(Span {
        conversation: session(record.text("session_id").as_deref(), reading),
        name: record.text("name").unwrap_or_default().into(),
        start,
        end: start,
        attributes,
        resource: resource.into(),
        input: record.field("input").cloned().unwrap_or_default(),
        output: record.field("output").cloned().unwrap_or_default(),
        ..Span::default()
    })
}

fn session(id: Option<&str>, reading: &Reading) -> Option<String> {
    id.filter(|_| reading.formats.settings.traces.langfuse_sessions).map(String::from)
}

/// `None` for the score of something that is no case, such as an experiment.
fn score(record: &Value, trace: &str, reading: &Reading) -> Result<Option<Span>, String> {
    let subject = record.field("subject").unwrap_or(&Value::Null);
    let subject_id = |kind: &str| subject.text("id").filter(|_| subject["kind"] == kind);
    let trace =
        record.text("trace_id").or(subject.text("trace_id")).or(subject_id("trace")).unwrap_or(trace.into());
    let session_id = record.text("session_id").or(subject_id("session"));
    let conversation = session(session_id.as_deref(), reading);
    if trace.is_empty() && conversation.is_none() {
        reading.note(match session_id {
            Some(_) => "scores of whole sessions were left out; `ingest.traces.langfuse_sessions` takes them",
            None => "scores that name no trace were left out; ask Langfuse's API for their `subject` field",
        });
        return Ok(None);
    }

    let data_type = record.text("data_type").unwrap_or_default();
    let words = ["long_string_value", "string_value", "value"].iter().find_map(|name| {
        record.field(name).filter(|words| words.as_str().is_some_and(|words| !words.is_empty()))
    });
    // Older APIs give a category the number 0 when it has none.
    let number =
        record.field("value").filter(|value| !value.is_string() && !listed("categorical text", &data_type));
    let score = Score {
        name: record.text("name").unwrap_or_default().into(),
        values: number.into_iter().chain(words).cloned().collect(),
        comment: record.text("comment").map(Into::into),
        correction: words.filter(|_| listed("correction", &data_type)).cloned(),
        is_by_person: record.text("source").is_some_and(|source| listed("annotation", &source)),
    };
    let at = span(record, "timestamp", reading)?.start;
    Ok(Some(Span {
        trace: trace.into(),
        conversation,
        part: Some(Part::Remark),
        start: at,
        end: at,
        scores: vec![score],
        ..Span::default()
    }))
}
