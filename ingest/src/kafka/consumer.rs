//! The consumer's loop: gather a batch, commit it, store its offsets.

use std::collections::{BTreeSet, VecDeque};
use std::time::Duration;

use rdkafka::TopicPartitionList;
use rdkafka::consumer::Consumer;
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, sleep_until, timeout};
use tokio_util::sync::CancellationToken;
use tracing::{info, warn};

use super::breaker::Breaker;
use super::client::{self, Client};
use super::delivery::{Delivered, Delivery};
use super::{Error, Settings};
use crate::{Counts, Intake};

/// How long a batch waits for more records after its first.
const LINGER: Duration = Duration::from_millis(100);
/// One batch is redacted while the one before it is written.
const BATCHES_IN_FLIGHT: usize = 2;
/// Pausing throws away what was prefetched, so a short wait is sat out instead.
const PAUSE_AFTER: Duration = Duration::from_secs(5);
const LONGEST_RETRY_WAIT: Duration = Duration::from_secs(10);
/// A connection whose other end has vanished gives no error, only silence.
const COMMIT_TIMEOUT: Duration = Duration::from_secs(180);
const MOST_NOTES: usize = 100;
const CLOSE_TIMEOUT: Duration = Duration::from_secs(10);

/// `None` when it was told to stop before the database came back.
type Committing = JoinHandle<Option<(Delivery, Delivered)>>;

pub struct EventConsumer {
    client: Client,
    intake: Intake,
    breaker: Breaker,
    totals: Counts,
    /// What the formats have remarked on, so that each remark is logged once.
    noted: BTreeSet<String>,
    /// Oldest first, which is the order in which offsets must be stored.
    in_flight: VecDeque<Committing>,
    /// Includes partitions that were revoked meanwhile: they would come back still paused.
    paused: BTreeSet<(String, i32)>,
}

impl EventConsumer {
    pub fn subscribe(settings: &Settings, intake: Intake) -> Result<Self, Error> {
        let client = client::connect(&settings.client_config()?, settings)?;
        client.subscribe(&settings.topics.iter().map(String::as_str).collect::<Vec<_>>())?;
        let breaker = Breaker::new(settings.max_rejected_share);
        Ok(Self {
            client,
            intake,
            breaker,
            totals: Counts::default(),
            noted: BTreeSet::new(),
            in_flight: VecDeque::new(),
            paused: BTreeSet::new(),
        })
    }

    /// Consumes until `stop`, then finishes the batches in flight. `progress` gets the totals after each batch.
    pub async fn run(
        mut self,
        stop: CancellationToken,
        mut progress: impl FnMut(Counts),
    ) -> Result<Counts, Error> {
        let stop = stop.child_token();
        let result = self.consume(&stop, &mut progress).await;
        stop.cancel();
        // Closing commits the stored offsets and leaves the group; it blocks, for long when the broker is down.
        let (closed, closing) = tokio::sync::oneshot::channel();
        std::thread::spawn(move || {
            drop(self.client);
            closed.send(())
        });
        if timeout(CLOSE_TIMEOUT, closing).await.is_err() {
            warn!("Kafka did not confirm the last offsets; their events will be read again as duplicates");
        }
        result.map(|()| self.totals)
    }

    async fn consume(
        &mut self,
        stop: &CancellationToken,
        progress: &mut impl FnMut(Counts),
    ) -> Result<(), Error> {
        let mut gathering = Delivery::default();
        // Set while `gathering` holds a record.
        let mut began: Option<Instant> = None;
        loop {
            let has_room = self.in_flight.len() < BATCHES_IN_FLIGHT;
            if has_room {
                self.resume()?;
                if began.is_some_and(|began| gathering.is_full() || began.elapsed() >= LINGER) {
                    let commit =
                        commit_patiently(std::mem::take(&mut gathering), self.intake.clone(), stop.clone());
                    self.in_flight.push_back(tokio::spawn(commit));
                    began = None;
                    continue;
                }
            }
            // A consumer that stops polling is thrown out of its group, so a long wait is spent paused and polling.
            let is_stalled = gathering.is_full() && began.is_some_and(|began| began.elapsed() >= PAUSE_AFTER);
            if is_stalled {
                self.pause()?;
            }
            let wake = began
                .map(|began| began + if has_room { LINGER } else { PAUSE_AFTER })
                .filter(|wake| *wake > Instant::now());
            let is_due = has_room && began.is_some() && wake.is_none();
            if is_due {
                continue;
            }

            let oldest = self.in_flight.front_mut();
            tokio::select! {
                biased;
                () = stop.cancelled() => break,
                Some(done) = async { Some(oldest?.await) } => {
                    self.in_flight.pop_front();
                    let Some(done) = done.expect("committing does not panic") else { return Ok(()) };
                    self.finish(done, progress)?;
                }
                received = self.client.recv(), if !gathering.is_full() || is_stalled => match received {
                    Ok(message) => {
                        began.get_or_insert_with(Instant::now);
                        gathering.add(&message);
                    }
                    Err(error) => survive(error)?,
                },
                Some(()) = async { sleep_until(wake?).await; Some(()) } => {}
            }
        }
        while let Some(committing) = self.in_flight.pop_front()
            && let Some(done) = committing.await.expect("committing does not panic")
        {
            self.finish(done, progress)?;
        }
        Ok(())
    }

    fn finish(
        &mut self,
        (delivery, delivered): (Delivery, Delivered),
        progress: &mut impl FnMut(Counts),
    ) -> Result<(), Error> {
        for note in delivered.notes {
            if self.noted.len() < MOST_NOTES && self.noted.insert(note.clone()) {
                warn!("{note}");
            }
        }
        self.breaker.record(delivered.rejected)?;
        for ((topic, partition), offset) in delivery.last_offsets {
            if self.client.store_offset(&topic, partition, offset).is_err() {
                info!(
                    topic,
                    partition, "the partition has moved to another worker, which will see duplicates"
                );
            }
        }
        self.totals += delivered.counts;
        progress(self.totals);
        Ok(())
    }

    /// Called on every turn of a stall, since a rebalance brings partitions that are not paused.
    fn pause(&mut self) -> Result<(), Error> {
        let assigned = self.client.assignment()?;
        self.paused.extend(assigned.elements().iter().map(|one| (one.topic().to_owned(), one.partition())));
        Ok(self.client.pause(&assigned)?)
    }

    fn resume(&mut self) -> Result<(), Error> {
        if !self.paused.is_empty() {
            let mut list = TopicPartitionList::new();
            for (topic, partition) in std::mem::take(&mut self.paused) {
                list.add_partition(&topic, partition);
            }
            self.client.resume(&list)?;
        }
        Ok(())
    }
}

/// A database that fails is no fault of the records: waits, and tries again.
async fn commit_patiently(
    delivery: Delivery,
    intake: Intake,
    stop: CancellationToken,
) -> Option<(Delivery, Delivered)> {
    let mut wait = Duration::from_millis(250);
    loop {
        match timeout(COMMIT_TIMEOUT, delivery.commit(&intake)).await {
            Ok(Ok(delivered)) => return Some((delivery, delivered)),
            Ok(Err(error)) => warn!("cannot store events, and will try again in {wait:?}: {error}"),
            Err(_) => warn!("the database did not answer in {COMMIT_TIMEOUT:?}; trying again"),
        }
        metrics::counter!("pawl_stage_failures_total", "stage" => "ingest").increment(1);
        stop.run_until_cancelled(sleep(wait)).await?;
        wait = (wait * 2).min(LONGEST_RETRY_WAIT);
    }
}

/// librdkafka recovers from all but fatal errors by itself.
pub(super) fn survive(error: KafkaError) -> Result<(), Error> {
    use RDKafkaErrorCode::{AllBrokersDown, BrokerTransportFailure, Resolve};
    match (&error, error.rdkafka_error_code()) {
        (KafkaError::MessageConsumptionFatal(_), _) => return Err(error.into()),
        // Already logged, with the broker's address.
        (_, Some(AllBrokersDown | BrokerTransportFailure | Resolve)) => {}
        _ => warn!("Kafka: {error}"),
    }
    Ok(())
}
