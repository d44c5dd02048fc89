//! The files that make a folder run in each harness.
//!
//! They name tasks by id and hold no case text. promptfoo reads its variables as templates and `file://` as code,
//! so a customer's words must never pass through them.

use pawl_schemas::run::Harness;
use serde_json::{Value, json};

use super::{Manifest, pretty};

macro_rules! shipped {
    ($name:literal) => {
        ($name, include_str!(concat!("../../harnesses/", $name)).into())
    };
}

pub fn files(manifest: &Manifest) -> Vec<(&'static str, String)> {
    let (usage, mut files) = match manifest.harness {
        Harness::Pawl => (include_str!("../../harnesses/usage/pawl.md"), Vec::new()),
        Harness::Inspect => (
            include_str!("../../harnesses/usage/inspect.md"),
            vec![shipped!("pawl_inspect.py"), shipped!("pawl_command.py")],
        ),
        Harness::Promptfoo => (
            include_str!("../../harnesses/usage/promptfoo.md"),
            vec![shipped!("pawl.mjs"), ("promptfooconfig.json", pretty(&promptfoo_config(manifest)))],
        ),
        Harness::Adk => (
            include_str!("../../harnesses/usage/adk.md"),
            vec![
                shipped!("pawl_adk.py"),
                shipped!("pawl_command.py"),
                ("__init__.py", include_str!("../../harnesses/adk_entry.py").into()),
                ("pawl.evalset.json", pretty(&adk_eval_set(manifest))),
                ("test_config.json", pretty(&adk_config())),
            ],
        ),
    };
    files.push(("README.md", format!("{}\n{usage}", include_str!("../../harnesses/usage/folder.md"))));
    files
}

fn promptfoo_config(manifest: &Manifest) -> Value {
    let tests = manifest.tasks.iter().map(|(id, entry)| {
        let metadata = json!({"task_id": id, "suite": entry.suite, "split": entry.split});
        json!({"description": id, "vars": {"task_id": id}, "metadata": metadata})
    });
    json!({
        "description": format!("Pawl tasks {}", manifest.version),
        "prompts": ["{{task_id}}"],
        "providers": [{"id": "file://pawl.mjs", "label": "agent"}],
        "defaultTest": {"assert": [{"type": "javascript", "value": "file://pawl.mjs:grade", "metric": "pawl"}]},
        "tests": tests.collect::<Vec<_>>(),
    })
}

fn adk_eval_set(manifest: &Manifest) -> Value {
    let cases = manifest.tasks.keys().map(|id| {
        let turn = json!({"invocation_id": id, "user_content": {"role": "user", "parts": [{"text": id}]}});
        json!({"eval_id": id, "conversation": [turn]})
    });
    json!({
        "eval_set_id": "pawl",
        "name": format!("Pawl tasks {}", manifest.version),
        "eval_cases": cases.collect::<Vec<_>>(),
    })
}

fn adk_config() -> Value {
    json!({"criteria": {"pawl": 1.0}, "custom_metrics": {"pawl": {"code_config": {"name": "pawl_adk.grade"}}}})
}
