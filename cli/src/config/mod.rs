//! The configuration: one TOML file with a section for each stage, and overrides from the environment.

mod environment;
#[cfg(test)]
mod reference;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, anyhow};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use environment::variable;

/// Not `Debug`: it holds secrets.
#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub database: Database,
    pub log: Log,
    pub kafka: pawl_ingest::kafka::Settings,
    pub ingest: pawl_ingest::Settings,
    pub redaction: pawl_redact::Settings,
    pub embedding: pawl_models::embedding::Settings,
    pub findings: pawl_drift::findings::Settings,
    pub tasks: pawl_builder::Settings,
    pub language_model: pawl_models::language::Settings,
    pub review: pawl_review::Settings,
    pub run: pawl_suite::run::Settings,
    pub gate: pawl_suite::gate::Settings,
    pub suite_health: pawl_suite::health::Settings,
    pub retention: pawl_store::retention::Settings,
    pub web: pawl_web::Settings,
    pub notifications: pawl_report::notify::Settings,
}

/// Where cases are kept.
#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Database {
    /// A `postgres://` URL. Without it, Pawl uses a SQLite file in the data folder.
    pub url: Option<String>,
}

/// What goes to standard error.
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Log {
    /// The least important level shown: `error`, `warn`, `info` or `debug`.
    pub level: String,
    /// One JSON object a line, for log collectors.
    pub json: bool,
}

impl Default for Log {
    fn default() -> Self {
        Self { level: "info".into(), json: false }
    }
}

impl Config {
    pub fn load(file: Option<&Path>) -> anyhow::Result<Self> {
        let from_file = file.map(Self::read).transpose()?.unwrap_or_default();
        environment::overlay(from_file, |name| std::env::var(name).ok())
    }

    fn read(path: &Path) -> anyhow::Result<Self> {
        let text = read_text(path)?;
        toml::from_str(&text).map_err(|error| {
            // toml's own rendering quotes the line, which may hold a secret or a deny list.
            let line = error.span().map_or(1, |span| text[..span.start].matches('\n').count() + 1);
            anyhow!("{}, line {line}: {}", path.display(), without_value(error.message()))
        })
    }
}

pub fn read_text(path: &Path) -> anyhow::Result<String> {
    let mut text = String::new();
    let read = File::open(path).and_then(|file| pawl_ingest::files::text(file).read_to_string(&mut text));
    read.with_context(|| format!("cannot read {}", path.display()))?;
    Ok(text)
}

/// serde's "invalid type" and "invalid value" messages quote what they were given.
fn without_value(message: &str) -> &str {
    let expectation = message.rfind("expected ").filter(|_| message.starts_with("invalid "));
    &message[expectation.unwrap_or(0)..]
}
