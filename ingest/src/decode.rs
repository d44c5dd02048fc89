//! From a record's bytes to a checked event.

use chrono::{DateTime, Datelike, Utc};
use pawl_schemas::{Event, Kind};
use serde_json::{Map, Value};

use crate::{MAX_RECORD_BYTES, json, too_large};

const MAX_NESTING: usize = 64;
const MAX_MESSAGES: usize = 5_000;
/// For the fields that are indexed.
const MAX_NAME_BYTES: usize = 512;

const FIELDS: [&str; 17] = [
    "id",
    "occurred_at",
    "kind",
    "sample_rate",
    "agent",
    "subject_id",
    "request_type",
    "source_url",
    "versions",
    "segments",
    "reason",
    "messages",
    "tools",
    "personal_values",
    "confirmed",
    "resolution",
    "state",
];
const RESOLUTION_FIELDS: [&str; 6] = ["actions", "must_tell", "reply", "messages", "note", "state"];

/// Values for fields that a source does not carry.
#[derive(Debug, Clone, Copy, Default)]
pub struct Defaults {
    pub kind: Option<Kind>,
}

/// The error is a cause that holds none of the record's text.
pub(crate) fn decode(record: &[u8], defaults: Defaults) -> Result<Event, String> {
    if record.len() > MAX_RECORD_BYTES {
        return Err(too_large());
    }
    let value = json::value(record)?;
    if nesting(&value) > MAX_NESTING {
        return Err(format!("the record nests deeper than the limit of {MAX_NESTING}"));
    }
    let Value::Object(fields) = value else {
        return Err("expected an event, which is a JSON object".into());
    };
    let mut fields = known_fields(fields, &FIELDS)?;
    if let Some(kind) = defaults.kind {
        fields.entry("kind").or_insert(kind.to_string().into());
    }
    for (name, value) in &mut fields {
        normalise(name, value)?;
    }
    check(json::shape(fields.into())?)
}

/// Keeps the fields that Pawl knows and that have a value. An unknown field is dropped, unless it looks like a
/// misspelling: dropping a misspelt `personal_values` or `sample_rate` would mean a leak or a wrong rate.
fn known_fields(given: Map<String, Value>, names: &[&str]) -> Result<Map<String, Value>, String> {
    let letters = |name: &str| name.replace(['_', '-', ' '], "").to_lowercase();
    let (mut known, unknown): (Map<_, _>, Map<_, _>) = given
        .into_iter()
        .filter(|(_, value)| !value.is_null())
        .partition(|(name, _)| names.contains(&name.as_str()));
    let mut strangers = Vec::new();
    for (name, value) in unknown {
        let spelling = letters(&name);
        match names.iter().find(|known| letters(known) == spelling) {
            Some(name) => _ = known.entry(*name).or_insert(value),
            None => strangers.push(spelling),
        }
    }
    // A short name is one letter from too many real words (`stage`, `season`) for a near miss to mean anything.
    let absent = names.iter().filter(|name| name.len() >= 8 && !known.contains_key(**name));
    for name in absent {
        let wanted = letters(name);
        let is_near = |other: &String| {
            other.len().abs_diff(wanted.len()) <= 1 && strsim::osa_distance(other, &wanted) == 1
        };
        // `message` and `version` are what loggers and envelopes add.
        if strangers.iter().any(|other| is_near(other) && !["message", "version"].contains(&other.as_str())) {
            return Err(format!("an unknown field looks like a misspelling of `{name}`"));
        }
    }
    Ok(known)
}

/// Brings the unambiguous spellings that producers use to the one that the schema has.
fn normalise(name: &str, value: &mut Value) -> Result<(), String> {
    match (name, value) {
        ("id" | "subject_id" | "agent" | "request_type", value) => {
            scalar_to_text(value);
            if let Value::String(text) = value {
                *text = text.trim().into();
            }
        }
        ("kind", value) => lower_case(value),
        ("occurred_at", value) => *value = time(value)?.to_rfc3339().into(),
        ("versions" | "segments", Value::Object(labels)) => {
            labels.retain(|_, label| !label.is_null());
            labels
                .values_mut()
                .filter(|label| !label.is_string())
                .for_each(|label| *label = label.to_string().into());
        }
        ("personal_values" | "must_tell", Value::Array(items)) => {
            items.retain(|item| !item.is_null());
            items.iter_mut().for_each(scalar_to_text);
        }
        ("messages", Value::Array(messages)) => {
            for message in messages {
                message.get_mut("role").map(lower_case);
            }
        }
        ("resolution", Value::Object(fields)) => {
            *fields = known_fields(std::mem::take(fields), &RESOLUTION_FIELDS)?;
            fields.iter_mut().try_for_each(|(name, value)| normalise(name, value))?;
        }
        ("actions", Value::Array(actions)) => {
            // OpenAI writes arguments as JSON text, and producers copy that habit here.
            for arguments in actions.iter_mut().filter_map(|action| action.get_mut("arguments")) {
                if let Some(parsed) = arguments.as_str().and_then(|text| serde_json::from_str(text).ok())
                    && nesting(&parsed) <= MAX_NESTING
                {
                    *arguments = parsed;
                }
            }
        }
        _ => {}
    }
    Ok(())
}

fn scalar_to_text(value: &mut Value) {
    if value.is_number() {
        *value = value.to_string().into();
    }
}

fn lower_case(value: &mut Value) {
    if let Value::String(text) = value {
        *text = text.trim().to_lowercase();
    }
}

fn time(value: &Value) -> Result<DateTime<Utc>, String> {
    let parsed = match value {
        Value::String(text) => text.trim().parse().ok(),
        // From 1990 to 2200 the two readings cannot be confused.
        Value::Number(number) => number.as_f64().and_then(|count| {
            DateTime::from_timestamp_micros((count * if count < 1e11 { 1e6 } else { 1e3 }) as i64)
        }),
        _ => None,
    };
    match parsed {
        Some(time) if (1990..2200).contains(&time.year()) => Ok(time),
        Some(_) => Err("`occurred_at`: expected a time between 1990 and 2200".into()),
        None => Err("`occurred_at`: expected a time with its zone, such as 2026-11-24T09:14:00Z, \
                     or seconds or milliseconds since 1970"
            .into()),
    }
}

fn nesting(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(nesting).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(nesting).max().unwrap_or(0),
        _ => 0,
    }
}

fn check(mut event: Event) -> Result<Event, String> {
    if event.id.is_empty() {
        return Err("`id`: must not be empty".into());
    }
    for optional in [&mut event.agent, &mut event.subject_id, &mut event.request_type] {
        optional.take_if(|text| text.is_empty());
    }
    for (name, text) in [
        ("id", Some(&event.id)),
        ("agent", event.agent.as_ref()),
        ("request_type", event.request_type.as_ref()),
    ] {
        if text.is_some_and(|text| text.len() > MAX_NAME_BYTES || text.contains(char::is_control)) {
            return Err(format!(
                "`{name}`: expected at most {MAX_NAME_BYTES} bytes and no control characters"
            ));
        }
    }
    if event.sample_rate.is_some_and(|rate| !(rate > 0.0 && rate <= 1.0)) {
        return Err("`sample_rate`: expected a chance above 0 and at most 1, such as 0.05 for 5%".into());
    }
    let continuation = event.resolution.as_ref().map_or(0, |resolution| resolution.messages.len());
    if event.messages.len() + continuation > MAX_MESSAGES {
        return Err(format!("`messages`: over the limit of {MAX_MESSAGES}"));
    }
    Ok(event)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn with(extra: Value) -> Result<Event, String> {
        let mut event = json!({"id": "a", "occurred_at": "2026-11-24T09:14:00Z", "kind": "rework"});
        event.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
        decode(event.to_string().as_bytes(), Defaults::default())
    }

    #[test]
    fn the_field_lists_match_the_schema() {
        let schema = schemars::schema_for!(Event).to_value();
        let names =
            |object: &Value| object["properties"].as_object().unwrap().keys().cloned().collect::<Vec<_>>();
        assert_eq!(names(&schema), FIELDS);
        assert_eq!(names(&schema["$defs"]["Resolution"]), RESOLUTION_FIELDS);
    }

    #[test]
    fn usual_spellings_give_the_same_event() {
        let clean = with(json!({"id": "7", "sample_rate": 0.5, "versions": {"prompt": "18"}})).unwrap();
        for time in [json!("2026-11-24 10:14:00+01:00"), json!(1795511640), json!(1795511640000_i64)] {
            let spelt = json!({
                "id": 7, "occurred_at": time, "kind": " Rework", "sampleRate": 0.5, "agent": "", "messages": null,
                "versions": {"prompt": 18, "model": null}, "stage": "prod", "message": "log line",
            });
            assert_eq!(with(spelt).unwrap(), clean);
        }
    }

    #[test]
    fn a_rejection_names_the_place_and_never_the_value() {
        let secret = "Ann Lee, expected soon";
        let deep = (0..MAX_NESTING).fold(json!(secret), |inner, _| json!([inner]));
        for (extra, cause) in [
            (json!({"kind": secret}), "`kind`: expected one of `success`"),
            (json!({"kind": null}), "missing field `kind`"),
            (json!({"occurred_at": "2026-11-24 09:14"}), "`occurred_at`: expected a time with its zone"),
            (json!({"occurred_at": 20261124}), "`occurred_at`: expected a time between"),
            (json!({"messages": secret}), "`messages`: expected a list"),
            (
                json!({"messages": [{"role": "user"}, {"role": secret}]}),
                "`messages[1].role`: expected one of",
            ),
            (json!({"messages": vec![json!({"role": "user"}); 5001]}), "`messages`: over the limit"),
            (json!({"sample_rate": 5}), "`sample_rate`: expected a chance"),
            (json!({"personal_value": [secret]}), "misspelling of `personal_values`"),
            (json!({"resolution": {"must_tel": [secret]}}), "misspelling of `must_tell`"),
            (json!({"id": "a\0"}), "`id`: expected at most"),
            (json!({"state": deep}), "nests deeper"),
        ] {
            let error = with(extra).unwrap_err();
            assert!(error.contains(cause) && !error.to_lowercase().contains("ann lee"), "{error}");
        }
    }

    #[test]
    fn the_default_kind_only_fills_a_gap() {
        let defaults = Defaults { kind: Some(Kind::Failure) };
        let kind = |record: &str| decode(record.as_bytes(), defaults).unwrap().kind;
        assert_eq!(kind(r#"{"id": "a", "occurred_at": 1795511640}"#), Kind::Failure);
        assert_eq!(kind(r#"{"id": "a", "occurred_at": 1795511640, "kind": "success"}"#), Kind::Success);
    }
}
