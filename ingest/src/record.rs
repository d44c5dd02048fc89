//! What a source hands to the intake.

/// One Kafka record, line of a file or request body, in any format that Pawl reads.
#[derive(Debug, Clone)]
pub struct Record {
    /// Or why its source could not read it.
    pub(crate) bytes: Result<Vec<u8>, String>,
    headers: Vec<(String, Vec<u8>)>,
    pub topic: Option<String>,
}

impl Record {
    pub fn new(bytes: impl Into<Vec<u8>>) -> Self {
        Ok(bytes.into()).into()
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
}

impl From<Result<Vec<u8>, String>> for Record {
    fn from(bytes: Result<Vec<u8>, String>) -> Self {
        Self { bytes, headers: Vec::new(), topic: None }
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
        self.bytes += record.bytes.as_ref().map_or(0, Vec::len);
        self.positions.push(position);
        self.records.push(record);
    }

    /// Large enough to spread the cost of a commit, small enough to bound memory.
    pub fn is_full(&self) -> bool {
        self.records.len() >= 2_000 || self.bytes >= 4 << 20
    }
}
