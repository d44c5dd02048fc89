//! Generates the configuration page from the settings' own documentation.

use std::fmt::Write;

use serde_json::Value;

use super::environment::{schema, settings};

const INTRODUCTION: &str = "\
# Configuration

<!-- Generated from the settings' types: `PAWL_UPDATE_GENERATED=1 cargo test -p pawl generated` -->

Pawl needs no configuration to start. It reads `pawl.toml` in the data folder, or the file that `--config` or
`PAWL_CONFIG` names. An unknown key stops start-up.

The environment overrides the file: `password` under `[kafka]` is `PAWL_KAFKA_PASSWORD`. A list takes commas, and a
table is written as in TOML. Add `_FILE` to a variable's name to read its value from a file, as secret stores
provide them. Pawl never prints a secret.

Two things are not in the file: the data folder (`--data-dir` or `PAWL_DATA_DIR`, default `pawl-data`) and the
redaction key (`PAWL_KEY` or `PAWL_KEY_FILE`, 64 hex digits; default: `key` in the data folder, made on first use).
";

fn page() -> String {
    let description = |schema: &Value| schema["description"].as_str().unwrap_or_default().replace('\n', " ");
    let mut page = String::from(INTRODUCTION);
    for (section, schema) in schema()["properties"].as_object().unwrap() {
        write!(
            page,
            "\n## `[{section}]`\n\n{}\n\n| Key | Default | Meaning |\n|---|---|---|\n",
            description(schema)
        )
        .unwrap();
        for setting in settings().iter().filter(|setting| setting.section == *section) {
            let (key, meaning) = (&setting.key, description(&setting.schema).replace('|', "\\|"));
            assert!(!meaning.is_empty(), "{section}.{key} has no documentation");
            let default = match setting.schema["default"].to_string() {
                empty if ["null", "[]", "{}"].contains(&empty.as_str()) => String::new(),
                default => format!("`{default}`"),
            };
            writeln!(page, "| `{key}` | {default} | {meaning} |").unwrap();
        }
    }
    page
}

#[test]
fn the_generated_page_is_current() {
    pawl_schemas::generated::assert_current("docs/configuration.md", &page());
}
