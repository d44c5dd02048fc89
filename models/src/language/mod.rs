//! A client for OpenAI-compatible chat endpoints, hosted or local. It sends redacted text only.
//!
//! Calls block, so async code runs them on a blocking thread. The cache and the budget live in the store, where
//! all workers share them.

mod settings;
#[cfg(test)]
mod tests;

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use pawl_redact::Redacted;
use serde::Serialize;
use serde_json::{Value, json};
pub use settings::Settings;
use ureq::tls::{RootCerts, TlsConfig};

const FIRST_PAUSE: Duration = Duration::from_millis(250);
/// A server that asks for a longer pause is treated as down.
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// After an outage, calls fail at once for this long, so that a queue of work does not wait out each timeout.
const REST: Duration = Duration::from_secs(60);
const LARGEST_ANSWER: u64 = 4 << 20;
const LARGEST_REQUEST: usize = 1 << 20;

/// No variant holds a server's message, which may quote the request.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("language_model.{0}")]
    Settings(&'static str),
    #[error("the language model is unavailable ({0})")]
    Unavailable(String),
    #[error("the language model's endpoint refused the request ({0})")]
    Refused(String),
    #[error("the language model's answer is unusable ({0})")]
    Unusable(&'static str),
    #[error("today's budget of language-model calls is spent")]
    OverBudget,
}

impl Error {
    /// Whether the same call may succeed later.
    pub fn is_passing(&self) -> bool {
        matches!(self, Self::Unavailable(_) | Self::OverBudget)
    }
}

/// Clones share their connections, and their knowledge of an outage.
#[derive(Clone)]
pub struct Client {
    http: ureq::Agent,
    url: String,
    model: String,
    settings: Settings,
    outage: Arc<Mutex<Option<(Instant, Error)>>>,
}

/// A failed attempt, and what to do next.
enum Failure {
    Retry {
        cause: String,
        pause: Option<Duration>,
    },
    /// The server does not take this optional field.
    Without(&'static str),
    Final(Error),
}

impl Client {
    /// `None` when no model is configured.
    pub fn new(settings: &Settings) -> Result<Option<Self>, Error> {
        let (url, model) = match (&settings.url, &settings.model) {
            (None, None) => return Ok(None),
            (Some(url), Some(model)) => {
                (url.trim_end_matches('/').trim_end_matches("/chat/completions"), model)
            }
            _ => return Err(Error::Settings("url and language_model.model must be set together")),
        };
        if !url.starts_with("http://") && !url.starts_with("https://") {
            return Err(Error::Settings("url must begin with http:// or https://"));
        }
        let http = ureq::Agent::config_builder()
            .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
            .timeout_global(Some(Duration::from_secs(settings.timeout_seconds)))
            .http_status_as_error(false)
            // A redirect would take the text somewhere that nobody configured.
            .max_redirects(0)
            .build();
        let url = format!("{url}/chat/completions");
        Ok(Some(Self {
            http: http.into(),
            url,
            model: model.clone(),
            settings: settings.clone(),
            outage: Arc::default(),
        }))
    }

    pub fn model(&self) -> &str {
        &self.model
    }

    pub fn calls_per_day(&self) -> u32 {
        self.settings.calls_per_day
    }

    /// The outage that makes calls fail at once, while there is one.
    pub fn outage(&self) -> Option<Error> {
        let outage = self.outage.lock().unwrap_or_else(PoisonError::into_inner);
        outage.as_ref().filter(|(since, _)| since.elapsed() < REST).map(|(_, error)| error.clone())
    }

    /// Asks for one JSON object. `instructions` is fixed text, and `data` travels apart from it, as JSON.
    pub fn ask_json(
        &self,
        instructions: &'static str,
        data: &Redacted<impl Serialize>,
    ) -> Result<Value, Error> {
        let data = serde_json::to_string(data).map_err(|_| Error::Refused("the data is not JSON".into()))?;
        if data.len() > LARGEST_REQUEST {
            return Err(Error::Refused("it is over 1 MiB".into()));
        }
        let text = self.complete(json!({
            "model": self.model,
            "messages": [{"role": "system", "content": instructions}, {"role": "user", "content": data}],
            "temperature": 0,
            "response_format": {"type": "json_object"},
        }))?;
        // Local models think aloud first, or wrap the object in a code fence.
        let text = text.rsplit("</think>").next().unwrap_or_default();
        let object = text.find('{').zip(text.rfind('}')).and_then(|(start, end)| text.get(start..=end));
        object
            .and_then(|object| serde_json::from_str(object).ok())
            .ok_or(Error::Unusable("not a JSON object"))
    }

    fn complete(&self, mut request: Value) -> Result<String, Error> {
        if let Some(outage) = self.outage() {
            return Err(outage);
        }
        let mut retries = 0;
        let error = loop {
            match self.attempt(&request) {
                Ok(text) => return Ok(text),
                Err(Failure::Without(field)) => {
                    drop(request.as_object_mut().and_then(|fields| fields.remove(field)))
                }
                Err(Failure::Final(error)) => break error,
                Err(Failure::Retry { cause, pause }) => {
                    let pause = pause.unwrap_or(FIRST_PAUSE * 2_u32.pow(retries.min(6)));
                    if retries == self.settings.retries || pause > LONGEST_PAUSE {
                        break Error::Unavailable(cause);
                    }
                    retries += 1;
                    std::thread::sleep(pause);
                }
            }
        };
        if error.is_passing() {
            tracing::warn!("{error}");
            *self.outage.lock().unwrap_or_else(PoisonError::into_inner) =
                Some((Instant::now(), error.clone()));
        }
        Err(error)
    }

    fn attempt(&self, request: &Value) -> Result<String, Failure> {
        let broken = |error: ureq::Error| Failure::Retry { cause: error.to_string(), pause: None };
        let mut post = self.http.post(&self.url);
        if let Some(key) = &self.settings.api_key {
            post = post.header("authorization", format!("Bearer {}", key.trim()));
        }
        let mut response = post.send_json(request).map_err(broken)?;
        let status = response.status().as_u16();
        let seconds =
            response.headers().get("retry-after").and_then(|value| value.to_str().ok()?.parse().ok());
        let body = response.body_mut().with_config().limit(LARGEST_ANSWER).read_to_vec().map_err(broken)?;
        let body: Value = serde_json::from_slice(&body).unwrap_or_default();

        let code = body["error"]["code"]
            .as_str()
            .filter(|code| code.bytes().all(|b| b.is_ascii_lowercase() || b == b'_'));
        let cause = code.map_or_else(|| format!("HTTP {status}"), |code| format!("HTTP {status}, {code}"));
        let objected_to = ["temperature", "response_format"]
            .into_iter()
            .find(|field| request.get(field).is_some() && body["error"].to_string().contains(field));
        let choice = &body["choices"][0];
        Err(match (status, objected_to) {
            (200, _) if choice["finish_reason"] == "length" => {
                Failure::Final(Error::Unusable("it was cut short"))
            }
            (200, _) => match choice["message"]["content"].as_str() {
                Some(text) => return Ok(text.into()),
                None => Failure::Final(Error::Unusable("it has no text")),
            },
            (400, Some(field)) => Failure::Without(field),
            // Retrying cannot mend a key, a model's name or an empty account, but an operator can.
            (401 | 403 | 404, _) => Failure::Final(Error::Unavailable(cause)),
            (429, _) if code == Some("insufficient_quota") => Failure::Final(Error::Unavailable(cause)),
            (408 | 409 | 429 | 500.., _) => Failure::Retry {
                cause,
                pause: seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()),
            },
            _ => Failure::Final(Error::Refused(cause)),
        })
    }
}
