//! Reading records in tests, without a store.

use pawl_redact::Key;
use pawl_schemas::case::Fragment;
use pawl_schemas::{CaseHistory, Event, Message, Role};
use serde_json::{Value, json};

use super::{Formats, Reading};
use crate::{Defaults, Record, assembly};

/// `settings` is the `[ingest]` section as JSON.
pub fn formats(settings: Value) -> Formats {
    let key = Key::from_hex(&"ab".repeat(32)).unwrap();
    let settings: crate::Settings = serde_json::from_value(settings).unwrap();
    Formats { defaults: Defaults { kind: settings.kind, mapping: None }, settings: settings.into(), key }
}

pub(super) fn reading_with<T>(settings: Value, work: impl FnOnce(&Reading) -> T) -> T {
    work(&Reading { formats: &formats(settings), record: &Record::new(""), notes: Default::default() })
}

/// The first event of each of a record's items.
pub fn events(formats: &Formats, record: &Record) -> Vec<Result<Event, String>> {
    let (items, _) = formats.read(record, &Default::default());
    items.into_iter().map(|item| item.map(|mut item| item.pieces.remove(0).1)).collect()
}

/// The one case that the records make together, unredacted.
pub fn case(formats: &Formats, records: impl IntoIterator<Item = Record>) -> Result<Event, String> {
    let mut history: Option<CaseHistory> = None;
    for record in records {
        for item in formats.read(&record, &Default::default()).0 {
            for (step, event) in item?.pieces {
                let fingerprint = json!([step, event]).to_string();
                history = Some(match (step, history) {
                    (Some(step), history) => {
                        assembly::add(history, Fragment { fingerprint, step, opening: None, event })
                    }
                    (None, None) => CaseHistory::new(fingerprint, event),
                    (None, Some(mut history)) => {
                        history.add(fingerprint, event);
                        history
                    }
                });
            }
        }
    }
    let mut history = history.ok_or("no case")?;
    if !history.fragments().is_empty() {
        history.set_assembled(assembly::assemble(&history));
    }
    Ok(history.merged())
}

/// A line for each text, call and result. A result is shown with the tool whose call it answers.
pub fn script(messages: &[Message]) -> Vec<String> {
    let exchanges = pawl_schemas::Exchange::all(messages);
    let mut lines = Vec::new();
    for (step, message) in messages.iter().enumerate() {
        let answered = exchanges.iter().find(|exchange| exchange.result.is_some_and(|(at, _)| at == step));
        let speaker = match (message.role, answered) {
            (Role::Tool, Some(exchange)) => exchange.call.function.name.clone(),
            (role, _) => format!("{role:?}").to_lowercase(),
        };
        lines.extend((!message.text().is_empty()).then(|| format!("{speaker}: {}", message.text())));
        lines.extend(
            message
                .tool_calls
                .iter()
                .map(|call| format!("call {} {}", call.function.name, call.action().arguments)),
        );
    }
    lines
}

/// An OTLP request with one span, whose id is its start. Times are in seconds from one morning.
pub fn span(trace: u8, time: std::ops::Range<u64>, attributes: Value) -> Record {
    Record::new(span_json(trace, time, attributes, json!({})).to_string())
}

pub fn span_json(trace: u8, time: std::ops::Range<u64>, attributes: Value, mut span: Value) -> Value {
    (span["traceId"], span["spanId"]) = (json!(trace_id(trace)), json!(format!("{:016x}", time.start + 1)));
    (span["startTimeUnixNano"], span["endTimeUnixNano"]) = (nanos(time.start), nanos(time.end));
    span["attributes"] = any_value(&attributes)["kvlistValue"]["values"].take();
    json!({"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]})
}

/// An OTLP request with one log record of the span that starts at `span`. Trace 0 is none.
pub fn log(trace: u8, span: u64, time: u64, name: &str, body: Value) -> Record {
    let record = json!({
        "traceId": trace_id(trace), "spanId": format!("{:016x}", span + 1), "timeUnixNano": nanos(time),
        "eventName": name, "body": any_value(&body),
    });
    Record::new(json!({"resourceLogs": [{"scopeLogs": [{"logRecords": [record]}]}]}).to_string())
}

pub fn trace_id(trace: u8) -> String {
    format!("{trace:02x}").repeat(16)
}

fn nanos(seconds: u64) -> Value {
    format!("{}000000000", 1_795_511_640 + seconds).into()
}

fn any_value(value: &Value) -> Value {
    match value {
        Value::Array(items) => {
            json!({"arrayValue": {"values": items.iter().map(any_value).collect::<Value>()}})
        }
        Value::Object(fields) => {
            let pair = |(key, value)| json!({"key": key, "value": any_value(value)});
            json!({"kvlistValue": {"values": fields.iter().map(pair).collect::<Value>()}})
        }
        Value::Number(number) => json!({"doubleValue": number}),
        Value::Bool(flag) => json!({"boolValue": flag}),
        text => json!({"stringValue": text}),
    }
}
