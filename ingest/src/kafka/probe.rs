//! Tries the broker, for `pawl doctor`.

use std::sync::Arc;
use std::time::Duration;

use rdkafka::consumer::Consumer;

use super::{Error, Settings, client};

const TIMEOUT: Duration = Duration::from_secs(8);

/// Connects, signs in and finds the topics, without joining the group. Says what it found.
pub async fn probe(settings: &Settings) -> Result<String, Error> {
    let client = Arc::new(client::connect(&settings.client_config()?, settings)?);
    let asker = client.clone();
    let mut asking = tokio::task::spawn_blocking(move || asker.fetch_metadata(None, TIMEOUT));
    // Tokens are requested, and failures explained, only while the client is polled.
    let answer = loop {
        tokio::select! {
            answer = &mut asking => break answer.expect("asking does not panic"),
            _ = client.recv() => {}
        }
    };
    let metadata = answer.map_err(|error| {
        let fault = client.context().last_fault.lock().expect("never poisoned").take();
        Error::Client(fault.unwrap_or_else(|| error.to_string()))
    })?;

    let describe = |name: &String| match metadata.topics().iter().find(|topic| topic.name() == name) {
        _ if name.starts_with('^') => Ok(format!("topics matching {name}")),
        Some(topic) if topic.error().is_none() => {
            Ok(format!("{name} has {} partitions", topic.partitions().len()))
        }
        _ => Err(Error::Client(format!("the topic {name} does not exist, or this user may not see it"))),
    };
    Ok(settings.topics.iter().map(describe).collect::<Result<Vec<_>, _>>()?.join("; "))
}
