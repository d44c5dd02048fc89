//! The client of a Confluent-compatible schema registry.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use ureq::tls::{RootCerts, TlsConfig};

use super::avro;
use super::confluent::{SchemaId, unframe};
use crate::{Record, Settings, json};

const MOST_SCHEMAS_KEPT: usize = 1_000;
const MOST_REFERENCES: usize = 100;

enum Schema {
    Avro(avro::Reader),
    Json,
    /// With the cause for which its records are rejected.
    Unusable(String),
}

/// The schemas that one batch needs.
#[derive(Default)]
pub(crate) struct Schemas(HashMap<SchemaId, Arc<Schema>>);

impl Schemas {
    pub(in crate::formats) fn decode(&self, id: SchemaId, payload: &[u8]) -> Result<Value, String> {
        match self.0.get(&id).filter(|_| !is_json(payload)).map(AsRef::as_ref) {
            None | Some(Schema::Json) => json::value(payload),
            Some(Schema::Avro(reader)) => {
                reader.read(payload).ok_or_else(|| format!("it does not fit Avro schema {id}"))
            }
            Some(Schema::Unusable(cause)) => Err(cause.clone()),
        }
    }

    #[cfg(test)]
    pub fn with_avro(id: u32, schema: &str) -> Self {
        let reader = avro::Reader::new(schema, &[]).unwrap();
        Self([(SchemaId::Number(id), Arc::new(Schema::Avro(reader)))].into())
    }
}

/// In Avro a brace would be a negative length or index.
fn is_json(payload: &[u8]) -> bool {
    matches!(payload, [b'{', b'"' | b' ' | b'\r' | b'\n', ..])
}

pub(crate) struct Registry {
    settings: Arc<Settings>,
    agent: ureq::Agent,
    /// A schema never changes once it has an id.
    cache: Mutex<HashMap<SchemaId, Arc<Schema>>>,
}

impl Registry {
    pub fn new(settings: Arc<Settings>) -> Self {
        let agent = ureq::Agent::config_builder()
            .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
            .timeout_global(Some(Duration::from_secs(10)))
            .http_status_as_error(false)
            .build();
        Self { settings, agent: agent.into(), cache: Mutex::default() }
    }

    /// Blocks. An error is the registry's, and no fault of the records.
    pub fn schemas(&self, records: &[Record]) -> Result<Schemas, String> {
        let cache = || self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        let mut schemas = HashMap::new();
        for (id, payload) in records.iter().filter_map(|record| unframe(record).ok()?) {
            if is_json(payload) || schemas.contains_key(&id) {
                continue;
            }
            let cached = cache().get(&id).cloned();
            let schema = cached.map_or_else(|| self.fetch(id).map(Arc::new), Ok)?;
            let mut cache = cache();
            if cache.len() >= MOST_SCHEMAS_KEPT {
                cache.clear();
            }
            // One that is missing now may be registered later.
            if !matches!(*schema, Schema::Unusable(_)) {
                cache.insert(id, schema.clone());
            }
            schemas.insert(id, schema);
        }
        Ok(Schemas(schemas))
    }

    fn fetch(&self, id: SchemaId) -> Result<Schema, String> {
        let unusable = |cause: &str| Ok(Schema::Unusable(format!("it is framed with schema {id}, {cause}")));
        if self.settings.registry_url.is_none() {
            return unusable("and `ingest.registry_url` is not set");
        }
        let folder = if matches!(id, SchemaId::Number(_)) { "ids" } else { "guids" };
        let Some(found) = self.get(&format!("schemas/{folder}/{id}"))? else {
            return unusable("which the registry does not have");
        };
        match found["schemaType"].as_str().unwrap_or("AVRO") {
            "JSON" => return Ok(Schema::Json),
            "AVRO" => {}
            _ => return unusable("which is neither Avro nor JSON"),
        }
        let mut references = Vec::new();
        if !self.add_references(&found, &mut references, &mut Vec::new())? {
            return unusable("whose references the registry does not have");
        }
        match avro::Reader::new(found["schema"].as_str().unwrap_or_default(), &references) {
            Some(reader) => Ok(Schema::Avro(reader)),
            None => unusable("which is not valid Avro"),
        }
    }

    /// Adds the schemas that `schema` refers to, each once and after those that it needs. False if one is missing.
    fn add_references(
        &self,
        schema: &Value,
        texts: &mut Vec<String>,
        names: &mut Vec<Value>,
    ) -> Result<bool, String> {
        for reference in schema["references"].as_array().into_iter().flatten() {
            if names.contains(&reference["name"]) {
                continue;
            }
            names.push(reference["name"].clone());
            let subject =
                utf8_percent_encode(reference["subject"].as_str().unwrap_or_default(), NON_ALPHANUMERIC);
            let version = reference["version"].as_i64().unwrap_or(-1);
            match self.get(&format!("subjects/{subject}/versions/{version}?deleted=true"))? {
                Some(found)
                    if names.len() <= MOST_REFERENCES && self.add_references(&found, texts, names)? =>
                {
                    texts.extend(found["schema"].as_str().map(String::from));
                }
                _ => return Ok(false),
            }
        }
        Ok(true)
    }

    /// `None` only when the registry itself says that there is no such thing: a wrong URL must not cost records.
    fn get(&self, path: &str) -> Result<Option<Value>, String> {
        let Settings { registry_url: url, registry_username: username, registry_password: password, .. } =
            &*self.settings;
        let mut request =
            self.agent.get(format!("{}/{path}", url.as_deref().unwrap_or_default().trim_end_matches('/')));
        if let Some(username) = username {
            let credentials =
                BASE64_STANDARD.encode(format!("{username}:{}", password.as_deref().unwrap_or_default()));
            request = request.header("Authorization", format!("Basic {credentials}"));
        }
        let mut response = request.call().map_err(|error| match error {
            // The URL may hold a password.
            ureq::Error::BadUri(_) | ureq::Error::Http(_) => "`ingest.registry_url` is not a URL".to_owned(),
            error => format!("cannot be reached: {error}"),
        })?;
        let body: Value = response.body_mut().read_json().unwrap_or_default();
        match (response.status().as_u16(), body["error_code"].as_u64()) {
            (200, _) if body["schema"].is_string() => Ok(Some(body)),
            (404, Some(40401..=40403)) => Ok(None),
            (status @ (401 | 403), _) => Err(format!("it refused the username and password ({status})")),
            (status, _) => Err(format!("it answered {status} and no schema; check `ingest.registry_url`")),
        }
    }
}
