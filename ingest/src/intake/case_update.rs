//! Applies one batch's arrivals for one case to what that case has stored.

use std::collections::{HashMap, HashSet};

use pawl_redact::{Ledger, Redacted, Redactor};
use pawl_schemas::case::Fragment;
use pawl_schemas::{CaseHistory, Event};
use pawl_store::case_writes::{CaseRecord, CaseWrite};

use super::arrival::{Arrival, RawPiece};
use super::openings::Openings;
use super::receipt::Outcome;
use super::without_panic;
use crate::assembly;

/// Every event rescans its case, so a producer that gave all its events one id would slow to a halt.
const MAX_EVENTS_PER_CASE: usize = 1_000;
/// Fragments are smaller, and those of one batch share a rescan.
const MAX_FRAGMENTS_PER_CASE: usize = 5_000;

pub(super) struct CaseUpdate {
    /// One for each arrival.
    pub outcomes: Vec<Outcome>,
    /// `None` when nothing changed.
    pub write: Option<CaseWrite>,
    /// How many personal values of each kind the case has learnt.
    pub learnt: HashMap<pawl_redact::Kind, u64>,
}

impl CaseUpdate {
    pub fn new(id: &str, record: Option<CaseRecord>, arrivals: &[Arrival], redactor: &Redactor) -> Self {
        let base = record.as_ref().map(CaseRecord::base);
        let (stored, first_ledger) =
            record.map_or((None, Ledger::default()), |r| (Some(r.history), r.ledger));
        let (mut outcomes, new) = sift(stored.as_ref(), arrivals);

        // On copies, so that an arrival that cannot be redacted leaves no trace.
        let add = |history: Option<&CaseHistory>, ledger: &Ledger, pieces: &[&RawPiece]| {
            let (history, mut ledger) = (history.cloned(), ledger.clone());
            let history = without_panic(|| {
                add(id, history, &mut ledger, pieces, redactor).map_err(|error| error.to_string())
            })?;
            Ok::<_, String>((history, ledger))
        };
        let all = new.concat();
        let mut changed = Some(&all)
            .filter(|all| !all.is_empty())
            .and_then(|all| add(stored.as_ref(), &first_ledger, all).ok());
        if changed.is_none() {
            for (pieces, outcome) in new.iter().zip(&mut outcomes).filter(|(pieces, _)| !pieces.is_empty()) {
                let (history, ledger) =
                    changed.as_ref().map_or((stored.as_ref(), &first_ledger), |(h, l)| (Some(&**h), l));
                match add(history, ledger, pieces) {
                    Ok(added) => changed = Some(added),
                    Err(cause) => *outcome = Outcome::Rejected(cause),
                }
            }
        }
        if let Some(first) =
            outcomes.iter_mut().find(|outcome| **outcome == Outcome::Updated).filter(|_| stored.is_none())
        {
            *first = Outcome::Stored;
        }

        let mut learnt = HashMap::<_, u64>::new();
        if let Some((_, ledger)) = &changed {
            ledger.stand_ins().for_each(|(_, kind)| *learnt.entry(kind).or_default() += 1);
            first_ledger.stand_ins().for_each(|(_, kind)| {
                _ = learnt.entry(kind).and_modify(|count| *count = count.saturating_sub(1))
            });
        }
        Self {
            outcomes,
            write: changed.map(|(history, ledger)| CaseWrite::new(history, ledger, base)),
            learnt,
        }
    }
}

/// Each arrival's outcome if all goes well, and those of its pieces that are to be added.
fn sift<'a>(stored: Option<&CaseHistory>, arrivals: &'a [Arrival]) -> (Vec<Outcome>, Vec<Vec<&'a RawPiece>>) {
    let (mut events, mut fragments) =
        stored.map_or((0, 0), |history| (history.whole_events().count(), history.fragments().len()));
    let mut seen = HashSet::new();
    let sift_one = |arrival: &'a Arrival| {
        let is_stored = |piece: &RawPiece| stored.is_some_and(|history| history.contains(&piece.fingerprint));
        let is_new = |piece: &&'a RawPiece| !is_stored(piece) && seen.insert(&piece.fingerprint);
        let new: Vec<_> = arrival.pieces.iter().filter(is_new).collect();
        let (count, limit, what) = match new.first() {
            None => return (Outcome::Duplicate, new),
            Some(RawPiece { step: None, .. }) => (&mut events, MAX_EVENTS_PER_CASE, "events"),
            Some(_) => (&mut fragments, MAX_FRAGMENTS_PER_CASE, "spans and rows"),
        };
        if *count + new.len() > limit {
            return (
                Outcome::Rejected(format!("`id`: its case has the limit of {limit} {what}")),
                Vec::new(),
            );
        }
        *count += new.len();
        (Outcome::Updated, new)
    };
    arrivals.iter().map(sift_one).unzip()
}

/// `pieces` must not be empty.
fn add(
    id: &str,
    mut history: Option<CaseHistory>,
    ledger: &mut Ledger,
    pieces: &[&RawPiece],
    redactor: &Redactor,
) -> Result<Redacted<CaseHistory>, pawl_redact::Error> {
    // An event that named its case by an alias takes the case's own id.
    let own = |event| Event { id: id.into(), ..event };
    let mut is_stale = false;
    let mut openings = Openings::default();
    for (index, RawPiece { fingerprint, step, event: raw }) in pieces.iter().enumerate() {
        let fingerprint = fingerprint.clone();
        let known = (history.is_some() && !is_stale).then(|| ledger.clone());
        history = Some(if let Some(step) = step.clone() {
            let event = openings.redact(raw, |new| {
                Ok(redactor.add_event(None, ledger, String::new(), own(new))?.into_inner().merged())
            })?;
            assembly::add(history, Fragment { fingerprint, step, opening: None, event })
        } else {
            let redacted = redactor.add_event(history, ledger, fingerprint, own(raw.clone()))?;
            if index + 1 == pieces.len() && redacted.fragments().is_empty() {
                return Ok(redacted);
            }
            redacted.into_inner()
        });
        is_stale |= known.is_some_and(|known| known != *ledger);
    }
    let history = history.expect("there was a piece");
    reassemble(history, is_stale, ledger, redactor)
}

/// `is_stale` says that the ledger has learnt values which some fragments may still hold.
pub(super) fn reassemble(
    mut history: CaseHistory,
    is_stale: bool,
    ledger: &mut Ledger,
    redactor: &Redactor,
) -> Result<Redacted<CaseHistory>, pawl_redact::Error> {
    if is_stale {
        // A message that two fragments hold must read the same in both, or it would appear twice.
        history = redactor.rescan_history(history, ledger)?.into_inner();
    }
    if !history.fragments().is_empty() {
        history.set_assembled(assembly::assemble(&history));
    }
    // The redactor now sees each answer after its question, which may be what shows it to be a name.
    let known = ledger.clone();
    let rescanned = redactor.rescan_history(history, ledger)?;
    if *ledger == known { Ok(rescanned) } else { redactor.rescan_history(rescanned.into_inner(), ledger) }
}
