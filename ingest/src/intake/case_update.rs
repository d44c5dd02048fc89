//! Applies one batch's events for one case to what that case has stored.

use pawl_redact::{Ledger, Redacted, Redactor};
use pawl_schemas::{CaseHistory, Event};
use pawl_store::case_writes::{CaseRecord, CaseWrite};

use super::Outcome;

/// Every event rescans its case, so a producer that gave all its events one id would slow to a halt.
const MAX_EVENTS_PER_CASE: usize = 1_000;

/// A raw event, with the names under which the store knows it.
pub(super) struct Arrival {
    /// Its place in the batch.
    pub index: usize,
    pub case_id: String,
    pub subject: Option<String>,
    fingerprint: String,
    event: Event,
}

impl Arrival {
    pub fn new(index: usize, event: Event, redactor: &Redactor) -> Self {
        let mut canonical = serde_json::to_value(&event).expect("an event is JSON");
        canonical.sort_all_objects();
        Self {
            index,
            case_id: redactor.case_id(&event.id),
            subject: event.subject_id.as_deref().map(|subject| redactor.subject(subject)),
            fingerprint: redactor
                .key()
                .hash("event", &serde_json::to_vec(&canonical).expect("a value is JSON")),
            event,
        }
    }
}

pub(super) struct CaseUpdate {
    /// One for each arrival.
    pub outcomes: Vec<Outcome>,
    /// `None` when nothing changed.
    pub write: Option<CaseWrite>,
}

impl CaseUpdate {
    pub fn new(record: Option<CaseRecord>, arrivals: &[Arrival], redactor: &Redactor) -> Self {
        let base = record.as_ref().map(CaseRecord::base);
        let (stored, mut ledger) = record.map_or((None, Ledger::default()), |r| (Some(r.history), r.ledger));
        let mut changed: Option<Redacted<CaseHistory>> = None;
        let mut apply = |arrival: &Arrival| {
            let current = changed.as_deref().or(stored.as_ref());
            let outcome = match current {
                None => Outcome::Stored,
                Some(history) if history.contains(&arrival.fingerprint) => return Outcome::Duplicate,
                Some(history) if history.events().count() >= MAX_EVENTS_PER_CASE => {
                    return Outcome::Rejected(format!(
                        "`id`: its case has the limit of {MAX_EVENTS_PER_CASE} events"
                    ));
                }
                Some(_) => Outcome::Updated,
            };
            // Copies, so that an event that cannot be redacted leaves no trace.
            let mut learnt = ledger.clone();
            match redactor.add_event(
                current.cloned(),
                &mut learnt,
                arrival.fingerprint.clone(),
                arrival.event.clone(),
            ) {
                Ok(history) => {
                    (changed, ledger) = (Some(history), learnt);
                    outcome
                }
                Err(error) => Outcome::Rejected(error.to_string()),
            }
        };
        let outcomes = arrivals.iter().map(&mut apply).collect();
        Self { outcomes, write: changed.map(|history| CaseWrite::new(history, ledger, base)) }
    }
}
