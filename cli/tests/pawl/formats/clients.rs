//! Data made by the real clients, and the producers that the docs offer, run as they stand there.

use std::process::Command;

use super::registry::Registry;
use super::*;
use crate::broker::{Broker, Mock};
use crate::server::wait_for;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
const HERE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/pawl/formats");

fn run(command: &mut Command) -> String {
    let output = command.env("NO_PROXY", "127.0.0.1").output().unwrap();
    assert!(
        output.status.success(),
        "{}{}",
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap().trim().into()
}

fn environment(script: &str, manifest: &str) -> String {
    run(Command::new(format!("{ROOT}/scripts/{script}")).args(["formats", &format!("{HERE}/{manifest}")]))
}

fn python() -> Command {
    let mut python = Command::new(environment("python-env", "requirements.txt"));
    python.current_dir(HERE);
    python
}

fn wait_for_records(broker: &Mock, count: i64) {
    wait_for("the records to be committed", || (broker.committed() == count).then_some(()));
}

#[test]
#[ignore = "installs the OpenTelemetry SDK"]
fn the_opentelemetry_sdk_exports_conversations_span_by_span() {
    let pawl = Pawl::on_postgres();
    let door = Door::open(&pawl);
    run(python().args(["send_traces.py", "http", &door.server.url, &door.token]));
    assert_has_the_traced_conversations(&pawl);
}

#[test]
#[ignore = "installs the OpenTelemetry SDK"]
fn otlp_in_kafka_makes_its_conversations_last_span_first() {
    let (pawl, broker) = (Pawl::new(), Mock::start());
    pawl.configure(&broker.section());
    let _server = pawl.serve(&["--roles", "ingest"]);
    run(python().args(["send_traces.py", "kafka", &broker.address()]));
    wait_for_records(&broker, 12);
    assert_has_the_traced_conversations(&pawl);
}

#[test]
#[ignore = "installs confluent-kafka and the CloudEvents SDK"]
fn every_envelope_gives_the_same_conversation() {
    let (pawl, broker, registry) = (Pawl::new(), Mock::start(), Registry::start());
    pawl.configure(&(broker.section() + &registry.section()));
    let door = Door::open(&pawl);
    run(python().args([
        "send_envelopes.py",
        &broker.address(),
        &registry.url,
        &door.server.url,
        &door.token,
    ]));
    wait_for_records(&broker, 6);
    let cases = cases(&pawl);
    assert_eq!(cases.len(), 8, "{}", door.server.log());
    for (id, case) in cases {
        assert_eq!(outline(&case), format!("escalation | request | {FAILED_BOOKING}"), "{id}");
        assert_eq!(case.occurred_at.to_rfc3339(), "2026-11-24T09:14:00+00:00", "{id}");
    }
}

#[test]
#[ignore = "installs confluent-kafka and TypeScript, and needs kcat"]
fn the_producers_in_the_docs_work() {
    let (pawl, broker) = (Pawl::new(), Mock::start());
    pawl.configure(&broker.section());
    let door = Door::open(&pawl);
    let page = std::fs::read_to_string(format!("{ROOT}/docs/events.md")).unwrap();
    let code = |heading: &str| {
        let block = page.split_once(&format!("### {heading}\n")).unwrap().1.split("```").nth(1).unwrap();
        block
            .split_once('\n')
            .unwrap()
            .1
            .replace("localhost:9092", &broker.address())
            .replace("http://localhost:7295", &door.server.url)
    };
    run(python().args(["-c", &code("Python")]));
    run(Command::new("sh").args(["-c", &code("kcat")]));

    let (node, folder) = (environment("node-env", "package.json"), tempfile::tempdir().unwrap());
    std::fs::write(folder.path().join("send.mts"), code("TypeScript")).unwrap();
    let node_command = || {
        let mut command = Command::new(format!("{node}/node_modules/.bin/node"));
        command.current_dir(folder.path()).env("PAWL_TOKEN", &door.token);
        command
    };
    let (compiler, types) =
        (format!("{node}/node_modules/typescript/bin/tsc"), format!("{node}/node_modules/@types"));
    let options =
        ["--strict", "--skipLibCheck", "--module", "nodenext", "--target", "es2022", "--typeRoots", &types];
    run(node_command().arg(compiler).args(options).arg("send.mts"));
    run(node_command().arg("send.mjs"));

    wait_for_records(&broker, 2);
    let cases = cases(&pawl);
    assert_eq!(cases.keys().collect::<Vec<_>>(), ["case-8841", "case-8842"]);
    assert!(cases["case-8841"].confirmed && cases["case-8841"].messages.len() == 2);
}
