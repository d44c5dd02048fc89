//! Recognises each record's format, and adapts it to whole events or to fragments of a case.
//!
//! Everything here handles raw text and stores nothing. A cause names a place and a fault, and never a value.

pub(crate) mod envelope;
mod event;
mod fields;
#[cfg(test)]
mod fuzz;
pub(crate) mod mapping;
#[cfg(test)]
pub(crate) mod testing;
mod time;
pub(crate) mod traces;
mod transcript;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use chrono::{DateTime, Utc};
use pawl_redact::Key;
use pawl_schemas::Event;
use pawl_schemas::case::{Part, Step};
use serde_json::Value;

use crate::json::{self, MAX_NESTING};
use crate::record::Body;
use crate::{Defaults, MAX_BATCH_BYTES, MAX_RECORD_BYTES, Record, Settings, too_large};
use envelope::{Schemas, cloud_events, confluent};
use fields::Fields;
use mapping::Mapping;
use traces::{langfuse, otlp};

const MAX_ITEMS: usize = 100_000;

/// What was assumed or left out on the way, for the person who runs the ingest. No note holds case text.
pub type Notes = BTreeSet<String>;

/// What one record says about one case.
#[derive(Default)]
pub(crate) struct Item {
    /// The case's raw id, or an alias of it.
    pub id: String,
    /// The ids of the case's traces.
    pub traces: Vec<String>,
    /// The keyed hashes of its model responses' ids.
    pub responses: Vec<String>,
    /// Whole events have no step.
    pub pieces: Vec<(Option<Step>, Event)>,
    /// It is no sign of an agent's work by itself, as with the web request around that work.
    pub only_if_known: bool,
}

impl Item {
    fn new(step: Option<Step>, event: Event) -> Self {
        Self { id: event.id.clone(), pieces: vec![(step, event)], ..Self::default() }
    }
}

/// Empty for a record that is in order but holds nothing for Pawl.
pub(crate) type Items = Vec<Result<Item, String>>;

#[derive(Clone)]
pub(crate) struct Formats {
    pub settings: Arc<Settings>,
    pub defaults: Defaults,
    pub key: Key,
}

impl Formats {
    pub fn read(&self, record: &Record, schemas: &Schemas) -> (Items, Notes) {
        let reading = Reading { formats: self, record, notes: RefCell::default() };
        let items = reading.record(schemas).unwrap_or_else(|cause| vec![Err(cause)]);
        (items, reading.notes.into_inner())
    }

    /// The mapping that was asked for, or else all.
    pub fn mappings(&self) -> impl Iterator<Item = &Mapping> {
        let asked_for =
            |mapping: &&Mapping| self.defaults.mapping.as_ref().is_none_or(|name| *name == mapping.name);
        self.settings.mappings.iter().filter(asked_for)
    }
}

/// One record being read.
struct Reading<'a> {
    formats: &'a Formats,
    record: &'a Record,
    notes: RefCell<Notes>,
}

impl Reading<'_> {
    fn record(&self, schemas: &Schemas) -> Result<Items, String> {
        let bytes = match &self.record.body {
            Body::Bytes(bytes) => bytes,
            Body::Unreadable(cause) => return Err(cause.clone()),
            Body::Row(row) => {
                let cells = Value::Object(row.cells.clone());
                return Ok(self.mapped(row.mappings.iter(), &cells));
            }
        };
        if bytes.len() > if otlp::may_be(bytes) { MAX_BATCH_BYTES } else { MAX_RECORD_BYTES } {
            return Err(too_large());
        }
        let value = match confluent::unframe(self.record)? {
            Some((id, payload)) => schemas.decode(id, payload)?,
            None if bytes.starts_with(b"\n")
                && let Some(items) = otlp::from_protobuf(bytes, self) =>
            {
                return Ok(items);
            }
            None if bytes.starts_with(b"\n") && str::from_utf8(bytes).is_err() => {
                return Err("neither JSON nor valid OTLP protobuf".into());
            }
            None => json::value(bytes)?,
        };
        if json::nesting(&value) > MAX_NESTING {
            return Err(format!("the record nests deeper than the limit of {MAX_NESTING}"));
        }
        self.value(cloud_events::with_headers(value, self.record))
    }

    fn value(&self, value: Value) -> Result<Items, String> {
        let mut fields = match value {
            Value::Object(fields) => fields,
            Value::Array(items) if items.len() > MAX_ITEMS => {
                return Err(format!("the record lists more than the limit of {MAX_ITEMS} items"));
            }
            Value::Array(items) => return Ok(self.list(items)),
            _ => return Err("expected an event, which is a JSON object".into()),
        };
        let topic = self.record.topic.as_ref();
        let is_chosen = |mapping: &&Mapping| {
            self.formats.defaults.mapping.is_some()
                || topic.is_some_and(|topic| mapping.topics.contains(topic))
        };
        let mut chosen = self.formats.mappings().filter(is_chosen).peekable();
        if chosen.peek().is_none() && event::is_complete(&fields) {
            return Ok(vec![event::read(fields, self).map(|event| Item::new(None, event))]);
        }
        if let Some(data) = cloud_events::data(&mut fields)? {
            return self.value(data);
        }
        if let Some(inner) = wrapped(&mut fields) {
            return self.value(inner);
        }

        let mut value = Value::Object(fields);
        if chosen.peek().is_some() {
            return Ok(self.mapped(chosen, &value));
        }
        if let Some(items) = otlp::from_json(&mut value, self) {
            return items;
        }
        let fits = |mapping: &&Mapping| {
            (mapping.topics.is_empty() || topic.is_none()) && mapping.finds_its_fields(&value)
        };
        let fitting: Vec<_> = self.formats.mappings().filter(fits).collect();
        if !fitting.is_empty() {
            return Ok(self.mapped(fitting, &value));
        }
        langfuse::read(&value, self).unwrap_or_else(|| {
            let fields = std::mem::take(value.as_object_mut().expect("it was made from an object"));
            Ok(vec![event::read(fields, self).map(|event| Item::new(None, event))])
        })
    }

    /// Reads a record with the first of `mappings` whose `when` it meets.
    fn mapped<'a>(&self, mappings: impl IntoIterator<Item = &'a Mapping>, record: &Value) -> Items {
        let mapping = mappings.into_iter().find(|mapping| mapping.takes(record));
        mapping.map(|mapping| mapping.apply(record, self)).into_iter().collect()
    }

    fn list(&self, values: Vec<Value>) -> Items {
        let items = |(index, value)| {
            let items = self.value(value).unwrap_or_else(|cause| vec![Err(cause)]);
            items.into_iter().map(move |item| item.map_err(|cause| format!("item {}: {cause}", index + 1)))
        };
        values.into_iter().enumerate().flat_map(items).collect()
    }

    fn note(&self, note: impl Into<String>) {
        self.notes.borrow_mut().insert(note.into());
    }

    /// A step with nothing known but its part and time.
    fn step(&self, part: Part, ended_at: DateTime<Utc>) -> Step {
        let (trace, name, parent) = Default::default();
        Step { part, trace, name, parent, ended_at, position: self.record.position, inputs: 0, kept: None }
    }

    /// What a step is stored under: a name may be made from a message's text, and steps are not redacted.
    fn step_name(&self, raw: &str) -> String {
        if raw.is_empty() {
            String::new()
        } else {
            self.formats.key.hash("step", raw.as_bytes())[..16].into()
        }
    }
}

/// The list in a page of an API's answer, or the record in Kafka Connect's JSON.
fn wrapped(fields: &mut serde_json::Map<String, Value>) -> Option<Value> {
    if fields.len() == 2 && fields.contains_key("schema") {
        return fields.remove("payload");
    }
    let is_page = |name: &str, value: &Value| {
        value.is_array()
            && fields::listed("data events items results records rows cases tickets traces", name)
    };
    let names_a_record =
        |name: &String| name.to_lowercase().ends_with("id") && !fields::same_name(name, "request_id");
    if fields.keys().any(names_a_record) || fields.field("occurred_at trace").is_some() {
        return None;
    }
    fields.iter_mut().find(|(name, value)| is_page(name, value)).map(|(_, value)| value.take())
}
