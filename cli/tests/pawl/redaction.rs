//! `pawl redact`, and what ingest leaves on disk.

use serde_json::{Value, json};

use crate::binary::{Pawl, json_lines};

#[test]
fn spans_count_code_points_of_the_input_and_need_no_data_folder() {
    let pawl = Pawl::new();
    let rows =
        [json!({"id": 7, "text": "🙂 电话13812345678, a%40corp.io"}), json!({"id": "b", "text": "Hello."})];
    let printed = pawl.run(&["redact", "--spans", pawl.file("rows.jsonl", json_lines(&rows))]).json_lines();
    let spans: Vec<_> = printed[0]["spans"]
        .as_array()
        .unwrap()
        .iter()
        .map(|span| json!([span["start"], span["end"], span["kind"]]))
        .collect();
    assert_eq!(spans, [json!([4, 15, "phone"]), json!([17, 28, "email"])]);
    assert!(printed[0]["id"] == 7 && !printed[0]["text"].as_str().unwrap().contains("12345678"));
    assert_eq!(printed[1], json!({"id": "b", "text": "Hello.", "spans": []}));
    assert!(!pawl.data_dir().exists());
}

#[test]
fn a_bad_row_is_named_without_its_text_and_the_rest_is_redacted() {
    let input = "{\"id\":1,\"body\":\"ann@corp.io\"}\n{\"id\":2,\"text\":\"ok\"}\n";
    let ran = Pawl::new().run_with_input(&["redact", "--spans", "-"], input);
    assert_eq!((ran.code, ran.stdout.lines().count()), (1, 1));
    assert!(ran.stderr.contains("line 1") && !ran.stderr.contains("corp.io"), "{}", ran.stderr);
}

#[test]
fn the_filter_keeps_the_layout_of_json_and_uses_all_of_it_as_evidence() {
    let input = "{\n  \"note\": \"see quince.pdf\",\n  \"last_name\": \"Quince\",\n  \"total\": 1.50\n}\n";
    let output = Pawl::new().run_with_input(&["redact"], input).ok();
    let name = serde_json::from_str::<Value>(&output).unwrap()["last_name"].as_str().unwrap().to_owned();
    assert_ne!(name, "Quince");
    assert_eq!(output, input.replace("Quince", &name).replace("quince", &name.to_lowercase()));
}

#[test]
fn lines_are_cases_of_their_own_only_when_asked() {
    let input = "write to ann.lee@corp.io\r\n".repeat(2);
    let is_alike = |args: &[&str]| {
        let output = Pawl::new().run_with_input(args, &input).ok();
        assert!(!output.contains("corp.io") && output.matches("\r\n").count() == 2);
        output.lines().next() == output.lines().last()
    };
    assert!(is_alike(&["redact"]) && !is_alike(&["redact", "--lines"]));
}

#[test]
fn text_that_is_not_utf_8_is_refused_whole() {
    let pawl = Pawl::new();
    let ran = pawl.run(&["redact", pawl.file("latin.txt", b"Ren\xe9e Dubois")]);
    assert!(
        ran.code == 2 && ran.stdout.is_empty() && ran.stderr.contains("latin.txt is not UTF-8"),
        "{}",
        ran.stderr
    );
}

#[test]
fn configured_rules_apply_and_a_broken_one_stops_start_up() {
    let pawl = Pawl::new();
    pawl.configure("[redaction]\ndeny = ['bluebird']\npatterns = [{ name = 'member', regex = 'M\\d{5}' }]");
    let output = pawl.run_with_input(&["redact"], "M48213 joined Bluebird").ok();
    assert!(
        output.contains(" joined ") && !output.contains("48213") && !output.contains("Bluebird"),
        "{output}"
    );

    pawl.configure("[redaction]\npatterns = [{ name = 'member', regex = 'M(' }]");
    for command in [&["redact"][..], &["ingest", "-"]] {
        let ran = pawl.run(command);
        assert!(ran.code == 2 && ran.stderr.contains("`member`"), "{}", ran.stderr);
    }
}

#[test]
fn a_value_learnt_from_a_later_event_is_gone_from_the_export() {
    let pawl = Pawl::new();
    let event = |more: Value| {
        let mut event = json!({"id": "c", "occurred_at": "2026-11-24T09:14:00Z", "kind": "rework"});
        event.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        event
    };
    pawl.ingest(&[event(
        json!({"messages": [{"role": "user", "content": "the lighthouse parcel, ann@corp.io"}]}),
    )]);
    assert!(pawl.run(&["cases", "export"]).ok().contains("lighthouse"));
    pawl.ingest(&[event(json!({"personal_values": ["LIGHTHOUSE", "Zorblat"]}))]);
    assert!(!pawl.run(&["cases", "export"]).ok().to_lowercase().contains("lighthouse"));
    assert!(["ann@corp.io", "zorblat"].iter().all(|value| !pawl.on_disk().contains(value)));
}
