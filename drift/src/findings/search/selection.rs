//! Takes the strongest place, draws its boundary, sets its sites aside, and goes on with the rest.

use super::boundary::boundary;
use super::calibration::Calibration;
use super::candidates::Candidates;
use super::evidence::Scale;
use super::floor::Floor;
use super::scores::Scores;
use super::sites::Sites;
use crate::findings::tally::Periods;
use crate::findings::usual::Usual;
use crate::findings::wobble::Wobble;

const MOST_PIECES: usize = 50;

pub struct Piece {
    pub sites: Vec<usize>,
    pub adjusted_p_value: f64,
}

/// Gives the pieces, strongest first, and how the rest moved once those up to `level` are set aside.
pub fn select(
    sites: &Sites,
    candidates: &Candidates,
    wobble: Wobble,
    baseline_weeks: usize,
    level: f64,
    watched: f64,
) -> (Vec<Piece>, Usual) {
    let floor = Floor::new(sites, candidates, wobble, baseline_weeks);
    let scale_of = |free: &[bool]| {
        let mut strata = vec![Periods::default(); candidates.stratum_count()];
        (0..sites.len())
            .filter(|&site| free[site])
            .for_each(|site| strata[candidates.strata[site]] += sites.periods[site]);
        Scale::new(&strata, floor, wobble)
    };
    let mut free = vec![true; sites.len()];
    let mut scale = scale_of(&free);
    let calibration = Calibration::new(sites, candidates, &scale);
    let (mut pieces, mut usuals) = (Vec::new(), vec![scale.usual_without(Periods::default())]);
    while pieces.len() < MOST_PIECES {
        let scores = Scores::new(sites, candidates.all.iter(), &scale, &free);
        let Some((score, best)) = scores.strongest() else { break };
        let false_finds = calibration.false_finds(score);
        // A weak piece may still be lifted over the bar by the few after it, but not a much weaker one.
        if false_finds > watched * (pieces.len() + 3) as f64 {
            break;
        }
        let inside = boundary(scores, best, sites, &scale, calibration.ordinary_best());
        inside.iter().for_each(|&site| free[site] = false);
        pieces.push(Piece { sites: inside, adjusted_p_value: false_finds / (pieces.len() + 1) as f64 });
        scale = scale_of(&free);
        usuals.push(scale.usual_without(Periods::default()));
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
