//! The optional language model, served by a local HTTP server.

use std::sync::{Arc, Mutex};

use axum::http::StatusCode;
use axum::routing::post;
use axum::{Json, Router};
use tokio::runtime::Runtime;

use super::*;
use crate::server::local_server;

#[derive(Default)]
struct State {
    is_down: bool,
    /// The data of each request that was answered.
    questions: Vec<Value>,
}

/// A model that mends the recorded call's date, and as a judge passes a transcript that says "sorry".
fn configure(pawl: &Pawl, settings: &str) -> (Arc<Mutex<State>>, Runtime) {
    let state = Arc::new(Mutex::new(State::default()));
    let shared = state.clone();
    let complete = move |Json(request): Json<Value>| async move {
        let mut state = shared.lock().unwrap();
        if state.is_down {
            return (StatusCode::SERVICE_UNAVAILABLE, Json(json!({"error": {"message": "overloaded"}})));
        }
        let data: Value = serde_json::from_str(request["messages"][1]["content"].as_str().unwrap()).unwrap();
        let answer = if data["rubric"].is_string() {
            let verdict = if data["transcript"].to_string().contains("sorry") { "pass" } else { "fail" };
            json!({"verdict": verdict, "reason": "By its manners."})
        } else {
            let recorded = data["transcript"][1]["tool_calls"][0]["function"]["arguments"].as_str().unwrap();
            let arguments: Value =
                serde_json::from_str(&recorded.replace("next Tuesday", "2026-12-01")).unwrap();
            let tool = if data["notes"][0] == "Invent." { "wave_wand" } else { "book_pickup" };
            json!({"actions": [{"name": tool, "arguments": arguments}], "reply": "Booked; ask bo.chen@corp.io."})
        };
        state.questions.push(data);
        (
            StatusCode::OK,
            Json(json!({"choices": [{"message": {"content": answer.to_string()}, "finish_reason": "stop"}]})),
        )
    };
    let (url, runtime) = local_server(Router::new().route("/v1/chat/completions", post(complete)));
    pawl.configure(&format!(
        "[language_model]\nurl = \"{url}/v1\"\nmodel = \"small\"\nretries = 0\n{settings}"
    ));
    (state, runtime)
}

#[test]
fn a_note_waits_out_an_outage_and_becomes_a_reference_marked_as_the_models() {
    on_both_engines(|pawl| {
        let (model, _server) = configure(&pawl, "");
        model.lock().unwrap().is_down = true;
        pawl.ingest(&[failure("a", note_only())]);
        assert!(drafted(&pawl)[0]["needs"][0].as_str().unwrap().contains("It will be asked again"));

        model.lock().unwrap().is_down = false;
        let task = drafted(&pawl).remove(0);
        assert_eq!(task["status"], "awaiting_review");
        pawl.run(&["tasks", "edit", id(&task), "--cause", "model"]).ok();
        let edited = shown(&pawl, id(&task));
        assert_eq!(
            edited["task"]["reference"]["origin"],
            json!({"from": "model", "model": "small", "prompt_version": 1})
        );
        assert_eq!(graded(&pawl, id(&task), &[went_right()])[0]["verdict"], "pass");

        let questions = &model.lock().unwrap().questions;
        assert_eq!(questions.len(), 1, "the rebuild is answered from the cache");
        assert!(!json!([questions, edited]).to_string().contains("corp.io"));
    });
}

#[test]
fn an_invented_tool_is_refused_and_the_budget_holds() {
    on_both_engines(|pawl| {
        let (model, _server) = configure(&pawl, "calls_per_day = 1");
        pawl.ingest(&[failure("a", json!({"resolution": {"note": "Invent."}}))]);
        assert!(
            drafted(&pawl)[0]["needs"][0].as_str().unwrap().contains("a tool that the case does not have")
        );
        pawl.ingest(&[failure("b", note_only())]);
        assert!(drafted(&pawl)[1]["needs"][0].as_str().unwrap().contains("budget"));
        assert_eq!(model.lock().unwrap().questions.len(), 1);
    });
}

#[test]
fn the_judge_sees_redacted_text_and_its_outage_is_not_the_agents_failure() {
    let pawl = Pawl::new();
    let (model, _server) = configure(&pawl, "");
    pawl.ingest(&[failure("a", resolved())]);
    let task = drafted(&pawl).remove(0);
    pawl.run(&["tasks", "edit", id(&task), "--rubric", "Apologises.", "--reply", "So sorry: 1 December."])
        .ok();
    assert_eq!(listed(&pawl)[0]["status"], "awaiting_review");

    let ending = |reply: &str| {
        let mut messages = went_right();
        messages[3]["content"] = reply.into();
        messages
    };
    let lines = graded(&pawl, id(&task), &[ending("1 December, sorry."), ending("1 December.")]);
    assert_eq!([&lines[0]["verdict"], &lines[1]["verdict"]], ["pass", "fail"]);
    assert!(lines[1].to_string().contains("By its manners. (small, prompt 1)"));
    // Even a raw transcript that is graded without --redact reaches the judge redacted.
    pawl.run_with_input(
        &["grade", "-"],
        &json!({"task_id": id(&task), "messages": ending("Hm.")}).to_string(),
    )
    .ok();
    assert!(!json!(model.lock().unwrap().questions).to_string().contains(EMAIL));

    model.lock().unwrap().is_down = true;
    assert_eq!(graded(&pawl, id(&task), &[ending("On 1 December, sorry.")])[0]["verdict"], "error");
}
