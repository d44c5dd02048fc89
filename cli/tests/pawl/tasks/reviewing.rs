//! People's decisions.

use super::*;

#[test]
fn a_note_only_draft_cannot_be_approved_until_a_person_gives_its_calls() {
    on_both_engines(|pawl| {
        pawl.ingest(&[failure("a", note_only())]);
        let task = drafted(&pawl).remove(0);
        let refused = pawl.run(&["tasks", "approve", id(&task)]);
        assert!(refused.code == 1 && refused.stderr.contains("Keep, drop or edit"), "{}", refused.stderr);

        // Pasted from the raw record, so it must get the case's stand-in.
        pawl.run(&[
            "tasks",
            "edit",
            id(&task),
            "--action",
            "book_pickup",
            &booking("2026-12-01").to_string(),
        ])
        .ok();
        assert_eq!(shown(&pawl, id(&task))["task"]["reference"]["origin"]["from"], "reviewer");
        assert!(
            pawl.run(&["tasks", "approve", id(&task), "--version", "1"]).stderr.contains("now at version 2")
        );
        pawl.run(&["tasks", "approve", id(&task), "--version", "2", "--by", "kim"]).ok();
        let approved = shown(&pawl, id(&task));
        assert!(approved["approval"]["by"] == "kim" && !approved.to_string().contains(EMAIL));
        assert_eq!(graded(&pawl, id(&task), &[went_right()])[0]["verdict"], "pass");
    });
}

#[test]
fn recorded_calls_are_kept_or_dropped_by_step() {
    let pawl = Pawl::new();
    let mut messages = went_right();
    messages.as_array_mut().unwrap().extend(call("cancel_contract", json!({"contract": "R-1107"}), "ok"));
    pawl.ingest(&[failure("a", json!({"messages": messages}))]);
    let task = drafted(&pawl).remove(0);
    assert!(
        pawl.run(&["tasks", "edit", id(&task), "--keep", "3"]).stderr.contains("step 3 makes no tool call")
    );
    for edit in [&["--drop", "4"][..], &["--clear-actions", "--keep", "1"]] {
        pawl.run(&[&["tasks", "edit", id(&task)], edit].concat()).ok();
        let edited = shown(&pawl, id(&task));
        assert_eq!(edited["task"]["success"]["effects"].as_array().unwrap().len(), 1);
        assert_eq!(
            (&edited["summary"]["status"], &edited["summary"]["first_wrong_step"]),
            (&"awaiting_review".into(), &4.into())
        );
    }
}

#[test]
fn an_approved_version_never_changes() {
    on_both_engines(|pawl| {
        pawl.ingest(&[failure("a", resolved())]);
        let task = drafted(&pawl).remove(0);
        pawl.run(&["tasks", "approve", id(&task)]).ok();
        let approved = shown(&pawl, id(&task))["task"].clone();

        pawl.ingest(&[failure(
            "a",
            json!({"occurred_at": "2026-11-27T09:00:00Z", "resolution": {"actions": []}}),
        )]);
        assert_eq!(drafted(&pawl)[0]["version"], 1);
        pawl.run_with_input(&["tasks", "edit", id(&task), "--file", "-"], r#"{"max_steps": 9}"#).ok();
        pawl.run(&["tasks", "reject", id(&task), "--reason", "Ask bo.chen@corp.io"]).ok();
        assert!(!shown(&pawl, id(&task)).to_string().contains("bo.chen"));

        assert_eq!(listed(&pawl)[0]["approved_version"], 1);
        assert_eq!(
            pawl.run(&["tasks", "show", id(&task), "--version", "1", "--format", "json"]).json()["task"],
            approved
        );
        let line = graded(&pawl, id(&task), &[went_right()]).remove(0);
        assert_eq!((&line["task_version"], &line["verdict"]), (&1.into(), &"pass".into()));
    });
}

#[test]
fn a_draft_whose_case_changed_unseen_is_not_approved() {
    let pawl = Pawl::new();
    pawl.ingest(&[failure("a", resolved())]);
    let task = drafted(&pawl).remove(0);
    pawl.ingest(&[failure(
        "a",
        json!({"occurred_at": "2026-11-27T09:00:00Z", "resolution": {"must_tell": ["R-1107"]}}),
    )]);
    assert!(pawl.run(&["tasks", "approve", id(&task)]).stderr.contains("now at version 2"));
}

#[test]
fn judging_a_case_drafts_withdraws_and_restores_its_tasks() {
    on_both_engines(|pawl| {
        let [hand_off, queued] = call("transfer_to_human", json!({}), "queued");
        let messages = json!([{"role": "user", "content": "I smell gas."}, hand_off, queued]);
        pawl.ingest(&[
            failure("a", json!({"confirmed": false, "resolution": resolved()["resolution"]})),
            failure("b", json!({"confirmed": false, "kind": "escalation", "messages": messages})),
        ]);
        assert!(pawl.run(&["cases", "confirm", "a", "typo"]).stderr.contains("there is no case typo"));
        assert!(drafted(&pawl).is_empty());

        pawl.run(&["cases", "right", "b"]).ok();
        for (decision, status) in
            [("confirm", "awaiting_review"), ("dismiss", "rejected"), ("confirm", "awaiting_review")]
        {
            pawl.run(&["cases", decision, "a"]).ok();
            assert_eq!(drafted(&pawl)[0]["status"], status);
        }
        let control = shown(&pawl, id(&listed(&pawl)[1]));
        assert_eq!(
            [
                &control["task"]["role"],
                &control["task"]["success"]["hand_off"],
                &control["summary"]["status"]
            ],
            ["control", "required", "awaiting_review"]
        );

        pawl.run(&["cases", "tag", "a", "--as", "date format"]).ok();
        assert!(pawl.run(&["cases", "tag", "a", "--as", EMAIL]).stderr.contains("personal"));
    });
}

#[test]
fn one_correction_of_a_tool_or_a_setting_mends_every_open_draft() {
    on_both_engines(|pawl| {
        let [made, result] = call("check_meter", json!({"meter": "M-501"}), "engineer sent");
        let messages = json!([{"role": "user", "content": "Is M-501 on?"}, made, result, {"role": "assistant", "content": "We will see."}]);
        pawl.ingest(&[failure("a", json!({"messages": messages, "resolution": {"actions": []}}))]);
        let task = drafted(&pawl).remove(0);
        assert!(pawl.run(&["tasks", "show", id(&task)]).ok().contains("check_meter (read?)"));

        pawl.configure("[tasks.tools]\ncheck_meter = \"write\"");
        assert_eq!(drafted(&pawl)[0]["status"], "awaiting_review");
        pawl.run(&["tasks", "tool", "check_meter", "read"]).ok();
        assert!(listed(&pawl)[0]["needs"][0].as_str().unwrap().contains("already satisfies"));
    });
}

#[test]
fn a_transcript_cannot_drive_the_reviewers_terminal() {
    let pawl = Pawl::new();
    pawl.ingest(&[failure(
        "a",
        json!({"messages": conversation("Hi\u{1b}[2J\u{7}", "x", "Error"), "reason": "\u{1b}]0;t"}),
    )]);
    let page = pawl.run(&["tasks", "show", id(&drafted(&pawl)[0])]).ok();
    assert!(page.contains("[2J") && !page.contains(['\u{1b}', '\u{7}']));
}
