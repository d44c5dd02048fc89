//! Long numbers that are spelled out, as in a voice transcript.

use super::Scan;
use crate::Kind;

const SHORTEST: usize = 7;

/// Zero to nine, then other words for a digit.
pub const DIGIT_WORDS: [&[&str]; 3] = [
    &["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "oh", "double"],
    &["零", "一", "二", "三", "四", "五", "六", "七", "八", "九", "幺", "〇"],
    &["공", "일", "이", "삼", "사", "오", "육", "칠", "팔", "구", "영"],
];

pub(super) fn find(scan: &mut Scan) {
    let text = scan.text;
    let mut at = 0;
    // No run is missed by trying every seventh token.
    while at < text.len() {
        if let Some(words) = DIGIT_WORDS.iter().find(|words| words.contains(&text.folded(at))) {
            let is_digit = |at: usize| scan.is_free(at) && words.contains(&text.folded(at));
            let goes_on = |at: usize| is_digit(at) && is_digit(at.wrapping_sub(1)) && text.gap(at).len() <= 2;
            let first = (0..=at).rev().find(|&at| !goes_on(at)).unwrap_or(0);
            at = (at..text.len()).find(|&at| !goes_on(at + 1)).unwrap_or(at);
            if at + 1 - first >= SHORTEST {
                scan.report(first..at + 1, Kind::Phone, "spoken digits");
            }
        }
        at += SHORTEST;
    }
}
