//! What librdkafka calls back: logs, statistics and requests for a token.

use std::collections::HashSet;
use std::sync::Mutex;

use metrics::gauge;
use rdkafka::client::OAuthToken;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::consumer::{ConsumerContext, StreamConsumer};
use rdkafka::error::KafkaError;
use rdkafka::{ClientConfig, ClientContext, Statistics};
use tracing::warn;

use super::{Error, Settings, oauth};

pub(super) type Client = StreamConsumer<Callbacks>;

pub(super) fn connect(config: &ClientConfig, settings: &Settings) -> Result<Client, Error> {
    let callbacks =
        Callbacks { settings: settings.clone(), last_fault: Mutex::default(), topics: Mutex::default() };
    Ok(config.create_with_context(callbacks)?)
}

pub(super) struct Callbacks {
    settings: Settings,
    /// librdkafka's own account of the last thing that went wrong, which its error codes lack.
    pub last_fault: Mutex<Option<String>>,
    /// Those whose lag has been reported.
    topics: Mutex<HashSet<String>>,
}

impl ClientContext for Callbacks {
    const ENABLE_REFRESH_OAUTH_TOKEN: bool = true;

    fn log(&self, _: RDKafkaLogLevel, facility: &str, message: &str) {
        warn!("Kafka: {message}");
        if facility == "FAIL" {
            *self.last_fault.lock().expect("never poisoned") = Some(message.into());
        }
    }

    // The same error also comes out of `recv`, where it is handled.
    fn error(&self, _: KafkaError, reason: &str) {
        self.last_fault.lock().expect("never poisoned").get_or_insert_with(|| reason.into());
    }

    fn stats(&self, statistics: Statistics) {
        let mut topics = self.topics.lock().expect("never poisoned");
        topics.extend(statistics.topics.keys().cloned());
        for name in topics.iter() {
            let partitions =
                statistics.topics.get(name).into_iter().flat_map(|topic| topic.partitions.values());
            // Before its first offset is stored, a partition's lag is all that it holds past the committed one.
            let lag = partitions.filter(|partition| partition.desired).map(|partition| {
                let done =
                    partition.stored_offset.max(partition.committed_offset).max(partition.lo_offset).max(0);
                (partition.ls_offset - done).max(0)
            });
            gauge!("pawl_kafka_lag_records", "topic" => name.clone()).set(lag.sum::<i64>() as f64);
        }
        let is_connected = statistics.brokers.values().any(|broker| broker.state == "UP");
        gauge!("pawl_kafka_connected").set(u8::from(is_connected));
    }

    fn generate_oauth_token(&self, _: Option<&str>) -> Result<OAuthToken, Box<dyn std::error::Error>> {
        Ok(oauth::token(&self.settings)?)
    }
}

impl ConsumerContext for Callbacks {}
