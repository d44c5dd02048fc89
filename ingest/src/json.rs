//! Parsing JSON with errors that name the place and the cause, but never quote the input.

use serde::de::DeserializeOwned;
use serde_json::Value;

/// Parses one record into `T`.
pub fn parse<T: DeserializeOwned>(record: &[u8]) -> Result<T, String> {
    shape(value(record)?)
}

pub(crate) fn value(record: &[u8]) -> Result<Value, String> {
    let text = str::from_utf8(record)
        .map_err(|error| format!("not UTF-8 at byte {}; save it as UTF-8", error.valid_up_to() + 1))?;
    serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| syntax(&error))
}

/// Syntax errors are serde_json's fixed phrases, so they are safe to show.
pub(crate) fn syntax(error: &serde_json::Error) -> String {
    format!("invalid JSON: {error}").replace(" at line 1 column", " at column")
}

pub(crate) fn shape<T: DeserializeOwned>(value: Value) -> Result<T, String> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        let message = error.inner().to_string();
        // serde writes "invalid type: <the value>, expected <what>"; only the last part is its own.
        let cause = match message.rsplit_once(", expected ") {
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
