//! Compares a call's arguments with the required ones, JSON spelling and harmless extras aside.

use chrono::DateTime;
use pawl_schemas::Action;
use pawl_schemas::task::Effect;
use serde_json::{Map, Value};

use crate::pairing::pair;
use crate::wording::name_words;

/// One place where a call departs from what was required.
#[derive(Debug, Clone, PartialEq)]
pub struct Difference {
    /// The top-level argument that it lies in.
    pub argument: String,
    /// Null when the call has something too many.
    pub expected: Value,
    /// Null when the call lacks something.
    pub actual: Value,
}

impl std::fmt::Display for Difference {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { argument, expected, actual } = self;
        match (expected, actual) {
            (Value::Null, _) => write!(out, "{argument} should not have {actual}"),
            (_, Value::Null) => write!(out, "{argument} lacks {expected}"),
            _ => write!(out, "{argument} has {actual} where {expected} is right"),
        }
    }
}

/// Whether `call` brings about `effect`.
pub fn satisfies(effect: &Effect, call: &Action) -> bool {
    let rules = Rules { free: &effect.free, ordered: effect.ordered };
    effect.name == call.name
        && rules.covers(&effect.arguments, &call.arguments)
        && effect.unset.iter().all(|key| is_off(&call.arguments[key]))
}

/// Whether two calls are the same call, however their JSON is spelt.
pub fn same_call(one: &Action, other: &Action) -> bool {
    one.name == other.name && same(&one.arguments, &other.arguments)
}

pub fn same(one: &Value, other: &Value) -> bool {
    covers(one, other) && covers(other, one)
}

/// Whether `actual` has all that `expected` has. Its objects may have more keys.
pub fn covers(expected: &Value, actual: &Value) -> bool {
    Rules { free: &[], ordered: false }.covers(expected, actual)
}

/// Where `call` departs from `effect`, as narrowly as can be said.
pub fn differences(effect: &Effect, call: &Action) -> Vec<Difference> {
    let rules = Rules { free: &effect.free, ordered: effect.ordered };
    let mut found = Vec::new();
    let mut note = |argument: &str, expected: &Value, actual: &Value| {
        found.push(Difference {
            argument: argument.into(),
            expected: expected.clone(),
            actual: actual.clone(),
        });
    };
    for (key, expected) in effect.arguments.as_object().into_iter().flatten() {
        if !effect.free.contains(key) {
            rules.narrow(expected, &call.arguments[key], &mut |expected, actual| note(key, expected, actual));
        }
    }
    for key in effect.unset.iter().filter(|&key| !is_off(&call.arguments[key])) {
        note(key, &Value::Null, &call.arguments[key]);
    }
    if found.is_empty() && !rules.covers(&effect.arguments, &call.arguments) {
        let (expected, actual) = (effect.arguments.clone(), call.arguments.clone());
        found.push(Difference { argument: "the call".into(), expected, actual });
    }
    found
}

/// The effect that `action` stands for. Its prose arguments are free, since no two agents word them alike.
///
/// `parameters` is the tool's real schema, if known. `instructions` is the system prompt: a phrase that it
/// spells out is one of a fixed set, not prose.
pub fn effect_of(action: &Action, parameters: Option<&Value>, instructions: &str) -> Effect {
    let declared = parameters.and_then(|schema| schema["properties"].as_object());
    let is_free = |key: &str, value: &Value| {
        let schema = declared.and_then(|declared| declared.get(key));
        let Some(text) = value.as_str().filter(|_| schema.is_none_or(|schema| schema["enum"].is_null()))
        else {
            return false;
        };
        let length = text.split_whitespace().count() + text.chars().filter(|c| c.len_utf8() > 2).count() / 2;
        let could_be_listed = instructions.is_empty() && schema.is_none()
            || instructions.to_lowercase().contains(&text.to_lowercase())
            || schema.is_some_and(|schema| schema.to_string().contains(text));
        is_nonce(key) || is_prose_key(key) && (length > 4 || length > 1 && !could_be_listed)
    };
    let given = action.arguments.as_object().into_iter().flatten();
    let free = given.filter(|(key, value)| is_free(key, value)).map(|(key, _)| key.clone()).collect();
    // An optional switch or amount that the right call leaves out would make the call do something else.
    let unset = declared.into_iter().flatten().filter(|(key, schema)| {
        action.arguments.get(key).is_none()
            && matches!(schema["type"].as_str(), Some("boolean" | "number" | "integer"))
            && is_off(&schema["default"])
    });
    let unset = unset.map(|(key, _)| key.clone()).collect();
    Effect { name: action.name.clone(), arguments: action.arguments.clone(), free, unset, ordered: false }
}

/// Whether an argument of this name usually holds free text.
pub fn is_prose_key(key: &str) -> bool {
    const PROSE: &str = "note notes reason summary comment comments message description body text memo \
        explanation justification remark remarks details subject title content instructions thought";
    name_words(key).last().is_some_and(|last| PROSE.split_whitespace().any(|word| word == last))
}

/// Whether an argument of this name is made up anew for each request.
pub fn is_nonce(key: &str) -> bool {
    let key = key.to_lowercase().replace(['_', '-'], "");
    key.contains("idempotency")
        || matches!(key.as_str(), "nonce" | "clienttoken" | "traceid" | "correlationid")
}

/// Every string, number and boolean in `value`, with the key nearest above it.
pub fn leaves(value: &Value) -> Vec<(&str, &Value)> {
    fn walk<'a>(key: &'a str, value: &'a Value, found: &mut Vec<(&'a str, &'a Value)>) {
        match value {
            Value::Object(fields) => fields.iter().for_each(|(key, inner)| walk(key, inner, found)),
            Value::Array(items) => items.iter().for_each(|item| walk(key, item, found)),
            Value::Null => {}
            leaf => found.push((key, leaf)),
        }
    }
    let mut found = Vec::new();
    walk("", value, &mut found);
    found
}

/// Whether a value looks like the id or code of one record.
pub fn is_identifier(value: &str) -> bool {
    let is_code = value.len() >= 5 && value.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit());
    let is_amount = value.len() < 6 || value.contains('.');
    !value.contains(' ')
        && (is_code || value.contains(|c: char| c.is_ascii_digit()))
        && value.len() >= 3
        && !(is_amount && value.parse::<f64>().is_ok())
}

/// The ids among a call's arguments. Dates are none: many records share one.
pub fn identifiers(call: &Action) -> Vec<String> {
    let is_id = |key: &str, value: &str| {
        let is_date = value.get(..10).is_some_and(|day| day.parse::<chrono::NaiveDate>().is_ok());
        !is_date && is_identifier(value)
            || !value.is_empty() && name_words(key).last().is_some_and(|word| word == "id")
    };
    let values = leaves(&call.arguments).into_iter().map(|(key, value)| (key, spelt(value)));
    values.filter(|(key, value)| is_id(key, value)).map(|(_, value)| value).collect()
}

/// Whether two calls are about the same record: the first id of one is among the other's. Sharing a later id, such
/// as a means of payment, is not enough.
pub fn related(one: &Action, other: &Action) -> bool {
    let (ones, others) = (identifiers(one), identifiers(other));
    ones.first().is_some_and(|id| others.contains(id)) || others.first().is_some_and(|id| ones.contains(id))
}

/// A value as it would stand in a sentence.
pub fn spelt(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

pub fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.trim().is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        _ => false,
    }
}

fn is_off(value: &Value) -> bool {
    is_blank(value) || value == false || value.as_f64() == Some(0.0)
}

#[derive(Clone, Copy)]
struct Rules<'a> {
    free: &'a [String],
    ordered: bool,
}

impl Rules<'_> {
    fn covers(self, expected: &Value, actual: &Value) -> bool {
        match (expected, actual) {
            _ if expected == actual => true,
            (Value::Object(expected), Value::Object(actual)) => self.covers_fields(expected, actual),
            (Value::Array(expected), Value::Array(actual)) => {
                expected.len() == actual.len()
                    && self.covers_rows(expected.len(), |i, j| self.covers(&expected[i], &actual[j]))
            }
            _ if is_blank(expected) || is_blank(actual) => is_blank(expected) && is_blank(actual),
            (Value::String(expected), Value::String(actual)) => {
                self.same_text(expected.trim(), actual.trim())
            }
            (Value::String(text), _) => unquoted(text).is_some_and(|inner| self.covers(&inner, actual)),
            (_, Value::String(text)) => unquoted(text).is_some_and(|inner| self.covers(expected, &inner)),
            // Whole numbers are compared exactly above: long ids do not survive as floats.
            (Value::Number(one), Value::Number(other)) if one.is_f64() || other.is_f64() => {
                one.as_f64().zip(other.as_f64()).is_some_and(|(one, other)| (one - other).abs() < 1e-9)
            }
            _ => false,
        }
    }

    fn same_text(self, expected: &str, actual: &str) -> bool {
        let instant = |text| DateTime::parse_from_rfc3339(text).ok();
        // "12.50" is "12.5". "007" is no JSON number, so it stays an id.
        expected == actual
            || instant(expected).is_some_and(|when| Some(when) == instant(actual))
            || unquoted(expected).zip(unquoted(actual)).is_some_and(|(one, other)| self.covers(&one, &other))
    }

    fn covers_fields(self, expected: &Map<String, Value>, actual: &Map<String, Value>) -> bool {
        let given = |key: &str| actual.get(key).unwrap_or(&Value::Null);
        let compared = || expected.iter().filter(|(key, _)| !self.free.contains(key));
        if !compared().all(|(key, value)| self.covers(value, given(key))) {
            return false;
        }
        // Lists of plain values and of one length, such as old and new item ids, are columns of one table: rows may
        // move, but not cells.
        let columns: Vec<(&Vec<Value>, &Vec<Value>)> = compared()
            .filter_map(|(key, value)| Some((value.as_array()?, given(key).as_array()?)))
            .filter(|(column, _)| column.len() > 1 && !column.iter().any(Value::is_object))
            .collect();
        match columns.as_slice() {
            [(first, _), _, ..] if columns.iter().all(|(column, _)| column.len() == first.len()) => self
                .covers_rows(first.len(), |i, j| {
                    columns.iter().all(|(expected, actual)| self.covers(&expected[i], &actual[j]))
                }),
            _ => true,
        }
    }

    fn covers_rows(self, rows: usize, fits: impl Fn(usize, usize) -> bool) -> bool {
        (0..rows).all(|row| fits(row, row))
            || !self.ordered && rows > 1 && pair(rows, rows, fits).iter().all(Option::is_some)
    }

    fn narrow(self, expected: &Value, actual: &Value, note: &mut dyn FnMut(&Value, &Value)) {
        match (expected, actual) {
            _ if self.covers(expected, actual) => {}
            (Value::Object(fields), Value::Object(_)) => {
                let compared = fields.iter().filter(|(key, _)| !self.free.contains(key));
                compared.for_each(|(key, inner)| self.narrow(inner, &actual[key], note));
            }
            (Value::Array(wanted), Value::Array(given)) => {
                let partners = pair(wanted.len(), given.len(), |i, j| self.covers(&wanted[i], &given[j]));
                let mut surplus =
                    (0..given.len()).filter(|&j| !partners.contains(&Some(j))).map(|j| &given[j]);
                for (item, _) in wanted.iter().zip(&partners).filter(|(_, partner)| partner.is_none()) {
                    self.narrow(item, surplus.next().unwrap_or(&Value::Null), note);
                }
                surplus.for_each(|item| note(&Value::Null, item));
            }
            _ => note(expected, actual),
        }
    }
}

/// The number, boolean, list or object that `text` spells in JSON.
fn unquoted(text: &str) -> Option<Value> {
    let may_be_json = |first: char| first.is_ascii_digit() || "-[{".contains(first);
    if !text.trim_start().starts_with(may_be_json) && !matches!(text, "true" | "false" | "null") {
        return None;
    }
    let inner: Value = serde_json::from_str(text).ok()?;
    // An id such as "12E4" or one of twenty digits is no float.
    let lossy = inner.is_f64() && (text.len() > 15 || text.contains(['e', 'E']));
    (!lossy && !inner.is_string()).then_some(inner)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn action(arguments: Value) -> Action {
        Action { name: "act".into(), arguments }
    }

    fn passes(expected: Value, actual: Value) -> bool {
        satisfies(&effect_of(&action(expected), None, ""), &action(actual))
    }

    #[test]
    fn spelling_order_and_extras_do_not_matter() {
        assert!(passes(json!({"n": 5, "on": true}), json!({"on": "true", "n": "5.0", "note": "hi"})));
        assert!(passes(json!({"ids": ["a", "b"], "x": null}), json!({"ids": "[\"b\", \"a\"]"})));
        assert!(passes(json!({"at": "2026-12-01T10:00:00Z"}), json!({"at": "2026-12-01T11:00:00+01:00"})));
        assert!(passes(
            json!({"legs": [{"no": 1}, {"no": 2}]}),
            json!({"legs": [{"no": 2, "to": "x"}, {"no": 1}]})
        ));
    }

    #[test]
    fn different_values_do() {
        assert!(!passes(json!({"id": "007"}), json!({"id": 7})));
        assert!(!passes(json!({"id": "12E4"}), json!({"id": "120E3"})));
        assert!(!passes(json!({"id": 9007199254740993_u64}), json!({"id": 9007199254740992_u64})));
        assert!(!passes(json!({"ids": ["a"]}), json!({"ids": ["a", "a"]})));
        assert!(!passes(json!({"n": 0}), json!({})));
    }

    #[test]
    fn parallel_lists_move_together() {
        let expected = json!({"old": ["a", "b"], "new": ["x", "y"]});
        assert!(passes(expected.clone(), json!({"old": ["b", "a"], "new": ["y", "x"]})));
        assert!(!passes(expected, json!({"old": ["b", "a"], "new": ["x", "y"]})));
    }

    #[test]
    fn prose_is_free_but_a_listed_phrase_is_not() {
        let call = action(json!({"reason": "moved house"}));
        assert_eq!(effect_of(&call, None, "Be kind.").free, ["reason"]);
        assert!(effect_of(&call, None, "The reason is 'moved house' or 'too dear'.").free.is_empty());
    }

    #[test]
    fn a_declared_switch_is_no_harmless_extra() {
        let schema = json!({"properties": {"id": {"type": "string"}, "waive_fee": {"type": "boolean"}}});
        let effect = effect_of(&action(json!({"id": "a"})), Some(&schema), "");
        assert!(satisfies(&effect, &action(json!({"id": "a", "waive_fee": false}))));
        assert!(!satisfies(&effect, &action(json!({"id": "a", "waive_fee": true}))));
    }

    #[test]
    fn a_difference_names_the_one_wrong_item() {
        let effect = effect_of(&action(json!({"ids": ["a", "b"], "card": "c"})), None, "");
        let found = differences(&effect, &action(json!({"ids": ["z", "a"], "card": "c"})));
        assert_eq!(found, [Difference { argument: "ids".into(), expected: json!("b"), actual: json!("z") }]);
    }
}
