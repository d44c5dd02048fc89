//! A case: everything that the events with one id say together.

mod fragment;

use std::cmp::Reverse;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::{Event, Resolution};
pub use fragment::{Fragment, Opening, Part, Step};

/// A stored case, as later stages read it.
#[derive(Debug, Clone, PartialEq)]
pub struct Case {
    /// Its events, merged and redacted.
    pub event: Event,
    /// When its failure was first reported, which for a rework is often days after the conversation.
    pub failed_at: Option<DateTime<Utc>>,
    pub judgement: Judgement,
    /// Rises with every change, so that what derives from the case can tell when it is stale.
    pub revision: i64,
}

crate::word_enum! {
    /// What people have said of a case, in its event or in review.
    #[derive(Default)]
    pub enum Judgement {
        #[default]
        Unreviewed,
        /// The agent was wrong.
        Confirmed,
        /// The agent behaved rightly, as in a proper escalation.
        Right,
        /// Not worth a task.
        Dismissed,
    }
}

/// The distinct events of one case. They are kept apart and merged on reading, in an order that
/// depends on their content alone, so any order of arrival gives the same case.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CaseHistory {
    /// Weakest first. Empty only if there are fragments.
    received: Vec<Received>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    fragments: Vec<Fragment>,
    /// What the fragments say together.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    assembled: Option<Box<Event>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Received {
    /// A keyed hash of the raw event.
    fingerprint: String,
    /// Outlives the messages themselves, which are dropped once a fuller transcript arrives.
    transcript_length: usize,
    event: Event,
}

impl Received {
    fn new(fingerprint: String, event: Event) -> Self {
        Self { fingerprint, transcript_length: event.messages.len(), event }
    }

    /// Where two events disagree, a failure overrides a success, and then the later overrides the earlier.
    fn strength(&self) -> impl Ord + use<> {
        let Event { kind, occurred_at, confirmed, .. } = self.event;
        (kind.is_failure(), occurred_at, kind, confirmed, self.fingerprint.clone())
    }
}

impl CaseHistory {
    pub fn new(fingerprint: String, event: Event) -> Self {
        Self { received: vec![Received::new(fingerprint, event)], fragments: Vec::new(), assembled: None }
    }

    pub fn from_fragment(fragment: Fragment) -> Self {
        Self { received: Vec::new(), fragments: vec![fragment], assembled: None }
    }

    pub fn id(&self) -> &str {
        &self.events().next().expect("a history is never empty").id
    }

    pub fn contains(&self, fingerprint: &str) -> bool {
        self.received.iter().any(|received| received.fingerprint == fingerprint)
            || self.fragments.iter().any(|fragment| fragment.fingerprint == fingerprint)
    }

    pub fn add(&mut self, fingerprint: String, event: Event) {
        self.receive(Received::new(fingerprint, event));
    }

    /// Adds the whole events of a history that has turned out to be of the same case.
    pub fn add_events_of(&mut self, other: Self) {
        for received in other.received {
            if !self.contains(&received.fingerprint) {
                self.receive(received);
            }
        }
    }

    /// In order of arrival.
    pub fn fragments(&self) -> &[Fragment] {
        &self.fragments
    }

    /// It shows in the merged case only through [`Self::set_assembled`].
    pub fn add_fragment(&mut self, fragment: Fragment) {
        self.fragments.push(fragment);
        self.assembled = None;
    }

    pub fn set_assembled(&mut self, event: Event) {
        self.assembled = Some(Box::new(event));
    }

    /// The events that came whole, without the fragments.
    pub fn whole_events(&self) -> impl Iterator<Item = &Event> {
        self.received.iter().map(|received| &received.event)
    }

    fn receive(&mut self, received: Received) {
        self.received.push(received);
        self.received.sort_by_cached_key(Received::strength);
        // A producer that resends a growing conversation must not make the case grow quadratically.
        let fullest = (0..self.received.len()).max_by_key(|&i| self.received[i].transcript_length);
        for (i, received) in self.received.iter_mut().enumerate() {
            if Some(i) != fullest {
                received.event.messages = Vec::new();
            }
        }
    }

    /// Everything that arrived.
    pub fn events(&self) -> impl Iterator<Item = &Event> {
        self.whole_events().chain(self.fragments.iter().map(|fragment| &fragment.event))
    }

    /// Everything that holds text.
    pub fn events_mut(&mut self) -> impl Iterator<Item = &mut Event> {
        let fragments = self.fragments.iter_mut().map(|fragment| &mut fragment.event);
        let whole = self.received.iter_mut().map(|received| &mut received.event);
        whole.chain(fragments).chain(self.assembled.as_deref_mut())
    }

    pub fn failed_at(&self) -> Option<DateTime<Utc>> {
        self.events().filter(|event| event.kind.is_failure()).map(|event| event.occurred_at).min()
    }

    /// The case in the event's form.
    pub fn merged(mut self) -> Event {
        let from_fragments = self.assembled.take().map(|event| *event);
        if let Some(event) = from_fragments.or_else(|| Some(self.fragments.pop()?.event)) {
            self.add(String::new(), event);
        }
        let conversation = self
            .received
            .iter()
            .max_by_key(|received| (received.transcript_length > 0, Reverse(received.event.occurred_at)))
            .expect("a history is never empty");
        let occurred_at = conversation.event.occurred_at;
        // A later report may carry what is deployed by then; the conversation's own versions are the cause.
        let versions = conversation.event.versions.clone();

        let events = self.received.into_iter().map(|received| received.event);
        let mut merged = events.reduce(overlay).expect("a history is never empty");
        merged.occurred_at = occurred_at;
        merged.versions.extend(versions);
        merged
    }
}

/// Both events' fields, with `strong`'s where both have one.
pub fn overlay(weak: Event, strong: Event) -> Event {
    let same_sampling = weak.kind.is_failure() == strong.kind.is_failure();
    Event {
        id: strong.id,
        occurred_at: strong.occurred_at,
        kind: strong.kind,
        sample_rate: strong.sample_rate.or(weak.sample_rate.filter(|_| same_sampling)),
        agent: strong.agent.or(weak.agent),
        subject_id: strong.subject_id.or(weak.subject_id),
        request_type: strong.request_type.or(weak.request_type),
        source_url: strong.source_url.or(weak.source_url),
        versions: weak.versions.into_iter().chain(strong.versions).collect(),
        segments: weak.segments.into_iter().chain(strong.segments).collect(),
        reason: strong.reason.or(weak.reason),
        messages: unless_empty(strong.messages, weak.messages),
        tools: unless_empty(strong.tools, weak.tools),
        personal_values: [weak.personal_values, strong.personal_values].concat(),
        confirmed: strong.confirmed || weak.confirmed,
        resolution: [weak.resolution, strong.resolution].into_iter().flatten().reduce(overlay_resolution),
        state: strong.state.or(weak.state),
    }
}

fn overlay_resolution(weak: Resolution, strong: Resolution) -> Resolution {
    Resolution {
        actions: strong.actions.or(weak.actions),
        must_tell: unless_empty(strong.must_tell, weak.must_tell),
        reply: strong.reply.or(weak.reply),
        messages: unless_empty(strong.messages, weak.messages),
        note: strong.note.or(weak.note),
        state: strong.state.or(weak.state),
    }
}

fn unless_empty<T>(preferred: Vec<T>, other: Vec<T>) -> Vec<T> {
    if preferred.is_empty() { other } else { preferred }
}

crate::word_enum! {
    /// How a case failed, as far as its transcript and resolution show.
    pub enum FailureMode {
        ToolError,
        ErrorIgnored,
        ClaimedWithoutDoing,
        MissingWrite,
        ForbiddenWrite,
        RepeatedWrite,
        WrongArgument,
        GaveUp,
    }
}
