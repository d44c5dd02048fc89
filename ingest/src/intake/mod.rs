//! The one path from raw records to stored cases: decode, redact, write.

mod case_update;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use pawl_store::Store;
use rayon::prelude::*;
use serde::Serialize;

use crate::Settings;
use crate::decode::{Defaults, decode};
use crate::files::Record;
use case_update::{Arrival, CaseUpdate};

/// Takes records in. Clones share their caches.
#[derive(Clone)]
pub struct Intake {
    store: Store,
}

/// No fault of the records: send the same ones again later.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] pawl_store::Error),
    #[error("schema registry: {0}")]
    Registry(String),
}

/// What became of some records, all of it committed.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Receipt {
    /// Of events; a record can hold several.
    pub counts: Counts,
    /// In order, and at most one for each record.
    pub rejections: Vec<Rejection>,
    /// The personal values that were new to their cases.
    pub replacements: HashMap<pawl_redact::Kind, u64>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Rejection {
    /// An index into the records.
    pub record: usize,
    /// Holds none of the record's text.
    pub cause: String,
}

impl Intake {
    pub fn new(store: Store, _: &Settings) -> Self {
        Self { store }
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    /// Returns once every record is committed or rejected.
    pub async fn ingest(&self, records: Vec<crate::Record>) -> Result<Receipt, Error> {
        let records = records.into_iter().map(|record| record.bytes).collect();
        let mut receipt = Receipt::default();
        for (record, outcome) in
            ingest(&self.store, records, Defaults::default()).await?.into_iter().enumerate()
        {
            receipt.counts.add(&outcome);
            if let Outcome::Rejected(cause) = outcome {
                receipt.rejections.push(Rejection { record, cause });
            }
        }
        Ok(receipt)
    }
}

/// What became of one record.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Outcome {
    /// It began a case.
    Stored,
    /// It added to a case.
    Updated,
    /// The same event was stored before.
    Duplicate,
    /// Its subject or case was erased, so it is kept out.
    Erased,
    /// With a cause that holds none of its text.
    Rejected(String),
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    pub stored: u64,
    pub updated: u64,
    pub duplicate: u64,
    pub rejected: u64,
    pub erased: u64,
}

impl Counts {
    pub fn add(&mut self, outcome: &Outcome) {
        *match outcome {
            Outcome::Stored => &mut self.stored,
            Outcome::Updated => &mut self.updated,
            Outcome::Duplicate => &mut self.duplicate,
            Outcome::Erased => &mut self.erased,
            Outcome::Rejected(_) => &mut self.rejected,
        } += 1;
    }

    pub fn total(&self) -> u64 {
        self.stored + self.updated + self.duplicate + self.rejected + self.erased
    }
}

impl std::ops::AddAssign for Counts {
    fn add_assign(&mut self, more: Self) {
        self.stored += more.stored;
        self.updated += more.updated;
        self.duplicate += more.duplicate;
        self.rejected += more.rejected;
        self.erased += more.erased;
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { stored, updated, duplicate, rejected, erased } = self;
        write!(f, "stored {stored}, updated {updated}, duplicate {duplicate}, rejected {rejected}")?;
        if *erased > 0 { write!(f, ", kept out as erased {erased}") } else { Ok(()) }
    }
}

/// Records gathered for one transaction, each with its position in the source.
pub struct Batch<Position> {
    pub positions: Vec<Position>,
    pub records: Vec<Record>,
    bytes: usize,
}

impl<Position> Default for Batch<Position> {
    fn default() -> Self {
        Self { positions: Vec::new(), records: Vec::new(), bytes: 0 }
    }
}

impl<Position> Batch<Position> {
    pub fn push(&mut self, position: Position, record: Record) {
        self.bytes += record.as_ref().map_or(0, Vec::len);
        self.positions.push(position);
        self.records.push(record);
    }

    /// Large enough to spread the cost of a commit, small enough to bound memory.
    pub fn is_full(&self) -> bool {
        self.records.len() >= 2_000 || self.bytes >= 4 << 20
    }
}

/// Gives each record's outcome, in order, once it is committed. After an error, send the same records again.
pub async fn ingest(
    store: &Store,
    records: Vec<Record>,
    defaults: Defaults,
) -> pawl_store::Result<Vec<Outcome>> {
    let redactor = store.redactor().clone();
    let decoded: Vec<Result<Arrival, String>> = compute(move || {
        let arrival = |(index, record): (usize, Record)| {
            Ok(Arrival::new(index, decode(&record?, defaults)?, &redactor))
        };
        records.into_par_iter().enumerate().map(arrival).collect()
    })
    .await;

    let mut outcomes = BTreeMap::new();
    let mut pending: BTreeMap<String, Vec<Arrival>> = BTreeMap::new();
    for (index, decoded) in decoded.into_iter().enumerate() {
        match decoded {
            Ok(arrival) => pending.entry(arrival.case_id.clone()).or_default().push(arrival),
            Err(cause) => _ = outcomes.insert(index, Outcome::Rejected(cause)),
        }
    }

    // A case stays pending only when another writer got to it first, so each round makes progress.
    while !pending.is_empty() {
        for arrival in take_erased(store, &mut pending).await? {
            outcomes.insert(arrival.index, Outcome::Erased);
        }
        let mut records = store.case_records(pending.keys().cloned().collect()).await?;
        let work: Vec<_> =
            pending.into_iter().map(|(id, arrivals)| (records.remove(&id), id, arrivals)).collect();
        let redactor = store.redactor().clone();
        let mut updates: Vec<_> = compute(move || {
            let update = |(record, id, arrivals): (_, String, Vec<_>)| {
                (CaseUpdate::new(record, &arrivals, &redactor), id, arrivals)
            };
            work.into_par_iter().map(update).collect()
        })
        .await;

        let writes = updates.iter_mut().filter_map(|(update, ..)| update.write.take()).collect();
        let refused = store.write_cases(writes).await?;
        pending = BTreeMap::new();
        for (update, id, arrivals) in updates {
            if refused.contains(&id) {
                pending.insert(id, arrivals);
            } else {
                outcomes.extend(arrivals.iter().map(|arrival| arrival.index).zip(update.outcomes));
            }
        }
    }
    Ok(outcomes.into_values().collect())
}

/// Takes out the cases that belong to an erased subject or were erased themselves.
async fn take_erased(
    store: &Store,
    pending: &mut BTreeMap<String, Vec<Arrival>>,
) -> pawl_store::Result<Vec<Arrival>> {
    let subjects = pending.values().flatten().filter_map(|arrival| arrival.subject.clone());
    let hashes = subjects.chain(pending.keys().map(|id| store.case_tombstone(id)));
    let erased = store.erased(hashes.collect()).await?;
    if erased.is_empty() {
        return Ok(Vec::new());
    }
    let is_erased = |id: &String, arrivals: &mut Vec<Arrival>| {
        let mut subjects = arrivals.iter().filter_map(|arrival| arrival.subject.as_ref());
        erased.contains(&store.case_tombstone(id)) || subjects.any(|subject| erased.contains(subject))
    };
    let (ids, arrivals): (Vec<_>, Vec<_>) = pending.extract_if(.., is_erased).unzip();
    // This event may be the first to say whose case it is, and the case may be stored already.
    store.erase_cases(ids).await?;
    Ok(arrivals.into_iter().flatten().collect())
}

async fn compute<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    tokio::task::spawn_blocking(work)
        .await
        .unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}
