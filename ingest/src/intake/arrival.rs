//! What a record says about a case, under the names that the store knows, and which case that is.

use std::collections::{BTreeMap, HashMap, HashSet};

use pawl_redact::Redactor;
use pawl_schemas::Event;
use pawl_schemas::case::Step;
use pawl_store::Store;
use serde_json::json;

use crate::formats::Item;

pub(super) struct Arrival {
    /// The index of its record.
    pub record: usize,
    /// Its case's id, or an alias of it.
    pub name: String,
    pub traces: Vec<String>,
    responses: Vec<String>,
    pub subjects: Vec<String>,
    pub pieces: Vec<RawPiece>,
    only_if_known: bool,
}

pub(super) struct RawPiece {
    pub fingerprint: String,
    /// Whole events have none.
    pub step: Option<Step>,
    pub event: Event,
}

impl Arrival {
    pub fn new(record: usize, item: Item, redactor: &Redactor) -> Self {
        let piece = |(step, event): (Option<Step>, Event)| {
            let mut canonical = serde_json::to_value(&event).expect("an event is JSON");
            if let Some(Step { part, trace, name, ended_at, inputs, .. }) = &step {
                // A span is the same whether it came under its trace's id or its conversation's.
                canonical["id"] = json!([part, trace, name, ended_at, inputs]);
            }
            canonical.sort_all_objects();
            let fingerprint =
                redactor.key().hash("event", &serde_json::to_vec(&canonical).expect("a value is JSON"));
            RawPiece { fingerprint, step, event }
        };
        let subjects = item.pieces.iter().filter_map(|(_, event)| event.subject_id.as_deref());
        Self {
            record,
            name: redactor.case_id(&item.id),
            traces: item.traces.iter().map(|trace| redactor.case_id(trace)).collect(),
            responses: item.responses,
            subjects: subjects
                .collect::<HashSet<_>>()
                .into_iter()
                .map(|subject| redactor.subject(subject))
                .collect(),
            pieces: item.pieces.into_iter().map(piece).collect(),
            only_if_known: item.only_if_known,
        }
    }

    /// Its name and its aliases.
    pub fn names(&self) -> impl Iterator<Item = &String> {
        std::iter::once(&self.name).chain(&self.traces).chain(&self.responses)
    }
}

/// By the id of their case.
pub(super) type Pending = BTreeMap<String, Vec<Arrival>>;

/// Sorts arrivals into their cases. Also gives back those that turn out to belong to no agent's work.
pub(super) async fn by_case(
    store: &Store,
    arrivals: Vec<Arrival>,
) -> pawl_store::Result<(Pending, Vec<Arrival>)> {
    let doubtful = arrivals
        .iter()
        .filter(|arrival| arrival.only_if_known)
        .flat_map(Arrival::names)
        .cloned()
        .collect::<Vec<_>>();
    let names = arrivals.iter().map(|arrival| arrival.name.clone()).chain(doubtful.clone()).collect();
    let mut homes = store.aliased_cases(names).await?;
    let mut known: HashSet<String> = homes.keys().cloned().collect();
    if !doubtful.is_empty() {
        known.extend(store.stored_case_ids(doubtful).await?);
        known.extend(
            arrivals.iter().filter(|arrival| !arrival.only_if_known).flat_map(Arrival::names).cloned(),
        );
    }
    let is_wanted =
        |arrival: &Arrival| !arrival.only_if_known || arrival.names().any(|name| known.contains(name));
    let (wanted, unwanted): (Vec<_>, Vec<_>) = arrivals.into_iter().partition(is_wanted);

    for arrival in &wanted {
        for alias in arrival.names() {
            if *alias != arrival.name && home(&homes, &arrival.name) != alias {
                homes.entry(alias.clone()).or_insert_with(|| arrival.name.clone());
            }
        }
    }
    let mut pending = Pending::new();
    for arrival in wanted {
        pending.entry(home(&homes, &arrival.name).clone()).or_default().push(arrival);
    }
    Ok((pending, unwanted))
}

/// A response's id leads to its trace's, and that to its conversation's.
fn home<'a>(homes: &'a HashMap<String, String>, name: &'a String) -> &'a String {
    std::iter::successors(Some(name), |name| homes.get(*name)).take(4).last().unwrap_or(name)
}
