//! Findings, from events to the report.

use serde_json::{Value, json};

use crate::binary::Pawl;

const MONDAYS: [u32; 4] = [2, 9, 16, 23];
const TOPICS: [(&str, [&str; 3]); 5] = [
    (
        "invoice",
        [
            "Please send me last month's invoice",
            "I need a copy of my bill",
            "Where can I download the invoice",
        ],
    ),
    (
        "pickup",
        ["Come and collect the fridge", "Please book a pickup for the washer", "I want the dryer collected"],
    ),
    ("password", ["I forgot my password", "Help me reset my password", "My login password no longer works"]),
    (
        "repair",
        [
            "The oven is broken, send a technician",
            "My dishwasher leaks and needs repair",
            "Who can fix the heater",
        ],
    ),
    (
        "discount",
        [
            "Is there a student discount",
            "Do students get money off",
            "Can I get a discount while I am at university",
        ],
    ),
];

/// `count` events of a topic, spread over the week of November 2026 that begins on `monday`.
fn events(topic: usize, monday: u32, kind: &str, count: u32) -> impl Iterator<Item = Value> {
    let (name, wordings) = TOPICS[topic];
    (0..count).map(move |n| {
        let ending = ["", " today", " this week", " if possible", " as soon as you can"][n as usize % 5];
        json!({
            "id": format!("{name}-{monday}-{kind}-{n}"),
            "occurred_at": format!("2026-11-{:02}T{:02}:{:02}:00Z", monday + n % 7, 23 - n % 24, n % 60),
            "kind": kind,
            "sample_rate": if kind == "success" { 0.1 } else { 1.0 },
            "messages": [{"role": "user", "content": format!("{}{ending}?", wordings[n as usize % 3])}],
        })
    })
}

/// Each finding's verdict, and the topics of its cases.
fn findings(pawl: &Pawl) -> Vec<String> {
    let report = pawl.run(&["report", "--week", "2026-W48", "--format", "json"]).json();
    let gist = |finding: &Value| {
        let ids = finding["case_ids"].as_array().unwrap().iter();
        let topics: std::collections::BTreeSet<_> =
            ids.map(|id| id.as_str().unwrap().split('-').next().unwrap()).collect();
        format!("{} {}", finding["verdict"].as_str().unwrap(), Vec::from_iter(topics).join(" "))
    };
    report["findings"].as_array().unwrap().iter().map(gist).collect()
}

#[test]
fn the_text_of_requests_is_enough_to_tell_three_changes_apart() {
    let mut all = Vec::new();
    for (topic, monday) in (0..TOPICS.len()).flat_map(|topic| MONDAYS.map(|monday| (topic, monday))) {
        let (failures, successes) = match (TOPICS[topic].0, monday) {
            ("invoice", 23) => (50, 70),
            ("pickup", 23) => (60, 16),
            ("discount", ..23) => (0, 0),
            _ => (15, 21),
        };
        all.extend(
            events(topic, monday, "rework", failures).chain(events(topic, monday, "success", successes)),
        );
    }
    let pawl = Pawl::new();
    pawl.ingest(&all);
    assert_eq!(findings(&pawl), ["regression pickup", "new_demand discount", "demand_growth invoice"]);

    let report = pawl.run(&["report", "--week", "2026-W48", "--format", "json"]).json();
    pawl.run(&["findings", "confirm", report["findings"][1]["key"].as_str().unwrap(), "--cases", "2"]).ok();
    pawl.run(&["tasks", "draft"]).ok();
    let tasks = pawl.run(&["tasks", "list", "--format", "json"]).json();
    let is_new_demands = |task: &Value| {
        task["case_id"].as_str().unwrap().starts_with("discount") && task["suite"] == "capability"
    };
    assert_eq!(
        tasks.as_array().unwrap().iter().map(is_new_demands).collect::<Vec<_>>(),
        [true; 2],
        "{tasks}"
    );
}

#[test]
fn imported_traffic_counts_say_why_failures_grew() {
    let (mut all, mut csv) = (Vec::new(), String::from("Week;Request type;Requests\n"));
    for (topic, (week, monday)) in
        (0..TOPICS.len()).flat_map(|topic| (45..).zip(MONDAYS).map(move |week| (topic, week)))
    {
        let (failures, requests) = match (TOPICS[topic].0, week) {
            ("invoice", 48) => (56, "1,200"),
            ("pickup", 48) => (63, "300"),
            _ => (14, "300"),
        };
        all.extend(events(topic, monday, "escalation", failures).map(|mut event| {
            event["request_type"] = TOPICS[topic].0.into();
            event
        }));
        csv += &format!("2026-W{week};{};{requests}\n", TOPICS[topic].0);
    }
    let pawl = Pawl::on_postgres();
    pawl.ingest(&all);
    assert_eq!(findings(&pawl), ["failure_growth pickup", "failure_growth invoice"]);
    let stored = pawl.run(&["traffic", "import", pawl.file("traffic.csv", csv)]).ok();
    assert_eq!(stored, "stored 140 daily counts, of 6900 requests\n");
    assert_eq!(findings(&pawl), ["regression pickup", "demand_growth invoice"]);
}

#[test]
fn an_ambiguous_traffic_count_is_rejected_with_its_line_and_the_rest_stored() {
    let csv = "day,request_type,requests\n2026-11-02,a,5\n03/11/2026,a,5\n2026-11-04,a,1.234\n2026-11-05,a,1\n2026-11-05,a,2\n";
    let ran = Pawl::new().run_with_input(&["traffic", "import", "-"], csv);
    assert_eq!((ran.code, ran.stdout.as_str()), (1, "stored 1 daily counts, of 5 requests\n"));
    for cause in ["line 3: day", "line 4: requests", "line 6: line 5 counts the same"] {
        assert!(ran.stderr.contains(cause), "{}", ran.stderr);
    }
}
