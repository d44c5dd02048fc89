//! Takes the strongest place, draws its boundary, sets its sites aside, and goes on with the rest.

use rayon::prelude::*;

use super::calibration::Calibration;
use super::candidates::Candidates;
use super::evidence::Scale;
use super::sites::Sites;
use super::usual::usual;
use crate::findings::tally::Periods;
use crate::findings::wobble::Wobble;

const MOST_PIECES: usize = 50;
/// A candidate with less than this share of its sites left is not what it was drawn up as.
const LEAST_LEFT: f64 = 0.3;
/// Candidates that share this much of the smaller one are about the same change.
const SAME_CHANGE: f64 = 0.3;
/// A site is inside a change from this posterior probability up, against that of the surest site.
const INSIDE: f64 = 0.3;

pub struct Piece {
    pub sites: Vec<usize>,
    pub adjusted_p_value: f64,
}

/// Gives the pieces, strongest first, and the usual records among the rest.
pub fn select(
    sites: &Sites,
    candidates: &Candidates,
    wobble: Wobble,
    baseline_weeks: usize,
    level: f64,
    watched: f64,
) -> (Vec<Piece>, Periods) {
    let scale_of = |free: &[bool]| {
        let mut strata = vec![Periods::default(); candidates.stratum_count()];
        (0..sites.len())
            .filter(|&site| free[site])
            .for_each(|site| strata[candidates.strata[site]] += sites.periods[site]);
        Scale::new(usual(&strata, wobble, baseline_weeks), wobble)
    };
    let mut free = vec![true; sites.len()];
    let mut scale = scale_of(&free);
    let calibration = Calibration::new(sites, candidates, &scale);
    let (mut pieces, mut usuals) = (Vec::new(), vec![scale.usual]);
    while pieces.len() < MOST_PIECES {
        let Some((score, inside)) = strongest(sites, candidates, &scale, &free) else { break };
        let false_finds = calibration.false_finds(score);
        // One more weak piece may still be lifted over the bar by those after it, but not a much weaker one.
        if false_finds > watched * (pieces.len() + 3) as f64 {
            break;
        }
        inside.iter().for_each(|&site| free[site] = false);
        pieces.push(Piece { sites: inside, adjusted_p_value: false_finds / (pieces.len() + 1) as f64 });
        scale = scale_of(&free);
        usuals.push(scale.usual);
    }
    // Benjamini and Hochberg's step-up.
    let mut least = 1.0_f64;
    for piece in pieces.iter_mut().rev() {
        least = least.min(piece.adjusted_p_value);
        piece.adjusted_p_value = least;
    }
    let found = pieces.partition_point(|piece| piece.adjusted_p_value <= level);
    (pieces, usuals[found])
}

/// The highest score of a free site, which pools all candidates that hold it, and the sites of its change.
fn strongest(
    sites: &Sites,
    candidates: &Candidates,
    scale: &Scale,
    free: &[bool],
) -> Option<(f64, Vec<usize>)> {
    let scored: Vec<(Vec<usize>, f64)> = (candidates.all.par_iter())
        .filter_map(|candidate| {
            let left: Vec<usize> = candidate.sites.iter().copied().filter(|&site| free[site]).collect();
            let score = candidate.prior.ln() + scale.log_factor(sites.sum(left.iter().copied()));
            (score.is_finite() && left.len() as f64 >= LEAST_LEFT * candidate.sites.len() as f64)
                .then_some((left, score))
        })
        .collect();
    let top = scored.iter().map(|(_, score)| *score).max_by(f64::total_cmp)?;
    let pool = |keep: &dyn Fn(&[usize]) -> bool| {
        let mut pooled = vec![0.0; sites.len()];
        for (members, score) in scored.iter().filter(|(members, _)| keep(members)) {
            let weight = (score - top).exp();
            members.iter().for_each(|&site| pooled[site] += weight);
        }
        pooled
    };
    let (surest, most) = pool(&|_| true).into_iter().enumerate().max_by(|a, b| a.1.total_cmp(&b.1))?;
    let holding = scored.iter().filter(|(members, _)| members.binary_search(&surest).is_ok());
    let (best, _) = holding.max_by(|a, b| a.1.total_cmp(&b.1))?;

    let mut in_best = vec![false; sites.len()];
    best.iter().for_each(|&site| in_best[site] = true);
    let posterior = pool(&|members| {
        members.iter().filter(|&&site| in_best[site]).count() as f64
            >= SAME_CHANGE * members.len().min(best.len()) as f64
    });
    let bar = INSIDE * posterior[surest];
    Some((top + most.ln(), (0..sites.len()).filter(|&site| posterior[site] >= bar).collect()))
}
