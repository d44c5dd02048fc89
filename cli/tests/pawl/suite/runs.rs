//! Runs from the store to the gate, and what becomes of their trials.

use std::fs;
use std::process::{Command, Stdio};

use super::*;
use crate::server::wait_for;

#[test]
fn the_demos_faulty_agent_is_stopped_and_the_mended_one_passes_by_another_route() {
    for pawl in [Pawl::new(), Pawl::on_postgres()].map(without_holdout) {
        let tasks = approve(&pawl, &demo_events()).len();
        let run = |name: &str| {
            pawl.run(&["run", "--command", &demo_agent(name), "--name", name, "--transcripts"]).json_lines()
        };
        let [_, faulty, mended] = ["original", "faulty", "mended"].map(run);
        assert_eq!(verdicts(&faulty), vec!["fail"; 3 * tasks]);
        assert_eq!(verdicts(&mended), vec!["pass"; 3 * tasks]);

        let calls = |messages: &Value| -> Vec<Value> {
            let names =
                messages.as_array().unwrap().iter().map(|m| m["tool_calls"][0]["function"]["name"].clone());
            names.filter(Value::is_string).collect()
        };
        let differs = |line: &Value| {
            let shown =
                pawl.run(&["tasks", "show", line["task_id"].as_str().unwrap(), "--format", "json"]).json();
            let reference = calls(&shown["task"]["reference"]["messages"]);
            !reference.is_empty() && reference != calls(&line["messages"])
        };
        assert!(mended.iter().any(differs), "the mended agent only ever repeats the reference");

        let stopped = pawl.run(&["gate", "original", "faulty", "--junit", "gate.xml"]);
        assert!(
            stopped.code == 4 && stopped.stdout.contains("stopped by a regression"),
            "{}",
            stopped.stdout
        );
        assert!(
            fs::read_to_string(path(&pawl, "gate.xml")).unwrap().contains(r#"name="regressions"><failure"#)
        );
        assert_eq!(pawl.run(&["gate", "original", "mended", "--format", "json"]).json()["decision"], "pass");
        assert_eq!(pawl.run(&["gate", "faulty", "faulty", "--min-pass-rate", "0.9"]).code, 3);
        assert_eq!(pawl.run(&["gate", "original", "mended", "--max-p95-seconds", "0"]).code, 5);
        assert_eq!(pawl.run(&["gate", "original", "mended", "--max-cost-ratio", "2"]).code, 6);
        assert_eq!(pawl.run(&["results", "list", "--format", "json"]).json()[0]["passed"], 3 * tasks);
    }
}

#[test]
fn an_interrupted_run_leaves_no_process_and_resumes_where_it_stopped() {
    let (pawl, _) = with_pickup("");
    let agent = format!(
        r#"request=$(cat); case $request in *'"trial":2'*) test -e go || {{ echo $$ >waiting; sleep 60; }};; esac
           printf %s "$request" | {}"#,
        demo_agent("mended")
    );
    let args = ["run", "--command", &agent, "--jobs", "1", "--name", "r"];
    let running = pawl.command(&args).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let waiting = wait_for("the second trial", || {
        let is_kept = pawl.run(&["results", "show", "r"]).stdout.lines().count() == 1;
        fs::read_to_string(path(&pawl, "waiting")).ok().filter(|pid| is_kept && pid.ends_with('\n'))
    });
    let signal =
        |signal: &str, pid: &str| Command::new("kill").args([signal, pid]).output().unwrap().status.success();
    assert!(signal("-TERM", &running.id().to_string()));
    let ended = running.wait_with_output().unwrap();
    assert!(String::from_utf8(ended.stderr).unwrap().contains("--resume r"));
    assert!(!signal("-0", waiting.trim()), "the agent outlived the run");
    assert_eq!(pawl.run(&["gate", "r", "r"]).code, 6);

    let other = pawl.run(&["run", "--command", "true", "--resume", "r"]);
    assert!(other.stderr.contains("another `agent`"), "{}", other.stderr);
    pawl.file("go", "");
    assert_eq!(verdicts(&pawl.run(&[&args[..], &["--resume", "r"]].concat()).json_lines()), ["pass"; 3]);
    pawl.run(&["gate", "r", "r"]).ok();
}

#[test]
fn a_file_of_results_resumes_and_retries_only_what_it_lacks() {
    let (pawl, _) = with_pickup("");
    pawl.run(&["export", "out"]).ok();
    let agent = format!("if mkdir crashed 2>/dev/null; then exit 9; fi; {}", demo_agent("mended"));
    let run = |more: &[&str]| {
        pawl.run(&[&["run", "--tasks", "out", "--command", &agent, "--jobs", "1"], more].concat()).ok();
        fs::read_to_string(path(&pawl, "r.jsonl")).unwrap()
    };
    let found = |text: &str| {
        verdicts(&text.lines().map(|l| serde_json::from_str(l).unwrap()).collect::<Vec<_>>()).join(" ")
    };
    let whole = run(&["--out", "r.jsonl"]);
    pawl.file("r.jsonl", &whole[..whole.len() - 20]);
    let resumed = run(&["--resume", "r.jsonl"]);
    assert_eq!(found(&resumed), "error pass pass");
    assert!(resumed.lines().take(2).eq(whole.lines().take(2)));
    assert_eq!(found(&run(&["--resume", "r.jsonl", "--retry"])), "pass pass pass");
}

#[test]
fn kept_trials_are_redacted_rescanned_and_erased_with_their_case() {
    let (pawl, id) = with_pickup("");
    pawl.run(&["export", "out"]).ok();
    let agent = r#"echo '{"content": "I wrote to ann.lee@example.org about Zorblatt."}'"#;
    pawl.run(&["run", "--command", agent, "--name", "r", "-k", "1"]).ok();
    let shown = || pawl.run(&["results", "show", "r", "--task", &id, "--transcripts"]).ok();
    assert!(shown().contains("Zorblatt") && !pawl.on_disk().contains("ann.lee"));

    let learnt = json!({"id": "a", "occurred_at": "2026-11-25T09:00:00Z", "kind": "rework", "personal_values": ["Zorblatt"]});
    pawl.ingest(&[learnt]);
    assert!(shown().contains("I wrote to") && !shown().contains("Zorblatt"));

    let receipt = pawl.run(&["erase", "--subject", "a"]).json();
    assert!(receipt["exports"].to_string().contains("/out"), "{receipt}");
    assert!(shown().is_empty() && !pawl.on_disk().contains("i wrote to"));
}
