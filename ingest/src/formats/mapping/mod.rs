//! A team's own JSON, Avro or CSV, read through a mapping from Pawl's fields to theirs.

pub(crate) mod columns;
mod rows;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::event::{FIELDS, RESOLUTION_FIELDS};
use super::fields::{listed, named, same_name, spelt, text};
use super::{Item, Reading};
use crate::json::unwrapped;

/// Besides the event's own fields.
const EXTRA_TARGETS: [&str; 9] =
    ["input", "output", "system", "role", "text", "position", "action", "arguments", "change"];
/// What exports write for no value. In what someone said, these are words like any other.
const BLANKS: [&str; 8] = ["null", "none", "nan", "n/a", "#n/a", "na", "-", "\\n"];

/// Says where a record of your own keeps each of Pawl's fields.
#[derive(Debug, Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Mapping {
    /// For `--mapping` and `?mapping=`.
    pub name: String,
    /// The Kafka topics that it reads. Elsewhere it takes any record that has its `id` and `occurred_at`.
    pub topics: Vec<String>,
    /// It takes only records that have these values at these paths.
    pub when: BTreeMap<String, Value>,
    /// Each of Pawl's fields, with its column or dotted path, or a list of them.
    pub fields: BTreeMap<Target, Paths>,
    /// Values for fields that the records lack.
    pub constants: BTreeMap<Target, Value>,
    /// For a field, your words and Pawl's, such as `kind = { reopened = "rework" }`. `"*"` is any other word.
    pub values: BTreeMap<Target, BTreeMap<String, String>>,
    /// In an audit log, the operations that undo a write, each with the tool whose write it undoes.
    pub undoes: BTreeMap<String, String>,
}

/// A field that a mapping can fill.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct Target(String);

impl TryFrom<String> for Target {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let is_known = match name.split_once('.') {
            Some(("versions" | "segments", _)) => true,
            Some(("resolution", inner)) => RESOLUTION_FIELDS.contains(&inner),
            Some(_) => false,
            None => FIELDS.contains(&name.as_str()) || EXTRA_TARGETS.contains(&name.as_str()),
        };
        let known = || [FIELDS.join(", "), EXTRA_TARGETS.join(", ")].join(", ");
        if is_known {
            Ok(Self(name))
        } else {
            Err(format!("a mapping has no field `{name}`; it has {}", known()))
        }
    }
}

impl std::borrow::Borrow<str> for Target {
    fn borrow(&self) -> &str {
        &self.0
    }
}

/// One column or dotted path, or several.
#[derive(Debug, Clone, Deserialize, Serialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "expected a path or a list of paths; put a dotted field in quotes, as \"versions.model\""
)]
pub enum Paths {
    One(String),
    Several(Vec<String>),
}

impl Mapping {
    fn paths(&self, target: &str) -> &[String] {
        match self.fields.get(target) {
            Some(Paths::One(path)) => std::slice::from_ref(path),
            Some(Paths::Several(paths)) => paths,
            None => &[],
        }
    }

    /// Whether a table with these columns can be read.
    pub(crate) fn fits(&self, columns: &[String]) -> bool {
        let blank_row = columns.iter().map(|name| (name.clone(), "x".into())).collect();
        self.finds_its_fields(&Value::Object(blank_row))
    }

    pub(crate) fn id_column(&self, columns: &[String]) -> Option<usize> {
        columns.iter().position(|column| self.paths("id").iter().any(|path| same_name(path, column)))
    }

    pub(super) fn finds_its_fields(&self, record: &Value) -> bool {
        let finds = |target| self.paths(target).iter().any(|path| at(record, path).is_some());
        finds("id") && finds("occurred_at")
    }

    pub(super) fn takes(&self, record: &Value) -> bool {
        self.when.iter().all(|(path, wanted)| {
            let found = at(record, path).unwrap_or_default();
            let options = wanted.as_array().map_or(std::slice::from_ref(wanted), Vec::as_slice);
            options.iter().any(|option| same_name(&spelt(option), spelt(&found).trim()))
        })
    }

    pub(super) fn apply(&self, record: &Value, reading: &Reading) -> Result<Item, String> {
        let mut fields = Map::new();
        // A producer that adds these to its records means them, mapped or not.
        for name in ["personal_values", "subject_id"] {
            fields.extend(at(record, name).map(|value| (name.to_owned(), value)));
        }
        let constants = self.constants.iter().map(|(target, value)| (target, value.clone()));
        let mapped = self.fields.keys().filter_map(|target| Some((target, self.value(&target.0, record)?)));
        for (Target(name), value) in constants.chain(mapped) {
            match name.split_once('.') {
                Some((outer, inner)) => {
                    let holder = fields.entry(outer).or_insert(Value::Null);
                    let mut inside = unwrapped(holder).as_object().cloned().unwrap_or_default();
                    inside.insert(inner.into(), value);
                    *holder = inside.into();
                }
                None => _ = fields.insert(name.clone(), value),
            }
        }
        rows::read(self, fields, reading)
    }

    /// The value of `target` in a record, or in one message of a record.
    fn value(&self, target: &str, record: &Value) -> Option<Value> {
        let is_blank = |value: &Value| {
            let is_speech = listed("input output text arguments", target);
            !is_speech
                && value
                    .as_str()
                    .is_some_and(|text| BLANKS.iter().any(|blank| text.trim().eq_ignore_ascii_case(blank)))
        };
        let paths = self.paths(target);
        let mut found =
            paths.iter().filter_map(|path| Some((path, at(record, path).filter(|value| !is_blank(value))?)));
        let joined = |found: &mut dyn Iterator<Item = (&String, Value)>, between| {
            let texts: Vec<_> = found.map(|(_, value)| spelt(&value).into_owned()).collect();
            (!texts.is_empty()).then(|| Value::from(texts.join(between)))
        };
        let value = match (target, self.fields.get(target)?) {
            ("personal_values", _) => found
                .flat_map(|(_, value)| scalars(&unwrapped(&value)))
                .filter(|value| !is_blank(value))
                .collect(),
            ("arguments", Paths::Several(_)) => {
                found.map(|(path, value)| (path.rsplit('.').next().unwrap_or(path), value)).collect()
            }
            ("occurred_at", _) if paths.len() > 1 => joined(&mut found, " ")?,
            ("input" | "output" | "text" | "reason", _) if paths.len() > 1 => joined(&mut found, "\n")?,
            // A column of numbers with a gap in it comes out of pandas as 8841.0.
            ("id" | "subject_id", _) => {
                let id = found.next()?.1;
                let whole = id
                    .as_str()
                    .and_then(|id| id.strip_suffix(".0"))
                    .filter(|digits| digits.parse::<u64>().is_ok());
                whole.map_or_else(|| id.clone(), Into::into)
            }
            _ => found.next()?.1,
        };
        let Some(words) = self.values.get(target) else { return Some(value) };
        let theirs = text(&value).unwrap_or_default();
        let ours = words
            .iter()
            .find(|(word, _)| same_name(word, theirs.trim()))
            .map(|(_, ours)| ours)
            .or(words.get("*"));
        Some(ours.map_or_else(|| value.clone(), |ours| ours.as_str().into()))
    }
}

/// What is at a dotted path. A name in a list is looked up in each item, and JSON in a string is looked into.
fn at(value: &Value, path: &str) -> Option<Value> {
    let (first, rest) = path.split_once('.').map_or((path, None), |(first, rest)| (first, Some(rest)));
    let go_on = |inner: &Value| rest.map_or_else(|| Some(inner.clone()), |rest| at(inner, rest));
    match &*unwrapped(value) {
        Value::Object(fields) => {
            fields.get(path).or_else(|| named(fields, path)).cloned().or_else(|| go_on(named(fields, first)?))
        }
        Value::Array(items) => match first.parse::<usize>() {
            Ok(index) => go_on(items.get(index)?),
            Err(_) => {
                Some(items.iter().filter(|item| item.is_object()).filter_map(|item| at(item, path)).collect())
            }
        },
        _ => None,
    }
    .filter(|found| !found.is_null() && found != "")
}

fn scalars(value: &Value) -> Vec<Value> {
    match value {
        Value::Array(items) => items.iter().flat_map(scalars).collect(),
        Value::Object(fields) => fields.values().flat_map(scalars).collect(),
        Value::String(_) | Value::Number(_) => vec![value.clone()],
        Value::Null | Value::Bool(_) => Vec::new(),
    }
}
