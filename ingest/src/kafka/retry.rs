//! Reads dead letters' records from Kafka again, once what rejected them is mended.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use rdkafka::consumer::Consumer;
use rdkafka::error::KafkaError;
use rdkafka::{Message, Offset, TopicPartitionList};
use serde::Serialize;
use tokio::time::{Instant, timeout_at};

use super::client::{self, Client};
use super::consumer::survive;
use super::delivery::Delivery;
use super::{Error, Settings};
use crate::Intake;

const PATIENCE: Duration = Duration::from_secs(30);
/// Past this many records, asking the broker to skip them is quicker than reading them.
const SEEK_DISTANCE: i64 = 10_000;

#[derive(Debug, Default, Serialize)]
pub struct Retried {
    /// Their dead letters are removed.
    pub accepted: usize,
    pub rejected_again: usize,
    /// Kafka no longer has them. Their dead letters stay, as the only trace.
    pub gone: usize,
}

pub async fn retry_dead_letters(settings: &Settings, intake: &Intake) -> Result<Retried, Error> {
    let mut partitions: BTreeMap<(String, i32), BTreeSet<i64>> = BTreeMap::new();
    for letter in intake.store().dead_letters().await? {
        partitions.entry((letter.at.topic, letter.at.partition as i32)).or_default().insert(letter.at.offset);
    }
    let mut config = settings.client_config()?;
    // Partitions are assigned by hand and nothing is committed, so the workers' group is not disturbed.
    config.set("enable.auto.commit", "false").set("enable.partition.eof", "true");
    let client = client::connect(&config, settings)?;
    let mut retried = Retried::default();
    for ((topic, partition), offsets) in partitions {
        retry_partition(&client, intake, (&topic, partition), offsets, &mut retried).await?;
    }
    Ok(retried)
}

async fn retry_partition(
    client: &Client,
    intake: &Intake,
    (topic, partition): (&str, i32),
    mut wanted: BTreeSet<i64>,
    retried: &mut Retried,
) -> Result<(), Error> {
    let mut delivery = Delivery::default();
    let mut position = None;
    while let Some(&next) = wanted.first() {
        if position.is_none_or(|position| next - position > SEEK_DISTANCE) {
            let mut start = TopicPartitionList::new();
            start.add_partition_offset(topic, partition, Offset::Offset(next))?;
            client.assign(&start)?;
        }
        let deadline = Instant::now() + PATIENCE;
        let message = loop {
            match timeout_at(deadline, client.recv()).await {
                Err(_) => return Err(Error::Client(format!("no answer for {topic}, partition {partition}"))),
                Ok(Ok(message)) => break Some(message),
                Ok(Err(KafkaError::PartitionEOF(_))) => break None,
                Ok(Err(error)) => survive(error)?,
            }
        };
        let offset = message.as_ref().map_or(i64::MAX, Message::offset);
        position = Some(offset);
        let later = wanted.split_off(&offset);
        retried.gone += std::mem::replace(&mut wanted, later).len();
        if let Some(message) = message.filter(|_| wanted.remove(&offset)) {
            delivery.add(&message);
        }
        if delivery.is_full() || wanted.is_empty() {
            for rejected in std::mem::take(&mut delivery).commit(intake).await?.rejected {
                *(if rejected { &mut retried.rejected_again } else { &mut retried.accepted }) += 1;
            }
        }
    }
    Ok(())
}
