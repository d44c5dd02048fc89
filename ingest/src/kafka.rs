//! The Kafka consumer. An offset is stored only after its record's outcome is committed to the database, so a
//! crash repeats work and never loses it; repeated events are duplicates, which change nothing.

use std::collections::HashMap;
use std::time::Duration;

use pawl_store::Store;
use pawl_store::dead_letters::DeadLetter;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::consumer::{Consumer, ConsumerContext, StreamConsumer};
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::{ClientConfig, ClientContext, Message};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep, timeout_at};
use tokio_util::sync::CancellationToken;
use tracing::{info, warn};

use crate::Defaults;
use crate::intake::{Batch, Counts, Outcome, ingest};

/// How long a batch waits for more records after its first.
const LINGER: Duration = Duration::from_millis(100);
const LONGEST_RETRY_WAIT: Duration = Duration::from_secs(15);

/// Where `pawl serve` reads events from.
#[derive(Debug, Clone, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// `host:port`, or several with commas between. Without it no consumer runs.
    pub brokers: Option<String>,
    /// The topics that carry events.
    pub topics: Vec<String>,
    /// The consumer group. Workers that share a database must share it.
    pub group: String,
    /// How long a dead worker keeps its partitions.
    pub session_timeout_seconds: u32,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            brokers: None,
            topics: vec!["pawl-events".into()],
            group: "pawl".into(),
            session_timeout_seconds: 45,
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no Kafka brokers are configured")]
    NoBrokers,
    #[error("Kafka: {0}")]
    Client(KafkaError),
}

struct Position {
    topic: String,
    partition: i32,
    offset: i64,
}

pub struct EventConsumer {
    consumer: StreamConsumer<Logging>,
    store: Store,
}

impl EventConsumer {
    pub fn subscribe(settings: &Settings, store: Store) -> Result<Self, Error> {
        let session_ms = u64::from(settings.session_timeout_seconds) * 1000;
        let consumer: StreamConsumer<Logging> = ClientConfig::new()
            .set("bootstrap.servers", settings.brokers.as_deref().ok_or(Error::NoBrokers)?)
            .set("client.id", "pawl")
            .set("group.id", &settings.group)
            .set("group.protocol", "classic")
            .set("partition.assignment.strategy", "cooperative-sticky")
            .set("session.timeout.ms", session_ms.to_string())
            .set("heartbeat.interval.ms", (session_ms / 6).min(3000).to_string())
            .set("enable.auto.offset.store", "false")
            .set("auto.offset.reset", "earliest")
            .set("isolation.level", "read_committed")
            // The defaults leave the consumer idle for a second whenever its queue has been full,
            // and for five minutes when it starts before its topic exists.
            .set("fetch.queue.backoff.ms", "10")
            .set("topic.metadata.refresh.interval.ms", "10000")
            .set_log_level(RDKafkaLogLevel::Warning)
            .create_with_context(Logging)
            .map_err(Error::Client)?;
        let topics: Vec<&str> = settings.topics.iter().map(String::as_str).collect();
        consumer.subscribe(&topics).map_err(Error::Client)?;
        Ok(Self { consumer, store })
    }

    /// Consumes until `stop`, finishing the batch in hand. `progress` gets the running totals after each commit.
    pub async fn run(
        self,
        stop: CancellationToken,
        mut progress: impl FnMut(Counts),
    ) -> Result<Counts, Error> {
        let mut totals = Counts::default();
        while let Some(batch) = stop.run_until_cancelled(self.next_batch()).await {
            let batch = batch?;
            let Some(outcomes) = self.commit_patiently(&batch.events, &stop).await else { break };
            outcomes.iter().for_each(|outcome| totals.add(outcome));
            for ((topic, partition), offset) in batch.last_offsets {
                // Refused when the partition has moved to another worker, which will see duplicates.
                if let Err(error) = self.consumer.store_offset(&topic, partition, offset) {
                    info!(topic, partition, "offset not stored: {error}");
                }
            }
            progress(totals);
        }
        // Closing commits the stored offsets and leaves the group; it blocks.
        let closing = tokio::task::spawn_blocking(move || drop(self.consumer));
        if tokio::time::timeout(Duration::from_secs(10), closing).await.is_err() {
            warn!("Kafka did not confirm the last offsets; their events will be read again as duplicates");
        }
        Ok(totals)
    }

    async fn next_batch(&self) -> Result<Fetched, Error> {
        let mut fetched = Fetched::default();
        let mut deadline = None;
        while !fetched.events.is_full() {
            let received = match deadline {
                None => self.consumer.recv().await,
                Some(deadline) => match timeout_at(deadline, self.consumer.recv()).await {
                    Ok(received) => received,
                    Err(_) => break,
                },
            };
            match received {
                Ok(message) => {
                    deadline.get_or_insert_with(|| Instant::now() + LINGER);
                    fetched.add(&message);
                }
                Err(error @ KafkaError::MessageConsumptionFatal(_)) => return Err(Error::Client(error)),
                Err(error) if is_connection_error(&error) => {}
                Err(error) => warn!("Kafka: {error}"),
            }
        }
        Ok(fetched)
    }

    /// A database that fails is no fault of the records: waits and tries again. `None` when told to stop.
    async fn commit_patiently(
        &self,
        batch: &Batch<Position>,
        stop: &CancellationToken,
    ) -> Option<Vec<Outcome>> {
        let mut wait = Duration::from_millis(250);
        loop {
            match self.commit(batch).await {
                Ok(outcomes) => return Some(outcomes),
                Err(error) => warn!("cannot store events, and will try again in {wait:?}: {error}"),
            }
            stop.run_until_cancelled(sleep(wait)).await?;
            wait = (wait * 2).min(LONGEST_RETRY_WAIT);
        }
    }

    async fn commit(&self, batch: &Batch<Position>) -> pawl_store::Result<Vec<Outcome>> {
        let outcomes = ingest(&self.store, batch.records.clone(), Defaults::default()).await?;
        let mut letters = Vec::new();
        for (Position { topic, partition, offset }, outcome) in batch.positions.iter().zip(&outcomes) {
            if let Outcome::Rejected(cause) = outcome {
                warn!(topic, partition, offset, "rejected: {cause}");
                let (topic, partition, cause) = (topic.clone(), i64::from(*partition), cause.clone());
                letters.push(DeadLetter { topic, partition, offset: *offset, cause });
            }
        }
        self.store.add_dead_letters(&letters).await?;
        Ok(outcomes)
    }
}

#[derive(Default)]
struct Fetched {
    events: Batch<Position>,
    last_offsets: HashMap<(String, i32), i64>,
}

impl Fetched {
    fn add(&mut self, message: &impl Message) {
        let (topic, partition, offset) = (message.topic().to_owned(), message.partition(), message.offset());
        self.last_offsets.insert((topic.clone(), partition), offset);
        // A tombstone is for the broker's compaction, and is no event.
        if let Some(payload) = message.payload() {
            self.events.push(Position { topic, partition, offset }, Ok(payload.to_vec()));
        }
    }
}

/// librdkafka reconnects by itself, and logs these with the broker's address.
fn is_connection_error(error: &KafkaError) -> bool {
    use RDKafkaErrorCode::{AllBrokersDown, BrokerTransportFailure, Resolve};
    matches!(error.rdkafka_error_code(), Some(AllBrokersDown | BrokerTransportFailure | Resolve))
}

struct Logging;

impl ClientContext for Logging {
    fn log(&self, _: RDKafkaLogLevel, _facility: &str, message: &str) {
        warn!("Kafka: {message}");
    }

    // The same error also comes out of `recv`, where it is handled.
    fn error(&self, _: KafkaError, _reason: &str) {}
}

impl ConsumerContext for Logging {}
