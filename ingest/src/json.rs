//! Parsing JSON with errors that name the place and the cause, but never quote the input.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::de::DeserializeOwned;
use serde_json::Value;

pub(crate) const MAX_NESTING: usize = 64;

/// Parses one record into `T`.
pub fn parse<T: DeserializeOwned>(record: &[u8]) -> Result<T, String> {
    shape(value(record)?)
}

pub(crate) fn value(record: &[u8]) -> Result<Value, String> {
    let text = str::from_utf8(record).map_err(|error| not_utf8(error.valid_up_to()))?;
    // Syntax errors are serde_json's fixed phrases, so they are safe to show.
    from_text(text.trim_start_matches('\u{feff}'))
        .map_err(|error| format!("invalid JSON: {error}").replace(" at line 1 column", " at column"))
}

pub(crate) fn not_utf8(valid_bytes: usize) -> String {
    format!("not UTF-8 at byte {}; save it as UTF-8, or name its encoding with --encoding", valid_bytes + 1)
}

/// Also takes what standard libraries write though JSON forbids it: half an emoji from JavaScript becomes
/// U+FFFD, and Python's `NaN` becomes null.
pub(crate) fn from_text(text: &str) -> serde_json::Result<Value> {
    static STRING_OR_NAN: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?s)"(?:[^"\\]|\\.)*"|NaN|-?Infinity"#));
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?i)\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})|\\\\")
    });
    serde_json::from_str(text).or_else(|error| {
        let mend_escape = |found: &Captures| found.get(1).map_or(&found[0], |_| r"\ufffd").to_owned();
        let mend = |found: &Captures| match &found[0] {
            string if string.starts_with('"') => ESCAPE.replace_all(string, mend_escape).into_owned(),
            "NaN" => "null".to_owned(),
            infinity => format!("\"{infinity}\""),
        };
        match STRING_OR_NAN.replace_all(text, mend) {
            mended if mended == text => Err(error),
            mended => serde_json::from_str(&mended),
        }
    })
}

/// What a string holds, if that is JSON or the `repr` of a Python dict or list.
/// Exporters encode a value two or three times over.
pub(crate) fn embedded(text: &str) -> Option<Value> {
    let deeper = |value: &Value| embedded_once(value.as_str()?);
    std::iter::successors(embedded_once(text), deeper).take(4).last()
}

fn embedded_once(text: &str) -> Option<Value> {
    let text = text.trim();
    if !text.starts_with(['{', '[', '"']) || !text.ends_with(['}', ']', '"']) {
        return None;
    }
    let value = from_text(text).or_else(|_| serde_json::from_str(&python_to_json(text))).ok()?;
    Some(value).filter(|value| nesting(value) <= MAX_NESTING)
}

/// The value, or what it holds if it is JSON in a string.
pub(crate) fn unwrapped(value: &Value) -> Cow<'_, Value> {
    value.as_str().and_then(embedded).map_or(Cow::Borrowed(value), Cow::Owned)
}

fn python_to_json(text: &str) -> Cow<'_, str> {
    static TOKEN: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?s)"(?:[^"\\]|\\.)*"|'((?:[^'\\]|\\.)*)'|True|False|None"#));
    TOKEN.replace_all(text, |found: &Captures| match (found.get(1), &found[0]) {
        (Some(inner), _) => format!("\"{}\"", inner.as_str().replace(r"\'", "'").replace('"', "\\\"")),
        (_, "None") => "null".to_owned(),
        (_, word @ ("True" | "False")) => word.to_lowercase(),
        (_, string) => string.to_owned(),
    })
}

pub(crate) fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

pub(crate) fn nesting(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(nesting).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(nesting).max().unwrap_or(0),
        _ => 0,
    }
}

pub(crate) fn shape<T: DeserializeOwned>(value: Value) -> Result<T, String> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        let message = error.inner().to_string();
        // serde writes "invalid type: <the value>, expected <what>"; only the last part is its own.
        let cause = match message.rsplit_once(", expected ") {
            Some((_, "f64" | "u32" | "u64" | "i64" | "usize")) => "expected a number".to_owned(),
            Some((_, "a sequence")) => "expected a list".to_owned(),
            Some((_, wanted)) if wanted == "a map" || wanted.starts_with("struct ") => {
                "expected an object".to_owned()
            }
            Some((_, wanted)) => format!("expected {wanted}"),
            None if message.starts_with("missing field") => message,
            None => "not a valid value".to_owned(),
        };
        match error.path().to_string().as_str() {
            "." => cause,
            path => format!("`{path}`: {cause}"),
        }
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn half_an_emoji_or_a_nan_does_not_cost_the_record() {
        let record = br#"{"cut": "ok \ud83d", "low": "\uDE00!", "whole": "\ud83d\ude00", "path": "\\ud83d NaN", "n": [NaN, -Infinity]}"#;
        let mended = json!({"cut": "ok \u{fffd}", "low": "\u{fffd}!", "whole": "😀", "path": "\\ud83d NaN", "n": [null, "-Infinity"]});
        assert_eq!(value(record), Ok(mended));
    }

    #[test]
    fn values_are_found_inside_strings() {
        let thrice = json!(json!(json!({"a": 1}).to_string()).to_string()).to_string();
        assert_eq!(embedded(&thrice), Some(json!({"a": 1})));
        let python = r#"{'q': 'say "None"', 'who': "o'Neil", 'x': [True, None], 'y': 'it\'s'}"#;
        assert_eq!(
            embedded(python),
            Some(json!({"q": "say \"None\"", "who": "o'Neil", "x": [true, null], "y": "it's"}))
        );
        for prose in ["[urgent] call me [now]", "\"Soon\", he said, \"maybe\"", "42", ""] {
            assert_eq!(embedded(prose), None);
        }
    }
}
