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

#[cfg(test)]
mod tests {
    use super::*;

    fn with(variables: &[(&str, &str)]) -> anyhow::Result<Config> {
        overlay(Config::default(), |name| {
            variables.iter().find(|(n, _)| *n == name).map(|(_, v)| v.to_string())
        })
    }

    #[test]
    fn a_variable_is_read_as_its_settings_type() {
        let secret = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&secret, "postgres://db/pawl\r\n").unwrap();
        let config = with(&[
            ("PAWL_KAFKA_PASSWORD", "007"),
            ("PAWL_KAFKA_TOPICS", "a, b"),
            ("PAWL_KAFKA_CLIENT", r#"{ "fetch.max.bytes" = 1000000 }"#),
            ("PAWL_LOG_JSON", "true"),
            ("PAWL_DATABASE_URL_FILE", secret.path().to_str().unwrap()),
        ])
        .unwrap();
        assert_eq!((config.kafka.password.as_deref(), config.log.json), (Some("007"), true));
        assert_eq!((config.kafka.topics, config.kafka.client.len()), (vec!["a".into(), "b".into()], 1));
        assert_eq!(config.database.url.as_deref(), Some("postgres://db/pawl"));
    }

    #[test]
    fn a_wrong_variable_is_named_and_not_quoted() {
        let error = with(&[("PAWL_LOG_JSON", "hunter2")]).err().unwrap().to_string();
        assert_eq!(error, "PAWL_LOG_JSON: expected a boolean");
    }

    #[test]
    fn no_two_settings_share_a_variable() {
        let mut names: Vec<_> =
            settings().iter().flat_map(|s| [s.variable(), s.variable() + "_FILE"]).collect();
        let all = names.len();
        names.sort();
        names.dedup();
        assert_eq!(names.len(), all);
    }
}
