//! The team's own test back end, which answers tool calls ahead of a task's recordings.

use std::time::Duration;

use pawl_schemas::Action;
use pawl_schemas::task::Task;
use serde_json::{Value, json};

use super::agent::LARGEST_REPLY;
use super::{Error, endpoint};

const TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct Sandbox {
    http: ureq::Agent,
    url: String,
}

/// One trial's records in the sandbox. Errors are sentences, and never quote the sandbox.
pub struct Session {
    sandbox: Sandbox,
    id: String,
}

impl Sandbox {
    pub fn new(url: &str) -> Result<Self, Error> {
        endpoint::connect(url).map(|(http, url)| Self { http, url: url.into() })
    }

    pub fn start(&self, task: &Task, trial: u64) -> Result<Session, String> {
        let session = Session { sandbox: self.clone(), id: format!("{:032x}", rand::random::<u128>()) };
        let start = json!({
            "task_id": task.id,
            "case_id": task.source.case_id,
            "trial": trial,
            "now": task.environment.clock,
            "messages": task.input.messages,
        });
        session.post("start", start).map(|_| session)
    }
}

impl Session {
    /// `None` leaves the call to the task's recordings.
    pub fn answer(&self, call: &Action) -> Result<Option<String>, String> {
        Ok(self.post("call", json!(call))?.get("result").map(|result| match result {
            Value::String(text) => text.clone(),
            structured => structured.to_string(),
        }))
    }

    /// The records as the agent left them, if the sandbox reports them.
    pub fn finish(self) -> Result<Option<Value>, String> {
        Ok(self.post("finish", json!({}))?.get("state").filter(|state| !state.is_null()).cloned())
    }

    fn post(&self, path: &str, mut body: Value) -> Result<Value, String> {
        let failed = |cause: &dyn std::fmt::Display| format!("The sandbox failed at /{path} ({cause}).");
        body["session"] = self.id.as_str().into();
        let request = self.sandbox.http.post(format!("{}/{path}", self.sandbox.url));
        let mut response =
            request.config().timeout_global(Some(TIMEOUT)).build().send_json(body).map_err(|e| failed(&e))?;
        if !response.status().is_success() {
            return Err(failed(&response.status()));
        }
        let bytes =
            response.body_mut().with_config().limit(LARGEST_REPLY).read_to_vec().map_err(|e| failed(&e))?;
        if bytes.is_empty() {
            Ok(Value::Null)
        } else {
            serde_json::from_slice(&bytes).map_err(|_| failed(&"not JSON"))
        }
    }
}
