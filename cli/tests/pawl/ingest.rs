//! Files in, redacted cases out.

use serde_json::{Value, json};

use crate::binary::{Pawl, json_lines};

pub const EMAIL: &str = "mirela.vance@postbox-mail.com";

pub fn event(id: &str) -> Value {
    let arguments = json!({"contract": "R-1107", "email": EMAIL}).to_string();
    json!({
        "id": id, "occurred_at": "2026-11-24T09:14:00Z", "kind": "rework", "subject_id": format!("owner-{id}"),
        "messages": [
            {"role": "user", "content": format!("Send the invoice for R-1107 to {EMAIL} please.")},
            {"role": "assistant", "content": null, "tool_calls": [
                {"id": "c1", "type": "function", "function": {"name": "send_invoice", "arguments": arguments}}]},
            {"role": "tool", "tool_call_id": "c1", "content": "Error: mailbox unavailable"},
            {"role": "assistant", "content": "It is on its way."},
        ],
    })
}

#[test]
fn stores_redacted_cases_once_on_either_database() {
    for pawl in [Pawl::new(), Pawl::on_postgres()] {
        let events = [event("a"), event("b")];
        assert_eq!(pawl.ingest(&events), "stored 2, updated 0, duplicate 0, rejected 0\n");
        let cases = pawl.run(&["cases", "export"]).json_lines();
        assert_eq!(pawl.ingest(&events), "stored 0, updated 0, duplicate 2, rejected 0\n");
        assert_eq!(pawl.run(&["cases", "export"]).json_lines(), cases);

        let messages = &cases[0]["messages"];
        let arguments = messages[1]["tool_calls"][0]["function"]["arguments"].as_str().unwrap();
        let arguments: Value = serde_json::from_str(arguments).unwrap();
        let stand_in = arguments["email"].as_str().unwrap();
        assert!(stand_in.contains('@') && stand_in != EMAIL);
        assert_eq!(messages[0]["content"], format!("Send the invoice for R-1107 to {stand_in} please."));
        assert!(!pawl.on_disk().contains("mirela") && !pawl.on_disk().contains("owner-a"));
    }
}

#[test]
fn bad_records_get_their_place_and_cause_and_the_rest_is_stored() {
    let pawl = Pawl::new();
    let wrong_kind = json!({"id": "x", "occurred_at": "2026-11-24T09:14:00Z", "kind": EMAIL});
    let content = format!("{}\n{{\"to\": \"{EMAIL}\n\n{wrong_kind}\n{}", event("a"), event("b"));
    let ran = pawl.run(&["ingest", pawl.file("events.jsonl", content)]);

    assert_eq!((ran.code, ran.stdout.as_str()), (1, "stored 2, updated 0, duplicate 0, rejected 2\n"));
    let causes: Vec<_> = ran.stderr.lines().collect();
    assert!(causes[0].starts_with("events.jsonl, line 2: invalid JSON"), "{causes:?}");
    assert!(causes[1].starts_with("events.jsonl, line 4: `kind`: expected one of"), "{causes:?}");
    assert!(!ran.stderr.contains("mirela"));
}

#[test]
fn a_missing_file_does_not_stop_the_others() {
    let pawl = Pawl::new();
    let ran = pawl.run(&["ingest", "absent.jsonl", pawl.file("events.jsonl", json_lines(&[event("a")]))]);
    assert_eq!((ran.code, ran.stdout.as_str()), (2, "stored 1, updated 0, duplicate 0, rejected 0\n"));
    assert!(ran.stderr.contains("cannot read absent.jsonl"));
}

#[test]
fn an_unknown_setting_stops_start_up() {
    let pawl = Pawl::new();
    pawl.configure("[kafka]\nbroker = \"localhost:9092\"\n");
    let ran = pawl.run(&["cases", "export"]);
    assert_eq!(ran.code, 2);
    assert!(ran.stderr.contains("pawl.toml, line 2: unknown field `broker`"), "{}", ran.stderr);
}

#[test]
fn first_uses_at_the_same_time_share_one_key_and_schema() {
    for pawl in [Pawl::new(), Pawl::on_postgres()] {
        std::thread::scope(|scope| {
            for id in ["a", "b", "c", "d"] {
                let pawl = &pawl;
                scope.spawn(move || pawl.ingest(&[event(id)]));
            }
        });
        assert_eq!(pawl.run(&["cases", "export"]).json_lines().len(), 4);
    }
}
