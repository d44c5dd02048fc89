//! Traces of an agent's work. OTLP and Langfuse each give [`Span`]s, and each telling span becomes a fragment.

mod content;
pub(super) mod langfuse;
pub(super) mod otlp;
mod protobuf;
pub mod reply;
mod rules;

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use chrono::{DateTime, Utc};
use pawl_schemas::case::{Part, Step, overlay};
use pawl_schemas::{Event, Kind, Role};
use serde_json::{Map, Value};

use super::event::{self, kind_named};
use super::fields::{spelt, text};
use super::transcript::Transcript;
use super::{Item, Items, Reading, time};
use crate::json::unwrapped;
use content::Content;
use rules::Signal;
pub use rules::TraceSettings;

type Attributes = Map<String, Value>;

/// The attributes of these conventions show that a span is part of an agent's work.
const AGENT_PREFIXES: [&str; 7] =
    ["gen_ai.", "openinference.", "llm.", "langfuse.", "ai.", "traceloop.", "pawl."];

/// A span, a log record, or a Langfuse trace, observation or score. Unknown ids are empty.
#[derive(Default)]
struct Span {
    trace: String,
    id: String,
    parent: String,
    conversation: Option<String>,
    name: String,
    /// What its source says that it is.
    part: Option<Part>,
    /// It speaks for its whole trace, as a Langfuse trace does.
    is_summary: bool,
    start: DateTime<Utc>,
    end: DateTime<Utc>,
    attributes: Attributes,
    resource: Arc<Attributes>,
    /// Each with its name.
    events: Vec<(String, Attributes)>,
    input: Value,
    output: Value,
    error: Option<String>,
    scores: Vec<Score>,
    kept: Option<f64>,
}

#[derive(Default)]
struct Score {
    name: String,
    /// Its number, its label or both.
    values: Vec<Value>,
    comment: Option<String>,
    /// What the agent should have said.
    correction: Option<Value>,
    is_by_person: bool,
}

impl Span {
    /// The first of `names` that it has. Names are exact here: a span can have hundreds of attributes.
    fn attribute(&self, names: &str) -> Option<&Value> {
        names
            .split_ascii_whitespace()
            .find_map(|name| self.attributes.get(name).filter(|value| !value.is_null()))
    }

    fn label(&self, names: &str) -> Option<String> {
        let of_resource = || names.split_ascii_whitespace().find_map(|name| self.resource.get(name));
        text(self.attribute(names).or_else(of_resource)?).map(|label| label.trim().into())
    }

    /// Hashed, so that it cannot be any case's own id.
    fn response(&self, reading: &Reading) -> Option<String> {
        self.label("gen_ai.response.id ai.response.id")
            .map(|id| reading.formats.key.hash("response", id.as_bytes()))
    }
}

/// One item for each case that the spans tell of.
fn items(spans: Vec<Span>, reading: &Reading) -> Items {
    let mut conversations = HashMap::new();
    for span in spans.iter().filter(|span| !span.trace.is_empty()) {
        span.conversation.as_ref().inspect(|&id| _ = conversations.entry(&span.trace).or_insert(id));
    }
    let (mut cases, mut rejected) = (BTreeMap::<String, Item>::new(), Vec::new());
    for (index, span) in spans.iter().enumerate() {
        let conversation = span.conversation.as_ref().or(conversations.get(&span.trace).copied());
        let (trace, response) = (Some(&span.trace).filter(|id| !id.is_empty()), span.response(reading));
        let id = conversation.or(trace).or(response.as_ref()).cloned().unwrap_or_default();
        match fragment(span, index, &id, reading) {
            Ok(None) => {}
            Ok(Some((step, event, is_telling))) => {
                let blank = || Item { id: id.clone(), only_if_known: true, ..Item::default() };
                let case = cases.entry(id.clone()).or_insert_with(blank);
                case.only_if_known &= !is_telling;
                case.traces.extend(
                    trace.filter(|&trace| *trace != id && case.traces.last() != Some(trace)).cloned(),
                );
                // A score must not claim the response for the trace that it was sent in.
                case.responses.extend(response.filter(|response| {
                    *response != id && span.scores.is_empty() || step.part != Part::Remark
                }));
                add_piece(&mut case.pieces, step, event);
            }
            Err(cause) => rejected.push(Err(format!("span {}: {cause}", index + 1))),
        }
    }
    let is_unjudged =
        |case: &Item| !case.only_if_known && case.pieces.iter().all(|(_, event)| !event.kind.is_failure());
    if reading.formats.defaults.kind.is_none() && cases.values().any(is_unjudged) {
        reading.note(
            "a trace is a success until a rule in `ingest.traces` matches it, unless --kind says otherwise",
        );
    }
    cases.into_values().map(Ok).chain(rejected).collect()
}

/// A framework wraps each step in several spans that say nothing new, so those make one remark together.
fn add_piece(pieces: &mut Vec<(Option<Step>, Event)>, step: Step, event: Event) {
    let is_bare = |step: &Step, event: &Event| step.part == Part::Remark && event.reason.is_none();
    let alike = |(other, earlier): &(Option<Step>, Event)| {
        other.as_ref().is_some_and(|other| is_bare(other, earlier))
            && (earlier.kind, &earlier.subject_id, &earlier.agent)
                == (event.kind, &event.subject_id, &event.agent)
    };
    match is_bare(&step, &event).then(|| pieces.iter().rposition(alike)).flatten() {
        Some(index) => pieces[index].1 = overlay(event, pieces[index].1.clone()),
        None => pieces.push((Some(step), event)),
    }
}

/// With whether it is a sign of an agent's work by itself.
fn fragment(
    span: &Span,
    index: usize,
    id: &str,
    reading: &Reading,
) -> Result<Option<(Step, Event, bool)>, String> {
    let settings = &reading.formats.settings.traces;
    let Content { part, transcript: Transcript { messages, tools }, inputs } = content::of(span);
    let mut event = Event { messages, tools, ..labelled(span, id) };
    judge(span, inputs, &mut event, settings)?;

    let has_outcome = event.kind.is_failure();
    let is_agents =
        span.attributes.keys().any(|name| AGENT_PREFIXES.iter().any(|prefix| name.starts_with(prefix)));
    let is_telling =
        has_outcome || !event.messages.is_empty() || span.is_summary || is_agents && span.scores.is_empty();
    if !is_telling && (!span.scores.is_empty() || span.conversation.is_none() && event.subject_id.is_none()) {
        if !span.scores.is_empty() {
            reading.note("some scores matched no rule, and were left out; see `ingest.traces.rules`");
        }
        return Ok(None);
    }
    if id.is_empty() {
        return if has_outcome || !event.messages.is_empty() {
            Err("it names no trace, conversation or response".into())
        } else {
            Ok(None)
        };
    }
    if part == Part::ModelCall && event.messages.is_empty() {
        reading
            .note("some model calls had no messages; turn on content capture, or send their log records too");
    }
    if !has_outcome {
        event.kind = reading.formats.defaults.kind.unwrap_or(Kind::Success);
        event.sample_rate =
            Some(settings.success_sample_rate).filter(|&rate| rate < 1.0 && !event.kind.is_failure());
    }
    time::plausible(span.start).map_err(|cause| format!("its start: {cause}"))?;

    let part = if event.messages.is_empty() { Part::Remark } else { part };
    let name = match part {
        Part::Message => format!("{}/{}/{}", span.id, span.start, serde_json::json!(event.messages)),
        Part::Remark => String::new(),
        _ => span.id.clone(),
    };
    let step = Step {
        trace: reading.step_name(if span.trace.is_empty() { id } else { &span.trace }),
        name: reading.step_name(&name),
        parent: reading.step_name(if part == Part::Message { &span.id } else { &span.parent }),
        position: if part == Part::Message { index as u64 } else { u64::from(!span.is_summary) },
        inputs,
        kept: span.kept,
        ..reading.step(part, span.end.max(span.start))
    };
    Ok(Some((step, event::check(event)?, is_telling)))
}

/// An event with the fields that the span's attributes give.
fn labelled(span: &Span, id: &str) -> Event {
    let labels = |prefix: &str, usual: &[(&str, &str)]| {
        let usual =
            usual.iter().filter_map(|(name, attributes)| Some(((*name).to_owned(), span.label(attributes)?)));
        let own = span.resource.iter().chain(&span.attributes);
        let own = own
            .filter_map(|(name, value)| Some((name.strip_prefix(prefix)?.to_owned(), text(value)?.into())));
        usual.chain(own).filter(|(_, value)| !value.starts_with("unknown_service")).collect()
    };
    let personal = span.attribute("pawl.personal_values").map(unwrapped).unwrap_or(Cow::Owned(Value::Null));
    let personal = personal.as_array().map_or(std::slice::from_ref(&*personal), Vec::as_slice).iter();
    let personal =
        personal.chain(["user.email", "user.full_name"].iter().filter_map(|name| span.attribute(name)));
    Event {
        agent: span.label("pawl.agent").or_else(|| span.label("gen_ai.agent.name")),
        subject_id: span.label("pawl.subject_id user.id enduser.id langfuse.user.id"),
        request_type: span.label("pawl.request_type"),
        source_url: span.label("pawl.source_url"),
        versions: labels(
            "pawl.versions.",
            &[
                ("model", "gen_ai.request.model llm.model_name gen_ai.response.model ai.model.id"),
                (
                    "prompt",
                    "gen_ai.prompt.version llm.prompt_template.version langfuse.observation.prompt.version",
                ),
                ("agent", "gen_ai.agent.version langfuse.version"),
                ("release", "service.version langfuse.release"),
            ],
        ),
        segments: labels(
            "pawl.segments.",
            &[
                ("service", "service.name"),
                ("environment", "deployment.environment.name deployment.environment langfuse.environment"),
            ],
        ),
        personal_values: personal.filter_map(text).map(Cow::into_owned).collect(),
        ..Event::new(id, span.start, Kind::Success)
    }
}

/// Sets the outcome that the span's tools, scores and attributes mean, and says why.
fn judge(span: &Span, inputs: usize, event: &mut Event, settings: &TraceSettings) -> Result<(), String> {
    let mut found = Vec::new();
    let new_messages = event.messages.iter().skip(inputs);
    for name in new_messages.flat_map(|message| &message.tool_calls).map(|call| &call.function.name) {
        found.extend(
            settings.failure(Signal::Tool, name, &[]).map(|kind| (kind, format!("The agent called {name}."))),
        );
    }
    for (name, value) in span.attributes.iter().filter(|_| settings.reads_attributes()) {
        let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        found.extend(
            settings
                .failure(Signal::Attribute, name, values)
                .map(|kind| (kind, format!("{name} is {}.", spelt(value)))),
        );
    }
    for Score { name, values, comment, correction, is_by_person } in &span.scores {
        let commented = |text: String| comment.iter().fold(text, |text, comment| format!("{text} {comment}"));
        if let Some(correction) = correction {
            let said = Transcript::of_anything(correction, Role::Assistant).messages;
            let reply = said.iter().map(|message| message.text()).rfind(|text| !text.is_empty());
            event.resolution.get_or_insert_default().reply = reply.map(Cow::into_owned);
            event.confirmed |= is_by_person;
            found.push((Kind::Rework, commented("The reply was corrected.".into())));
        } else if let Some(kind) = settings.failure(Signal::Score, name, values) {
            let values: Vec<_> = values.iter().filter_map(text).collect();
            found.push((kind, commented(format!("Scored {} for {name}.", values.join(", ")))));
        }
    }
    if let Some(name) = span.attribute("pawl.kind") {
        let kind =
            kind_named(&spelt(name)).ok_or("`pawl.kind`: expected success, failure, escalation or rework")?;
        found.push((kind, span.label("pawl.reason").unwrap_or_else(|| format!("Marked as {kind}."))));
    }
    if let Some((kind, reason)) = found.into_iter().max().filter(|(kind, _)| kind.is_failure()) {
        (event.kind, event.reason) = (kind, Some(reason));
    }
    Ok(())
}
