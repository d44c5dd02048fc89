//! Formats that teams already have, from files, over HTTP and from Kafka.

mod clients;
mod files;
mod http;
mod privacy;
mod registry;

use std::collections::BTreeMap;

use pawl_schemas::{Event, Exchange, Role};

use crate::binary::Pawl;
use crate::server::Server;

/// What the samples say about their customer.
const PERSONAL: [&str; 3] = ["mirela", "postbox-mail", "customer-9"];

fn sample_path(name: &str) -> String {
    format!("{}/../ingest/samples/{name}", env!("CARGO_MANIFEST_DIR"))
}

fn sample(name: &str) -> Vec<u8> {
    std::fs::read(sample_path(name)).unwrap()
}

/// The samples' mappings.
fn mappings() -> String {
    String::from_utf8(sample("pawl.toml")).unwrap()
}

fn cases(pawl: &Pawl) -> BTreeMap<String, Event> {
    let events = pawl.run(&["cases", "export"]).json_lines().into_iter();
    events
        .map(|event| serde_json::from_value::<Event>(event).unwrap())
        .map(|event| (event.id.clone(), event))
        .collect()
}

/// The outcome, then each message but the user's first, whose stand-ins vary.
fn outline(event: &Event) -> String {
    let exchanges = Exchange::all(&event.messages);
    let mut parts = vec![event.kind.to_string()];
    for (step, message) in event.messages.iter().enumerate() {
        match (message.role, message.text()) {
            (Role::User, text) if text.contains("Please collect my fridge") => parts.push("request".into()),
            (Role::User | Role::Assistant, text) if !text.is_empty() => parts.push(text.into()),
            _ => {}
        }
        for exchange in exchanges.iter().filter(|exchange| exchange.step == step) {
            let (action, result) = (exchange.call.action(), exchange.result.map(|(_, result)| result.text()));
            parts.push(format!("{}{} -> {}", action.name, action.arguments, result.unwrap_or_default()));
        }
    }
    parts.join(" | ")
}

const FAILED_BOOKING: &str =
    r#"book_pickup{"day":"Friday"} -> Error: no van on Friday | Your pickup is booked."#;

fn assert_has_the_traced_conversations(pawl: &Pawl) {
    let cases = cases(pawl);
    assert_eq!(cases.keys().collect::<Vec<_>>(), ["otel-1", "otel-2"]);
    assert_eq!(
        outline(&cases["otel-1"]),
        format!("failure | request | Which day? | Friday. | {FAILED_BOOKING}")
    );
    assert_eq!(
        outline(&cases["otel-2"]),
        "escalation | request | transfer_to_human{} -> queued | A colleague will help."
    );
    assert_eq!((cases["otel-1"].agent(), cases["otel-1"].versions["model"].as_str()), ("rentals", "m-1"));
    assert!(cases["otel-1"].reason.as_ref().unwrap().starts_with("Scored fail for task_completion."));
}

/// `pawl serve`, taking events only, with a token that may send them.
struct Door {
    server: Server,
    token: String,
}

impl Door {
    fn open(pawl: &Pawl) -> Self {
        let token = pawl.run(&["tokens", "create", "producer", "--role", "ingest"]).ok().trim().into();
        Self { server: pawl.serve(&["--roles", "ingest"]), token }
    }

    fn post(&self, path: &str, headers: &[(&str, &str)], body: &[u8]) -> (u16, String) {
        let request =
            ureq::post(format!("{}{path}", self.server.url)).config().http_status_as_error(false).proxy(None);
        let request = request.build().header("Authorization", format!("Bearer {}", self.token));
        let mut response = headers
            .iter()
            .fold(request, |request, &(name, value)| request.header(name, value))
            .send(body)
            .unwrap();
        (
            response.status().as_u16(),
            String::from_utf8_lossy(&response.body_mut().read_to_vec().unwrap()).into(),
        )
    }
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    std::io::Write::write_all(&mut file, bytes).unwrap();
    std::process::Command::new("gzip").arg("-c").arg(file.path()).output().unwrap().stdout
}
