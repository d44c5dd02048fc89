//! Vehicle registration plates.

use super::Scan;
use super::addresses::PROVINCES;
use crate::Kind;
use crate::lexicon::Cue;
use crate::text::{Shape, Text};

const CHINESE_PROVINCES: &str = "京津沪渝冀豫云辽黑湘皖鲁新苏浙赣鄂桂甘晋蒙陕吉闽贵粤青藏川宁琼";
const KOREAN_CLASSES: &str =
    "가나다라마거너더러머버서어저고노도로모보소오조구누두루무부수우주바사아자배하허호";

pub(super) fn find(scan: &mut Scan) {
    let text = scan.text;
    for at in 0..text.len() {
        if !scan.is_free(at) {
            continue;
        }
        if let Some(end) = national_format(text, at).filter(|_| !scan.label_before(at).within(Cue::THING, 1))
        {
            scan.report(with_province(scan, at)..end, Kind::Plate, "plate format");
        } else if text.has(at, Cue::PLATE) && text.phrase(at).end == at + 1 {
            find_labelled(scan, at + 1, text.has(at, Cue::WEAK));
        }
    }
    if scan.place.label.contains(Cue::PLATE) {
        find_labelled(scan, 0, scan.place.label.contains(Cue::WEAK));
    }
}

/// Older Korean plates and driving licences begin with the province.
pub(super) fn with_province(scan: &Scan, at: usize) -> usize {
    let province = at.saturating_sub(2)..at;
    let is_part = scan.is_free(province.start) && scan.text.gap(at).len() <= 1;
    if is_part && PROVINCES.contains(&scan.text.folded_all(&province)) { province.start } else { at }
}

/// Where a plate that needs no label ends.
fn national_format(text: &Text, at: usize) -> Option<usize> {
    let is = |offset: usize, shape: Shape, length: usize| {
        text.is(at + offset, |found| found == shape) && text.folded(at + offset).len() == length
    };
    match text.shape(at) {
        // 粤B·12345
        Shape::Han
            if text.is(at + 1, |shape| shape == Shape::Upper)
                && CHINESE_PROVINCES.contains(text.folded(at)) =>
        {
            let has_dot = text.folded(at + 1).len() == 1 && matches!(text.gap(at + 2), " " | "·" | "-" | "•");
            let end = text.joined_end(at + 1 + usize::from(has_dot), &[""]);
            let serial = text.folded_all(&(at + 1..end));
            let digits = serial.bytes().filter(u8::is_ascii_digit).count();
            (matches!(serial.len(), 6 | 7) && digits >= 3 && text.gap(at + 1).is_empty()).then_some(end)
        }
        // 12가 3456
        Shape::Digits if is(2, Shape::Digits, 4) && text.is(at + 1, |shape| shape == Shape::Hangul) => {
            let is_plate =
                matches!(text.folded(at).len(), 2 | 3) && KOREAN_CLASSES.contains(text.folded(at + 1));
            (is_plate
                && text.gap(at + 1).is_empty()
                && text.gap(at + 2).len() <= 1
                && text.folded(at + 1) != "호")
                .then_some(at + 3)
        }
        // AB12 CDE and AB-123-CD
        Shape::Upper
            if is(0, Shape::Upper, 2)
                && !text.is_joined_by(at, &["", "-"])
                && !text.is_joined_by(at + 3, &["", "-"]) =>
        {
            let gaps = (text.gap(at + 1), text.gap(at + 2));
            let is_french = gaps == ("-", "-") && is(1, Shape::Digits, 3) && is(2, Shape::Upper, 2);
            let is_british = gaps == ("", " ") && is(1, Shape::Digits, 2) && is(2, Shape::Upper, 3);
            // "BA12 LHR" is a flight and its airport.
            let is_known = || !text.tokens[at + 2].word.is(crate::lexicon::Use::UNLISTED);
            (is_french || (is_british && !is_known() && !text.is(at + 3, |shape| shape == Shape::Upper)))
                .then_some(at + 3)
        }
        _ => None,
    }
}

fn find_labelled(scan: &mut Scan, from: usize, is_weak: bool) {
    let text = scan.text;
    let first = scan.past_fillers(from);
    let is_part = |at: usize| {
        let is_short = text.folded(at).len() <= 3 && !scan.is_plain_word(at);
        // Japanese plates: 品川 300 あ 12-34.
        let is_area =
            text.shape(at) == Shape::Han && at < first + 4 && (first..at).all(|at| !text.is_digits(at));
        let is_class =
            text.shape(at) == Shape::Hiragana && text.is_digits(at.wrapping_sub(1)) && text.is_digits(at + 1);
        let is_lettering =
            text.shape(at) == Shape::Upper || text.is_glued(at) || text.is_glued(at + 1) || is_short;
        let is_near = at == first || matches!(text.gap(at), "" | " " | "-" | "·");
        is_near
            && scan.is_free(at)
            && if text.shape(at).is_word() { is_lettering } else { text.is_digits(at) || is_area || is_class }
    };
    let end = (first..text.len()).take(16).find(|&at| !is_part(at)).unwrap_or(text.len().min(first + 16));
    let digits = (first..end).filter(|&at| text.is_digits(at)).count();
    let has_letters = digits < end - first;
    if digits > 0 && (has_letters || !is_weak) && (5..=20).contains(&text.folded_all(&(first..end)).len()) {
        scan.report(first..end, Kind::Plate, "label");
    }
}
