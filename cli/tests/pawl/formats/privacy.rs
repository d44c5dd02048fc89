//! Every format, by every way in: no personal value is kept or said, and erasure reaches all that is.

use rdkafka::message::{Header, OwnedHeaders};
use rdkafka::producer::FutureRecord;
use serde_json::json;

use super::registry::Registry;
use super::*;
use crate::broker::{self, Broker, Mock, TOPIC};
use crate::server::wait_for;

const FILES: [&str; 8] = [
    "events.jsonl",
    "audit.jsonl",
    "own.jsonl",
    "tickets.csv",
    "messages.csv",
    "langfuse.json",
    "otlp-logs.pb",
    "otlp-traces.pb",
];
const CASES_IN_FILES: usize = 9;
/// Not personal, so it is stored until its case is erased.
const KEPT_WORD: &str = "marzipan";
const REQUEST: &str = "Mail mirela.vance@postbox-mail.com about marzipan";

/// The record, and the record broken just after a personal value.
fn whole_and_broken(record: Vec<u8>) -> [Vec<u8>; 2] {
    let at = record
        .windows(7)
        .position(|word| word.eq_ignore_ascii_case(b"mirela ") || word == b"mirela.")
        .unwrap();
    let broken = [&record[..at + 7], b"\xff"].concat();
    [record, broken]
}

/// `send` must return once all is stored, with what Pawl said meanwhile.
fn assert_is_private(pawl: &Pawl, case_count: usize, send: impl Fn() -> String) {
    let said = send();
    assert_eq!(cases(pawl).len(), case_count);
    let seen =
        [said, pawl.run(&["cases", "export"]).ok(), pawl.run(&["dead-letters", "list"]).ok(), pawl.on_disk()];
    for (text, value) in seen.iter().flat_map(|text| PERSONAL.map(|value| (text.to_lowercase(), value))) {
        assert!(
            !text.contains(value),
            "{value} is in {:?}",
            text.split(value).next().map(|before| before.chars().rev().take(80).collect::<String>())
        );
    }
    assert!(pawl.on_disk().contains(KEPT_WORD));

    pawl.run(&["erase", "--subject", "customer-9"]).ok();
    assert!(!pawl.on_disk().contains(KEPT_WORD));
    send();
    assert!(cases(pawl).is_empty() && !pawl.on_disk().contains(KEPT_WORD));
}

/// A broken table's whole rows are duplicates, and its last is rejected.
fn bodies() -> impl Iterator<Item = (&'static str, Vec<u8>)> {
    FILES.into_iter().flat_map(|name| whole_and_broken(sample(name)).map(|body| (name, body)))
}

#[test]
fn from_files() {
    let pawl = Pawl::new();
    pawl.configure(&mappings());
    let ingest = |(name, body)| pawl.run(&["ingest", pawl.file(name, body)]).stderr;
    assert_is_private(&pawl, CASES_IN_FILES, || bodies().map(ingest).collect());
}

#[test]
fn over_http() {
    let pawl = Pawl::new();
    pawl.configure(&mappings());
    let door = Door::open(&pawl);
    let post = |(name, body): (&str, Vec<u8>)| {
        let signal = name.strip_prefix("otlp-").map_or("events", |name| name.trim_end_matches(".pb"));
        door.post(&format!("/v1/{signal}"), &[], &body).1
    };
    let attributes =
        [("ce-id", "e"), ("ce-type", "failed"), ("ce-time", "2026-11-24T09:14:00Z"), ("ce-source", "mirela")];
    let data = json!({"subject_id": "customer-9", "input": REQUEST}).to_string();
    assert_is_private(&pawl, CASES_IN_FILES + 1, || {
        let answers =
            bodies().map(post).collect::<String>() + &door.post("/v1/events", &attributes, data.as_bytes()).1;
        answers + &door.server.log() + &door.server.get("/metrics").1
    });
}

#[test]
fn from_kafka() {
    let (pawl, broker, registry) = (Pawl::new(), Mock::start(), Registry::start());
    pawl.configure(&(broker.section() + &registry.section() + &mappings()));
    let fields = |id| {
        [
            ("id", id),
            ("occurred_at", "1795511640"),
            ("kind", "failure"),
            ("subject_id", "customer-9"),
            ("input", REQUEST),
        ]
    };
    let event = |id| fields(id).into_iter().collect::<serde_json::Value>();
    let mut values = ["own.jsonl", "langfuse.json", "otlp-logs.pb", "otlp-traces.pb"].map(sample).to_vec();
    values.extend([
        registry.avro(fields("avro")),
        [&[0, 0, 0, 0, 7], event("framed").to_string().as_bytes()].concat(),
        json!({"specversion": "1.0", "source": "mirela", "data": event("structured")}).to_string().into(),
        json!({"subject_id": "customer-9", "input": REQUEST}).to_string().into(),
    ]);
    let values: Vec<_> = values.into_iter().flat_map(whole_and_broken).collect();
    let attributes = [("ce_id", "binary"), ("ce_type", "failed"), ("ce_time", "2026-11-24T09:14:00Z")];
    let record = |(index, value)| {
        let is_binary = index + 2 >= values.len();
        let headers = attributes.iter().filter(|_| is_binary);
        let headers = headers
            .fold(OwnedHeaders::new(), |all, &(key, value)| all.insert(Header { key, value: Some(value) }));
        FutureRecord::to(TOPIC).partition(0).payload(Vec::as_slice(value)).headers(headers)
    };
    let server = pawl.serve(&["--roles", "ingest"]);
    assert_is_private(&pawl, 8, || {
        let (_, last) =
            *broker::send(&broker.client(), values.iter().enumerate().map(record)).last().unwrap();
        wait_for("the records to be committed", || (broker.committed() > last).then_some(()));
        server.log() + &server.get("/metrics").1
    });
}
