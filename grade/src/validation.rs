//! Checks a call against its tool's parameters, as far as a real tool plainly would.

use chrono::{DateTime, NaiveDate, NaiveDateTime};
use serde_json::Value;

use crate::arguments::same;

/// What is wrong with `value`, called `name`, by the keywords `type`, `required`, `enum` and date formats.
pub fn fault_in(name: &str, value: &Value, schema: &Value) -> Option<String> {
    let is = |kind: &Value| match kind.as_str() {
        Some("object") => value.is_object(),
        Some("array") => value.is_array(),
        Some("null") => value.is_null(),
        // Tools commonly take 5 for "5" and the reverse, and so do the graders.
        Some("string") => value.is_string() || value.is_number(),
        Some("number" | "integer") => {
            value.is_number() || value.as_str().is_some_and(|n| n.parse::<f64>().is_ok())
        }
        Some("boolean") => value.is_boolean() || value == "true" || value == "false",
        _ => true,
    };
    let kinds = &schema["type"];
    if !kinds.as_array().map_or_else(|| is(kinds), |kinds| kinds.iter().any(is)) {
        return Some(format!("{name} must be of type {kinds}"));
    }
    if schema["enum"].as_array().is_some_and(|choices| !choices.iter().any(|choice| same(choice, value))) {
        return Some(format!("{name} must be one of {}", schema["enum"]));
    }
    match (value, schema["format"].as_str()) {
        (Value::String(text), Some("date")) if text.parse::<NaiveDate>().is_err() => {
            Some(format!("{name} must be an ISO 8601 date"))
        }
        (Value::String(text), Some("date-time"))
            if DateTime::parse_from_rfc3339(text).is_err() && text.parse::<NaiveDateTime>().is_err() =>
        {
            Some(format!("{name} must be an ISO 8601 date and time"))
        }
        (Value::Array(items), _) => items.iter().find_map(|item| fault_in(name, item, &schema["items"])),
        (Value::Object(fields), _) => {
            let mut required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
            let mut given = fields.iter().filter(|(_, inner)| !inner.is_null());
            (required.find(|&key| !fields.contains_key(key)).map(|key| format!("{key} is required")))
                .or_else(|| given.find_map(|(key, inner)| fault_in(key, inner, &schema["properties"][key])))
        }
        _ => None,
    }
}
