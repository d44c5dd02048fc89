//! Makes one event of a case's fragments, after they have been redacted.
//!
//! It starts afresh whenever a fragment arrives, and goes by the fragments' own times and names, so any order of
//! arrival gives the same case.

mod audit;
mod sharing;
#[cfg(test)]
mod tests;
mod turn;
mod weave;

use std::collections::{BTreeMap, HashSet};

use pawl_schemas::case::{Fragment, Part, Step, overlay};
use pawl_schemas::{CaseHistory, Event, Message, Role};
pub(crate) use sharing::{add, unshared};
use weave::Weave;

/// A fragment with its whole transcript.
struct Piece<'a> {
    step: &'a Step,
    event: &'a Event,
    messages: Vec<&'a Message>,
    /// How many of them went in.
    inputs: usize,
}

impl<'a> Piece<'a> {
    fn inputs(&self) -> &[&'a Message] {
        &self.messages[..self.inputs.min(self.messages.len())]
    }

    fn outputs(&self) -> &[&'a Message] {
        &self.messages[self.inputs().len()..]
    }

    /// Whether `other` began and ended while this went on.
    fn spans(&self, other: &Piece) -> bool {
        self.event.occurred_at <= other.event.occurred_at && other.step.ended_at <= self.step.ended_at
    }
}

/// `history` must have a fragment.
pub(crate) fn assemble(history: &CaseHistory) -> Event {
    let pieces = pieces(history.fragments());
    let mut event = labels(history);
    let (rows, continuation) = hand_over(rows(&pieces));
    event.messages = Some(traced(&pieces)).filter(|traced| !traced.is_empty()).unwrap_or(rows);
    if !continuation.is_empty() {
        event.resolution.get_or_insert_default().messages = continuation;
    }

    let spoken = pieces.iter().filter(|piece| !piece.messages.is_empty());
    event.occurred_at =
        spoken.chain(&pieces).next().map_or(event.occurred_at, |first| first.event.occurred_at);
    // A guardrail's model often comes first, and a title writer's last.
    let main_call = pieces
        .iter()
        .filter(|piece| piece.step.part == Part::ModelCall)
        .max_by_key(|call| call.messages.len());
    event.versions.extend(main_call.map(|call| call.event.versions.clone()).unwrap_or_default());
    // Of the agents that a conversation passes through, it belongs to the one that took it.
    let named = pieces.iter().filter(|piece| piece.event.agent.is_some());
    let first_named = named.min_by_key(|piece| (piece.step.part != Part::Run, piece.event.occurred_at));
    let service =
        event.segments.get("service").filter(|_| history.whole_events().all(|whole| whole.agent.is_none()));
    let is_traced = pieces.iter().any(|piece| !piece.step.trace.is_empty() && !piece.messages.is_empty());
    event.agent =
        first_named.and_then(|piece| piece.event.agent.clone()).or(service.filter(|_| is_traced).cloned());

    let tools = history.fragments().iter().flat_map(|fragment| &fragment.event.tools);
    let mut tools: Vec<_> =
        tools.map(|tool| (tool["function"]["name"].as_str(), tool.to_string(), tool)).collect();
    tools.sort_by(|one, other| (one.0, &one.1).cmp(&(other.0, &other.1)));
    tools.dedup_by_key(|(name, ..)| *name);
    event.tools = tools.into_iter().map(|(.., tool)| tool.clone()).collect();

    if let Some(actions) = audit::right_actions(history, &pieces, &event) {
        event.resolution.get_or_insert_default().actions = Some(actions);
    }
    event
}

/// In order of time, and without copies: of a step that was sent twice, the fuller.
fn pieces(fragments: &[Fragment]) -> Vec<Piece<'_>> {
    let piece = |index: usize| {
        let Fragment { step, event, fingerprint, .. } = &fragments[index];
        (
            Piece { step, event, messages: sharing::transcript(fragments, index), inputs: step.inputs },
            fingerprint,
        )
    };
    let mut pieces: Vec<_> = (0..fragments.len()).map(piece).collect();
    pieces.sort_by_key(|(piece, fingerprint)| {
        std::cmp::Reverse((piece.messages.len(), piece.step.ended_at, *fingerprint))
    });
    let mut seen = HashSet::new();
    pieces.retain(|(Piece { step, .. }, _)| {
        step.name.is_empty() || seen.insert((step.part, &step.trace, &step.name))
    });
    pieces.sort_by_key(|(Piece { step, event, messages, .. }, fingerprint)| {
        let answers = messages.first().is_some_and(|first| first.role != Role::User);
        (event.occurred_at, step.position, step.ended_at, answers, *fingerprint)
    });
    pieces.into_iter().map(|(piece, _)| piece).collect()
}

/// Every field but the transcript, the tools and the audit log's actions.
fn labels(history: &CaseHistory) -> Event {
    let mut fragments: Vec<_> = history.fragments().iter().collect();
    fragments.sort_by_key(|Fragment { event, step, fingerprint, .. }| {
        (event.kind, event.occurred_at, step.position, fingerprint)
    });
    let bare = |Fragment { event, step, .. }: &&Fragment| {
        let mut event = Event { messages: Vec::new(), tools: Vec::new(), ..event.clone() };
        if let Some(resolution) =
            event.resolution.as_mut().filter(|_| matches!(step.part, Part::Addition | Part::Reversal))
        {
            resolution.actions = None;
        }
        event
    };
    let mut event = fragments.iter().map(bare).reduce(overlay).expect("there is a fragment");

    let mut seen = HashSet::new();
    let notes = fragments.iter().filter_map(|fragment| fragment.event.resolution.as_ref()?.note.as_deref());
    let notes: Vec<_> = notes.filter(|note| seen.insert(*note)).collect();
    if let Some(resolution) = event.resolution.as_mut().filter(|_| !notes.is_empty()) {
        resolution.note = Some(notes.join("\n"));
    }
    // A sampler that chose the trace chose it whatever its outcome, even one that is reported later.
    if let Some(kept) = fragments.iter().filter_map(|fragment| fragment.step.kept).reduce(f64::max) {
        event.kind = history.events().map(|event| event.kind).fold(event.kind, Ord::max);
        event.sample_rate = Some(kept);
    }
    event
}

/// A help desk's messages, each with whether staff wrote it.
fn rows(pieces: &[Piece]) -> Vec<(bool, Message)> {
    let rows = pieces.iter().filter(|piece| piece.step.trace.is_empty());
    rows.flat_map(|row| {
        row.messages.iter().map(|&message| (row.step.part == Part::StaffMessage, message.clone()))
    })
    .collect()
}

/// Splits a conversation where staff took it over: the agent's part, and the rest.
pub(crate) fn hand_over(said: Vec<(bool, Message)>) -> (Vec<Message>, Vec<Message>) {
    let request = said.iter().position(|(_, message)| message.role == Role::User).unwrap_or(0);
    let taken_over =
        said[request..].iter().position(|(by_staff, _)| *by_staff).map_or(said.len(), |at| request + at);
    let mut transcript: Vec<_> = said.into_iter().map(|(_, message)| message).collect();
    let continuation = transcript.split_off(taken_over);
    (transcript, continuation)
}

/// The conversation that the traces tell, one trace after another.
fn traced(pieces: &[Piece]) -> Vec<Message> {
    let mut traces = BTreeMap::<&str, (usize, Vec<&Piece>)>::new();
    for (index, piece) in pieces
        .iter()
        .enumerate()
        .filter(|(_, piece)| !piece.step.trace.is_empty() && !piece.messages.is_empty())
    {
        traces.entry(&piece.step.trace).or_insert((index, Vec::new())).1.push(piece);
    }
    let mut traces: Vec<_> = traces.into_values().collect();
    traces.sort_by_key(|(first, _)| *first);
    let mut weave = Weave::default();
    for (_, trace) in traces {
        turn::add(&mut weave, &trace);
    }
    weave.into_messages()
}
