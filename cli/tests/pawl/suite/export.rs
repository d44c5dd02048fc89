//! `pawl export`, and what works from its folder alone.

use std::fs;

use super::*;

fn exported_ids(pawl: &Pawl, folder: &str) -> Vec<String> {
    let files = fs::read_dir(path(pawl, folder).join("tasks")).unwrap();
    let text: String = files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    let id = |line: &str| serde_json::from_str::<Value>(line).unwrap()["id"].as_str().unwrap().to_owned();
    let mut ids: Vec<String> = text.lines().map(id).collect();
    ids.sort();
    ids
}

#[test]
fn only_approved_tasks_leave_and_the_same_tasks_give_the_same_bytes() {
    let (pawl, id) = with_pickup("");
    pawl.ingest(&[failed_pickup("draft", "")]);
    pawl.run(&["tasks", "draft"]).ok();
    for folder in ["one", "two"] {
        pawl.run(&["export", folder]).ok();
    }
    assert_eq!(exported_ids(&pawl, "one"), [id]);
    for file in ["manifest.json", "tasks/regression.dev.jsonl"] {
        let [one, two] = ["one", "two"].map(|folder| fs::read(path(&pawl, folder).join(file)).unwrap());
        assert_eq!(one, two);
    }
    assert!(pawl.run(&["export", "three", "--suite", "capability"]).ok().starts_with("Exported 0 tasks"));
}

#[test]
fn holdout_tasks_need_a_flag_and_each_use_is_recorded() {
    let pawl = Pawl::new();
    pawl.configure("[tasks]\nholdout_percent = 100");
    let ids = approve(&pawl, &[failed_pickup("a", "")]);
    let agent = demo_agent("mended");
    assert!(pawl.run(&["export", "out"]).ok().starts_with("Exported 0 tasks"));
    assert_eq!(pawl.run(&["export", "out", "--task", &ids[0]]).code, 2);
    assert_eq!(pawl.run(&["run", "--command", &agent]).code, 2);
    assert_eq!(pawl.run(&["suite", "holdout"]).json(), json!({"exports": [], "runs": []}));

    pawl.run(&["export", "out", "--holdout"]).ok();
    pawl.run(&["run", "--command", &agent, "--only-holdout", "--name", "final"]).ok();
    assert_eq!(exported_ids(&pawl, "out"), ids);
    let uses = pawl.run(&["suite", "holdout"]).json();
    assert_eq!((uses["exports"].as_array().unwrap().len(), &uses["runs"][0]["id"]), (1, &json!("final")));
    assert_eq!(pawl.run(&["results", "delete", "final"]).code, 2);
}

#[test]
fn exporting_again_drops_what_was_erased_and_spares_other_files() {
    let pawl = without_holdout(Pawl::new());
    approve(&pawl, &[failed_pickup("a", ""), failed_pickup("b", "")]);
    pawl.run(&["export", "out", "--format", "promptfoo"]).ok();
    pawl.file("out/notes.txt", "mine");
    pawl.run(&["erase", "--subject", "a"]).ok();
    pawl.run(&["export", "out"]).ok();
    assert_eq!(exported_ids(&pawl, "out").len(), 1);
    assert!(path(&pawl, "out/notes.txt").exists() && !path(&pawl, "out/pawl.mjs").exists());

    pawl.file("out/pawl.mjs", "mine");
    assert!(pawl.run(&["export", "out", "--format", "promptfoo"]).stderr.contains("not its own"));
    assert!(pawl.run(&["export", "."]).stderr.contains("holds other files"));
}

#[test]
fn a_folder_runs_grades_and_gates_with_no_database() {
    let (source, id) = with_pickup("");
    source.run(&["export", "out"]).ok();
    let (pawl, folder) = (Pawl::new(), path(&source, "out").display().to_string());
    for name in ["mended", "faulty"] {
        let command = demo_agent(name);
        pawl.run(&[
            "run",
            "--tasks",
            &folder,
            "--command",
            &command,
            "-k",
            "5",
            "--transcripts",
            "--out",
            name,
        ])
        .ok();
    }
    assert_eq!(verdicts(&pawl.run(&["grade", "--tasks", &folder, "mended"]).json_lines()), ["pass"; 5]);
    assert_eq!(pawl.run(&["results", "summarize", "faulty", "--format", "json"]).json()["pass_rate"], 0.0);
    assert_eq!(pawl.run(&["gate", "mended", "faulty"]).code, 4);

    let opening =
        pawl.run_with_input(&["replay", "--tasks", &folder, "-"], &json!({"task_id": id}).to_string()).json();
    let mut messages = opening["messages"].as_array().unwrap().clone();
    messages.push(json!({"role": "assistant", "content": "Shall I book it for 1 December?"}));
    let request = json!({"task_id": id, "messages": messages}).to_string();
    let turn = pawl.run_with_input(&["replay", "--tasks", &folder, "-"], &request).json();
    assert_eq!((&turn["answers"][0]["content"], &turn["over"]), (&json!("Yes."), &json!(false)));
    assert!(!pawl.data_dir().exists());
}

#[test]
fn a_folder_that_lost_a_task_is_refused() {
    let (pawl, id) = with_pickup("");
    pawl.run(&["export", "out"]).ok();
    pawl.file("out/tasks/regression.dev.jsonl", "");
    let ran = pawl.run(&["run", "--tasks", "out", "--command", "true"]);
    assert!(ran.code == 2 && ran.stderr.contains(&format!("task {id} is missing")), "{}", ran.stderr);
}

#[test]
fn a_summary_needs_only_verdict_lines_and_names_the_bad_ones() {
    let pawl = Pawl::new();
    let line =
        |task: &str, trial: u64, verdict: &str| json!({"task_id": task, "trial": trial, "verdict": verdict});
    let lines = [
        line("a", 1, "pass"),
        line("a", 2, "fail"),
        line("b", 1, "pass"),
        line("b", 2, "pass"),
        line("b", 3, "ok"),
    ];
    let file = pawl.file("results.jsonl", crate::binary::json_lines(&lines));
    let ran = pawl.run(&["results", "summarize", file, "--format", "json"]);
    assert!(ran.code == 1 && ran.stderr.contains("results.jsonl, line 5"), "{}", ran.stderr);
    let summary: Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!(summary["pass_rate"], 0.75);
    assert_eq!(summary["pass_at_k"], json!({"1": 0.75, "2": 1.0}));
    assert_eq!(summary["pass_hat_k"], json!({"1": 0.75, "2": 0.5}));
    assert_eq!(pawl.run(&["gate", file, file]).code, 2);
    assert!(!pawl.data_dir().exists());
}
