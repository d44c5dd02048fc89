//! The ways in which an agent, a sandbox and a customer's model take part in a trial.

use std::sync::{Arc, Mutex};

use axum::extract::Path;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::post;
use axum::{Json, Router};

use super::*;
use crate::server::local_server;

fn calling(action: Value) -> Value {
    json!({"role": "assistant", "tool_calls": [{"function": action}]})
}

fn saying(text: &str) -> Value {
    json!({"role": "assistant", "content": text})
}

/// A command that gives these messages in turn, counting in its trial's own folder.
fn scripted(pawl: &Pawl, messages: &[Value]) -> &'static str {
    pawl.file("script.jsonl", crate::binary::json_lines(messages));
    r#"echo >>"$PAWL_TRIAL_DIR/steps"; sed -n "$(wc -l <"$PAWL_TRIAL_DIR/steps")p" script.jsonl"#
}

fn class(pawl: &Pawl, command: &str, more: &[&str]) -> String {
    let lines = pawl.run(&[&["run", "--command", command, "-k", "1"], more].concat()).ok();
    let summary = pawl.run_with_input(&["results", "summarize", "-", "--format", "json"], &lines).json();
    summary["classes"].as_object().unwrap().keys().next().unwrap().clone()
}

type Requests = Arc<Mutex<Vec<Value>>>;

/// An endpoint that answers with `answer`, which is also told how many requests came before.
fn endpoint(
    answer: impl Fn(usize, &HeaderMap) -> Result<Value, StatusCode> + Clone + Send + Sync + 'static,
) -> (String, Requests, tokio::runtime::Runtime) {
    let requests = Requests::default();
    let seen = requests.clone();
    let complete = async move |headers: HeaderMap, Json(request): Json<Value>| {
        seen.lock().unwrap().push(request);
        let before = seen.lock().unwrap().len() - 1;
        let message = tokio::task::spawn_blocking(move || answer(before, &headers)).await.unwrap()?;
        let usage = json!({"prompt_tokens": 1_000_000, "completion_tokens": 500_000});
        Ok::<_, StatusCode>(Json(
            json!({"choices": [{"message": message, "finish_reason": "stop"}], "usage": usage}),
        ))
    };
    let (url, runtime) = local_server(Router::new().route("/chat/completions", post(complete)));
    (url, requests, runtime)
}

#[test]
fn a_timeout_a_crash_and_an_unknown_read_are_classed_apart_from_a_wrong_answer() {
    let (pawl, id) = with_pickup("");
    assert_eq!(class(&pawl, "sleep 60", &["--timeout", "1"]), "timeout");
    for broken in ["exit 3", "echo hello", "yes"] {
        assert_eq!(class(&pawl, broken, &[]), "crash", "{broken}");
    }
    assert_eq!(class(&pawl, scripted(&pawl, &[saying("No.")]), &[]), "wrong_answer");
    let read = json!({"name": "get_contract", "arguments": {"contract": "R-1107"}});
    assert_eq!(
        class(&pawl, scripted(&pawl, &[calling(read.clone()), saying("No.")]), &[]),
        "after_unknown_read"
    );
    assert_eq!(pawl.run(&["suite", "fixtures", &id]).json(), json!([{"call": read, "times": 1}]));
    assert!(pawl.run(&["run", "--command", "./no-such-agent"]).stderr.contains("cannot run the agent"));
}

#[test]
fn an_agent_that_never_stops_fails_at_the_step_limit() {
    let (pawl, _) = with_pickup("");
    let looping = format!("echo '{}'", calling(right_booking()));
    let line = pawl.run(&["run", "--command", &looping, "-k", "1"]).json();
    assert!(line["verdict"] == "fail" && line.to_string().contains("took 51 of at most 50 steps"), "{line}");
}

#[test]
fn each_trial_starts_clean_gets_a_yes_and_sees_none_of_pawls_secrets() {
    let (pawl, _) = with_pickup("");
    let script = scripted(
        &pawl,
        &[saying("Shall I book it for 1 December?"), calling(right_booking()), saying("Booked.")],
    );
    let command = format!(r#"test -z "$PAWL_RUN_API_KEY" || exit 1; {script}"#);
    let ran =
        pawl.command(&["run", "--command", &command]).env("PAWL_RUN_API_KEY", "secret").output().unwrap();
    assert!(String::from_utf8(ran.stderr).unwrap().ends_with("3 passed.\n"));
}

#[test]
fn an_endpoint_gets_the_clock_and_tools_is_retried_and_is_priced() {
    let (pawl, _) = with_pickup("");
    let (url, requests, _server) = endpoint(|before, headers| match before {
        _ if headers.get("authorization").is_none_or(|key| key != "Bearer k") => {
            Err(StatusCode::UNAUTHORIZED)
        }
        0 => Err(StatusCode::TOO_MANY_REQUESTS),
        1 => Ok(calling(right_booking())),
        _ => Ok(saying("Booked.")),
    });
    let args = [
        "run",
        "--endpoint",
        &url,
        "--model",
        "m",
        "-k",
        "1",
        "--system-prompt",
        pawl.file("prompt", "Be brief."),
    ];
    pawl.configure("[run]\napi_key = 'k'\ninput_price = 1\noutput_price = 4");
    let line = pawl.run(&args).json();
    assert_eq!(
        (&line["verdict"], &line["cost"], &line["versions"]["model"]),
        (&json!("pass"), &json!(6.0), &json!("m"))
    );
    let first = requests.lock().unwrap()[0].clone();
    assert_eq!(
        first["messages"][0]["content"],
        "Be brief.\n\nThe current time is Tuesday 2026-11-24 09:14 (UTC+00:00)."
    );
    assert_eq!(first["tools"].as_array().unwrap().len(), 2);

    pawl.configure("");
    let refused = pawl.run(&args);
    assert!(refused.code == 2 && refused.stderr.contains("HTTP 401"), "{}", refused.stderr);
}

#[test]
fn calls_over_mcp_count_for_their_own_trial_only_while_it_lasts() {
    let (pawl, _) = with_pickup("");
    let (url, _, _server) = endpoint({
        let earlier = Arc::new(Mutex::new(None::<String>));
        move |_, headers| {
            let mcp = headers["pawl-mcp-url"].to_str().unwrap();
            let request = |method: &str, params: Value| json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
            let ask = |method: &str, params: Value| -> Value {
                ureq::post(mcp).send_json(request(method, params)).unwrap().body_mut().read_json().unwrap()
            };
            let status = |sent: Result<_, ureq::Error>| sent.unwrap_err().to_string();
            if let Some(ended) = earlier.lock().unwrap().replace(mcp.into()) {
                assert!(status(ureq::post(ended).send_json(request("ping", json!({})))).contains("404"));
            }
            assert!(
                status(ureq::post(mcp).header("origin", "null").send_json(request("ping", json!({}))))
                    .contains("403")
            );
            assert_eq!(
                ask("initialize", json!({"protocolVersion": "2025-06-18"}))["result"]["protocolVersion"],
                "2025-06-18"
            );
            assert_eq!(ask("tools/list", json!({}))["result"]["tools"].as_array().unwrap().len(), 2);
            assert_eq!(ask("tools/call", right_booking())["result"]["isError"], false);
            Ok(saying("Booked."))
        }
    });
    assert_eq!(verdicts(&pawl.run(&["run", "--endpoint", &url, "--jobs", "1"]).json_lines()), ["pass"; 3]);
}

#[test]
fn a_sandbox_answers_first_and_its_outage_is_not_the_agents_failure() {
    let (pawl, _) = with_pickup("");
    let respond =
        async |Path((health, step)): Path<(String, String)>, Json(request): Json<Value>| match &*step {
            "call" if health == "down" => Err(StatusCode::BAD_GATEWAY),
            "call" if request["name"] == "get_contract" => {
                Ok(Json(json!({"result": {"appliance": "fridge"}})))
            }
            "finish" => Ok(Json(json!({"state": {"pickups": 1}}))),
            _ => Ok(Json(json!({}))),
        };
    let (url, _server) = local_server(Router::new().route("/{health}/{step}", post(respond)));
    let read = json!({"name": "get_contract", "arguments": {"contract": "R-1107"}});
    let command = scripted(&pawl, &[calling(read), calling(right_booking()), saying("Booked.")]);
    let line = pawl
        .run(&["run", "--command", command, "--sandbox", &format!("{url}/up"), "-k", "1", "--transcripts"])
        .json();
    assert_eq!(
        (&line["verdict"], &line["unrecorded_reads"], &line["state"]),
        (&json!("pass"), &json!(0), &json!({"pickups": 1}))
    );
    assert_eq!(line["messages"][3]["content"], r#"{"appliance":"fridge"}"#);
    assert_eq!(class(&pawl, command, &["--sandbox", &format!("{url}/down")]), "error");
}

#[test]
fn a_model_plays_the_customer_without_seeing_personal_data_or_garbling_it() {
    let (pawl, _) = with_pickup("");
    pawl.run(&["export", "out"]).ok();
    let asked = Arc::new(Mutex::new(Vec::new()));
    let seen = asked.clone();
    let echo = async move |Json(request): Json<Value>| {
        let data: Value = serde_json::from_str(request["messages"][1]["content"].as_str().unwrap()).unwrap();
        let said =
            data["conversation"].as_array().unwrap().last().unwrap()["text"].as_str().unwrap().to_owned();
        seen.lock().unwrap().push(request);
        let reply = json!({"reply": said.strip_prefix("Is it ")});
        Json(json!({"choices": [{"message": saying(&reply.to_string()), "finish_reason": "stop"}]}))
    };
    let (url, _server) = local_server(Router::new().route("/chat/completions", post(echo)));
    pawl.configure(&format!("[language_model]\nurl = '{url}'\nmodel = 'customer'"));
    let command = scripted(
        &pawl,
        &[saying("Is it ann.lee@example.org ?"), calling(right_booking()), saying("Booked.")],
    );
    let line = pawl.run(&["run", "--tasks", "out", "--command", command, "-k", "1", "--transcripts"]).json();
    assert_eq!(
        (&line["verdict"], &line["messages"][3]["content"]),
        (&json!("pass"), &json!("ann.lee@example.org ?"))
    );
    let asked = json!(*asked.lock().unwrap()).to_string();
    assert!(
        asked.contains("collect the fridge") && !asked.contains("ann.lee") && !asked.contains("book_pickup")
    );
}

#[test]
fn a_task_that_needs_its_customer_does_not_fail_an_agent_for_asking() {
    let mut event = failed_pickup("a", "");
    let later = json!([
        {"role": "user", "content": "Please collect the fridge next Tuesday."},
        {"role": "assistant", "content": "Which contract is it?"},
        {"role": "user", "content": "It is R-1107."},
    ]);
    event["messages"].as_array_mut().unwrap().splice(..1, later.as_array().unwrap().clone());
    let pawl = without_holdout(Pawl::new());
    let id = approve(&pawl, &[event]).remove(0);
    pawl.run(&["tasks", "edit", &id, "--step", "1"]).ok();
    pawl.run(&["tasks", "approve", &id]).ok();

    assert!(pawl.run(&["run", "--command", "true"]).stderr.contains("1 tasks are left out"));
    assert!(pawl.run(&["export", "--no-customer"]).ok().starts_with("Exported 0"));
    let asking = [saying("Which contract is it?")];
    assert_eq!(class(&pawl, scripted(&pawl, &asking), &["--task", &id]), "error");
    let guess = json!({"name": "book_pickup", "arguments": {"contract": "R-1", "date": "2026-12-01"}});
    assert_eq!(
        class(&pawl, scripted(&pawl, &[calling(guess), saying("Booked.")]), &["--task", &id]),
        "wrong_answer"
    );
}
