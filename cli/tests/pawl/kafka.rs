//! The consumer, against brokers that speak the real protocol.

use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};

use axum::http::HeaderMap;
use rdkafka::producer::FutureRecord;
use serde_json::{Value, json};

use crate::binary::Pawl;
use crate::broker::{self, Broker, Mock, Nisshi, TOPIC};
use crate::server::{Server, local_server, wait_for};

fn event(id: &str) -> Vec<u8> {
    let messages = json!([{"role": "user", "content": "Please collect the fridge. ".repeat(20)}]);
    json!({"id": id, "occurred_at": "2026-11-24T09:14:00Z", "kind": "rework", "messages": messages})
        .to_string()
        .into()
}

fn consume(pawl: &Pawl, section: &str) -> Server {
    pawl.configure(section);
    pawl.serve(&["--roles", "ingest"])
}

fn wait_for_status(pawl: &Pawl, figure: &str, count: usize) {
    wait_for(figure, || (pawl.run(&["status", "--format", "json"]).json()[figure] == count).then_some(()));
}

#[test]
fn reads_every_codec_and_topic_and_drains_at_shutdown() {
    let (broker, pawl) = (Mock::start(), Pawl::new());
    broker.0.create_topic("reworks", 1, 1).unwrap();
    for codec in ["none", "gzip", "snappy", "lz4", "zstd"] {
        let payload = event(codec);
        broker::send(
            broker.client().set("compression.type", codec),
            [FutureRecord::to(TOPIC).payload(&payload[..])],
        );
    }
    let (other, tombstone) = (event("other"), FutureRecord::to(TOPIC).key(&b"gzip"[..]));
    broker::send(&broker.client(), [FutureRecord::to("reworks").payload(&other[..]), tombstone]);
    broker.produce(&[b"not JSON".into()]);

    let mut server = consume(
        &pawl,
        &format!("{}topics = [\"{TOPIC}\", \"reworks\"]\n[log]\njson = true", broker.section()),
    );
    wait_for_status(&pawl, "cases", 6);
    wait_for_status(&pawl, "dead_letters", 1);
    let wanted = [
        "pawl_events_total{outcome=\"stored\"} 6",
        "pawl_kafka_lag_records{topic=\"pawl-events\"} 0",
        "pawl_cases 6",
        "pawl_database_up 1",
    ];
    wait_for("the metrics", || {
        wanted.iter().all(|line| server.get("/metrics").1.contains(line)).then_some(())
    });

    broker.produce(&[event("last")]);
    wait_for_status(&pawl, "cases", 7);
    assert!(server.stop().success());
    assert_eq!(broker.committed(), 8);
    let lines: Vec<Value> = server.log().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(
        lines
            .iter()
            .any(|line| line["level"] == "WARN" && line["topic"] == TOPIC && line["offset"].is_number())
    );
}

#[test]
fn stops_when_most_records_are_bad_and_retries_them_once_mended() {
    let (broker, pawl) = (Mock::start(), Pawl::new());
    let without_kind =
        |i| String::from_utf8(event(&format!("c-{i}"))).unwrap().replace(r#""kind":"rework","#, "").into();
    let mut payloads: Vec<Vec<u8>> = (0..150).map(without_kind).collect();
    payloads.push(b"never JSON".into());
    broker.produce(&payloads);

    let mut server = consume(&pawl, &broker.section());
    assert_eq!(server.ended().code(), Some(2));
    assert!(server.log().contains("Kafka records were rejected"));
    assert!(broker.committed() < 100);

    let mut server = consume(&pawl, &format!("{}max_rejected_share = 1.0", broker.section()));
    wait_for("the offsets", || (broker.committed() == 151).then_some(()));
    assert!(server.stop().success());
    assert!(
        pawl.run(&["dead-letters", "list"])
            .ok()
            .contains("pawl-events, partition 1, offset 0: missing field `kind`")
    );

    pawl.configure(&format!("{}[ingest]\nkind = \"failure\"", broker.section()));
    let retried = pawl.run(&["dead-letters", "retry"]);
    assert_eq!(
        (retried.code, retried.stdout.as_str()),
        (1, "accepted 150, rejected again 1, no longer in Kafka 0\n")
    );
    wait_for_status(&pawl, "cases", 150);
    wait_for_status(&pawl, "dead_letters", 1);

    let emptied = Mock::start();
    pawl.configure(&emptied.section());
    assert_eq!(
        pawl.run(&["dead-letters", "retry"]).stdout,
        "accepted 0, rejected again 0, no longer in Kafka 1\n"
    );
}

#[test]
fn doctor_tries_each_part_and_prints_no_secret() {
    let (broker, pawl) = (Mock::start(), Pawl::new());
    pawl.configure(&broker.section());
    let said = pawl.run(&["doctor"]).ok();
    assert!(
        said.contains("ok      Kafka: pawl-events has 6 partitions") && said.contains("384 dimensions"),
        "{said}"
    );

    let wrong = "topics = [\"absent\"]\n[embedding]\nfolder = \"nowhere\"\n[database]\nurl = \"postgres://u:hunter2@localhost/x?host=/nowhere\"";
    pawl.configure(&(broker.section() + wrong));
    let ran = pawl.run(&["doctor"]);
    let failed: Vec<_> =
        ran.stdout.lines().filter_map(|line| line.strip_prefix("FAILED  ")?.split(':').next()).collect();
    assert_eq!((ran.code, failed), (2, vec!["database", "Kafka", "embedding model"]));
    assert!(!(ran.stdout + &ran.stderr).contains("hunter2"));
}

/// No broker here accepts OAUTHBEARER, so this goes as far as librdkafka taking the token.
#[test]
fn asks_for_an_oauth_token_with_the_client_credentials() {
    let requests = Arc::new(Mutex::new(Vec::new()));
    let seen = requests.clone();
    let issue = async move |headers: HeaderMap, form: String| {
        seen.lock().unwrap().push((headers["authorization"].clone(), form));
        axum::Json(json!({"access_token": "t0ken", "token_type": "Bearer", "expires_in": 3600}))
    };
    let (url, _issuer) = local_server(axum::Router::new().fallback(issue));

    let (broker, pawl) = (Mock::start(), Pawl::new());
    let oauth = format!(
        "sasl = \"OAUTHBEARER\"\ntls = false\nusername = \"id\"\npassword = \"hunter2\"\noauth_scope = \"kafka\"\noauth_token_url = \"{url}\""
    );
    let server = consume(&pawl, &(broker.section() + &oauth));
    // librdkafka connects only once it has a token.
    server.wait_for_log("SASL");
    let (authorization, form) = requests.lock().unwrap()[0].clone();
    assert_eq!(
        (authorization.to_str().unwrap(), &*form),
        ("Basic aWQ6aHVudGVyMg==", "grant_type=client_credentials&scope=kafka")
    );
    assert!(!server.log().contains("hunter2") && !server.log().contains("t0ken"));
}

/// Makes NAME.pem and NAME.key in the broker's folder.
fn certify(broker: &Nisshi, name: &str) {
    let arguments = format!(
        "req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN={name} -addext subjectAltName=IP:127.0.0.1 -keyout {name}.key -out {name}.pem"
    );
    let made =
        Command::new("openssl").args(arguments.split(' ')).current_dir(&broker.folder).output().unwrap();
    assert!(made.status.success());
}

/// nisshi does not ask clients for certificates, so a proxy before it does.
#[test]
#[ignore = "needs nisshi and socat"]
fn presents_a_client_certificate() {
    let (mut broker, pawl, port) = (Nisshi::start(), Pawl::new(), broker::free_port());
    broker.produce(&[event("a"), event("b")]);
    ["broker", "client", "stranger"].into_iter().for_each(|name| certify(&broker, name));
    broker.go_down();
    broker.proxy_port = Some(port);
    broker.come_back();
    let listen = format!(
        "OPENSSL-LISTEN:{port},bind=127.0.0.1,fork,reuseaddr,cert=broker.pem,key=broker.key,cafile=client.pem,verify=1"
    );
    // Under `timeout`, so that it ends even if the test fails.
    let mut proxy = Command::new("timeout");
    proxy.args(["--foreground", "120", "socat", &listen, &format!("TCP:{}", broker.address())]);
    let mut proxy =
        proxy.current_dir(&broker.folder).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();

    let section = |name: &str| {
        let [authority, certificate, key] =
            ["broker.pem".into(), format!("{name}.pem"), format!("{name}.key")]
                .map(|file| broker.folder.path().join(file));
        format!(
            "[kafka]\nbrokers = \"127.0.0.1:{port}\"\ntls_ca = {authority:?}\ntls_certificate = {certificate:?}\ntls_key = {key:?}"
        )
    };
    let _server = consume(&pawl, &section("client"));
    wait_for_status(&pawl, "cases", 2);
    pawl.configure(&section("stranger"));
    let said = pawl.run(&["doctor"]).stdout;
    assert!(said.contains("FAILED  Kafka"), "{said}");
    Command::new("kill").arg(proxy.id().to_string()).status().and_then(|_| proxy.wait()).unwrap();
}

#[test]
#[ignore = "needs nisshi"]
fn signs_in_with_scram_over_tls() {
    let (mut broker, pawl) = (Nisshi::start(), Pawl::new());
    broker.administer(&["user", "create", "pawl", "hunter2"]);
    broker.produce(&[event("a"), event("b")]);
    certify(&broker, "broker");
    broker.go_down();
    broker.options = vec!["--authentication", "--cert", "broker.pem", "--key", "broker.key"];
    broker.come_back();

    let section = |password: &str, trust: bool| {
        let authority = format!("tls_ca = {:?}", broker.folder.path().join("broker.pem"));
        let sasl = format!("sasl = \"SCRAM-SHA-512\"\nusername = \"pawl\"\npassword = \"{password}\"\n");
        broker.section() + &sasl + if trust { &authority } else { "" }
    };
    for (section, cause) in [(section("hunter2", false), "certificate"), (section("wrong", true), "auth")] {
        pawl.configure(&section);
        let said = pawl.run(&["doctor"]).stdout.to_lowercase();
        assert!(said.lines().any(|line| line.starts_with("failed  kafka") && line.contains(cause)), "{said}");
    }
    let _server = consume(&pawl, &section("hunter2", true));
    wait_for_status(&pawl, "cases", 2);
}
