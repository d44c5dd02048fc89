//! CloudEvents 1.0, structured or binary. The data gets the event's attributes as its field `cloudevent`.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Map, Value};

use crate::formats::event::kind_named;
use crate::formats::fields::Fields;
use crate::{Record, json};

const ATTRIBUTES: &str = "cloudevent";

/// In binary mode the attributes are headers: `ce_type` in Kafka, and `ce-type` in HTTP.
pub(in crate::formats) fn with_headers(data: Value, record: &Record) -> Value {
    let attribute = |(name, value): (&str, &[u8])| {
        let name = name.strip_prefix("ce_").or(name.strip_prefix("ce-"))?;
        let value = String::from_utf8_lossy(value);
        // Only HTTP escapes its values.
        let value = if record.topic.is_none() {
            percent_encoding::percent_decode_str(&value).decode_utf8_lossy()
        } else {
            value
        };
        Some((name.to_owned(), value.into()))
    };
    with_attributes(data, record.headers().filter_map(attribute).collect())
}

/// The data, if `fields` are those of a structured event.
pub(in crate::formats) fn data(fields: &mut Map<String, Value>) -> Result<Option<Value>, String> {
    if !fields.contains_key("specversion") {
        return Ok(None);
    }
    let data = match (fields.remove("data"), fields.remove("data_base64")) {
        (_, Some(Value::String(encoded))) => {
            let bytes = BASE64_STANDARD.decode(encoded).map_err(|_| "`data_base64`: not base64")?;
            json::value(&bytes).map_err(|cause| format!("`data_base64`: {cause}"))?
        }
        (Some(Value::String(text)), _) => {
            json::value(text.as_bytes()).map_err(|cause| format!("`data`: {cause}"))?
        }
        (Some(data), _) if !data.is_null() => data,
        _ => Map::new().into(),
    };
    if data.get("specversion").is_some() || json::nesting(&data) > json::MAX_NESTING {
        return Err("`data`: it holds another CloudEvent, or nests too deeply".into());
    }
    Ok(Some(with_attributes(data, std::mem::take(fields))))
}

fn with_attributes(mut data: Value, attributes: Map<String, Value>) -> Value {
    if let Some(fields) = data.as_object_mut().filter(|_| !attributes.is_empty()) {
        fields.insert(ATTRIBUTES.into(), attributes.into());
    }
    data
}

/// Takes the required fields that the data leaves out from the attributes.
pub(in crate::formats) fn fill_gaps(fields: &mut Map<String, Value>, others: &Map<String, Value>) {
    let Some(attributes) = others.get(ATTRIBUTES) else { return };
    let kind = attributes.text("type").and_then(|name| kind_named(name.rsplit(['.', '/', ':']).next()?));
    let given = [
        // `id` names the event, and `subject` what it is about, which is what the events of one case share.
        ("id", attributes.field("subject id").cloned()),
        ("occurred_at", attributes.field("time").cloned()),
        ("kind", kind.map(|kind| kind.to_string().into())),
    ];
    for (name, value) in given {
        if let Some(value) = value {
            fields.entry(name).or_insert(value);
        }
    }
}

#[cfg(test)]
mod tests {
    use pawl_schemas::Kind;
    use serde_json::json;

    use super::*;
    use crate::formats::testing::{events, formats};

    #[test]
    fn every_mode_gives_the_same_event() {
        let data = json!({"input": "Where is my fridge?", "output": "No idea."});
        let envelope = |name: &str, data: Value| {
            json!({"specversion": "1.0", "id": "e-1", "source": "/bot", "type": "com.example.case.escalated",
                   "subject": "case 7", "time": "2026-11-24T09:14:00Z", name: data})
        };
        let binary = |prefix: &str, subject: &str| {
            let attributes = [
                ("id", "e-1"),
                ("type", "case.escalated"),
                ("subject", subject),
                ("time", "2026-11-24T09:14:00Z"),
            ];
            attributes.iter().fold(Record::new(data.to_string()), |record, (name, value)| {
                record.with_header(&format!("{prefix}{name}"), value.as_bytes())
            })
        };
        let records = [
            Record::new(envelope("data", data.clone()).to_string()),
            Record::new(envelope("data", data.to_string().into()).to_string()),
            Record::new(envelope("data_base64", BASE64_STANDARD.encode(data.to_string()).into()).to_string()),
            Record::new(json!([envelope("data", data.clone())]).to_string()),
            binary("ce_", "case 7").with_topic("events"),
            binary("Ce-", "case%207"),
        ];
        for record in records {
            let event = events(&formats(json!({})), &record).remove(0).unwrap();
            assert_eq!(
                (event.id.as_str(), event.kind, event.messages.len()),
                ("case 7", Kind::Escalation, 2)
            );
            assert_eq!(event.occurred_at.timestamp(), 1_795_511_640);
        }
    }
}
