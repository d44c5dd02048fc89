//! A schema registry on loopback, with the few routes that serializers and Pawl use.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use axum::body::Bytes;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use super::*;
use crate::broker::{Broker, Mock};
use crate::server::{local_server, wait_for};

pub struct Registry {
    pub url: String,
    schemas: Arc<Mutex<Vec<Value>>>,
    is_down: Arc<AtomicBool>,
    _runtime: Runtime,
}

impl Registry {
    pub fn start() -> Self {
        let (schemas, is_down) = (Arc::new(Mutex::new(Vec::new())), Arc::new(AtomicBool::new(false)));
        let (kept, down) = (schemas.clone(), is_down.clone());
        let handle = move |method: Method, uri: Uri, headers: HeaderMap, body: Bytes| async move {
            let found = match headers.get("authorization") {
                _ if down.load(Ordering::SeqCst) => return (StatusCode::BAD_GATEWAY, Json(Value::Null)),
                Some(given) if given == "Basic a2V5OnNlY3JldA==" => {
                    answer(&mut kept.lock().unwrap(), &method, uri.path(), &body)
                }
                _ => return (StatusCode::UNAUTHORIZED, Json(Value::Null)),
            };
            let missing = (StatusCode::NOT_FOUND, Json(json!({"error_code": 40403, "message": "not found"})));
            found.map_or(missing, |schema| (StatusCode::OK, Json(schema)))
        };
        let (url, runtime) = local_server(Router::new().fallback(handle));
        Self { url, schemas, is_down, _runtime: runtime }
    }

    pub fn section(&self) -> String {
        format!(
            "[ingest]\nregistry_url = \"{}\"\nregistry_username = \"key\"\nregistry_password = \"secret\"\n",
            self.url
        )
    }

    /// Registers a schema of five strings, and frames a record of it.
    pub fn avro(&self, fields: [(&str, &str); 5]) -> Vec<u8> {
        let schema = json!({"type": "record", "name": "E", "fields": fields.map(|(name, _)| json!({"name": name, "type": "string"}))});
        let body = json!({"schema": schema.to_string()}).to_string();
        let registered =
            answer(&mut self.schemas.lock().unwrap(), &Method::POST, "/subjects/e/versions", body.as_bytes());
        // One byte of zigzag holds a length below 64.
        let strings = fields
            .iter()
            .flat_map(|(_, text)| [&[u8::try_from(text.len() * 2).unwrap()], text.as_bytes()].concat());
        [0, 0, 0, 0, registered.unwrap()["id"].as_u64().unwrap() as u8].into_iter().chain(strings).collect()
    }
}

fn answer(schemas: &mut Vec<Value>, method: &Method, path: &str, body: &[u8]) -> Option<Value> {
    let path: Vec<_> = path.split('/').map(|part| part.replace("%2F", "/")).collect();
    let with = |name: &str, value: &str| {
        schemas.iter().find(|schema| schema[name].to_string().trim_matches('"') == value).cloned()
    };
    match path.iter().map(String::as_str).collect::<Vec<_>>()[1..] {
        ["subjects", subject, "versions"] if method == Method::POST => {
            let (mut schema, id) = (serde_json::from_slice::<Value>(body).ok()?, schemas.len() + 1);
            (schema["id"], schema["subject"], schema["version"]) = (json!(id), json!(subject), json!(1));
            schema["guid"] = json!(format!("0a000000-0000-4000-8000-{id:012}"));
            schemas.push(schema.clone());
            Some(schema)
        }
        ["subjects", subject, "versions", "1"] => with("subject", subject),
        ["schemas", "ids", id] => with("id", id),
        ["schemas", "guids", guid] => with("guid", guid),
        _ => None,
    }
}

#[test]
fn a_registry_that_is_down_is_waited_for_and_only_an_unknown_schema_is_rejected() {
    let (pawl, broker, registry) = (Pawl::new(), Mock::start(), Registry::start());
    pawl.configure(&(broker.section() + &registry.section()));
    let record = registry.avro([
        ("id", "a"),
        ("occurredAt", "1795511640"),
        ("kind", "REWORK"),
        ("input", "Hi"),
        ("output", "No"),
    ]);
    registry.is_down.store(true, Ordering::SeqCst);
    broker.produce(&[record.clone(), [&[0, 0, 0, 0, 9], &record[5..]].concat(), record[..12].into()]);

    let server = pawl.serve(&["--roles", "ingest"]);
    server.wait_for_log("schema registry: it answered 502");
    assert!(cases(&pawl).is_empty());
    registry.is_down.store(false, Ordering::SeqCst);
    assert_eq!(outline(&wait_for("the case", || cases(&pawl).remove("a"))), "rework | Hi | No");
    server.wait_for_log("schema 9, which the registry does not have");
    server.wait_for_log("does not fit Avro schema 1");
}
