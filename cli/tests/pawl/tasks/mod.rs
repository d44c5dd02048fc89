//! Drafting, grading and approving tasks.

mod drafting;
mod model;
mod reviewing;

use serde_json::{Value, json};

use crate::binary::{Pawl, json_lines};

const EMAIL: &str = "ann.lee@corp.io";

fn call(name: &str, arguments: Value, result: &str) -> [Value; 2] {
    let call = json!({"id": "c", "type": "function", "function": {"name": name, "arguments": arguments.to_string()}});
    [
        json!({"role": "assistant", "tool_calls": [call]}),
        json!({"role": "tool", "tool_call_id": "c", "content": result}),
    ]
}

fn booking(date: &str) -> Value {
    json!({"contract": "R-1107", "date": date, "email": EMAIL})
}

fn conversation(request: &str, date: &str, result: &str) -> Value {
    let [call, result] = call("book_pickup", booking(date), result);
    let request = format!("{request} Contract R-1107; write to {EMAIL}.");
    json!([{"role": "user", "content": request}, call, result, {"role": "assistant", "content": "Done, for 1 December."}])
}

const REQUEST: &str = "Please collect the fridge next Tuesday.";

fn went_right() -> Value {
    conversation(REQUEST, "2026-12-01", "ok")
}

/// A confirmed failure with the event's other fields in `rest`: the tool refuses a date, and the agent claims success.
fn failure(id: &str, rest: Value) -> Value {
    let messages = conversation(REQUEST, "next Tuesday", "Error: date must be ISO 8601");
    let mut event = json!({"id": id, "occurred_at": "2026-11-24T09:14:00Z", "kind": "rework", "confirmed": true, "messages": messages});
    event.as_object_mut().unwrap().extend(rest.as_object().unwrap().clone());
    event
}

fn resolved() -> Value {
    json!({"resolution": {"actions": [{"name": "book_pickup", "arguments": booking("2026-12-01")}], "must_tell": ["1 December"]}})
}

fn note_only() -> Value {
    json!({"resolution": {"note": "Nothing was booked. I booked it for 1 December."}})
}

/// Drafts, and gives all the tasks.
fn drafted(pawl: &Pawl) -> Vec<Value> {
    pawl.run(&["tasks", "draft"]).ok();
    listed(pawl)
}

fn listed(pawl: &Pawl) -> Vec<Value> {
    serde_json::from_value(pawl.run(&["tasks", "list", "--format", "json"]).json()).unwrap()
}

fn id(task: &Value) -> &str {
    task["id"].as_str().unwrap()
}

fn shown(pawl: &Pawl, id: &str) -> Value {
    pawl.run(&["tasks", "show", id, "--format", "json"]).json()
}

/// The verdict lines on raw transcripts.
fn graded(pawl: &Pawl, id: &str, transcripts: &[Value]) -> Vec<Value> {
    let trials: Vec<Value> =
        transcripts.iter().map(|messages| json!({"task_id": id, "trial": 1, "messages": messages})).collect();
    pawl.run_with_input(&["grade", "--redact", "-"], &json_lines(&trials)).json_lines()
}

fn on_both_engines(test: fn(Pawl)) {
    test(Pawl::new());
    test(Pawl::on_postgres());
}
