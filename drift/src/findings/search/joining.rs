//! Joins the pieces of one change, such as one request in two wordings or two languages.

use super::selection::Piece;
use super::sites::Sites;
use crate::findings::tally::Periods;
use crate::findings::verdict::Reading;
use crate::vectors::{add_scaled, dot, normalise};

/// The cosine at which two pieces of equal size mean the same. A smaller piece needs less, as it is less likely
/// to be a type of its own.
const SAME_MEANING: f64 = 0.55;

pub fn join(pieces: Vec<Piece>, sites: &Sites, usual: Periods, level: f64) -> Vec<Piece> {
    let mut joined: Vec<Piece> = Vec::new();
    let blames_agent =
        |piece: &Piece| Reading::new(sites.sum(piece.sites.iter().copied()), usual).verdict().blames_agent();
    for piece in pieces.into_iter().filter(|piece| piece.adjusted_p_value <= level) {
        let centre = centre_of(&piece, sites);
        let closeness = |earlier: &Piece| {
            let size = (piece.sites.len() as f64 / earlier.sites.len() as f64).min(1.0);
            f64::from(dot(&centre, &centre_of(earlier, sites))) - SAME_MEANING * size.sqrt()
        };
        let alike = joined.iter_mut().filter(|earlier| blames_agent(earlier) == blames_agent(&piece));
        match alike.map(|earlier| (closeness(earlier), earlier)).max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((closeness, earlier)) if closeness > 0.0 => earlier.sites.extend(piece.sites),
            _ => joined.push(piece),
        }
    }
    joined
}

/// Zero for the producer's labels, which are never joined.
fn centre_of(piece: &Piece, sites: &Sites) -> Vec<f32> {
    let mut centre = vec![0.0; sites.vectors.dimensions()];
    let texts = piece.sites.iter().filter(|&&site| site < sites.requests.len());
    texts.for_each(|&site| add_scaled(&mut centre, sites.vectors.row(site), 1.0));
    normalise(&mut centre);
    centre
}
