//! The fields of OTLP's messages that Pawl reads, numbered as in opentelemetry-proto 1.x.
//!
//! They also deserialise from OTLP's JSON, which differs from protobuf's usual mapping in that ids are hexadecimal.
//! Text is declared as bytes, since an SDK that cuts a long value inside a character must not cost the whole batch.

use serde::Deserialize;
use serde::de::{Deserializer, Error};
use serde_json::Value;

use super::Attributes;

macro_rules! messages {
    ($(struct $name:ident $fields:tt)*) => {$(
        #[derive(prost::Message, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        pub(super) struct $name $fields
    )*};
}

messages! {
    struct Traces {
        #[prost(message, repeated, tag = 1)] pub resource_spans: Vec<ResourceSpans>,
    }
    struct ResourceSpans {
        #[prost(message, optional, tag = 1)] pub resource: Option<Resource>,
        #[prost(message, repeated, tag = 2)] pub scope_spans: Vec<ScopeSpans>,
    }
    struct Resource {
        #[prost(message, repeated, tag = 1)] pub attributes: Vec<KeyValue>,
    }
    struct ScopeSpans {
        #[prost(message, repeated, tag = 2)] pub spans: Vec<Span>,
    }
    struct Span {
        #[prost(bytes, tag = 1)] #[serde(deserialize_with = "id")] pub trace_id: Vec<u8>,
        #[prost(bytes, tag = 2)] #[serde(deserialize_with = "id")] pub span_id: Vec<u8>,
        #[prost(bytes, tag = 3)] #[serde(deserialize_with = "text")] pub trace_state: Vec<u8>,
        #[prost(bytes, tag = 4)] #[serde(deserialize_with = "id")] pub parent_span_id: Vec<u8>,
        #[prost(bytes, tag = 5)] #[serde(deserialize_with = "text")] pub name: Vec<u8>,
        #[prost(fixed64, tag = 7)] #[serde(deserialize_with = "nanos")] pub start_time_unix_nano: u64,
        #[prost(fixed64, tag = 8)] #[serde(deserialize_with = "nanos")] pub end_time_unix_nano: u64,
        #[prost(message, repeated, tag = 9)] pub attributes: Vec<KeyValue>,
        #[prost(message, repeated, tag = 11)] pub events: Vec<SpanEvent>,
        #[prost(message, optional, tag = 15)] pub status: Option<Status>,
    }
    struct SpanEvent {
        #[prost(bytes, tag = 2)] #[serde(deserialize_with = "text")] pub name: Vec<u8>,
        #[prost(message, repeated, tag = 3)] pub attributes: Vec<KeyValue>,
    }
    struct Status {
        #[prost(bytes, tag = 2)] #[serde(deserialize_with = "text")] pub message: Vec<u8>,
        #[prost(int32, tag = 3)] #[serde(deserialize_with = "status_code")] pub code: i32,
    }
    struct Logs {
        #[prost(message, repeated, tag = 1)] pub resource_logs: Vec<ResourceLogs>,
    }
    struct ResourceLogs {
        #[prost(message, optional, tag = 1)] pub resource: Option<Resource>,
        #[prost(message, repeated, tag = 2)] pub scope_logs: Vec<ScopeLogs>,
    }
    struct ScopeLogs {
        #[prost(message, repeated, tag = 2)] pub log_records: Vec<LogRecord>,
    }
    struct LogRecord {
        #[prost(fixed64, tag = 1)] #[serde(deserialize_with = "nanos")] pub time_unix_nano: u64,
        #[prost(message, optional, tag = 5)] pub body: Option<AnyValue>,
        #[prost(message, repeated, tag = 6)] pub attributes: Vec<KeyValue>,
        #[prost(bytes, tag = 9)] #[serde(deserialize_with = "id")] pub trace_id: Vec<u8>,
        #[prost(bytes, tag = 10)] #[serde(deserialize_with = "id")] pub span_id: Vec<u8>,
        #[prost(fixed64, tag = 11)] #[serde(deserialize_with = "nanos")] pub observed_time_unix_nano: u64,
        #[prost(bytes, tag = 12)] #[serde(deserialize_with = "text")] pub event_name: Vec<u8>,
    }
    struct KeyValue {
        #[prost(bytes, tag = 1)] #[serde(deserialize_with = "text")] pub key: Vec<u8>,
        #[prost(message, optional, tag = 2)] pub value: Option<AnyValue>,
    }
    struct AnyValue {
        #[prost(bytes, optional, tag = 1)] #[serde(deserialize_with = "some_text")] string_value: Option<Vec<u8>>,
        #[prost(bool, optional, tag = 2)] bool_value: Option<bool>,
        #[prost(int64, optional, tag = 3)] #[serde(deserialize_with = "number")] int_value: Option<i64>,
        #[prost(double, optional, tag = 4)] #[serde(deserialize_with = "number")] double_value: Option<f64>,
        #[prost(message, optional, tag = 5)] array_value: Option<ArrayValue>,
        #[prost(message, optional, tag = 6)] kvlist_value: Option<KeyValueList>,
    }
    struct ArrayValue {
        #[prost(message, repeated, tag = 1)] values: Vec<AnyValue>,
    }
    struct KeyValueList {
        #[prost(message, repeated, tag = 1)] values: Vec<KeyValue>,
    }
}

pub(super) const STATUS_ERROR: i32 = 2;

pub(super) fn string(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into())
}

/// An id of all zeros is no id.
pub(super) fn hex(id: &[u8]) -> String {
    if id.iter().all(|&byte| byte == 0) { String::new() } else { hex::encode(id) }
}

pub(super) fn attributes(pairs: Vec<KeyValue>) -> Attributes {
    pairs.into_iter().map(|pair| (string(pair.key), pair.value.into())).collect()
}

impl From<AnyValue> for Value {
    fn from(any: AnyValue) -> Self {
        let text = any.string_value.map(|bytes| string(bytes).into());
        text.or(any.bool_value.map(Into::into))
            .or(any.int_value.map(Into::into))
            .or(any.double_value.map(Into::into))
            .or(any.array_value.map(|list| list.values.into_iter().collect()))
            .or(any.kvlist_value.map(|list| attributes(list.values).into()))
            .unwrap_or_default()
    }
}

fn some_text<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Vec<u8>>, D::Error> {
    Ok(Option::deserialize(input)?.map(String::into_bytes))
}

fn text<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<u8>, D::Error> {
    some_text(input).map(Option::unwrap_or_default)
}

/// Base64 is what a plain protobuf-to-JSON converter writes.
fn id<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<u8>, D::Error> {
    use base64::Engine;
    let text = text(input)?;
    let decoded = hex::decode(&text).ok().or_else(|| base64::prelude::BASE64_STANDARD.decode(&text).ok());
    decoded.ok_or_else(|| D::Error::custom("invalid value, expected hexadecimal digits"))
}

/// JSON has 64-bit numbers as strings or as numbers.
fn number<'de, D: Deserializer<'de>, T: std::str::FromStr>(input: D) -> Result<Option<T>, D::Error> {
    let text = match Value::deserialize(input)? {
        Value::Null => return Ok(None),
        Value::String(text) => text,
        other => other.to_string(),
    };
    text.parse().map(Some).map_err(|_| D::Error::custom("invalid value, expected a number"))
}

fn nanos<'de, D: Deserializer<'de>>(input: D) -> Result<u64, D::Error> {
    number(input).map(Option::unwrap_or_default)
}

fn status_code<'de, D: Deserializer<'de>>(input: D) -> Result<i32, D::Error> {
    let code = Value::deserialize(input)?;
    Ok(if code == STATUS_ERROR || code == "STATUS_CODE_ERROR" { STATUS_ERROR } else { 0 })
}
