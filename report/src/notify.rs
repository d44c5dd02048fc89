//! Tells a webhook of each new alarm, at least once.

use std::time::Duration;

use pawl_schemas::Week;
use pawl_schemas::report::Finding;
use pawl_store::Store;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use ureq::Agent;
use ureq::http::Uri;
use ureq::tls::{RootCerts, TlsConfig};

use crate::wording;

const TIMEOUT: Duration = Duration::from_secs(10);

/// Where `pawl serve` sends alarms.
#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// A Slack-compatible incoming webhook. It is a secret, so prefer the environment.
    pub webhook_url: Option<String>,
}

/// No variant holds the URL, which is a secret.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the webhook URL must begin with https:// or http://")]
    Url,
    #[error("the webhook answered with status {0}")]
    Refused(u16),
    #[error("the webhook cannot be reached: {0}")]
    Unreachable(String),
    #[error(transparent)]
    Store(#[from] pawl_store::Error),
}

#[derive(Clone)]
pub struct Webhook {
    url: Uri,
    client: Agent,
}

impl Webhook {
    pub fn new(url: &str) -> Result<Self, Error> {
        let url = url.parse().ok().filter(|url: &Uri| matches!(url.scheme_str(), Some("http" | "https")));
        let config = Agent::config_builder()
            .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
            .timeout_global(Some(TIMEOUT))
            .http_status_as_error(false)
            // A redirect would turn the POST into a GET, and its success would lose the alarm.
            .max_redirects(0);
        Ok(Self { url: url.ok_or(Error::Url)?, client: config.build().into() })
    }

    /// Sends the alarms of `since` and later weeks that have not been sent. One is marked only after the
    /// webhook accepts it, so a crash may repeat it, with the same key.
    pub async fn send_new_alarms(&self, store: &Store, since: Week) -> Result<(), Error> {
        if store.findings_to_notify(since).await?.is_empty() {
            return Ok(());
        }
        let Some(lease) = store.take_lease("notify", 6 * TIMEOUT).await? else { return Ok(()) };
        let sent = async {
            for finding in store.findings_to_notify(since).await? {
                if !store.renew_lease(&lease, 6 * TIMEOUT).await? {
                    break;
                }
                let (webhook, key) = (self.clone(), finding.key.clone());
                tokio::task::spawn_blocking(move || webhook.post(&finding))
                    .await
                    .expect("posting does not panic")?;
                store.mark_notified(&key).await?;
            }
            Ok(())
        }
        .await;
        store.release_lease(lease).await?;
        sent
    }

    fn post(&self, finding: &Finding) -> Result<(), Error> {
        match self.client.post(&self.url).header("Idempotency-Key", &finding.key).send_json(message(finding))
        {
            Ok(response) if response.status().is_success() => Ok(()),
            Ok(response) => Err(Error::Refused(response.status().as_u16())),
            Err(ureq::Error::BadUri(_)) => Err(Error::Url),
            Err(error) => Err(Error::Unreachable(error.to_string())),
        }
    }
}

fn message(finding: &Finding) -> Value {
    let title = format!("{} in {}: {}", wording::verdict(&finding.verdict), finding.agent, finding.title);
    let account = [vec![wording::summary(finding)], wording::clues(finding)].concat().join(" ");
    let text = format!("{title}\n{account}\n{} (Finding {})", finding.action, finding.key);
    // Slack reads `<!channel>` and `<url|label>` even with formatting off.
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    json!({"text": text, "mrkdwn": false, "key": finding.key, "agent": finding.agent, "verdict": finding.verdict})
}
