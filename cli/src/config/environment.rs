//! `PAWL_SECTION_KEY` overrides a setting, and `PAWL_SECTION_KEY_FILE` names a file that holds it.

use std::path::Path;

use anyhow::{anyhow, bail};
use schemars::generate::SchemaSettings;
use serde_json::Value;

use super::{Config, read_text, without_value};

/// One key of one section.
pub(super) struct Setting {
    pub section: String,
    pub key: String,
    pub schema: Value,
}

impl Setting {
    pub fn variable(&self) -> String {
        format!("PAWL_{}_{}", self.section, self.key).to_uppercase()
    }

    fn accepts(&self, kind: &str) -> bool {
        let options = ["anyOf", "oneOf"].iter().filter_map(|list| self.schema[list].as_array()).flatten();
        let mut kinds = options.chain([&self.schema]).map(|option| &option["type"]);
        kinds.any(|kinds| {
            kinds == kind || kinds.as_array().is_some_and(|kinds| kinds.iter().any(|k| k == kind))
        })
    }

    /// The setting's own type decides, so that a password of digits stays text.
    fn parse(&self, text: &str) -> Value {
        if self.accepts("string") {
            text.into()
        } else if self.accepts("array") && !text.starts_with('[') {
            text.split(',').map(str::trim).collect()
        } else {
            let parsed = text.parse::<toml::Value>().ok().and_then(|value| serde_json::to_value(value).ok());
            parsed.unwrap_or_else(|| text.into())
        }
    }
}

pub(super) fn schema() -> Value {
    let generator =
        SchemaSettings::default().with(|settings| settings.inline_subschemas = true).into_generator();
    generator.into_root_schema_for::<Config>().to_value()
}

pub(super) fn settings() -> Vec<Setting> {
    let properties = |schema: &Value| schema["properties"].as_object().cloned().unwrap_or_default();
    let of_section = |(section, schema): (String, Value)| {
        properties(&schema).into_iter().map(move |(key, schema)| Setting {
            section: section.clone(),
            key,
            schema,
        })
    };
    properties(&schema()).into_iter().flat_map(of_section).collect()
}

pub(super) fn overlay(
    mut config: Config,
    environment: impl Fn(&str) -> Option<String>,
) -> anyhow::Result<Config> {
    for setting in settings() {
        let name = setting.variable();
        let Some(text) = variable(&name, &environment)? else { continue };
        let mut tree = serde_json::to_value(&config)?;
        tree[&setting.section][&setting.key] = setting.parse(&text);
        config = serde_json::from_value(tree)
            .map_err(|error| anyhow!("{name}: {}", without_value(&error.to_string())))?;
    }
    Ok(config)
}

/// The variable, or the content of the file that `{name}_FILE` names. An empty variable counts as unset.
pub fn variable(name: &str, environment: impl Fn(&str) -> Option<String>) -> anyhow::Result<Option<String>> {
    let set = |name: &str| environment(name).filter(|text| !text.is_empty());
    match (set(name), set(&format!("{name}_FILE"))) {
        (Some(_), Some(_)) => bail!("{name} and {name}_FILE are both set; keep one"),
        (None, Some(path)) => Ok(Some(read_text(Path::new(&path))?.trim_end_matches(['\r', '\n']).into())),
        (text, None) => Ok(text),
    }
}
