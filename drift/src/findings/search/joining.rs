//! Joins the pieces of one change, such as one request in two wordings or two languages.

use pawl_schemas::report::Verdict;

use super::selection::Piece;
use super::sites::Sites;
use crate::findings::usual::Usual;
use crate::findings::verdict::Reading;
use crate::vectors::dot;

/// The cosine at which two pieces of equal size mean the same. A smaller piece needs less, as it is less likely
/// to be a type of its own.
const SAME_MEANING: f64 = 0.5;
/// What even the smallest piece needs.
const RELATED_MEANING: f64 = 0.3;
/// How much more it takes when one piece is new and the other is not.
const NEW_BESIDE_KNOWN: f64 = 0.2;

pub fn join(pieces: Vec<Piece>, sites: &Sites, usual: Usual, level: f64) -> Vec<Piece> {
    let mut joined: Vec<Piece> = Vec::new();
    let verdict = |piece: &Piece| Reading::new(sites.sum(piece.sites.iter().copied()), usual).verdict();
    let blames_agent = |piece: &Piece| verdict(piece).map(Verdict::blames_agent);
    let is_new = |piece: &Piece| verdict(piece) == Some(Verdict::NewDemand);
    for piece in pieces.into_iter().filter(|piece| piece.adjusted_p_value <= level) {
        let alike = joined.iter_mut().filter(|earlier| blames_agent(earlier) == blames_agent(&piece));
        let alike = alike.map(|earlier| {
            let doubt = if is_new(earlier) == is_new(&piece) { 0.0 } else { NEW_BESIDE_KNOWN };
            (closeness(&piece.sites, &earlier.sites, sites) - doubt, earlier)
        });
        match alike.max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((closeness, earlier)) if closeness > 0.0 => earlier.sites.extend(piece.sites),
            _ => joined.push(piece),
        }
    }
    joined
}

/// Positive if `part` is close enough to `whole` to be the same kind of request.
fn closeness(part: &[usize], whole: &[usize], sites: &Sites) -> f64 {
    let size = (part.len() as f64 / whole.len() as f64).min(1.0);
    f64::from(dot(&sites.centre(part), &sites.centre(whole)))
        - (SAME_MEANING * size.sqrt()).max(RELATED_MEANING)
}
