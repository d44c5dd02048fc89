//! Which sites belong to a change. This runs after its test, so it cannot make a false finding.

use pawl_schemas::report::Verdict;

use super::evidence::Scale;
use super::scores::{Scored, Scores};
use super::sites::Sites;
use crate::findings::contrast::Trials;
use crate::findings::verdict::Reading;
use crate::vectors::dot;

/// Candidates that share this much of the smaller one are about the same change.
const SAME_CHANGE: f64 = 0.3;
/// A site is inside from this posterior probability up, against that of the surest site.
const INSIDE: f64 = 0.4;
/// A part has this share of its sites inside the whole, and at most that share of the whole's.
const PART_SHARES: (f64, f64) = (0.7, 0.8);
const PARTS_TRIED: usize = 3;
/// The p-value from which a part has surely grown more than the whole; low, as there are hundreds of parts.
const OUTGROWN: f64 = 1e-5;
/// Two parts are different requests below a cosine that depends on how they changed: alike; one by demand and
/// one by the agent; or one new and one known.
const UNRELATED: f32 = 0.35;
const DIFFERENT_IN_CAUSE: f32 = 0.45;
const DIFFERENT_IN_AGE: f32 = 0.65;

/// `notable` is the score from which a part counts as a change of its own.
pub fn boundary(
    mut scores: Scores,
    mut best: Scored,
    sites: &Sites,
    scale: &Scale,
    notable: f64,
) -> Vec<usize> {
    // Two changes in one coarse cluster outscore either alone. The other is left for a later round.
    while let Some((part, other)) = two_changes(&scores, &best, sites, scale, notable) {
        let mut free = vec![true; sites.len()];
        other.iter().for_each(|&site| free[site] = false);
        scores = Scores::new(sites, scores.all.iter().map(|scored| &scored.candidate), scale, &free);
        best = part;
    }

    let in_best = mask(&best, sites);
    scores.all.retain(|scored| {
        shared(scored, &in_best)
            >= SAME_CHANGE * scored.candidate.sites.len().min(best.candidate.sites.len()) as f64
    });
    let posterior = scores.pooled();
    let bar = posterior.iter().copied().fold(f64::MIN, f64::max) + INSIDE.ln();
    (0..sites.len()).filter(|&site| posterior[site] >= bar).collect()
}

/// A part of `whole`, and the sites of another, unlike part, if both are notable.
fn two_changes(
    scores: &Scores,
    whole: &Scored,
    sites: &Sites,
    scale: &Scale,
    notable: f64,
) -> Option<(Scored, Vec<usize>)> {
    let in_whole = mask(whole, sites);
    let is_part = |scored: &&Scored| {
        let shared = shared(scored, &in_whole);
        shared >= PART_SHARES.0 * scored.candidate.sites.len() as f64
            && shared <= PART_SHARES.1 * whole.candidate.sites.len() as f64
    };
    let mut parts: Vec<&Scored> =
        scores.all.iter().filter(|scored| scored.score > notable).filter(is_part).collect();
    parts.sort_by(|a, b| b.score.total_cmp(&a.score));
    let verdict = |scored: &Scored| {
        let set = sites.sum(scored.candidate.sites.iter().copied());
        Reading::new(set, scale.usual_without(set)).verdict().unwrap_or(Verdict::Watch)
    };
    let is_new = |scored: &Scored| verdict(scored) == Verdict::NewDemand;
    // A new type beside a far stronger change would never be among the best parts.
    let is_known = !is_new(whole);
    let outgrows_whole = |part: &Scored| {
        let [part, whole] = [part, whole].map(|scored| sites.sum(scored.candidate.sites.iter().copied()));
        let [failures, successes] = Trials::of(part, whole).map(Trials::contrast);
        failures.pooled(successes).p_value() < OUTGROWN
    };
    let new_part = parts.iter().find(|part| is_known && outgrows_whole(part) && is_new(part));
    parts.iter().take(PARTS_TRIED).chain(new_part).find_map(|&part| {
        let free: Vec<bool> = mask(part, sites).into_iter().map(|inside| !inside).collect();
        let others = Scores::new(sites, parts.iter().map(|scored| &scored.candidate), scale, &free);
        let other = others.all.into_iter().max_by(|a, b| a.score.total_cmp(&b.score))?;
        let likeness = dot(&sites.centre(&part.candidate.sites), &sites.centre(&other.candidate.sites));
        let bar = if is_new(part) != is_new(&other) && is_known {
            DIFFERENT_IN_AGE
        } else if verdict(part).blames_agent() != verdict(&other).blames_agent() {
            DIFFERENT_IN_CAUSE
        } else {
            UNRELATED
        };
        (other.score > notable && likeness < bar).then(|| (part.clone(), other.candidate.sites))
    })
}

fn mask(scored: &Scored, sites: &Sites) -> Vec<bool> {
    let mut mask = vec![false; sites.len()];
    scored.candidate.sites.iter().for_each(|&site| mask[site] = true);
    mask
}

fn shared(scored: &Scored, mask: &[bool]) -> f64 {
    scored.candidate.sites.iter().filter(|&&site| mask[site]).count() as f64
}
