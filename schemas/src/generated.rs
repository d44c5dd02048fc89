//! The check that a generated file in the repository is current. For tests only.

use std::fs;
use std::path::Path;

/// Panics unless the file at `path`, from the repository's root, holds `content`.
/// With `PAWL_UPDATE_GENERATED` set, writes it instead.
#[track_caller]
pub fn assert_current(path: &str, content: &str) {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path);
    if std::env::var_os("PAWL_UPDATE_GENERATED").is_some() {
        fs::create_dir_all(file.parent().unwrap()).and_then(|()| fs::write(&file, content)).unwrap();
    }
    let is_current = fs::read_to_string(file).is_ok_and(|saved| saved == content);
    assert!(is_current, "{path} is stale; run `PAWL_UPDATE_GENERATED=1 cargo test --workspace generated`");
}

#[cfg(test)]
mod tests {
    use schemars::schema_for;

    #[test]
    fn the_json_schemas_are_current() {
        for (name, schema) in [
            ("event", schema_for!(crate::Event)),
            ("task", schema_for!(crate::task::Task)),
            ("task-edits", schema_for!(crate::task::Edits)),
            ("trial", schema_for!(crate::trial::Trial)),
            ("verdict", schema_for!(crate::trial::Graded)),
            ("trial-result", schema_for!(crate::run::TrialResult)),
            ("summary", schema_for!(crate::run::Summary)),
            ("gate", schema_for!(crate::run::GateResult)),
            ("report", schema_for!(crate::report::Report)),
        ] {
            let text = serde_json::to_string_pretty(&schema).unwrap() + "\n";
            super::assert_current(&format!("schemas/json/{name}.schema.json"), &text);
        }
    }
}
