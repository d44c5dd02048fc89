//! Street addresses, whole.

mod chinese_japanese;
mod korean;
mod western;

pub use korean::PROVINCES;
pub use western::street_ending;

use super::Scan;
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
