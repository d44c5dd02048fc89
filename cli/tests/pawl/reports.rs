//! The demo, the kept reports and their revisions, and notifications.

use std::sync::{Arc, Mutex};

use axum::Json;
use axum::http::{HeaderMap, StatusCode};
use chrono::{TimeDelta, Utc};
use pawl_schemas::Week;
use serde_json::{Value, json};

use crate::binary::Pawl;
use crate::server::{local_server, wait_for};

const HOSTILE: &str = "<script>alert(1)</script> [x](javascript:y) <!channel> | `z`";

/// Four quiet weeks of two labelled types, then a week in which one of them has six times the failures.
fn events(week: Week) -> Vec<Value> {
    let mut events = Vec::new();
    for back in 0..5 {
        let start = week.offset(-back).monday().and_hms_opt(0, 0, 0).unwrap().and_utc();
        for (label, count) in [(HOSTILE, if back == 0 { 120 } else { 20 }), ("invoices", 40), ("repairs", 40)]
        {
            events.extend((0..count).map(|number| {
                json!({
                    "id": format!("case-{back}-{}-{count}-{number}", &label[1..3]), "kind": "escalation", "request_type": label,
                    "occurred_at": start + TimeDelta::minutes(number * 7 * 24 * 60 / count + 5),
                    "messages": [{"role": "user", "content": format!("I need help with {label} today")}],
                })
            }));
        }
    }
    events
}

#[test]
fn the_demo_finds_its_three_changes_and_no_other() {
    let pawl = Pawl::new();
    let said = pawl.run(&["demo"]).ok();
    let report = pawl.run(&["report", "--week", "2026-W48", "--format", "json"]).json();

    let conversations = pawl_demo::conversations(1);
    let request = |id: &Value| conversations.iter().find(|made| made.events[0].id == *id).unwrap().request;
    let alarms =
        report["findings"].as_array().unwrap().iter().filter(|finding| finding["verdict"] != "watch");
    let found: Vec<_> = alarms
        .map(|finding| {
            let mut requests: Vec<_> = finding["case_ids"].as_array().unwrap().iter().map(request).collect();
            requests.sort();
            let main = requests[requests.len() / 2];
            assert!(
                requests.iter().filter(|request| **request == main).count() * 10 >= requests.len() * 8,
                "{requests:?}"
            );
            (finding["verdict"].as_str().unwrap(), main)
        })
        .collect();
    let planted = [
        ("regression", "book_pickup"),
        ("new_demand", "request_buyout"),
        ("demand_growth", "create_repair_ticket"),
    ];
    assert_eq!(found, planted);
    assert!(said.contains("3 changes need attention") && said.contains("prompt v18"), "{said}");
    assert!(pawl.data_dir().join("report-2026-W48.html").exists());
    let tasks = pawl.run(&["tasks", "list", "--format", "json"]).json();
    assert!(
        tasks.as_array().unwrap().iter().filter(|task| task["status"] == "awaiting_review").count() >= 10
    );
}

#[test]
fn the_demo_keeps_out_of_a_real_database() {
    let pawl = Pawl::new();
    pawl.ingest(&events("2026-W48".parse().unwrap())[..1]);
    assert!(pawl.run(&["demo"]).stderr.contains("holds other cases"));
}

#[test]
fn users_text_stays_text_and_late_data_makes_a_revision() {
    for pawl in [Pawl::new(), Pawl::on_postgres()] {
        let mut events = events("2026-W48".parse().unwrap());
        let late = events.remove(0);
        pawl.ingest(&events);
        let report = |more: &[&str]| pawl.run(&[&["report", "--week", "2026-W48"], more].concat()).ok();

        let html = report(&["--format", "html"]);
        assert!(
            html.contains("One change needs attention") && html.contains("<svg") && html.contains("alert(1)")
        );
        assert!(!html.contains("<script") && !html.contains("://"), "it is inert and self-contained");
        let first = report(&[]);
        assert!(
            first.contains(r"\<script\>alert(1)\</script\> \[x\](javascript:y) \<!channel\> \| \`z\`"),
            "{first}"
        );
        assert!(first.contains("revision 1") && first.contains("119 failures"));

        pawl.ingest(&[late]);
        let second = report(&[]);
        assert!(second.contains("revision 2") && second.contains("120 failures"));
        assert_eq!(report(&["--revision", "1"]), first);

        let quoted = first
            .lines()
            .find_map(|line| line.strip_prefix("- “")?.rsplit_once(" (")?.1.strip_suffix(')'))
            .unwrap();
        pawl.run(&["erase", "--case", quoted]).ok();
        assert!(!report(&["--revision", "1"]).contains(&format!("” ({quoted})")));
    }
}

#[test]
fn two_workers_keep_one_report_and_notify_until_the_webhook_accepts() {
    let posts = Arc::new(Mutex::new(Vec::new()));
    let seen = posts.clone();
    let (url, _webhook) = local_server(axum::Router::new().fallback(
        async move |headers: HeaderMap, Json(body): Json<Value>| {
            let mut posts = seen.lock().unwrap();
            posts.push((headers["idempotency-key"].to_str().unwrap().to_owned(), body));
            if posts.len() == 1 { StatusCode::SERVICE_UNAVAILABLE } else { StatusCode::OK }
        },
    ));
    let (pawl, week) = (Pawl::on_postgres(), Week::containing(Utc::now().date_naive()).offset(-1));
    pawl.configure(&format!("[notifications]\nwebhook_url = \"{url}/secret-path\""));
    pawl.ingest(&events(week));
    let workers = [pawl.serve(&["--roles", "analysis"]), pawl.serve(&["--roles", "analysis"])];

    wait_for("the second post", || (posts.lock().unwrap().len() >= 2).then_some(()));
    // Longer than the workers' pause between attempts.
    std::thread::sleep(std::time::Duration::from_secs(7));
    let posts = posts.lock().unwrap();
    assert_eq!((posts.len(), &posts[0]), (2, &posts[1]));
    let (key, body) = &posts[0];
    assert!(
        key.starts_with(&week.to_string()) && body["key"] == **key && body["verdict"] == "failure_growth"
    );
    assert!(body["text"].as_str().unwrap().contains("&lt;!channel&gt;"));

    let logs = workers.each_ref().map(|worker| worker.log()).concat();
    assert_eq!(logs.matches(&format!("checked a week week={week}")).count(), 1, "{logs}");
    assert!(logs.contains("status 503") && !logs.contains("secret-path"));
    let revision = |number| pawl.run(&["report", "--week", &week.to_string(), "--revision", number]).code;
    assert_eq!((revision("1"), revision("2")), (0, 2));
}

#[test]
fn a_model_that_cannot_be_had_is_an_error_and_loses_no_event() {
    let pawl = Pawl::new();
    pawl.configure("[embedding]\nfolder = \"nowhere\"");
    pawl.ingest(&events("2026-W48".parse().unwrap()));
    let ran = pawl.run(&["report", "--format", "json"]);
    assert!(
        ran.code == 2 && ran.stdout.is_empty() && ran.stderr.contains("embedding model"),
        "{}",
        ran.stderr
    );

    pawl.configure("");
    assert_eq!(pawl.run(&["report", "--format", "json"]).json()["agents"][0]["current"]["failed_cases"], 200);
}
