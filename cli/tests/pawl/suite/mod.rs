//! Exporting, running and gating approved tasks.

mod agents;
mod export;
mod harnesses;
mod health;
mod runs;

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::binary::Pawl;

const BINARY: &str = env!("CARGO_BIN_EXE_pawl");

/// A booking that the agent said was made, though the tool had refused its date.
fn failed_pickup(id: &str, request: &str) -> Value {
    let call = json!({"name": "book_pickup", "arguments": {"contract": "R-1107", "date": "next Tuesday"}});
    let tool = |name: &str| json!({"name": name, "parameters": {"type": "object", "properties": {}}});
    json!({
        "id": id, "occurred_at": "2026-11-24T09:14:00Z", "kind": "rework", "confirmed": true, "subject_id": id,
        // Each agent's tasks are kept apart, so none of these stands for another.
        "agent": id,
        "tools": [tool("book_pickup"), tool("get_contract")],
        "messages": [
            {"role": "user", "content": format!("Please collect the fridge next Tuesday, contract R-1107. {request}")},
            {"role": "assistant", "tool_calls": [{"id": "c1", "function": call}]},
            {"role": "tool", "tool_call_id": "c1", "content": "Error: date must be ISO 8601"},
            {"role": "assistant", "content": "All done, your pickup is booked."},
        ],
        "resolution": {"actions": [right_booking()]},
    })
}

fn right_booking() -> Value {
    json!({"name": "book_pickup", "arguments": {"contract": "R-1107", "date": "2026-12-01"}})
}

/// The demo's confirmed failures of the days after its prompt changed.
fn demo_events() -> Vec<Value> {
    let conversations = pawl_demo::conversations(1).into_iter().map(|conversation| conversation.events);
    let confirmed = conversations.filter(|events| events.len() > 1 && events[0].versions["prompt"] == "v18");
    confirmed.flatten().map(|event| json!(event)).collect()
}

fn demo_agent(name: &str) -> String {
    format!("'{BINARY}' demo-agent {name}")
}

/// Without a holdout, which the key would draw differently in each test.
fn without_holdout(pawl: Pawl) -> Pawl {
    pawl.configure("[tasks]\nholdout_percent = 0");
    pawl
}

/// Drafts tasks from the events, approves those that are proven, and gives their ids.
fn approve(pawl: &Pawl, events: &[Value]) -> Vec<String> {
    pawl.ingest(events);
    pawl.run(&["tasks", "draft"]).ok();
    let waiting = pawl.run(&["tasks", "list", "--status", "awaiting_review", "--format", "json"]).json();
    let mut ids: Vec<&str> =
        waiting.as_array().unwrap().iter().map(|task| task["id"].as_str().unwrap()).collect();
    ids.sort();
    assert!(!ids.is_empty(), "no draft was proven");
    pawl.run(&[&["tasks", "approve"], &ids[..]].concat()).ok();
    ids.into_iter().map(String::from).collect()
}

/// One approved task, and its id.
fn with_pickup(request: &str) -> (Pawl, String) {
    let pawl = without_holdout(Pawl::new());
    let id = approve(&pawl, &[failed_pickup("a", request)]).remove(0);
    (pawl, id)
}

/// A path in the folder where the commands run.
fn path(pawl: &Pawl, name: &str) -> PathBuf {
    pawl.data_dir().with_file_name(name)
}

fn verdicts(lines: &[Value]) -> Vec<&str> {
    lines.iter().map(|line| line["verdict"].as_str().unwrap()).collect()
}
