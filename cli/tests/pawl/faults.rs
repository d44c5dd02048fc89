//! Workers are killed, the database crashes, the broker goes away and the disk fills. Nothing may be lost, stored
//! twice or leaked.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};

use crate::binary::Pawl;
use crate::broker::{Broker, Mock, Nisshi};
use crate::postgres::Postgres;
use crate::server::{Server, wait_for};

/// In every record, good or bad.
const PLANTED: [&str; 4] = ["thessaly", "quarrington", "4539578763621486", "7946 0958"];

/// What was sent, and so what must be there at the end.
#[derive(Default)]
struct Traffic {
    records: usize,
    /// The kind that each case must end as.
    cases: BTreeMap<String, &'static str>,
    bad: BTreeSet<(i32, i64)>,
}

impl Traffic {
    /// Conversations, reworks and repeats of earlier ones, and now and then a broken record.
    fn send(&mut self, broker: &dyn Broker, count: usize) {
        let numbers = self.records..self.records + count;
        let payloads: Vec<_> = numbers.clone().map(|number| self.record(number).into_bytes()).collect();
        let places = broker.produce(&payloads);
        self.bad.extend(numbers.zip(places).filter(|(number, _)| number % 50 == 9).map(|(_, place)| place));
        self.records += count;
    }

    fn record(&mut self, number: usize) -> String {
        let conversation = |number: usize| {
            let request = ["collect my fridge", "resend my invoice", "repair my dryer"][number % 3];
            let text = format!(
                "My name is Thessaly Quarrington, card 4539578763621486, phone +44 20 7946 0958, \
                 email thessaly{number}@postbox-mail.com. Please {request}."
            );
            json!({
                "id": format!("case-{number}"), "occurred_at": 1_793_600_000 + number * 30, "kind": "success",
                "messages": [{"role": "user", "content": text}, {"role": "assistant", "content": "Done, Thessaly."}],
            })
        };
        // Ten records back, so usually in another partition, and maybe with another worker.
        let earlier = number.saturating_sub(10) / 10 * 10;
        match (number % 100, number % 10) {
            (9, _) => conversation(number).to_string()[..230].into(),
            (59, _) => {
                json!({"id": "x", "occurred_at": 1_793_600_000, "kind": PLANTED.join(" ")}).to_string()
            }
            (_, 5) => conversation(earlier).to_string(),
            (_, 7) => {
                let id = format!("case-{earlier}");
                self.cases.insert(id.clone(), "rework");
                json!({"id": id, "occurred_at": 1_796_000_000, "kind": "rework", "reason": "Card 4539578763621486"}).to_string()
            }
            _ => {
                self.cases.insert(format!("case-{number}"), "success");
                conversation(number).to_string()
            }
        }
    }

    /// Gives what was exported.
    fn assert_stored_exactly_once(&self, pawl: &Pawl, broker: &dyn Broker) -> String {
        wait_for("every offset to be committed", || {
            (broker.committed() == self.records as i64).then_some(())
        });
        let exported = pawl.run(&["cases", "export"]).ok();
        let mut cases = exported.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        for (id, kind) in &self.cases {
            let case = cases.next().unwrap();
            let messages = case["messages"].as_array().map(Vec::len);
            assert_eq!(
                (case["id"].as_str(), case["kind"].as_str(), messages),
                (Some(&**id), Some(*kind), Some(2))
            );
        }
        assert_eq!(cases.next(), None);

        let letters = pawl.run(&["dead-letters", "list", "--format", "json"]).json();
        let place = |letter: &Value| {
            (letter["partition"].as_i64().unwrap() as i32, letter["offset"].as_i64().unwrap())
        };
        assert_eq!(letters.as_array().unwrap().iter().map(place).collect::<BTreeSet<_>>(), self.bad);
        exported + &letters.to_string()
    }
}

fn assert_nothing_planted(place: &str, text: &str) {
    assert!(!text.is_empty(), "{place} is empty");
    let text = text.to_lowercase();
    assert_eq!(PLANTED.iter().find(|value| text.contains(*value)), None, "in {place}");
}

/// What the worker holds on to: the least over a few seconds, since a weekly check may be running at any moment.
fn resident_megabytes(server: &Server) -> u64 {
    let sample = |_| {
        sleep(Duration::from_millis(500));
        let output =
            Command::new("ps").args(["-o", "rss=", "-p", &server.pid().to_string()]).output().unwrap();
        String::from_utf8(output.stdout).unwrap().trim().parse::<u64>().unwrap() / 1024
    };
    (0..12).map(sample).min().unwrap()
}

/// Each round sends five lots, and each lot meets a fault while it is being consumed.
fn three_workers_on_postgres(broker: &mut dyn Broker, rounds: usize, lot: usize, roles: &str) {
    let postgres = Postgres::create();
    let pawl = Pawl::on(postgres.url());
    pawl.configure(&broker.section());
    let start = || pawl.serve(&["--roles", roles]);
    let mut workers = [start(), start(), start()];
    let (mut traffic, mut logs, mut memory) = (Traffic::default(), String::new(), Vec::new());
    let stored = || pawl.run(&["status", "--format", "json"]).json();
    for round in 0..rounds {
        // The first worker is never replaced, so that its memory can be followed.
        let victim = 1 + round % 2;
        traffic.send(broker, lot);
        let before = traffic.cases.len() - lot * 3 / 4;
        wait_for("work to be under way", || (stored()["cases"].as_u64()? > before as u64).then_some(()));

        traffic.send(broker, lot);
        logs += &workers[victim].log();
        workers[victim].kill();
        workers[victim] = start();

        traffic.send(broker, lot / 2);
        postgres.crash();
        traffic.send(broker, lot / 2);
        assert_eq!((workers[0].get("/healthz").0, workers[0].get("/readyz").0), (200, 503));
        postgres.start();

        traffic.send(broker, lot);
        broker.go_down();
        sleep(Duration::from_secs(2));
        broker.come_back();

        traffic.send(broker, lot);
        assert!(workers[3 - victim].stop().success());
        logs += &workers[3 - victim].log();
        workers[3 - victim] = start();
        wait_for("the round's cases", || (stored()["cases"] == traffic.cases.len()).then_some(()));
        memory.push(resident_megabytes(&workers[0]));
    }

    assert_nothing_planted("the exports", &traffic.assert_stored_exactly_once(&pawl, broker));
    if roles.contains("analysis") {
        wait_for("the dead workers' claims to be taken over", || {
            (stored()["analysis_backlog"] == 0).then_some(())
        });
    }
    let dump = postgres.dump();
    let reworks = traffic.cases.values().filter(|kind| **kind == "rework").count();
    assert_eq!(dump.matches("\"fingerprint\"").count(), traffic.cases.len() + reworks, "stored events");
    assert_nothing_planted("the dump", &dump);
    for worker in &workers {
        assert_nothing_planted("the metrics", &worker.get("/metrics").1);
        logs += &worker.log();
    }
    assert_nothing_planted("the logs", &logs);
    println!("{} records; the first worker's memory after each round, in MB: {memory:?}", traffic.records);
    if let [_, warm, .., last] = memory[..] {
        assert!(last <= warm + warm / 4, "memory grew: {memory:?}");
    }
}

fn one_worker_on_sqlite(broker: &mut dyn Broker, lot: usize, disk: Option<&SmallDisk>, pawl: &Pawl) {
    let config = pawl.file("pawl.toml", broker.section());
    let start = || pawl.serve(&["--roles", "ingest", "--config", config]);
    let (mut worker, mut traffic) = (start(), Traffic::default());
    let wait_for_more_than = |count: usize| {
        let stored = || pawl.run(&["status", "--format", "json"]).json()["cases"].as_u64();
        wait_for("work to be under way", || (stored()? > count as u64).then_some(()));
    };
    traffic.send(broker, lot);
    wait_for_more_than(0);

    traffic.send(broker, lot);
    worker.kill();
    let mut logs = worker.log();
    worker = start();
    wait_for_more_than(traffic.cases.len() - 1);

    traffic.send(broker, lot);
    broker.go_down();
    sleep(Duration::from_secs(2));
    broker.come_back();
    wait_for_more_than(traffic.cases.len() - 1);

    disk.inspect(|disk| disk.fill());
    traffic.send(broker, lot);
    if let Some(disk) = disk {
        worker.wait_for_log("database or disk is full");
        // Long enough for the consumer to pause its partitions.
        sleep(Duration::from_secs(8));
        assert!(broker.committed() < traffic.records as i64);
        disk.free();
    }
    assert_nothing_planted("the exports", &traffic.assert_stored_exactly_once(pawl, broker));
    logs += &worker.log();
    assert_nothing_planted("the logs", &logs);
    assert_nothing_planted("the data folder", &pawl.on_disk());
}

/// A real small file system over the data folder, in a mount namespace that needs no root.
struct SmallDisk {
    holder: Child,
    ballast: String,
}

impl SmallDisk {
    fn under(pawl: &mut Pawl) -> Self {
        let folder = pawl.data_dir();
        fs::create_dir(&folder).unwrap();
        let script = r#"mount -t tmpfs -o size=300m tmpfs "$0" && echo mounted && exec cat"#;
        let mut command = Command::new("unshare");
        command.args(["--user", "--map-root-user", "--mount", "sh", "-c", script]).arg(&folder);
        let mut holder = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let said = BufReader::new(holder.stdout.take().unwrap()).lines().next();
        assert!(said.is_some(), "this test needs Linux's user namespaces");
        pawl.enter_namespace_of(holder.id());
        Self { ballast: format!("/proc/{}/root{}/ballast", holder.id(), folder.display()), holder }
    }

    fn fill(&self) {
        let error = io::copy(&mut io::repeat(0), &mut File::create(&self.ballast).unwrap()).unwrap_err();
        assert_eq!(error.kind(), io::ErrorKind::StorageFull);
    }

    fn free(&self) {
        fs::remove_file(&self.ballast).unwrap();
    }
}

impl Drop for SmallDisk {
    fn drop(&mut self) {
        // Closes its input, which ends it.
        let _ = self.holder.wait();
    }
}

#[test]
fn three_workers_lose_nothing() {
    three_workers_on_postgres(&mut Mock::start(), 1, 1_000, "ingest");
}

#[test]
fn one_worker_on_sqlite_loses_nothing() {
    one_worker_on_sqlite(&mut Mock::start(), 1_000, None, &Pawl::new());
}

#[test]
#[ignore = "slow, and needs nisshi"]
fn three_workers_lose_nothing_in_a_long_run() {
    three_workers_on_postgres(&mut Nisshi::start(), 4, 3_000, "ingest,analysis");
}

#[test]
#[ignore = "slow, and needs nisshi"]
fn one_worker_on_sqlite_loses_nothing_in_a_long_run_with_a_full_disk() {
    let mut pawl = Pawl::new();
    let disk = SmallDisk::under(&mut pawl);
    one_worker_on_sqlite(&mut Nisshi::start(), 13_000, Some(&disk), &pawl);
}
