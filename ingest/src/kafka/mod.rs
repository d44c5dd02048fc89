//! Events from Kafka. An offset is stored only after its record's outcome is committed to the database, so a
//! crash repeats work and never loses it; repeated events are duplicates, which change nothing.

mod breaker;
mod client;
mod consumer;
mod delivery;
mod oauth;
mod probe;
mod retry;
mod settings;

pub use consumer::EventConsumer;
pub use probe::probe;
use rdkafka::error::KafkaError;
pub use retry::{Retried, retry_dead_letters};
pub use settings::Settings;

/// No variant holds a setting's value, which may be a secret.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("`kafka.{key}`: {cause}")]
    Setting { key: String, cause: String },
    #[error("Kafka: {0}")]
    Client(String),
    #[error(
        "stopped, because {rejected} of the last {records} Kafka records were rejected and their offsets would \
         otherwise be passed. `pawl dead-letters list` gives the causes. Mend the topic or its mapping and start \
         again, or set `kafka.max_rejected_share = 1` to go past them"
    )]
    MostlyRejected { rejected: usize, records: usize },
    #[error(transparent)]
    Intake(#[from] crate::Error),
    #[error(transparent)]
    Store(#[from] pawl_store::Error),
}

impl Error {
    fn setting(key: impl Into<String>, cause: impl Into<String>) -> Self {
        Self::Setting { key: key.into(), cause: cause.into() }
    }
}

impl From<KafkaError> for Error {
    fn from(error: KafkaError) -> Self {
        match error {
            KafkaError::ClientConfig(_, cause, key, value) => {
                Self::setting(format!("client.\"{key}\""), cause.replace(&format!("\"{value}\""), "given"))
            }
            other => Self::Client(other.to_string()),
        }
    }
}
