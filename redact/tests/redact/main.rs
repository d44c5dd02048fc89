//! The redactor's guarantees, through its public API.

mod cases;
mod properties;
mod rules;
mod sentences;

use pawl_redact::{Key, Ledger, Redactor, Settings};
use pawl_schemas::{CaseHistory, Event};
use serde_json::{Value, json};

fn redactor() -> Redactor {
    redactor_with(json!({}))
}

fn redactor_with(settings: Value) -> Redactor {
    let settings: Settings = serde_json::from_value(settings).unwrap();
    Redactor::new(Key::from_hex(&"5a".repeat(32)).unwrap(), &settings).unwrap()
}

fn redact(redactor: &Redactor, text: &str) -> String {
    redactor.redact_text("case", text).unwrap().0.into_inner()
}

/// An event of the case `case-1` with these fields.
fn event(fields: Value) -> Event {
    let mut event = json!({"id": "case-1", "occurred_at": "2026-11-24T09:14:00Z", "kind": "rework"});
    event.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    serde_json::from_value(event).unwrap()
}

fn said(text: &str) -> Value {
    json!({"messages": [{"role": "user", "content": text}]})
}

/// A case as the store keeps it.
#[derive(Default, Clone)]
struct Stored {
    history: Option<CaseHistory>,
    ledger: Ledger,
}

impl Stored {
    fn of(redactor: &Redactor, events: &[Value]) -> Self {
        let mut stored = Self::default();
        events.iter().for_each(|fields| stored.add(redactor, fields.clone()));
        stored
    }

    fn add(&mut self, redactor: &Redactor, fields: Value) {
        let fingerprint = redactor.key().hash("test", fields.to_string().as_bytes());
        let history = redactor.add_event(self.history.take(), &mut self.ledger, fingerprint, event(fields));
        self.history = Some(history.unwrap().into_inner());
        self.ledger = serde_json::from_str(&serde_json::to_string(&self.ledger).unwrap()).unwrap();
    }

    fn event(&self) -> Event {
        self.history.clone().unwrap().merged()
    }

    fn text(&self, message: usize) -> String {
        self.event().messages[message].text().into_owned()
    }

    /// Everything at rest, in lower case.
    fn everything(&self) -> String {
        json!([self.history, self.ledger]).to_string().to_lowercase()
    }

    #[track_caller]
    fn assert_lacks(&self, values: &[&str]) {
        let everything = self.everything();
        for value in values {
            let is_word = |(at, _): (usize, &str)| {
                let is_part = |c: char| c.is_ascii_alphanumeric();
                !everything[..at].ends_with(is_part) && !everything[at + value.len()..].starts_with(is_part)
            };
            assert!(
                !everything.match_indices(&value.to_lowercase()).any(is_word),
                "{value} is in {everything}"
            );
        }
    }
}
