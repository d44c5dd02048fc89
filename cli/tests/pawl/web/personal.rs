use serde_json::json;

use super::*;

const MISSED: &str = "quillfeather";

#[test]
fn marked_text_leaves_the_case_its_old_versions_and_its_later_events() {
    for (pawl, is_sqlite) in [(Pawl::new(), true), (Pawl::on_postgres(), false)] {
        let site = site_with_tasks(pawl, "", 1);
        let admin = site.person("admin", "admin");
        let task = format!("/tasks/{}", admin.get("/cases/case-0")["task_id"].as_str().unwrap());
        admin
            .api(
                &format!("POST {task}/ask-for-changes"),
                json!({"version": 1, "reason": format!("Mention {MISSED}")}),
            )
            .json();
        admin
            .api(
                &format!("PATCH {task}"),
                json!({"version": 1, "edits": {"reply": format!("Greetings to {MISSED}.")}}),
            )
            .json();
        admin.api(&format!("POST {task}/approve"), json!({"version": 2})).json();
        let paths = [format!("{task}?version=1"), task.clone(), "/cases/case-0".into(), "/cases".into()];
        let holds_it = |path: &String| admin.get(path).to_string().to_lowercase().contains(MISSED);
        assert!(paths.iter().all(holds_it));

        let mark =
            |text| admin.api("POST /cases/case-0/personal-values", json!({"text": text, "kind": "name"}));
        for unusable in ["", "q", "illfeath"] {
            assert_eq!(mark(unusable).status, 400, "{unusable}");
        }
        mark(MISSED).json();
        let later = json!({"id": "case-0", "occurred_at": "2026-11-26T09:00:00Z", "kind": "rework", "reason": "The Quillfeather bit the driver."});
        site.pawl.ingest(&[later]);

        assert!(admin.get("/cases/case-0")["event"]["reason"].as_str().unwrap().ends_with("bit the driver."));
        assert!(!paths.iter().chain([&"/audit".into()]).any(holds_it));
        assert_eq!(admin.get(&task)["standing"]["approved_version"], 2);
        assert!(!site.server.log().contains(MISSED));
        assert!(!is_sqlite || !site.pawl.on_disk().contains(MISSED));
    }
}

#[test]
fn erasure_takes_reviews_along_and_leaves_the_audit_log() {
    let site = site_with_tasks(Pawl::new(), "[review]\nsecond_review_percent = 100", 1);
    let admin = site.person("admin", "admin");
    let id = admin.api("POST /queue/next", json!({})).json()["task_id"].as_str().unwrap().to_owned();
    admin
        .api(&format!("POST /tasks/{id}/reject"), json!({"version": 1, "reason": "They keep a tortoise"}))
        .json();
    assert!(site.pawl.on_disk().contains("tortoise"));

    site.pawl.run(&["erase", "--subject", "customer-of-case-0"]).ok();
    assert!(!site.pawl.on_disk().contains("tortoise"));
    assert_eq!(admin.get("/agreement")["due"], 0);
    assert_eq!(admin.get(&format!("/audit?target={id}"))[0]["action"], "rejected_task");
}
