//! The one path from raw records to stored cases: decode, redact, write.

mod arrival;
mod case_update;
mod openings;
mod receipt;
mod strays;
#[cfg(test)]
mod tests;

use std::io::{self, Read};
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use pawl_schemas::Kind;
use pawl_store::Store;
use rayon::prelude::*;

use crate::files::{self, Place};
use crate::formats::envelope::Registry;
use crate::formats::{Formats, Notes};
use crate::{Record, Settings};
use arrival::{Arrival, Pending};
use case_update::CaseUpdate;
use receipt::Outcome;
pub use receipt::{Counts, Receipt, Rejection};

/// Takes records in. Clones share their cache of schemas.
#[derive(Clone)]
pub struct Intake {
    store: Store,
    formats: Formats,
    registry: Arc<Registry>,
}

/// What one file or request says of all its records.
#[derive(Debug, Clone, Default, serde::Deserialize)]
pub struct Defaults {
    /// For those that carry no outcome.
    pub kind: Option<Kind>,
    /// The name of the mapping to read them with.
    pub mapping: Option<String>,
}

/// No fault of the records: send the same ones again later.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] pawl_store::Error),
    #[error("schema registry: {0}")]
    Registry(String),
}

#[derive(Debug, thiserror::Error)]
#[error("`ingest.mappings` has no mapping of that name")]
pub struct UnknownMapping;

/// What one record holds.
type Decoded = (Vec<Result<Arrival, String>>, Notes);

impl Intake {
    pub fn new(store: Store, settings: &Settings) -> Self {
        let defaults = Defaults { kind: settings.kind, mapping: None };
        let formats =
            Formats { settings: settings.clone().into(), defaults, key: store.redactor().key().clone() };
        Self { store, registry: Registry::new(formats.settings.clone()).into(), formats }
    }

    pub fn with_defaults(mut self, Defaults { kind, mapping }: Defaults) -> Result<Self, UnknownMapping> {
        let is_named = mapping.is_some();
        self.formats.defaults = Defaults { kind: kind.or(self.formats.defaults.kind), mapping };
        if is_named && self.formats.mappings().next().is_none() { Err(UnknownMapping) } else { Ok(self) }
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    /// Hands each record of a file or request body to `take`, until the input ends or `take` breaks. Blocks.
    pub fn split(
        &self,
        input: impl Read,
        take: impl FnMut(Place, Record) -> ControlFlow<()>,
    ) -> io::Result<Notes> {
        files::read_any(input, &self.formats, take)
    }

    /// Returns once every record is committed or rejected.
    pub async fn ingest(&self, records: Vec<Record>) -> Result<Receipt, Error> {
        let intake = self.clone();
        let decoded = compute(move || intake.decode(records)).await?;
        let (mut receipt, mut outcomes, mut arrivals) = (Receipt::default(), Vec::new(), Vec::new());
        for (record, (items, notes)) in decoded.into_iter().enumerate() {
            receipt.notes.extend(notes);
            outcomes.extend(items.is_empty().then_some((record, Outcome::Skipped)));
            for item in items {
                match item {
                    Ok(arrival) => arrivals.push(arrival),
                    Err(cause) => outcomes.push((record, Outcome::Rejected(cause))),
                }
            }
        }
        if !arrivals.is_empty() {
            let (pending, unwanted) = arrival::by_case(&self.store, arrivals).await?;
            outcomes.extend(unwanted.into_iter().map(|arrival| (arrival.record, Outcome::Skipped)));
            self.write(pending, &mut outcomes, &mut receipt).await?;
        }
        receipt.settle(outcomes);
        Ok(receipt)
    }

    fn decode(&self, records: Vec<Record>) -> Result<Vec<Decoded>, Error> {
        let schemas = self.registry.schemas(&records).map_err(Error::Registry)?;
        let decode = |(index, record): (usize, Record)| {
            let decoded = without_panic(|| {
                let (items, notes) = self.formats.read(&record, &schemas);
                let arrival = |item| Arrival::new(index, item, self.store.redactor());
                Ok((items.into_iter().map(|item| item.map(arrival)).collect(), notes))
            });
            decoded.unwrap_or_else(|cause| (vec![Err(cause)], Notes::new()))
        };
        Ok(records.into_par_iter().enumerate().map(decode).collect())
    }

    async fn write(
        &self,
        mut pending: Pending,
        outcomes: &mut Vec<(usize, Outcome)>,
        receipt: &mut Receipt,
    ) -> pawl_store::Result<()> {
        let store = &self.store;
        let (mut names, mut aliases) = (Vec::new(), Vec::new());
        // A case stays pending only when another writer got to it first, so each round makes progress.
        while !pending.is_empty() {
            let erased = take_erased(store, &mut pending).await?;
            outcomes.extend(erased.into_iter().map(|arrival| (arrival.record, Outcome::Erased)));
            let mut records = store.case_records(pending.keys().cloned().collect()).await?;
            let work: Vec<_> =
                pending.into_iter().map(|(id, arrivals)| (records.remove(&id), id, arrivals)).collect();
            let redactor = store.redactor().clone();
            let mut updates: Vec<_> = compute(move || {
                let update = |(record, id, arrivals): (_, String, Vec<_>)| {
                    (CaseUpdate::new(&id, record, &arrivals, &redactor), id, arrivals)
                };
                work.into_par_iter().map(update).collect()
            })
            .await;

            let writes = updates.iter_mut().filter_map(|(update, ..)| update.write.take()).collect();
            let refused = store.write_cases(writes).await?;
            pending = Pending::new();
            for (update, id, arrivals) in updates {
                if refused.contains(&id) {
                    pending.insert(id, arrivals);
                    continue;
                }
                outcomes.extend(arrivals.iter().map(|arrival| arrival.record).zip(update.outcomes));
                update
                    .learnt
                    .into_iter()
                    .for_each(|(kind, count)| *receipt.replacements.entry(kind).or_default() += count);
                let others = arrivals.iter().flat_map(Arrival::names).filter(|name| **name != id);
                aliases.extend(others.map(|alias| (alias.clone(), id.clone())));
                names.push(id);
            }
        }
        aliases.sort();
        aliases.dedup();
        names.extend(aliases.iter().map(|(alias, _)| alias.clone()));
        store.add_aliases(aliases).await?;
        strays::bring_home(store, names).await
    }
}

/// Takes out the cases that belong to an erased subject or were erased themselves, under any of their names.
async fn take_erased(store: &Store, pending: &mut Pending) -> pawl_store::Result<Vec<Arrival>> {
    // Responses' ids are not always unique, so one case's must not keep another out.
    let names = |id: &String, arrivals: &[Arrival]| {
        let others = arrivals.iter().flat_map(|arrival| arrival.traces.iter().chain([&arrival.name]));
        others.filter(|name| *name != id).chain([id]).cloned().collect::<Vec<_>>()
    };
    let marks = |id: &String, arrivals: &[Arrival]| {
        let subjects = arrivals.iter().flat_map(|arrival| arrival.subjects.clone());
        names(id, arrivals).iter().map(|name| store.case_tombstone(name)).chain(subjects).collect::<Vec<_>>()
    };
    let erased =
        store.erased(pending.iter().flat_map(|(id, arrivals)| marks(id, arrivals)).collect()).await?;
    if erased.is_empty() {
        return Ok(Vec::new());
    }
    let is_erased = |id: &String, arrivals: &mut Vec<Arrival>| {
        marks(id, arrivals).iter().any(|mark| erased.contains(mark))
    };
    let taken: Vec<_> = pending.extract_if(.., is_erased).collect();
    // This may be the first to say whose case it is, and the case or one of its traces may be stored already.
    store.erase_cases(taken.iter().flat_map(|(id, arrivals)| names(id, arrivals)).collect()).await?;
    Ok(taken.into_iter().flat_map(|(_, arrivals)| arrivals).collect())
}

/// A bug that one record meets must not hold up all those behind it.
fn without_panic<T>(work: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err("it met a bug in Pawl; the log says where".into()))
}

async fn compute<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    tokio::task::spawn_blocking(work)
        .await
        .unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}
