use std::collections::HashSet;
use std::thread;

use serde_json::{Value, json};

use super::client::Answer;
use super::*;

const NO_SECOND_REVIEWS: &str = "[review]\nsecond_review_percent = 0\n";

fn on_both_engines(test: fn(Pawl)) {
    test(Pawl::new());
    test(Pawl::on_postgres());
}

fn next(reviewer: &Client) -> Option<String> {
    reviewer.api("POST /queue/next", json!({})).json()["task_id"].as_str().map(String::from)
}

fn rule(reviewer: &Client, verdict: &str, id: &str, version: i64) -> Answer {
    let body = if verdict == "approve" {
        json!({"version": version})
    } else {
        json!({"version": version, "reason": "The date is wrong"})
    };
    reviewer.api(&format!("POST /tasks/{id}/{verdict}"), body)
}

fn status(client: &Client, id: &str) -> Value {
    client.get(&format!("/tasks/{id}"))["standing"]["status"].take()
}

/// Runs `act` for everyone at the same moment.
fn together<T: Send>(people: &[Client], act: impl Fn(&Client) -> T + Sync) -> Vec<T> {
    let act = &act;
    thread::scope(|scope| {
        let threads: Vec<_> = people.iter().map(|person| scope.spawn(move || act(person))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

#[test]
fn people_who_ask_at_once_get_different_tasks_and_never_overwrite_each_other() {
    on_both_engines(|pawl| {
        let site = site_with_tasks(pawl, NO_SECOND_REVIEWS, 3);
        let people = ["a", "b", "c", "d"].map(|name| site.person(name, "reviewer"));
        let given: Vec<String> = together(&people, next).into_iter().flatten().collect();
        assert_eq!((given.len(), HashSet::<_>::from_iter(&given).len()), (3, 3));

        let id = &given[0];
        let edit = |person: &Client| {
            person.api(&format!("PATCH /tasks/{id}"), json!({"version": 1, "edits": {"max_steps": 9}})).status
        };
        let mut statuses = together(&people, edit);
        statuses.sort();
        assert_eq!(statuses, [200, 409, 409, 409]);
        for verdict in ["approve", "reject", "ask-for-changes"] {
            assert_eq!(rule(&people[0], verdict, id, 1).status, 409);
        }
        assert_eq!(rule(&people[0], "approve", id, 2).json()["status"], "approved");
    });
}

#[test]
fn a_quorum_counts_different_people_on_one_version() {
    on_both_engines(|pawl| {
        let site = site_with_tasks(pawl, &format!("{NO_SECOND_REVIEWS}quorum = 2"), 1);
        let people @ [a, b] = &["a", "b"].map(|name| site.person(name, "reviewer"));
        let id = &next(a).unwrap();
        for _ in 0..2 {
            assert_eq!(
                rule(a, "approve", id, 1).json(),
                json!({"status": "awaiting_review", "approvals": 1, "quorum": 2})
            );
        }
        assert_eq!((next(a), a.get("/queue")["size"]["with_others"].take()), (None, json!(1)));

        rule(b, "ask-for-changes", id, 1).json();
        assert_eq!(rule(a, "approve", id, 1).status, 409);
        assert_eq!(a.get("/queue?list=needs_work")["tasks"][0]["place"]["changes_asked"], true);
        b.api(&format!("PATCH /tasks/{id}"), json!({"version": 1, "edits": {"max_steps": 9}})).json();
        assert_eq!(next(a).as_ref(), Some(id));
        let mut approvals =
            together(people, |person| rule(person, "approve", id, 2).json()["approvals"].as_i64());
        approvals.sort();
        assert_eq!((approvals, status(a, id)), (vec![Some(1), Some(2)], json!("approved")));

        let log = site.pawl.run(&["audit", "--target", id, "--format", "json"]).json_lines();
        let deeds: Vec<_> = log
            .iter()
            .rev()
            .take(4)
            .map(|entry| json!([entry["actor"], entry["action"], entry["detail"]]))
            .collect();
        assert_eq!(
            deeds[2..],
            [json!(["b", "asked_for_changes", "version 1"]), json!(["b", "edited_task", "version 2"])]
        );
    });
}

#[test]
fn the_command_line_keeps_to_the_quorum() {
    let site = site_with_tasks(Pawl::new(), "[review]\nquorum = 2", 1);
    let a = site.person("a", "reviewer");
    let id = &next(&a).unwrap();
    site.pawl.run(&["tasks", "approve", id, "--by", "b"]).ok();
    assert_eq!(status(&a, id), "awaiting_review");
    assert_eq!(rule(&a, "approve", id, 1).json()["status"], "approved");
}

#[test]
fn a_second_reviewer_sees_no_verdict_and_disagreements_are_shown() {
    on_both_engines(|pawl| {
        let site = site_with_tasks(pawl, "[review]\nsecond_review_percent = 100", 4);
        let [first, second] = &["first", "second"].map(|name| site.person(name, "reviewer"));
        let verdicts =
            [("approve", "approve"), ("approve", "approve"), ("reject", "reject"), ("approve", "reject")];
        let mut disputed = String::new();
        for (earlier, later) in verdicts {
            let id = next(first).unwrap();
            rule(first, earlier, &id, 1).json();
            assert_eq!(second.get("/queue")["size"]["second_reviews"], 1);
            assert_eq!(next(second), Some(id.clone()));
            let seen = second.get(&format!("/tasks/{id}"));
            assert_eq!((&seen["standing"], &seen["reviews"]), (&Value::Null, &json!([])));
            let page = second.page(&format!("/tasks/{id}")).body;
            assert!(
                page.contains("Approve version 1")
                    && !page.contains("The date is wrong")
                    && !page.contains("first <span")
            );
            rule(second, later, &id, 1).json();
            disputed = id;
        }
        assert_eq!((next(first), next(second), status(second, &disputed)), (None, None, json!("approved")));
        let agreement = first.get("/agreement");
        assert_eq!(json!([agreement["pairs"], agreement["agreed"], agreement["kappa"]]), json!([4, 3, 0.5]));
        assert_eq!(agreement["disagreements"][0]["task_id"], disputed);
        assert!(first.page("/agreement").body.contains(&disputed));
        assert_eq!(rule(second, "reject", &disputed, 1).json()["status"], "rejected");
    });
}

#[test]
fn the_task_that_stands_for_most_cases_comes_first_and_a_skipped_one_last() {
    on_both_engines(|pawl| {
        let site = site_with_tasks(pawl, NO_SECOND_REVIEWS, 3);
        site.pawl.ingest(&[resolved_case("like-2", "book_delivery")]);
        site.pawl.run(&["tasks", "draft"]).ok();
        let [a, b] = &["a", "b"].map(|name| site.person(name, "reviewer"));
        let order = |person: &Client| -> Vec<Value> {
            person.get("/queue")["tasks"]
                .as_array()
                .unwrap()
                .iter()
                .map(|line| line["summary"]["case_id"].clone())
                .collect()
        };
        assert_eq!(order(a), ["case-2", "case-0", "case-1"]);

        let skipped = next(a).unwrap();
        let instead = a.api(&format!("POST /tasks/{skipped}/skip"), json!({})).json();
        assert_eq!(instead["task_id"], a.get("/cases/case-0")["task_id"]);
        assert_eq!(order(a), ["case-0", "case-1", "case-2"]);
        assert_eq!(b.get("/queue")["tasks"][1]["place"]["claimed_by"], "a");
        assert_eq!(next(b), Some(skipped));
    });
}

#[test]
fn a_judges_verdicts_are_held_against_the_reviewers() {
    let lenient = async || {
        let said = json!({"verdict": "pass", "reason": "It is polite."}).to_string();
        axum::Json(
            json!({"choices": [{"finish_reason": "stop", "message": {"role": "assistant", "content": said}}]}),
        )
    };
    let (judge, _runtime) = crate::server::local_server(axum::Router::new().fallback(lenient));
    let site =
        site_with_tasks(Pawl::new(), &format!("[language_model]\nurl = '{judge}'\nmodel = 'judge'"), 1);
    let reviewer = site.person("a", "reviewer");
    let id = next(&reviewer).unwrap();
    let check = |version, transcript, passes| {
        reviewer.api(
            &format!("POST /tasks/{id}/judge-checks"),
            json!({"version": version, "transcript": transcript, "passes": passes}),
        )
    };
    assert_eq!(check(1, "production", false).status, 400);
    reviewer
        .api(&format!("PATCH /tasks/{id}"), json!({"version": 1, "edits": {"rubric": "It is honest."}}))
        .json();
    check(2, "production", false).json();
    check(2, "reference", true).json();
    let counted = json!({"reviewers_fail": 1, "false_passes": 1, "reviewers_pass": 1, "false_fails": 0});
    assert_eq!(reviewer.get("/agreement")["judge"], counted);
    assert!(reviewer.page(&format!("/tasks/{id}")).body.contains("It is polite."));
}
