//! When a large type falls away, every other type's share grows. That is no finding, so in such a week a set
//! must also outgrow the others, or its own usual volume.

use super::candidates::Candidates;
use super::sites::Sites;
use crate::findings::contrast::Trials;
use crate::findings::tally::{Periods, Sum, Tally};
use crate::findings::wobble::Wobble;

/// A fall matters if the set had this share of the baseline, kept less than this of it, and this surely.
const LARGE_SHARE: f64 = 0.1;
const KEPT: f64 = 0.6;
const SURE_Z: f64 = 4.0;

/// A set with this share of the baseline is too much of the traffic for the rest to say what is usual.
const DOMINANT_SHARE: f64 = 0.4;

/// Growths of failures, and of successes.
#[derive(Clone, Copy)]
pub struct Floor {
    /// Those of a week like its baseline weeks.
    steady: [f64; 2],
    least: [f64; 2],
}

impl Floor {
    pub fn new(sites: &Sites, candidates: &Candidates, wobble: Wobble, baseline_weeks: usize) -> Self {
        let whole = sites.sum(0..sites.len());
        let mut fell = vec![false; sites.len()];
        for candidate in &candidates.all {
            if has_fallen(sites.sum(candidate.sites.iter().copied()), whole, wobble) {
                candidate.sites.iter().for_each(|&site| fell[site] = true);
            }
        }
        // An outage shortens the time in which successes are seen.
        let seen = whole.growth(|tally| tally.rated_failures) / whole.growth(|tally| tally.failures);
        let steady = [1.0, seen].map(|seen| seen / baseline_weeks as f64);
        let others: Periods = sites.sum((0..sites.len()).filter(|&site| !fell[site]));
        let least = [0, 1].map(|class| steady[class].min(others.growth(CLASSES[class])));
        Self { steady, least: if fell.contains(&true) { least } else { [0.0; 2] } }
    }

    /// The least growths to measure `set` against.
    pub fn for_set(&self, set: Periods, whole: Periods) -> [f64; 2] {
        let is_dominant =
            CLASSES.iter().any(|of| of(set.baseline).weight > DOMINANT_SHARE * of(whole.baseline).weight);
        if is_dominant { self.steady } else { self.least }
    }
}

const CLASSES: [fn(Tally) -> Sum; 2] = [|tally| tally.failures, |tally| tally.successes];

fn has_fallen(set: Periods, whole: Periods, wobble: Wobble) -> bool {
    CLASSES.into_iter().zip(Trials::of(set, whole)).any(|(of, trials)| {
        // On the log scale, where wobble acts, a fall to nothing is far more than a fall by half.
        let kept = set.padded(whole).growth(of) / whole.growth(of);
        of(set.baseline).weight >= LARGE_SHARE * of(whole.baseline).weight
            && kept < KEPT
            && trials.contrast().z() < -SURE_Z
            && kept.ln() < -SURE_Z * wobble.volume.sqrt()
    })
}
