//! OTLP traces and logs, as an SDK posts them and as the Collector writes them to Kafka or to a file.

use std::sync::Arc;

use chrono::{DateTime, Utc};
use pawl_schemas::case::Part;
use prost::Message;
use serde_json::Value;

use super::protobuf::{self, LogRecord, Logs, Resource, STATUS_ERROR, Traces, attributes, hex, string};
use super::{Attributes, Score, Span, items};
use crate::formats::fields::{Fields, text};
use crate::formats::{Items, Reading};
use crate::json;

const EVALUATION: &str = "gen_ai.evaluation.result";

/// Going by its first bytes alone.
pub(in crate::formats) fn may_be(bytes: &[u8]) -> bool {
    let first_key = bytes.trim_ascii_start().strip_prefix(b"{").map(<[u8]>::trim_ascii_start);
    bytes.starts_with(b"\n") || first_key.is_some_and(|key| key.starts_with(b"\"resource"))
}

/// Nothing in a Kafka record says which signal it holds, but a span's fields and a log record's have different
/// wire types, so at most one reading succeeds.
pub(in crate::formats) fn from_protobuf(bytes: &[u8], reading: &Reading) -> Option<Items> {
    let spans = match Traces::decode(bytes) {
        Ok(traces) => spans(traces),
        Err(_) => log_records(Logs::decode(bytes).ok()?),
    };
    Some(read(spans, reading))
}

/// `None` if it is not OTLP.
pub(in crate::formats) fn from_json(value: &mut Value, reading: &Reading) -> Option<Result<Items, String>> {
    let spans = if value.get("resourceSpans").is_some() {
        json::shape(value.take()).map(spans)
    } else if value.get("resourceLogs").is_some() {
        json::shape(value.take()).map(log_records)
    } else {
        return None;
    };
    Some(spans.map(|spans| read(spans, reading)))
}

fn read(mut spans: Vec<Span>, reading: &Reading) -> Items {
    let names = &reading.formats.settings.traces.conversation_attributes;
    for span in &mut spans {
        span.conversation =
            names.iter().find_map(|name| Some(text(span.attributes.get(name)?)?.trim().into()));
    }
    items(spans, reading)
}

fn spans(traces: Traces) -> Vec<Span> {
    let mut spans = Vec::new();
    for group in traces.resource_spans {
        let resource = resource(group.resource);
        spans.extend(
            group.scope_spans.into_iter().flat_map(|scope| scope.spans).map(|each| span(each, &resource)),
        );
    }
    spans
}

fn log_records(logs: Logs) -> Vec<Span> {
    let mut spans = Vec::new();
    for group in logs.resource_logs {
        let resource = resource(group.resource);
        let records = group.scope_logs.into_iter().flat_map(|scope| scope.log_records);
        spans.extend(records.map(|record| log_record(record, &resource)));
    }
    spans
}

fn resource(resource: Option<Resource>) -> Arc<Attributes> {
    attributes(resource.unwrap_or_default().attributes).into()
}

fn span(span: protobuf::Span, resource: &Arc<Attributes>) -> Span {
    let events: Vec<_> =
        span.events.into_iter().map(|event| (string(event.name), attributes(event.attributes))).collect();
    let attributes = attributes(span.attributes);
    let status = span.status.unwrap_or_default();
    let error = (status.code == STATUS_ERROR).then(|| {
        let thrown = events.iter().find_map(|(_, attributes)| attributes.text("exception.message"));
        let said = Some(string(status.message)).filter(|message| !message.is_empty());
        said.or_else(|| Some(thrown.or(attributes.text("error.type"))?.into()))
            .unwrap_or("the call failed".into())
    });
    let evaluations = events.iter().filter(|(name, _)| name == EVALUATION).map(|(_, attributes)| attributes);
    Span {
        trace: hex(&span.trace_id),
        id: hex(&span.span_id),
        parent: hex(&span.parent_span_id),
        name: string(span.name),
        start: time(span.start_time_unix_nano),
        end: time(span.end_time_unix_nano),
        scores: evaluations.chain([&attributes]).filter_map(score).collect(),
        kept: chance_kept(&string(span.trace_state)),
        resource: resource.clone(),
        attributes,
        events,
        error,
        ..Span::default()
    }
}

fn log_record(record: LogRecord, resource: &Arc<Attributes>) -> Span {
    let mut attributes = attributes(record.attributes);
    let name = Some(string(record.event_name)).filter(|name| !name.is_empty());
    let name = name.or_else(|| Some(attributes.text("event.name")?.into())).unwrap_or_default();
    attributes.insert("event.name".into(), name.as_str().into());
    let mut body = Value::from(record.body);
    let part = match name.strip_prefix("gen_ai.") {
        Some("client.inference.operation.details") => Part::ModelCall,
        Some(rest) if rest == "choice" || rest.ends_with(".message") => Part::Message,
        _ => Part::Remark,
    };
    if part != Part::Message {
        // Some instrumentations put an event's attributes in its body.
        let in_body = std::mem::take(body.take().as_object_mut().unwrap_or(&mut Attributes::new()));
        attributes.extend(in_body.into_iter().filter(|(name, _)| name.starts_with("gen_ai.")));
    } else if body.is_null() {
        body = attributes.clone().into();
    }
    let at =
        time(if record.time_unix_nano == 0 { record.observed_time_unix_nano } else { record.time_unix_nano });
    Span {
        trace: hex(&record.trace_id),
        id: hex(&record.span_id),
        part: Some(part),
        start: at,
        end: at,
        scores: score(&attributes).into_iter().collect(),
        resource: resource.clone(),
        input: body,
        name,
        attributes,
        ..Span::default()
    }
}

fn score(attributes: &Attributes) -> Option<Score> {
    let get = |name: &str| attributes.get(name);
    Some(Score {
        name: text(get("gen_ai.evaluation.name")?)?.into(),
        values: [get("gen_ai.evaluation.score.value"), get("gen_ai.evaluation.score.label")]
            .into_iter()
            .flatten()
            .cloned()
            .collect(),
        comment: get("gen_ai.evaluation.explanation").and_then(text).map(Into::into),
        ..Score::default()
    })
}

fn time(nanos: u64) -> DateTime<Utc> {
    DateTime::from_timestamp_nanos(i64::try_from(nanos).unwrap_or_default())
}

/// A probability sampler writes `ot=th:c`: the share that it rejects, as the hexadecimal digits of a fraction.
fn chance_kept(trace_state: &str) -> Option<f64> {
    let own = trace_state.split(',').find_map(|entry| entry.trim().strip_prefix("ot="))?;
    let digits =
        own.split(';').find_map(|field| field.strip_prefix("th:")).filter(|digits| digits.len() <= 14)?;
    let rejected = u64::from_str_radix(digits, 16).ok()? as f64 / 16_f64.powi(digits.len() as i32);
    Some(1.0 - rejected).filter(|&kept| kept > 0.0 && kept < 1.0)
}
