//! Trials' results: reading them from files, and summing them up.

mod estimators;
mod harnesses;
mod reading;
mod summary;
mod text;

use std::collections::BTreeMap;

use pawl_schemas::run::{Class, TrialResult};
pub use reading::ResultFile;
pub use summary::summarize;
pub(crate) use text::{classes, percent};
pub use text::{outline, table};

/// How one task's trials came out.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Tally {
    pub passed: u64,
    pub graded: u64,
    pub trials: u64,
}

impl Tally {
    pub fn by_task<'a>(results: impl IntoIterator<Item = &'a TrialResult>) -> BTreeMap<&'a str, Self> {
        let mut tallies = BTreeMap::<_, Self>::new();
        for result in results {
            let tally = tallies.entry(result.graded.task_id.as_str()).or_default();
            tally.passed += u64::from(result.class() == Class::Pass);
            tally.graded += u64::from(result.class().is_graded());
            tally.trials += 1;
        }
        tallies
    }

    pub fn rate(self) -> f64 {
        self.passed as f64 / self.graded as f64
    }
}
