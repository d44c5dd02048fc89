//! Erasure, backup and the move to PostgreSQL, on a database in which every stage has left its data.

use chrono::{TimeDelta, Utc};
use pawl_redact::{Key, Redactor};
use pawl_store::{Location, Store};
use serde_json::{Value, json};

use crate::binary::{Pawl, new_postgres_url};

const THEIR_WORD: &str = "marzipan";

fn events() -> Vec<Value> {
    let event = |number: usize, subject: &str, request: String| {
        let call =
            json!({"id": "c1", "function": {"name": "book_pickup", "arguments": r#"{"contract":"R-1170"}"#}});
        json!({
            "id": format!("case-{number}"), "occurred_at": 1_795_500_000 + number * 60, "kind": "rework",
            "subject_id": subject, "confirmed": true, "sample_rate": 0.1 + 0.2,
            "messages": [
                {"role": "user", "content": format!("{request} Contract R-1107.")},
                {"role": "assistant", "tool_calls": [call]},
                {"role": "tool", "tool_call_id": "c1", "content": "{\"status\": \"ok\"}"},
                {"role": "assistant", "content": "Your pickup is booked."},
            ],
            "resolution": {"actions": [{"name": "book_pickup", "arguments": {"contract": "R-1107"}}]},
        })
    };
    let theirs = (0..3)
        .map(|n| event(n, "customer-42", format!("Please collect the {THEIR_WORD} freezer, number {n}.")));
    let others = (3..12).map(|n| event(n, "someone-else", format!("请把第{n}台冰箱取走\0。")));
    theirs.chain(others).collect()
}

/// Gives the id of the approved task of `case-0`.
fn fill(pawl: &Pawl) -> String {
    pawl.ingest(&events());
    pawl.run(&["report", "--week", "2026-W48"]).ok();
    pawl.run(&["tasks", "draft"]).ok();
    let tasks = pawl.run(&["tasks", "list", "--format", "json"]).json();
    let task = tasks.as_array().unwrap().iter().find(|task| task["case_id"] == "case-0").unwrap();
    let id = task["id"].as_str().unwrap().to_owned();
    pawl.run(&["tasks", "approve", &id]).ok();
    id
}

/// All that a user can read back.
fn everything(pawl: &Pawl) -> String {
    let commands: [&[&str]; 5] = [
        &["cases", "export"],
        &["tasks", "list", "--format", "json"],
        &["types", "list"],
        &["report", "--week", "2026-W48", "--revision", "1"],
        &["status", "--weeks", "--format", "json"],
    ];
    commands.map(|args| pawl.run(args).ok()).concat()
}

#[test]
fn erasing_a_subject_leaves_no_byte_and_holds_on_replay() {
    let pawl = Pawl::new();
    let task = fill(&pawl);
    pawl.run(&["export", "exported", "--holdout"]).ok();
    assert!(pawl.on_disk().contains(THEIR_WORD));

    let receipt = pawl.run(&["erase", "--subject", "customer-42"]).json();
    assert_eq!(receipt["cases"], json!(["case-0", "case-1", "case-2"]));
    assert!(receipt["tasks"].as_array().unwrap().contains(&json!(task)));
    assert!(receipt["exports"][0]["folder"].as_str().unwrap().ends_with("exported"), "{receipt}");
    assert!(!pawl.on_disk().contains(THEIR_WORD));

    assert_eq!(pawl.run(&["erase", "--case", "case-3"]).json()["cases"], json!(["case-3"]));
    assert_eq!(
        pawl.ingest(&events()),
        "stored 0, updated 0, duplicate 8, rejected 0, kept out as erased 4\n"
    );
    assert!(!everything(&pawl).contains(THEIR_WORD) && !pawl.on_disk().contains(THEIR_WORD));
}

#[test]
fn an_approved_task_outlasts_its_case_and_is_still_erased_with_its_subject() {
    let pawl = Pawl::new();
    let task = fill(&pawl);
    let key = Key::load_or_create(&pawl.data_dir().join("key")).unwrap();
    let redactor = Redactor::new(key, &Default::default()).unwrap().into();
    let removed = tokio::runtime::Runtime::new().unwrap().block_on(async {
        let store = Store::open(&Location::Sqlite(pawl.data_dir().join("pawl.db")), redactor).await.unwrap();
        let removed = store.apply_retention(&Default::default(), Utc::now() + TimeDelta::days(181)).await;
        store.close().await;
        removed.unwrap()
    });
    assert_eq!(removed.expired, events().len());
    assert!(!pawl.run(&["cases", "export"]).ok().contains(THEIR_WORD));
    let tasks = pawl.run(&["tasks", "list", "--format", "json"]).json();
    assert_eq!((tasks.as_array().unwrap().len(), &tasks[0]["status"]), (1, &json!("approved")));
    assert!(pawl.run(&["tasks", "show", &task]).ok().contains(THEIR_WORD));

    assert_eq!(pawl.run(&["erase", "--subject", "customer-42"]).json()["tasks"], json!([task]));
    assert!(!pawl.on_disk().contains(THEIR_WORD));
}

#[test]
fn bash_completes_commands_and_options() {
    let script = Pawl::new().run(&["completions", "bash"]).ok();
    let completed = |line: &str| {
        let ask = format!(
            "COMP_WORDS=({line}); COMP_CWORD=2; _pawl pawl \"${{COMP_WORDS[2]}}\" \"${{COMP_WORDS[1]}}\"; echo \"${{COMPREPLY[*]}}\""
        );
        let mut bash = std::process::Command::new("bash");
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, format!("{script}\n{ask}")).unwrap();
        String::from_utf8(bash.arg(file.path()).output().unwrap().stdout).unwrap()
    };
    assert_eq!([completed("pawl tasks app"), completed("pawl erase --su")], ["approve\n", "--subject\n"]);
}

#[test]
fn a_backup_opens_with_the_key_and_does_not_hold_it() {
    let (pawl, restored) = (Pawl::new(), Pawl::new());
    fill(&pawl);
    restored.configure("");
    let file = restored.data_dir().join("pawl.db");
    pawl.run(&["backup", file.to_str().unwrap()]).ok();
    assert!(pawl.run(&["backup", file.to_str().unwrap()]).stderr.contains("cannot create"));

    let key = std::fs::read_to_string(pawl.data_dir().join("key")).unwrap();
    assert!(!restored.on_disk().contains(key.trim()));
    assert!(restored.run(&["status"]).stderr.contains("another redaction key"));
    std::fs::write(restored.data_dir().join("key"), key).unwrap();
    assert_eq!(everything(&restored), everything(&pawl));
}

#[test]
fn a_copy_in_postgres_reads_the_same_and_goes_on_working() {
    let (pawl, url) = (Pawl::new(), new_postgres_url());
    fill(&pawl);
    pawl.run(&["copy-to", &url]).ok();
    assert!(pawl.run(&["copy-to", &url]).stderr.contains("not empty"));

    let moved = Pawl::on(url);
    moved.configure("");
    std::fs::copy(pawl.data_dir().join("key"), moved.data_dir().join("key")).unwrap();
    assert_eq!(everything(&moved), everything(&pawl));
    let report = |pawl: &Pawl| pawl.run(&["report", "--week", "2026-W48", "--format", "json"]).ok();
    assert_eq!(report(&moved), report(&pawl));

    let mut new = events().remove(0);
    new["id"] = "case-new".into();
    moved.ingest(&[new]);
    moved.run(&["tasks", "draft"]).ok();
    moved.run(&["tokens", "create", "producer", "--role", "ingest"]).ok();
    assert_eq!(
        moved.run(&["erase", "--subject", "customer-42"]).json()["cases"].as_array().unwrap().len(),
        4
    );
}
