//! Works out the right calls from the records as they should have ended up.

use pawl_grade::arguments::{covers, identifiers, leaves, same, same_call, spelt};
use pawl_grade::calls::Call;
use pawl_schemas::Action;
use pawl_schemas::task::Access;
use serde_json::{Map, Value};

/// The recorded writes, mended so that they give `corrected`. `None` unless that explains the whole difference
/// from `left`, the records as the agent left them: a guess here would be an invented reference.
pub fn mend(production: &[Call], left: Option<&Value>, corrected: &Value) -> Option<Vec<Action>> {
    let mut mended: Vec<Action> = Vec::new();
    let mut dropped: Vec<&Call> = Vec::new();
    let mut differs = false;
    for call in production.iter().filter(|call| call.access == Access::Write) {
        let action = record_of(&call.action, corrected).map(|record| {
            let given = call.action.arguments.as_object().into_iter().flatten();
            let arguments = given.map(|(key, value)| (key.clone(), record.get(key).unwrap_or(value).clone()));
            Action { name: call.action.name.clone(), arguments: Value::Object(arguments.collect()) }
        });
        match action.filter(|action| !mended.iter().any(|earlier| same_call(earlier, action))) {
            Some(action) => {
                differs |= !call.is_effect || !same_call(&action, &call.action);
                mended.push(action);
            }
            // A write that left no record in the corrected state, or a second one of the same.
            None if call.is_effect && left.is_some_and(|left| record_of(&call.action, left).is_some()) => {
                differs = true;
                dropped.push(call);
            }
            None if call.is_effect => return None,
            None => {}
        }
    }
    // Every value that the correction brings in must come from a mended call, unless it is in a record that such a
    // call creates, whose id and status the tool sets.
    let before = left.map(leaves).unwrap_or_default();
    let creates = |action: &Action| left.is_none_or(|left| record_of(action, left).is_none());
    let made: Vec<&Value> = (mended.iter().filter(|action| creates(action)))
        .flat_map(|action| record_of(action, corrected).into_iter().flat_map(Map::values))
        .chain(mended.iter().map(|action| &action.arguments))
        .collect();
    let explained = |(key, value): (&str, &Value)| {
        before.iter().any(|(old_key, old)| *old_key == key && same(old, value))
            || made.iter().any(|part| leaves(part).iter().any(|(_, leaf)| same(leaf, value)))
    };
    let is_wrong = left.is_none_or(|left| !covers(corrected, left) || !dropped.is_empty());
    (differs && is_wrong && leaves(corrected).into_iter().all(explained)).then_some(mended)
}

/// The record in `state` that `write` is about: it has or is filed under one of the call's identifiers, and has
/// the most fields that are named like its arguments.
fn record_of<'a>(write: &Action, state: &'a Value) -> Option<&'a Map<String, Value>> {
    fn records<'a>(key: &'a str, value: &'a Value, found: &mut Vec<(&'a str, &'a Map<String, Value>)>) {
        match value {
            Value::Object(fields) => {
                found.push((key, fields));
                fields.iter().for_each(|(key, inner)| records(key, inner, found));
            }
            Value::Array(items) => items.iter().for_each(|item| records("", item, found)),
            _ => {}
        }
    }
    let mut all = Vec::new();
    records("", state, &mut all);
    let (ids, arguments) = (identifiers(write), write.arguments.as_object()?);
    let about = all.into_iter().filter(|(key, record)| {
        ids.iter().any(|id| id == key || record.values().any(|value| spelt(value) == *id))
    });
    let likeness = |record: &Map<String, Value>| -> usize {
        let shared = arguments.iter().filter_map(|(key, value)| Some((value, record.get(key)?)));
        shared.map(|(given, stored)| 1 + usize::from(same(given, stored))).sum()
    };
    about.map(|(_, record)| record).max_by_key(|record| likeness(record))
}
