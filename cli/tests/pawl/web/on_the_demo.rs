use std::collections::{BTreeMap, HashSet};

use serde_json::{Value, json};

use super::*;

/// Follows links from the home page, a few for each route, and gives how many pages of each route it read.
fn crawl(client: &Client) -> BTreeMap<&'static str, usize> {
    let pages = pawl_web::routes::all()
        .into_iter()
        .filter(|route| route.role.is_some() && !route.path.starts_with("/api/"));
    let mut read: BTreeMap<_, _> = pages.map(|route| (route.path, 0)).collect();
    let (mut waiting, mut seen) = (vec!["/".to_owned()], HashSet::new());
    while let Some(link) = waiting.pop() {
        let parts: Vec<&str> = link.split('?').next().unwrap().split('/').collect();
        let fits = |pattern: &str| {
            pattern.split('/').count() == parts.len()
                && pattern.split('/').zip(&parts).all(|(own, part)| own == "{id}" || own == *part)
        };
        let Some((_, count)) = read.iter_mut().find(|(pattern, count)| fits(pattern) && **count < 8) else {
            continue;
        };
        *count += 1;
        let page = client.page(&link);
        assert_eq!(page.status, 200, "{link}");
        assert!(
            !page.body.contains(" style=") && !page.body.contains("<style"),
            "{link} would break the policy"
        );
        let links = page
            .body
            .split("href=\"/")
            .skip(1)
            .map(|rest| format!("/{}", rest.split(['"', '#']).next().unwrap()));
        waiting.extend(links.map(|link| link.replace("&amp;", "&")).filter(|link| seen.insert(link.clone())));
    }
    read
}

#[test]
fn findings_types_and_suites_can_be_worked_on_and_every_page_is_reached_by_links() {
    let pawl = Pawl::new();
    pawl.run(&["demo"]).ok();
    let site = Site::on(pawl, "", &[]);
    let admin = site.person("admin", "admin");

    let findings = admin.get("/overview")["weeks"][0]["findings"].take();
    let [confirmed, dismissed] =
        [0, 1].map(|at| format!("/findings/{}", findings[at]["finding"]["key"].as_str().unwrap()));
    admin.api(&format!("POST {confirmed}/confirm"), json!({})).json();
    admin.api(&format!("POST {dismissed}/dismiss"), json!({})).json();
    assert_eq!(
        [confirmed, dismissed].map(|path| admin.get(&path)["decision"]["confirmed"].take()),
        [true, false]
    );

    let types = || admin.get("/types")["agents"][0]["types"].as_array().unwrap().clone();
    let before = types();
    let own: Vec<&Value> = before.iter().filter(|found| found["named_by"] != "pawl").collect();
    let kept = format!("/types/{}", own[0]["id"].as_str().unwrap());
    admin.api("POST /type-merges", json!({"type_ids": [own[0]["id"], own[1]["id"]]})).json();
    admin.api(&format!("PATCH {kept}"), json!({"name": "取件 and more"})).json();
    let merged = admin.get(&kept);
    assert_eq!((types().len(), &merged["name"]), (before.len() - 1, &json!("取件 and more")));
    assert_eq!(merged["cases"], own[0]["cases"].as_i64().unwrap() + own[1]["cases"].as_i64().unwrap());
    admin.api(&format!("POST {kept}/split"), json!({"into": 2})).json();
    assert_eq!(types().len(), before.len());

    for line in &admin.get("/queue")["tasks"].as_array().unwrap()[..4] {
        let id = line["summary"]["id"].as_str().unwrap();
        // The edit brings the draft up to date with the finding's suite and the new types.
        let version = admin.get(&format!("/tasks/{id}"))["newest_version"].take();
        let edited =
            admin.api(&format!("PATCH /tasks/{id}"), json!({"version": version, "edits": {}})).json();
        admin.api(&format!("POST /tasks/{id}/approve"), json!({"version": edited["version"]})).json();
    }
    for agent in ["mended", "faulty"] {
        let command = format!("'{}' demo-agent {agent}", env!("CARGO_BIN_EXE_pawl"));
        site.pawl.run(&["run", "--command", &command, "--name", agent, "--holdout"]).ok();
    }
    site.pawl.run(&["gate", "mended", "faulty"]);
    let sample = admin.get("/suites")["audits"][0].take();
    let audit = json!({"task_id": sample["task_id"], "trial": sample["trial"], "audit": "disagree"});
    admin.api(&format!("POST /runs/{}/audits", sample["run_id"].as_str().unwrap()), audit).json();
    site.pawl.run(&["report", "--week", &pawl_demo::last_week().to_string(), "--format", "json"]).ok();
    let proposal = admin.get("/suites")["proposals"][0].take();
    admin.api(&format!("POST /proposals/{}/accept", proposal["key"].as_str().unwrap()), json!({})).json();
    let reopened = admin.get(&format!("/tasks/{}", proposal["task_id"].as_str().unwrap()));
    assert_eq!(reopened["standing"]["status"], "awaiting_review");

    let read = crawl(&admin);
    assert!(read.values().all(|&count| count > 0), "{read:?}");
}
