//! An agent behind an OpenAI-compatible chat endpoint.

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use ureq::tls::{RootCerts, TlsConfig};

use super::agent::{Failure, LARGEST_REPLY, Step};
use super::{Error, Settings};

const RETRIES: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
/// Keeps a huge limit from overflowing the clock.
const LONGEST_WAIT: Duration = Duration::from_secs(86_400);

pub struct Endpoint {
    http: ureq::Agent,
    url: String,
    model: Option<String>,
    api_key: Option<String>,
}

enum Answer {
    Body(Vec<u8>),
    /// A refusal, and the pause that it asks for.
    Status(u16, Option<Duration>),
}

/// A client for `url`, and the URL without its last slash.
pub fn connect(url: &str) -> Result<(ureq::Agent, &str), Error> {
    if !url.starts_with("http://") && !url.starts_with("https://") {
        return Err(Error::Settings("an endpoint or a sandbox must begin with http:// or https://"));
    }
    let config = ureq::Agent::config_builder()
        .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
        .http_status_as_error(false)
        // A redirect would take the task somewhere that nobody named.
        .max_redirects(0);
    Ok((config.build().into(), url.trim_end_matches('/')))
}

impl Endpoint {
    pub fn new(url: &str, settings: &Settings) -> Result<Self, Error> {
        let (http, url) = connect(url)?;
        let url =
            if url.contains("/chat/completions") { url.into() } else { format!("{url}/chat/completions") };
        Ok(Self { http, url, model: settings.model.clone(), api_key: settings.api_key.clone() })
    }

    pub fn step(&self, step: &Step) -> Result<Value, Failure> {
        let mut body = json!({"messages": step.messages});
        if let Some(model) = &self.model {
            body["model"] = model.as_str().into();
        }
        if !step.tools.is_empty() {
            body["tools"] = step.tools.into();
        }
        let (body, deadline) = (body.to_string(), Instant::now() + step.time_left.min(LONGEST_WAIT));
        let time_left = || deadline.saturating_duration_since(Instant::now());
        let mut retries = 0;
        loop {
            let (failure, asked_pause) = match self.post(&body, step, time_left()) {
                Ok(Answer::Body(bytes)) => {
                    return serde_json::from_slice(&bytes)
                        .map_err(|_| Failure::Crash("answered with no JSON".into()));
                }
                Ok(Answer::Status(status @ (401 | 403 | 404), _)) => {
                    return Err(Failure::fatal(format!(
                        "HTTP {status}; check its URL, the model and PAWL_RUN_API_KEY"
                    )));
                }
                Ok(Answer::Status(status, pause)) => {
                    let failure = Failure::Crash(format!("answered with HTTP {status}"));
                    if !matches!(status, 408 | 429 | 500..) {
                        return Err(failure);
                    }
                    (failure, pause)
                }
                Err(ureq::Error::Timeout(_)) => return Err(Failure::Timeout),
                Err(ureq::Error::BadUri(_) | ureq::Error::Http(_)) => {
                    return Err(Failure::fatal("its URL or key is not valid"));
                }
                Err(cause) => (Failure::Crash(format!("could not be reached ({cause})")), None),
            };
            let pause = asked_pause.unwrap_or(FIRST_PAUSE * (1 << retries));
            if retries == RETRIES || pause >= time_left() || !(step.may_repeat)() {
                return Err(failure);
            }
            std::thread::sleep(pause);
            retries += 1;
        }
    }

    fn post(&self, body: &str, step: &Step, time_left: Duration) -> Result<Answer, ureq::Error> {
        let mut request = (self.http.post(&self.url).config().timeout_global(Some(time_left)).build())
            .content_type("application/json")
            .header("Pawl-Task-Id", &step.task.id)
            .header("Pawl-Trial", step.trial)
            .header("Pawl-Now", step.task.environment.clock.to_rfc3339())
            .header("Pawl-Mcp-Url", step.mcp_url);
        if let Some(key) = &self.api_key {
            request = request.header("Authorization", format!("Bearer {key}"));
        }
        let mut response = request.send(body)?;
        if response.status().is_success() {
            return response.body_mut().with_config().limit(LARGEST_REPLY).read_to_vec().map(Answer::Body);
        }
        let seconds =
            response.headers().get("retry-after").and_then(|value| value.to_str().ok()?.parse().ok());
        Ok(Answer::Status(response.status().as_u16(), seconds.map(Duration::from_secs)))
    }
}
