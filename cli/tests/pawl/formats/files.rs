//! `pawl ingest` on other formats than Pawl's own.

use serde_json::json;

use super::*;

#[test]
fn otlp_files_make_their_conversations_in_either_order() {
    for names in [["otlp-traces.pb", "otlp-logs.pb"], ["otlp-logs.pb", "otlp-traces.pb"]] {
        let pawl = Pawl::new();
        pawl.run(&["ingest", &sample_path(names[0]), pawl.file("second.gz", gzip(&sample(names[1])))]).ok();
        assert_has_the_traced_conversations(&pawl);
    }
}

#[test]
fn exports_and_a_teams_own_records_make_their_cases() {
    let pawl = Pawl::new();
    pawl.configure(&mappings());
    let files = ["audit.jsonl", "events.jsonl", "own.jsonl", "tickets.csv", "messages.csv", "langfuse.json"]
        .map(sample_path);
    let ingest = || pawl.run(&[&["ingest"], &files.each_ref().map(String::as_str)[..]].concat()).ok();
    assert_eq!(ingest(), "stored 7, updated 4, duplicate 0, rejected 0\n");
    assert_eq!(ingest(), "stored 0, updated 0, duplicate 11, rejected 0\n");

    let cases = cases(&pawl);
    for id in ["8850", "9003"] {
        assert_eq!(outline(&cases[id]), "escalation | request | Let me get a colleague.");
        assert!(cases[id].resolution.as_ref().unwrap().messages[0].text().ends_with("Monday is free."));
    }
    assert_eq!(outline(&cases["9001"]), "rework | request | Your pickup is booked.");
    assert_eq!(
        outline(&cases["7c1d2a90e4b35f68a0c4d7e1b2f39a55"]),
        format!("rework | request | {FAILED_BOOKING}")
    );
    let [action] = &cases["8841"].resolution.as_ref().unwrap().actions.as_ref().unwrap()[..] else {
        panic!()
    };
    assert_eq!((action.name.as_str(), &action.arguments["day"]), ("book_pickup", &json!("Monday")));
}

#[test]
fn a_dry_run_shows_what_a_real_one_stores_and_stores_nothing() {
    let pawl = Pawl::new();
    pawl.run(&["cases", "export"]).ok();
    let table = [sample("tickets.csv"), b"9009,03/04/2026,rework\n".into()].concat();
    let dry = pawl.run(&["ingest", "--dry-run", pawl.file("tickets.csv", table)]);
    assert!(
        dry.code == 1 && dry.stderr.contains("tickets.csv, line 5: `occurred_at`: the day and the month"),
        "{}",
        dry.stderr
    );
    assert!(cases(&pawl).is_empty() && !dry.stdout.to_lowercase().contains("mirela"));

    assert_eq!(pawl.run(&["ingest", "tickets.csv"]).code, 1);
    assert_eq!(pawl.run(&["cases", "export"]).ok(), dry.stdout);
    let decided = pawl.run(&["ingest", "--date-order", "day-first", "tickets.csv"]);
    assert!(decided.code == 0 && decided.stderr.contains("note: times without a zone were read as UTC"));
}

#[test]
fn an_answer_is_known_for_a_name_by_the_row_that_asked_for_it() {
    let pawl = Pawl::new();
    for (second, role, text) in [(20, "user", "zorvath quenlow"), (10, "bot", "May I have your full name?")] {
        let row = format!("ticket,time,role,text\n7,2026-11-24T09:14:{second}Z,{role},{text}\n");
        pawl.run_with_input(&["ingest", "--kind", "failure", "-"], &row).ok();
    }
    assert_eq!(cases(&pawl)["7"].messages.len(), 2);
    assert!(!pawl.on_disk().contains("quenlow"));
}

#[test]
fn a_cut_gzip_file_gives_what_it_has_and_says_so() {
    let pawl = Pawl::new();
    let packed = gzip(&sample("events.jsonl"));
    let ran = pawl.run(&["ingest", pawl.file("events.jsonl.gz", &packed[..packed.len() - 4])]);
    assert!(
        ran.code == 2 && ran.stdout.starts_with("stored 2") && ran.stderr.contains("cannot read"),
        "{}",
        ran.stderr
    );
}
