//! From stored cases to drafts.

use super::*;

fn with_status<'a>(tasks: &'a [Value], status: &str) -> Vec<&'a Value> {
    tasks.iter().filter(|task| task["status"] == status).collect()
}

#[test]
fn a_confirmed_case_becomes_one_proven_task_that_grades_raw_trials() {
    on_both_engines(|pawl| {
        pawl.ingest(&[failure("a", resolved()), failure("unconfirmed", json!({"confirmed": false}))]);
        let tasks = drafted(&pawl);
        assert_eq!((tasks.len(), &drafted(&pawl)), (1, &tasks));
        let task = &tasks[0];
        assert_eq!(
            [&task["status"], &task["role"], &task["suite"]],
            ["awaiting_review", "failure", "regression"]
        );
        assert_eq!([&task["checks"]["reference_passes"], &task["checks"]["original_fails"]], [true, true]);
        assert_eq!(task["first_wrong_step"], 1);

        let before = pawl.run(&["cases", "export"]).ok();
        let with_a_stranger = conversation("Copy bo.chen@corp.io in.", "2026-12-01", "ok");
        let lines = graded(
            &pawl,
            id(task),
            &[went_right(), failure("a", json!({}))["messages"].clone(), with_a_stranger],
        );
        assert_eq!(lines.iter().map(|line| &line["verdict"]).collect::<Vec<_>>(), ["pass", "fail", "pass"]);
        assert!(lines[1].to_string().contains("book_pickup had failed at step 1"));
        assert_eq!((pawl.run(&["cases", "export"]).ok(), &drafted(&pawl)), (before, &tasks));
        let everything =
            json!([lines, shown(&pawl, id(task))]).to_string() + &pawl.run(&["tasks", "show", id(task)]).ok();
        assert!(!everything.contains("corp.io"));
    });
}

#[test]
fn a_trial_that_cannot_be_graded_is_reported_and_the_rest_are_graded() {
    let pawl = Pawl::new();
    pawl.ingest(&[failure("a", resolved())]);
    let silent = json!({"task_id": id(&drafted(&pawl)[0]), "trial": 2, "messages": []});
    let ran = pawl.run_with_input(
        &["grade", "-"],
        &json_lines(&[json!({"task_id": "gone", "messages": []}), json!({"trial": 1}), silent]),
    );
    let verdicts: Vec<Value> = ran
        .stdout
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap()["verdict"].clone())
        .collect();
    assert_eq!((ran.code, verdicts), (1, vec!["error".into(), "fail".into()]));
    assert!(
        ran.stderr.contains("line 1: there is no task") && ran.stderr.contains("line 2: "),
        "{}",
        ran.stderr
    );
}

#[test]
fn a_late_resolution_rebuilds_the_draft_and_keeps_its_edits() {
    on_both_engines(|pawl| {
        pawl.ingest(&[failure("a", note_only())]);
        let task = drafted(&pawl).remove(0);
        assert_eq!(task["status"], "needs_work");
        pawl.run(&["tasks", "edit", id(&task), "--cause", "prompt"]).ok();

        pawl.ingest(&[failure("a", resolved())]);
        let rebuilt = drafted(&pawl).remove(0);
        assert_eq!((&rebuilt["status"], &rebuilt["version"]), (&"awaiting_review".into(), &3.into()));
        assert_eq!(shown(&pawl, id(&task))["task"]["diagnosis"]["cause"], "prompt");
    });
}

#[test]
fn identical_failures_are_one_review_whichever_workers_draft_them() {
    on_both_engines(|pawl| {
        let copy = |i| {
            serde_json::from_str(
                &failure(&format!("c-{i:02}"), resolved()).to_string().replace("1107", &format!("22{i:02}")),
            )
            .unwrap()
        };
        let mut events: Vec<Value> = (0..40).map(copy).collect();
        let reworded = conversation(
            "I am moving abroad, so take the washer away next Tuesday.",
            "soon",
            "Error: bad date",
        );
        events.push(failure("other", json!({"messages": reworded, "resolution": resolved()["resolution"]})));
        pawl.ingest(&events);
        std::thread::scope(|scope| {
            (0..3).for_each(|_| drop(scope.spawn(|| pawl.run(&["tasks", "draft"]).ok())))
        });

        let tasks = listed(&pawl);
        assert_eq!((with_status(&tasks, "awaiting_review").len(), &tasks[0]["duplicates"]), (2, &39.into()));
        assert!(
            tasks[1..40]
                .iter()
                .all(|task| task["duplicate_of"] == tasks[0]["id"] && task["split"] == tasks[0]["split"])
        );
        assert!(pawl.run(&["tasks", "approve", id(&tasks[1])]).stderr.contains("near-duplicate of"));

        pawl.run(&["erase", "--case", "c-00"]).ok();
        let tasks = drafted(&pawl);
        assert_eq!((&tasks[0]["status"], &tasks[0]["duplicates"]), (&"awaiting_review".into(), &38.into()));
    });
}

#[test]
fn a_customers_cases_share_a_split_and_about_a_fifth_are_held_out() {
    let pawl = Pawl::new();
    // Each has an agent of its own, so that none is another's duplicate.
    let event = |i: usize| {
        failure(&format!("c-{i:03}"), json!({"agent": format!("a{i}"), "subject_id": format!("s-{}", i / 2)}))
    };
    pawl.ingest(&(0..200).map(event).collect::<Vec<_>>());
    let tasks = drafted(&pawl);
    assert!(tasks.chunks(2).all(|pair| pair[0]["split"] == pair[1]["split"]));
    assert!((4..90).contains(&tasks.iter().filter(|task| task["split"] == "holdout").count()));
}

#[test]
fn a_failure_gets_a_control_of_its_type_until_that_case_turns_out_wrong() {
    on_both_engines(|pawl| {
        // With no embedding model to be had, the producer's labels are the types.
        pawl.configure("[embedding]\nfolder = \"no-such-folder\"");
        let success = |id, label| {
            failure(
                id,
                json!({"kind": "success", "confirmed": false, "request_type": label, "messages": went_right()}),
            )
        };
        let labelled = json!({"request_type": "pickup", "resolution": resolved()["resolution"]});
        pawl.ingest(&[failure("a", labelled), success("b", "pickup"), success("c", "billing")]);
        let tasks = drafted(&pawl);
        assert_eq!(
            (tasks.len(), &tasks[1]["case_id"], &tasks[1]["role"]),
            (2, &"b".into(), &"control".into())
        );
        assert_eq!([&tasks[0]["control_id"], &tasks[0]["split"]], [&tasks[1]["id"], &tasks[1]["split"]]);

        pawl.ingest(&[json!({"id": "b", "occurred_at": "2026-11-26T09:00:00Z", "kind": "rework"})]);
        let tasks = drafted(&pawl);
        assert_eq!((&tasks[0]["control_id"], &tasks[1]["status"]), (&Value::Null, &"rejected".into()));
    });
}

#[test]
fn a_value_learnt_later_leaves_every_version_of_an_approved_task() {
    on_both_engines(|pawl| {
        pawl.ingest(&[failure("a", resolved())]);
        let task = drafted(&pawl).remove(0);
        pawl.run(&["tasks", "edit", id(&task), "--reply", "The fridge goes on 1 December."]).ok();
        pawl.run(&["tasks", "approve", id(&task)]).ok();

        pawl.ingest(&[json!({"id": "a", "occurred_at": "2026-11-26T09:00:00Z", "kind": "rework", "personal_values": ["fridge"]})]);
        for version in ["1", "2"] {
            assert!(
                !pawl
                    .run(&["tasks", "show", id(&task), "--version", version, "--format", "json"])
                    .ok()
                    .contains("fridge")
            );
        }
        assert_eq!(
            (&drafted(&pawl)[0]["status"], &graded(&pawl, id(&task), &[went_right()])[0]["verdict"]),
            (&"approved".into(), &"pass".into())
        );
    });
}
