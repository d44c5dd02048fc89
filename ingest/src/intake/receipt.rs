//! What became of the records.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use serde::Serialize;

use crate::formats::Notes;

/// What became of some records, all of it committed.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Receipt {
    /// Of events, and of the cases that a record of spans tells of.
    pub counts: Counts,
    /// In order, and at most one for each record.
    pub rejections: Vec<Rejection>,
    /// The personal values that were new to their cases.
    pub replacements: HashMap<pawl_redact::Kind, u64>,
    /// What was assumed or left out, for whoever runs the ingest. No note holds case text.
    pub notes: Notes,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Rejection {
    /// An index into the records.
    pub record: usize,
    /// Holds none of the record's text.
    pub cause: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    /// It began a case.
    pub stored: u64,
    /// It added to a case.
    pub updated: u64,
    /// The same was stored before.
    pub duplicate: u64,
    pub rejected: u64,
    /// Its subject or case was erased, so it is kept out.
    pub erased: u64,
    /// It is in order but holds nothing for Pawl, like a database's span or a score that matches no rule.
    pub skipped: u64,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Outcome {
    Stored,
    Updated,
    Duplicate,
    Erased,
    Skipped,
    Rejected(String),
}

impl Receipt {
    /// `outcomes` are by the index of their record.
    pub(super) fn settle(&mut self, outcomes: Vec<(usize, Outcome)>) {
        let mut causes = BTreeMap::<usize, (String, usize)>::new();
        for (record, outcome) in outcomes {
            let counts = &mut self.counts;
            *match outcome {
                Outcome::Stored => &mut counts.stored,
                Outcome::Updated => &mut counts.updated,
                Outcome::Duplicate => &mut counts.duplicate,
                Outcome::Erased => &mut counts.erased,
                Outcome::Skipped => &mut counts.skipped,
                Outcome::Rejected(cause) => {
                    causes.entry(record).and_modify(|(_, more)| *more += 1).or_insert((cause, 0));
                    &mut counts.rejected
                }
            } += 1;
        }
        let rejection = |(record, (cause, more))| match more {
            0 => Rejection { record, cause },
            _ => Rejection { record, cause: format!("{cause} (and {more} more in this record)") },
        };
        self.rejections = causes.into_iter().map(rejection).collect();

        for (outcome, count) in self.counts.named() {
            metrics::counter!("pawl_events_total", "outcome" => outcome).increment(count);
        }
        for (&kind, &count) in &self.replacements {
            metrics::counter!("pawl_replacements_total", "kind" => <&str>::from(kind)).increment(count);
        }
    }
}

impl Counts {
    pub fn total(&self) -> u64 {
        self.named().iter().map(|(_, count)| count).sum()
    }

    fn named(self) -> [(&'static str, u64); 6] {
        let Self { stored, updated, duplicate, rejected, erased, skipped } = self;
        [
            ("stored", stored),
            ("updated", updated),
            ("duplicate", duplicate),
            ("rejected", rejected),
            ("erased", erased),
            ("skipped", skipped),
        ]
    }
}

impl std::ops::AddAssign for Counts {
    fn add_assign(&mut self, more: Self) {
        self.stored += more.stored;
        self.updated += more.updated;
        self.duplicate += more.duplicate;
        self.rejected += more.rejected;
        self.erased += more.erased;
        self.skipped += more.skipped;
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { stored, updated, duplicate, rejected, erased, skipped } = *self;
        write!(f, "stored {stored}, updated {updated}, duplicate {duplicate}, rejected {rejected}")?;
        let mut rare = [("skipped", skipped), ("kept out as erased", erased)]
            .into_iter()
            .filter(|(_, count)| *count > 0);
        rare.try_for_each(|(name, count)| write!(f, ", {name} {count}"))
    }
}
