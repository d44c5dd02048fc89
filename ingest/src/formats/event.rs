//! Pawl's own event, in the spellings that producers use.

use pawl_schemas::{Event, Kind, Role};
use serde_json::{Map, Value};

use super::envelope::cloud_events;
use super::fields::{Fields, is_near, listed, same_name, text, truth};
use super::transcript::{self, INSTRUCTIONS, Transcript};
use super::{Reading, time};
use crate::json;

const MAX_MESSAGES: usize = 5_000;
/// For the fields that are indexed.
const MAX_NAME_BYTES: usize = 512;

pub(super) const FIELDS: [&str; 17] = [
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
pub(super) const RESOLUTION_FIELDS: [&str; 6] =
    ["actions", "must_tell", "reply", "messages", "note", "state"];

/// A shorter name is one letter from too many real words (`stage`, `season`) for a near miss to prove anything.
const TELLING_LENGTH: usize = 8;

/// Whether it has the required fields as the schema spells them, so that no other format need be tried.
pub(super) fn is_complete(fields: &Map<String, Value>) -> bool {
    let kind = fields.get("kind").and_then(Value::as_str);
    fields.contains_key("id") && fields.contains_key("occurred_at") && kind.and_then(kind_named).is_some()
}

pub(super) fn kind_named(name: &str) -> Option<Kind> {
    let kinds = [
        ("success succeeded successful", Kind::Success),
        ("failure failed fail", Kind::Failure),
        ("escalation escalated handoff handover", Kind::Escalation),
        ("rework reworked", Kind::Rework),
    ];
    kinds.into_iter().find(|(names, _)| listed(names, name.trim())).map(|(_, kind)| kind)
}

pub(super) fn read(given: Map<String, Value>, reading: &Reading) -> Result<Event, String> {
    let (mut fields, others) = known_fields(given, &FIELDS, reading)?;
    cloud_events::fill_gaps(&mut fields, &others);
    if !fields.contains_key("kind") && ["id", "occurred_at"].iter().all(|name| fields.contains_key(*name)) {
        let kind =
            reading.formats.defaults.kind.ok_or("missing field `kind`; add it, or give one with --kind")?;
        fields.insert("kind".into(), kind.to_string().into());
    }
    for (name, value) in &mut fields {
        normalise(name, value, reading)?;
    }
    let mut event: Event = json::shape(fields.into())?;
    if !others.is_empty() {
        complete_transcript(&mut event, &others);
    }
    check(event)
}

/// Takes what a logged request and response keep outside `messages`.
fn complete_transcript(event: &mut Event, others: &Map<String, Value>) {
    let mut whole = Transcript { messages: std::mem::take(&mut event.messages), tools: Vec::new() };
    let before = whole.messages.len();
    if let Some(input) = others.field("input contents request prompt").filter(|_| before == 0) {
        whole = Transcript::of_anything(input, Role::User);
    }
    let is_answered = whole.messages.last().is_some_and(|last| last.role == Role::Assistant);
    if let Some(output) = others.field("output response completion").filter(|_| before == 0 || !is_answered) {
        whole.respond(Transcript::of_anything(output, Role::Assistant));
    }
    if let Some(instructions) = others.field(INSTRUCTIONS).filter(|_| !whole.messages.is_empty()) {
        whole.instruct(instructions);
    }
    if whole.messages.len() != before {
        whole.link_calls();
    }
    event.messages = whole.messages;
    if event.tools.is_empty() {
        event.tools = whole.tools;
    }
}

type Object = Map<String, Value>;

/// The fields that Pawl knows and that have a value, and the others.
fn known_fields(given: Object, names: &[&str], reading: &Reading) -> Result<(Object, Object), String> {
    let (mut known, unknown): (Object, Object) = given
        .into_iter()
        .filter(|(_, value)| !value.is_null() && value != "")
        .partition(|(name, _)| names.contains(&name.as_str()));
    let mut others = Map::new();
    for (name, value) in unknown {
        match names.iter().find(|known| same_name(known, &name)) {
            Some(name) => _ = known.entry(*name).or_insert(value),
            None => _ = others.insert(name, value),
        }
    }
    let absent = names.iter().copied().filter(|name| !others.is_empty() && !known.contains_key(*name));
    for name in absent {
        check_spelling(name, others.keys(), |note| reading.note(note))?;
    }
    Ok((known, others))
}

/// An unknown field is dropped, unless it looks like `absent` misspelt: to drop a misspelt `personal_values` or
/// `sample_rate` would mean a leak or a wrong rate.
pub(super) fn check_spelling<'a>(
    absent: &str,
    unknown: impl Iterator<Item = &'a String>,
    mut note: impl FnMut(String),
) -> Result<(), String> {
    let report = || format!("an unknown field looks like a misspelling of `{absent}`");
    let is_telling = absent.len() >= TELLING_LENGTH;
    // These are what loggers and envelopes add.
    for other in
        unknown.filter(|other| absent.len() > 2 && !listed("message version segment stage date tool", other))
    {
        if is_telling && is_near(other, absent, 1) {
            return Err(report());
        } else if is_near(other, absent, if is_telling { 2 } else { 1 }) {
            note(report() + ", and was left out");
        }
    }
    Ok(())
}

/// Brings the unambiguous spellings that producers use to the one that the schema has.
fn normalise(name: &str, value: &mut Value, reading: &Reading) -> Result<(), String> {
    // A table's cell or an Avro field can hold a list or an object only as JSON text.
    let is_nested = [
        "messages",
        "tools",
        "versions",
        "segments",
        "resolution",
        "state",
        "actions",
        "must_tell",
        "personal_values",
    ];
    if let Some(inner) = value.as_str().filter(|_| is_nested.contains(&name)).and_then(json::embedded) {
        *value = inner;
    }
    match (name, value) {
        ("id" | "subject_id", value) if is_rounded(value) => {
            return Err(format!("`{name}`: a number this long has lost digits; save it as text"));
        }
        ("id" | "subject_id" | "agent" | "request_type", value @ (Value::String(_) | Value::Number(_))) => {
            *value = text(value).unwrap_or_default().trim().into();
        }
        ("reason" | "reply" | "note", value @ Value::Number(_)) => *value = value.to_string().into(),
        ("kind", value) => {
            if let Some(kind) = value.as_str().and_then(kind_named) {
                *value = kind.to_string().into();
            }
        }
        ("occurred_at", value) => {
            let time = time::read(value, reading).map_err(|cause| format!("`occurred_at`: {cause}"))?;
            *value = time.to_rfc3339().into();
        }
        ("sample_rate", value @ Value::String(_)) => {
            *value = chance(value).map_or_else(|| value.take(), Into::into)
        }
        ("confirmed", value) => *value = truth(value).map_or_else(|| value.take(), Into::into),
        ("versions" | "segments", Value::Object(labels)) => {
            labels.retain(|_, label| !label.is_null() && label != "");
            labels
                .values_mut()
                .filter(|label| !label.is_string())
                .for_each(|label| *label = label.to_string().into());
        }
        ("personal_values" | "must_tell", value) if !value.is_object() => {
            let items = value.as_array().map_or(std::slice::from_ref(&*value), Vec::as_slice);
            let kept = items.iter().filter(|item| !item.is_null() && *item != "");
            *value = kept.map(|item| text(item).map_or_else(|| item.clone(), Into::into)).collect();
        }
        ("messages", Value::Array(messages)) if !messages.iter().all(transcript::is_chat_form) => {
            let mut converted =
                Transcript::of_messages(messages).map_err(|cause| format!("`messages{cause}"))?;
            converted.link_calls();
            *messages = converted.messages.iter().map(|message| serde_json::json!(message)).collect();
        }
        ("tools", Value::Array(tools)) if !tools.iter().all(|tool| tool["function"].is_object()) => {
            *tools = tools.iter().flat_map(transcript::definitions).collect();
        }
        ("resolution", Value::Object(fields)) => {
            (*fields, _) = known_fields(std::mem::take(fields), &RESOLUTION_FIELDS, reading)?;
            fields.iter_mut().try_for_each(|(name, value)| normalise(name, value, reading))?;
        }
        ("actions", Value::Array(actions)) => {
            // Producers write these as they would a model's calls.
            for action in actions.iter_mut() {
                if let Some(call) = transcript::named_call(action) {
                    *action = serde_json::json!(call.action());
                }
            }
        }
        _ => {}
    }
    Ok(())
}

/// By a JSON parser, or by a spreadsheet as `1.2E+17`. Different ids would become one.
fn is_rounded(id: &Value) -> bool {
    let by_spreadsheet = |text: &str| text.contains("E+") && text.replace(',', ".").parse::<f64>().is_ok();
    id.as_str().is_some_and(by_spreadsheet)
        || id.is_f64() && id.as_f64().is_some_and(|number| number.abs() > 9e15)
}

/// `0.05`, `0,05` or `5%`.
fn chance(value: &Value) -> Option<f64> {
    let text = value.as_str()?.trim().replace(',', ".");
    match text.strip_suffix('%') {
        Some(percent) => format!("{}e-2", percent.trim()).parse().ok(),
        None => text.parse().ok().filter(|chance: &f64| chance.is_finite()),
    }
}

pub(super) fn check(mut event: Event) -> Result<Event, String> {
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
    let mut actions = event.resolution.iter().flat_map(|resolution| resolution.actions.iter().flatten());
    // Given as JSON text, they passed the check on the record; stored, they could not be read again.
    if actions.any(|action| json::nesting(&action.arguments) > json::MAX_NESTING) {
        return Err(format!("`resolution.actions`: it nests deeper than the limit of {}", json::MAX_NESTING));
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
    use crate::Record;
    use crate::formats::testing::{events, formats};
    use crate::json::MAX_NESTING;

    fn with(extra: Value) -> Result<Event, String> {
        let mut event = json!({"id": "a", "occurred_at": "2026-11-24T09:14:00Z", "kind": "rework"});
        event.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
        events(&formats(json!({})), &Record::new(event.to_string())).remove(0)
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
            (json!({"occurred_at": "03/04/2026 09:14"}), "`occurred_at`: the day and the month could be"),
            (json!({"occurred_at": 2026}), "`occurred_at`: expected a time between"),
            (json!({"messages": secret}), "`messages`: expected a list"),
            (
                json!({"messages": [{"role": "user"}, {"role": secret}]}),
                "`messages[1].role`: expected one of",
            ),
            (json!({"messages": vec![json!({"role": "user"}); 5001]}), "`messages`: over the limit"),
            (json!({"sample_rate": 5}), "`sample_rate`: expected a chance"),
            (json!({"personal_value": [secret]}), "misspelling of `personal_values`"),
            (json!({"resolution": {"must_tel": [secret]}}), "misspelling of `must_tell`"),
            (
                json!({"messages": [{"role": "user", "contnet": secret}]}),
                "`messages[0]`: an unknown field looks like",
            ),
            (
                json!({"messages": [{"role": "assistant", "tool_calls": [{"id": secret}]}]}),
                "a tool call has no name",
            ),
            (
                json!({"messages": [{"role": "assistant", "content": [{"type": "tool_use"}]}]}),
                "a tool call has no name",
            ),
            (json!({"sample_rate": secret}), "`sample_rate`: expected a number"),
            (json!({"id": 12345678901234567890123.0}), "`id`: a number this long"),
            (json!({"id": "a\0"}), "`id`: expected at most"),
            (
                json!({"resolution": {"actions": [{"name": "a", "arguments": json!([deep]).to_string()}]}}),
                "nests deeper",
            ),
            (json!({"state": deep}), "nests deeper"),
        ] {
            let error = with(extra).unwrap_err();
            assert!(error.contains(cause) && !error.to_lowercase().contains("ann lee"), "{error}");
        }
    }

    #[test]
    fn the_default_kind_only_fills_a_gap() {
        let formats = formats(json!({"kind": "failure"}));
        let kind = |record: &str| events(&formats, &Record::new(record)).remove(0).unwrap().kind;
        assert_eq!(kind(r#"{"id": "a", "occurred_at": 1795511640}"#), Kind::Failure);
        assert_eq!(kind(r#"{"id": "a", "occurred_at": 1795511640, "kind": "success"}"#), Kind::Success);
    }

    #[test]
    fn a_doubtful_misspelling_is_noted_and_the_event_is_kept() {
        let record =
            Record::new(r#"{"id": "a", "occurred_at": 1795511640, "kind": "rework", "agnet": "billing"}"#);
        let (items, notes) = formats(json!({})).read(&record, &Default::default());
        assert!(items[0].is_ok() && notes.first().unwrap().contains("misspelling of `agent`"));
    }

    #[test]
    fn values_that_a_table_can_hold_only_as_text_are_read() {
        let clean = json!({
            "sample_rate": 0.07, "confirmed": true, "personal_values": ["Ann"],
            "messages": [{"role": "user", "content": "Hi"}],
            "resolution": {"actions": [{"name": "book", "arguments": {"day": 1}}]},
        });
        let spelt = json!({
            "sample_rate": "7 %", "confirmed": "YES", "personal_values": "Ann",
            "messages": r#"[{"Role": "USER", "Content": "Hi"}]"#,
            "resolution": {"actions": [{"function": {"name": "book", "arguments": "{\"day\": 1}"}}]},
        });
        assert_eq!(with(spelt).unwrap(), with(clean).unwrap());
    }
}
