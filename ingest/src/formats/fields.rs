//! Looking fields up by name, however the name is spelt: `tool_call_id`, `toolCallId` or `Tool Call ID`.

use std::borrow::Cow;

use serde_json::Value;

/// What is left of a name without its case and separators.
pub(crate) fn letters(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|c| !matches!(c, '_' | '-' | ' ' | '\u{a0}')).flat_map(char::to_lowercase)
}

pub(crate) fn same_name(one: &str, other: &str) -> bool {
    if !(one.is_ascii() && other.is_ascii()) {
        return letters(one).eq(letters(other));
    }
    fn bytes(name: &str) -> impl Iterator<Item = u8> {
        name.bytes().filter(|byte| !matches!(byte, b'_' | b'-' | b' ')).map(|byte| byte.to_ascii_lowercase())
    }
    bytes(one).eq(bytes(other))
}

/// Whether `name` is among the words of `list`.
pub(crate) fn listed(list: &str, name: &str) -> bool {
    list.split_ascii_whitespace().any(|word| same_name(word, name))
}

/// Whether `given` is a slip of the finger away from `known`.
pub(crate) fn is_near(given: &str, known: &str, slips: usize) -> bool {
    given.len().abs_diff(known.len()) <= slips + 2 && {
        let [given, known] = [given, known].map(|name| letters(name).collect::<String>());
        (1..=slips).contains(&strsim::osa_distance(&given, &known))
    }
}

pub(crate) trait Fields {
    /// The first of `names` that has a value other than null. Names are separated by spaces.
    fn field(&self, names: &str) -> Option<&Value>;

    /// The same, for the first that is a number or some text.
    fn text(&self, names: &str) -> Option<Cow<'_, str>> {
        names.split_ascii_whitespace().find_map(|name| text(self.field(name)?))
    }

    fn list(&self, names: &str) -> &[Value] {
        let first = names.split_ascii_whitespace().find_map(|name| self.field(name)?.as_array());
        first.map_or(&[], Vec::as_slice)
    }
}

impl Fields for serde_json::Map<String, Value> {
    fn field(&self, names: &str) -> Option<&Value> {
        names.split_ascii_whitespace().find_map(|name| named(self, name))
    }
}

impl Fields for Value {
    fn field(&self, names: &str) -> Option<&Value> {
        self.as_object()?.field(names)
    }
}

/// For one name, which may have spaces in it.
pub(crate) fn named<'a>(fields: &'a serde_json::Map<String, Value>, name: &str) -> Option<&'a Value> {
    fields.iter().find(|(key, value)| !value.is_null() && same_name(key, name)).map(|(_, value)| value)
}

/// A scalar as text, unless it is blank.
pub(crate) fn text(value: &Value) -> Option<Cow<'_, str>> {
    match value {
        Value::String(text) => Some(text.as_str()).filter(|text| !text.trim().is_empty()).map(Cow::Borrowed),
        // A column of ids with a gap in it comes out of pandas as 8841.0.
        Value::Number(number) => Some(number.to_string().trim_end_matches(".0").to_owned().into()),
        Value::Bool(flag) => Some(flag.to_string().into()),
        _ => None,
    }
}

/// Any value as text: a string as it is, and the rest as JSON.
pub(crate) fn spelt(value: &Value) -> Cow<'_, str> {
    match value {
        Value::String(text) => text.into(),
        Value::Null => "".into(),
        other => other.to_string().into(),
    }
}

/// Takes `yes`, `TRUE`, `1` and the like.
pub(crate) fn truth(value: &Value) -> Option<bool> {
    let word = text(value)?;
    let is = |words| listed(words, word.trim());
    (is("true yes y t 1 x") || is("false no n f 0")).then(|| is("true yes y t 1 x"))
}
