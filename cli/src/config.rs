//! The configuration file: one section for each stage.

use std::io::Read;
use std::path::Path;

use anyhow::Context;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub kafka: pawl_ingest::kafka::Settings,
    pub redaction: pawl_redact::Settings,
}

impl Config {
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let mut text = String::new();
        let file = std::fs::File::open(path)
            .and_then(|file| pawl_ingest::files::text(file).read_to_string(&mut text));
        file.with_context(|| format!("cannot read {}", path.display()))?;
        toml::from_str(&text).map_err(|error| {
            // toml's own rendering quotes the line, which may hold a secret or a deny list.
            let line = error.span().map_or(1, |span| text[..span.start].matches('\n').count() + 1);
            anyhow::anyhow!("{}, line {line}: {}", path.display(), error.message())
        })
    }
}
