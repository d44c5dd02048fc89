//! A batch of Kafka records on its way to the database.

use std::collections::{BTreeSet, HashMap};

use pawl_store::dead_letters::{Coordinates, DeadLetter};
use rdkafka::Message;
use rdkafka::message::Headers;
use tracing::warn;

use super::Error;
use crate::{Batch, Counts, Intake, Record};

#[derive(Default)]
pub(super) struct Delivery {
    events: Batch<Coordinates>,
    /// By topic and partition.
    pub last_offsets: HashMap<(String, i32), i64>,
}

pub(super) struct Delivered {
    pub counts: Counts,
    pub notes: BTreeSet<String>,
    /// One for each record.
    pub rejected: Vec<bool>,
}

impl Delivery {
    pub fn add(&mut self, message: &impl Message) {
        let (topic, partition, offset) = (message.topic(), message.partition(), message.offset());
        self.last_offsets.insert((topic.into(), partition), offset);
        // A tombstone is for the broker's compaction, and is no event.
        let Some(payload) = message.payload() else { return };
        let headers = message.headers().into_iter().flat_map(Headers::iter);
        let record = headers.fold(Record::new(payload).with_topic(topic), |record, header| {
            record.with_header(header.key, header.value.unwrap_or_default())
        });
        self.events.push(Coordinates { topic: topic.into(), partition: partition.into(), offset }, record);
    }

    pub fn is_full(&self) -> bool {
        self.events.is_full()
    }

    /// Stores the events and the dead letters. Safe to repeat.
    pub async fn commit(&self, intake: &Intake) -> Result<Delivered, Error> {
        let positions = &self.events.positions;
        let receipt = intake.ingest(self.events.records.clone()).await?;
        let mut rejected = vec![false; positions.len()];
        let mut letters = Vec::new();
        for rejection in receipt.rejections {
            rejected[rejection.record] = true;
            let at = positions[rejection.record].clone();
            warn!(
                topic = at.topic,
                partition = at.partition,
                offset = at.offset,
                "rejected: {}",
                rejection.cause
            );
            letters.push(DeadLetter { at, cause: rejection.cause });
        }
        intake.store().settle_dead_letters(positions, &letters).await?;
        Ok(Delivered { counts: receipt.counts, notes: receipt.notes, rejected })
    }
}
