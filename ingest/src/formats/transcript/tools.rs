//! Tool definitions, brought to OpenAI chat form.

use serde_json::{Map, Value, json};

use crate::formats::fields::Fields;
use crate::json::unwrapped;

/// The functions in a definition, or in a list of them.
pub(in crate::formats) fn definitions(value: &Value) -> Vec<Value> {
    within(value, super::MOST_WRAPPINGS)
}

fn within(value: &Value, depth: usize) -> Vec<Value> {
    let Some(depth) = depth.checked_sub(1) else { return Vec::new() };
    let value = unwrapped(value);
    if let Value::Array(items) = &*value {
        return items.iter().flat_map(|item| within(item, depth)).collect();
    }
    if value["function"]["name"].is_string() {
        return vec![value.into_owned()];
    }
    if let Some(inner) = value.field("function_declarations function_tools tool_spec tool json_schema") {
        return within(inner, depth);
    }
    let Some(name) = value.text("name") else { return Vec::new() };
    let schema = value.field("parameters input_schema parameters_json_schema").map(unwrapped);
    let mut schema = schema.map(|schema| schema.field("json").unwrap_or(&schema).clone());
    schema.iter_mut().for_each(lower_types);
    let given = [
        ("name", Some(name.into())),
        ("description", value.field("description").cloned()),
        ("parameters", schema),
        ("annotations", value.field("annotations").cloned()),
    ];
    let function: Map<_, _> =
        given.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect();
    vec![json!({"type": "function", "function": function})]
}

/// Gemini writes `"type": "STRING"`, which is not JSON Schema.
fn lower_types(schema: &mut Value) {
    for (key, value) in schema.as_object_mut().into_iter().flatten() {
        match value {
            Value::String(name) if key == "type" => name.make_ascii_lowercase(),
            Value::Array(items) => items.iter_mut().for_each(lower_types),
            other => lower_types(other),
        }
    }
}
