//! A task's tools: defined by the event, or described from the calls that were seen.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use pawl_grade::access;
use pawl_grade::calls::Call;
use pawl_schemas::task::{Access, Basis, Tool};
use serde_json::{Map, Value, json};

use super::{Course, Material};

impl<'a> Material<'a> {
    pub(super) fn access(&self, tool: &str) -> (Access, Basis) {
        let corrected = self.corrections.get(tool).map(|&access| (access, Basis::Reviewer));
        let configured = self.settings.tools.get(tool).map(|&access| (access, Basis::Configuration));
        corrected.or(configured).unwrap_or_else(|| access::of(tool, &self.event.tools))
    }

    fn definition(&self, tool: &str) -> Option<&'a Value> {
        self.event.tools.iter().map(access::function).find(|definition| definition["name"] == tool)
    }

    /// The schema of a tool's arguments, if the event defines it.
    pub(super) fn parameters(&self, tool: &str) -> Option<&'a Value> {
        let definition = self.definition(tool)?;
        ["parameters", "input_schema", "inputSchema"]
            .iter()
            .find_map(|key| definition.get(key).filter(|s| s.is_object()))
    }
}

pub fn list(material: Material, course: &Course, calls: &[Call]) -> Vec<Tool> {
    let Material { event, corrections, settings, edits, .. } = material;
    // For each tool, the arguments of calls that are known to be well formed.
    let mut examples: BTreeMap<&str, Vec<&Value>> = BTreeMap::new();
    let defined = event.tools.iter().filter_map(|definition| access::function(definition)["name"].as_str());
    let named = corrections.keys().chain(settings.tools.keys()).map(String::as_str);
    // A team's list may name other agents' tools, which a full set of definitions leaves no room for.
    for name in defined.chain(named.filter(|_| event.tools.is_empty())) {
        examples.entry(name).or_default();
    }
    for call in calls {
        examples
            .entry(&call.action.name)
            .or_default()
            .extend((!call.outcome.is_error()).then_some(&call.action.arguments));
    }
    let right = course.actions().map(|action| (&action.name, &action.arguments));
    let added = edits.fixtures.iter().flatten().map(|fixture| (&fixture.call.name, &fixture.call.arguments));
    for (name, arguments) in right.chain(added) {
        examples.entry(name).or_default().push(arguments);
    }
    let tool = |(name, examples): (&str, Vec<&Value>)| {
        let (definition, (access, basis)) = (material.definition(name), material.access(name));
        let inferred = || if examples.is_empty() { json!({"type": "object"}) } else { schema_of(&examples) };
        Tool {
            name: name.into(),
            description: definition.and_then(|found| found["description"].as_str()).map(Into::into),
            parameters: material.parameters(name).cloned().unwrap_or_else(inferred),
            inferred: definition.is_none(),
            access,
            basis,
        }
    };
    examples.into_iter().map(tool).collect()
}

/// A schema that all the examples fit. It requires nothing and lists no values, so it gives no answer away.
fn schema_of(examples: &[&Value]) -> Value {
    let examples: Vec<&Value> = examples.iter().copied().filter(|example| !example.is_null()).collect();
    let all = |test: fn(&Value) -> bool| !examples.is_empty() && examples.iter().all(|example| test(example));
    if all(Value::is_object) {
        let mut fields: BTreeMap<&String, Vec<&Value>> = BTreeMap::new();
        for (key, value) in examples.iter().filter_map(|example| example.as_object()).flatten() {
            fields.entry(key).or_default().push(value);
        }
        let properties: Map<String, Value> =
            fields.into_iter().map(|(key, values)| (key.clone(), schema_of(&values))).collect();
        json!({"type": "object", "properties": properties})
    } else if all(Value::is_array) {
        let items: Vec<&Value> = examples.iter().filter_map(|example| example.as_array()).flatten().collect();
        json!({"type": "array", "items": schema_of(&items)})
    } else if all(|value| value.as_str().is_some_and(|text| text.parse::<NaiveDate>().is_ok())) {
        json!({"type": "string", "format": "date"})
    } else {
        let kinds = [
            ("string", all(Value::is_string)),
            ("number", all(Value::is_number)),
            ("boolean", all(Value::is_boolean)),
        ];
        kinds.iter().find(|(_, fits)| *fits).map_or(json!({}), |(kind, _)| json!({"type": kind}))
    }
}
