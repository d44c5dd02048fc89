//! Street addresses, whole.

mod chinese_japanese;
mod korean;
mod western;

pub use korean::PROVINCES;
pub use western::street_ending;

use std::ops::Range;

use super::{Claim, Scan};
use crate::Kind;
use crate::document::Setting;
use crate::text::Shape;

pub(super) fn find(scan: &mut Scan) {
    let has = |shape: Shape| scan.text.tokens.iter().any(|token| token.shape == shape);
    if scan.place.setting == Setting::Key {
        return;
    }
    if has(Shape::Hangul) {
        korean::find(scan);
    }
    if has(Shape::Han) {
        chinese_japanese::find(scan);
    }
    western::find(scan);
}

/// A stand-in keeps words such as "Flat" and has short numbers that no ledger lists, so in redacted text what reads
/// as an address beside a stand-in is the rest of one.
fn report(scan: &mut Scan, tokens: Range<usize>) -> bool {
    let is_beside_stand_in = [(tokens.start.wrapping_sub(1), tokens.start), (tokens.end, tokens.end)]
        .iter()
        .any(|&(neighbour, gap)| {
            scan.is_wary
                && scan.claims.get(neighbour) == Some(&Claim::Replaced)
                && scan.text.gap(gap).len() <= 1
        });
    !is_beside_stand_in && scan.report(tokens, Kind::Address, "street address")
}
