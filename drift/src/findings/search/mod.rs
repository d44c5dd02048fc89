//! Finds the sets of cases that grew, with the chance of a false one under control.
//!
//! Candidate sets are drawn up without looking at any case's week. So the whole search can be run again on weeks
//! dealt at random, and that tells how strong its best find is when nothing has changed.

mod boundary;
mod calibration;
mod candidates;
mod evidence;
mod floor;
mod joining;
mod partitions;
mod scores;
mod selection;
mod sites;
mod views;
mod words;

use candidates::Candidates;
use sites::Sites;

use super::tally::Tally;
use super::usual::Usual;
use super::window::Window;
use super::wobble::Wobble;

/// A set of records that grew.
pub struct Change {
    /// Indices into the window's records.
    pub records: Vec<usize>,
    pub adjusted_p_value: f64,
}

pub struct Outcome {
    /// Disjoint, strongest first.
    pub changes: Vec<Change>,
    /// How the records outside the changes moved.
    pub usual: Usual,
    /// For each record, its group of like requests.
    pub strata: Vec<usize>,
}

/// Gives the changes whose adjusted p-value is at most `watched`. Those up to `level` count as real.
pub fn search(window: &Window, least_wobble: f64, level: f64, watched: f64) -> Outcome {
    let sites = Sites::new(window);
    let candidates = Candidates::new(&sites);
    let strata: Vec<usize> = sites.of_record.iter().map(|&site| candidates.strata[site]).collect();

    let weeks = window.baseline_weeks().len();
    let mut history = vec![vec![Tally::default(); weeks]; candidates.stratum_count()];
    for (record, &stratum) in window.records.iter().zip(&strata).filter(|(record, _)| !record.current) {
        history[stratum][record.week].count(record);
    }
    let wobble = Wobble::estimate(&history, least_wobble);

    let (pieces, usual) = selection::select(&sites, &candidates, wobble, weeks, level, watched);
    let mut owners = vec![None; sites.len()];
    let mut changes = Vec::new();
    for piece in joining::join(pieces, &sites, usual, watched) {
        piece.sites.iter().for_each(|&site| owners[site] = Some(changes.len()));
        changes.push(Change { records: Vec::new(), adjusted_p_value: piece.adjusted_p_value });
    }
    for (record, &site) in sites.of_record.iter().enumerate() {
        if let Some(owner) = owners[site] {
            changes[owner].records.push(record);
        }
    }
    Outcome { changes, usual, strata }
}
