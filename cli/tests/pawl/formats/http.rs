//! `/v1/events`, `/v1/traces` and `/v1/logs`.

use serde_json::{Value, json};

use super::*;

#[test]
fn events_are_answered_with_counts_and_each_rejections_place() {
    let pawl = Pawl::new();
    let door = Door::open(&pawl);
    let post = |path, headers, body: &[u8]| {
        let (status, answer) = door.post(path, headers, body);
        (status, serde_json::from_str::<Value>(&answer).unwrap())
    };
    let (status, answer) =
        post("/v1/events", &[("Content-Encoding", "gzip")], &gzip(&sample("events.jsonl")));
    assert_eq!((status, &answer["stored"], cases(&pawl).len()), (200, &json!(2), 2));

    let cut_emoji = br#"{"id": "c", "occurred_at": 1795511640, "input": "Thanks \ud83d"}"#;
    let (status, answer) = post(
        "/v1/events?kind=failure",
        &[],
        &[&sample("events.jsonl"), &b"{\"id\": \"Mirela\n"[..], cut_emoji].concat(),
    );
    assert_eq!((status, &answer["duplicate"], &answer["stored"]), (422, &json!(2), &json!(1)));
    assert_eq!(answer["rejections"][0]["position"], "line 3");
    assert_eq!(outline(&cases(&pawl)["c"]), "failure | Thanks \u{fffd}");

    for (path, headers, body, status) in [
        ("/v1/events", &[][..], Vec::new(), 400),
        ("/v1/events?kind=Mirela", &[], sample("events.jsonl"), 400),
        ("/v1/events?mapping=absent", &[], sample("events.jsonl"), 400),
        ("/v1/events", &[("Content-Encoding", "br")], sample("events.jsonl"), 415),
        ("/v1/events", &[], gzip(&vec![b' '; 33 << 20]), 413),
        ("/v1/events", &[], gzip(&gzip(b"{}")), 400),
        ("/v1/events", &[], b"{}\n".repeat(100_001), 413),
    ] {
        let (given, answer) = post(path, headers, &body);
        assert!(
            given == status && !answer["error"].as_str().unwrap().contains("Mirela"),
            "{path}: {given} {answer}"
        );
    }
    assert_eq!(Door { token: "wrong".into(), ..door }.post("/v1/events", &[], b"{}").0, 401);
}

#[test]
fn otlp_is_answered_as_its_specification_says() {
    let pawl = Pawl::new();
    let door = Door::open(&pawl);
    let (protobuf, as_json) =
        ([("Content-Type", "application/x-protobuf")], [("Content-Type", "application/json")]);
    assert_eq!(door.post("/v1/logs", &protobuf, &sample("otlp-logs.pb")), (200, String::new()));
    assert_eq!(door.post("/v1/traces", &protobuf, &sample("otlp-traces.pb")), (200, String::new()));
    assert_has_the_traced_conversations(&pawl);
    assert_eq!(door.post("/v1/traces", &protobuf, b""), (200, String::new()));
    assert_eq!(door.post("/v1/traces", &protobuf, &sample("otlp-traces.pb")[..500]).0, 400);

    let span = |start: u64| {
        json!({"traceId": "AB".repeat(16), "spanId": "01".repeat(8), "startTimeUnixNano": start,
               "attributes": [{"key": "gen_ai.tool.name", "value": {"stringValue": "find"}}]})
    };
    let request =
        json!({"resourceSpans": [{"scopeSpans": [{"spans": [span(1_795_511_640_000_000_000), span(0)]}]}]});
    let (status, answer) = door.post("/v1/traces", &as_json, request.to_string().as_bytes());
    let partial = json!({"rejectedSpans": "1", "errorMessage": "span 2: its start: expected a time between 1990 and 2200"});
    assert_eq!((status, serde_json::from_str(&answer).ok()), (200, Some(json!({"partialSuccess": partial}))));
    assert!(cases(&pawl).contains_key(&"ab".repeat(16)));
}

#[test]
fn a_database_that_is_down_is_a_reason_to_send_again() {
    let database = crate::postgres::Postgres::create();
    let pawl = Pawl::on(database.url());
    let door = Door::open(&pawl);
    database.crash();
    std::thread::scope(|scope| {
        for (path, name) in [("/v1/events", "events.jsonl"), ("/v1/traces", "otlp-traces.pb")] {
            let door = &door;
            scope.spawn(move || assert_eq!(door.post(path, &[], &sample(name)).0, 503, "{path}"));
        }
    });
    database.start();
    crate::server::wait_for("a 200", || {
        (door.post("/v1/events", &[], &sample("events.jsonl")).0 == 200).then_some(())
    });
    assert_eq!(cases(&pawl).len(), 2);
}
