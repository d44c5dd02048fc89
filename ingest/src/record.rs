//! What a source hands to the intake.

use std::sync::Arc;

use serde_json::{Map, Value};

use crate::formats::mapping::Mapping;

/// One Kafka record, line or row of a file, or request body, in any format that Pawl reads.
/// Not `Debug`: it holds raw text.
#[derive(Clone)]
pub struct Record {
    pub(crate) body: Body,
    headers: Vec<(String, Vec<u8>)>,
    pub(crate) topic: Option<String>,
    /// Its place in its file, which orders messages that have the same time.
    pub(crate) position: u64,
}

#[derive(Clone)]
pub(crate) enum Body {
    Bytes(Vec<u8>),
    Row(Row),
    /// Why its source could not read it.
    Unreadable(String),
}

#[derive(Clone)]
pub(crate) struct Row {
    /// By column name, without the blank ones.
    pub cells: Map<String, Value>,
    /// Those that fit its table's header.
    pub mappings: Arc<[Mapping]>,
    /// How often its ticket has had the same row before, as when a customer says "yes" twice.
    pub repeat: u32,
    pub bytes: usize,
}

impl Record {
    pub fn new(bytes: impl Into<Vec<u8>>) -> Self {
        Self::at(0, Body::Bytes(bytes.into()))
    }

    pub(crate) fn at(position: usize, body: Body) -> Self {
        Self { body, headers: Vec::new(), topic: None, position: position as u64 }
    }

    /// Adds a Kafka or HTTP header. Those that say nothing about the format are ignored.
    pub fn with_header(mut self, name: &str, value: &[u8]) -> Self {
        self.headers.push((name.to_ascii_lowercase(), value.to_vec()));
        self
    }

    /// A topic can choose a field mapping.
    pub fn with_topic(self, topic: &str) -> Self {
        Self { topic: Some(topic.into()), ..self }
    }

    /// Names are in lower case.
    pub(crate) fn headers(&self) -> impl DoubleEndedIterator<Item = (&str, &[u8])> {
        self.headers.iter().map(|(name, value)| (name.as_str(), value.as_slice()))
    }
}

/// Records gathered for one transaction, each with its position in the source.
pub struct Batch<Position> {
    pub positions: Vec<Position>,
    pub records: Vec<Record>,
    bytes: usize,
}

impl<Position> Default for Batch<Position> {
    fn default() -> Self {
        Self { positions: Vec::new(), records: Vec::new(), bytes: 0 }
    }
}

impl<Position> Batch<Position> {
    pub fn push(&mut self, position: Position, record: Record) {
        self.bytes += match &record.body {
            Body::Bytes(bytes) => bytes.len(),
            Body::Row(row) => row.bytes,
            Body::Unreadable(_) => 0,
        };
        self.positions.push(position);
        self.records.push(record);
    }

    /// Large enough to spread the cost of a commit, small enough to bound memory.
    pub fn is_full(&self) -> bool {
        self.records.len() >= 6_000 || self.bytes >= 4 << 20
    }
}
