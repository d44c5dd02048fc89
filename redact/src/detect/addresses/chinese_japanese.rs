//! Chinese and Japanese addresses, which run from the province down to the door with a marker after each part.

use super::report;
use crate::detect::Scan;
use crate::lexicon::Cue;
use crate::text::{Shape, Text};

/// Ends the name of an area, a street or an estate.
const PLACES: &str = "省市区县州盟旗镇乡村屯庄路街道巷弄段里苑园厦城湾庭府邸居寓场心院同都郡町丁通条";
/// Follows the number of a house, a block or a door.
const NUMBERED: &str = "号栋幢座楼层室单门户组队弄巷丁番阶之段";
/// Cannot be part of an address's names, so the address starts after it.
const GRAMMAR: &str =
    "在到是往至址为住寄送的我你您他她去从于搬给了改换填写请把和与或吗呢吧啊这那就还也帮错要";
const LONGEST_NAME: usize = 9;
const LONGEST: usize = 48;

pub(super) fn find(scan: &mut Scan) {
    let text = scan.text;
    let mut at = 0;
    while at < text.len() {
        if !scan.is_free(at) || !is_house_number(text, at) {
            at += 1;
            continue;
        }
        let (start, places) = start_of(scan, at);
        let (end, numbers) = end_of(scan, at);
        let is_labelled = scan.label_before(start).within(Cue::ADDRESS, 1);
        let is_on_street = is_in(text, at.wrapping_sub(1), "路街道巷弄村同段");
        let is_japanese = (start..at).any(|at| is_in(text, at, "市区町村郡"));
        let is_address = match text.is_digits(at + 1) {
            true => places > 0 && (is_japanese || is_labelled || numbers > 2),
            false => places + numbers >= 3 || places > 0 && is_on_street || is_labelled || numbers >= 2,
        };
        if is_address {
            report(scan, with_postcode(scan, start)..end);
        }
        at = end.max(at + 1);
    }
}

fn is_in(text: &Text, at: usize, characters: &str) -> bool {
    text.is(at, |shape| shape == Shape::Han) && characters.contains(text.folded(at))
}

fn is_number(text: &Text, at: usize) -> bool {
    text.is_digits(at) && text.folded(at).len() <= 5 || is_in(text, at, "一二三四五六七八九十")
}

/// "88号", "3丁目" or "2-8-1", but not "5号线".
fn is_house_number(text: &Text, at: usize) -> bool {
    let is_marked =
        is_in(text, at + 1, NUMBERED) && text.gap(at + 1).len() <= 1 && !is_in(text, at + 2, "线口台电键");
    let is_dashed =
        text.is_digits(at + 1) && text.gap(at + 1) == "-" && text.is(at.wrapping_sub(1), Shape::is_unspaced);
    (is_number(text, at) || text.folded(at).len() == 1 && is_in(text, at + 1, "座栋"))
        && (is_marked || is_dashed && text.is_digits(at))
}

/// 西区みなとみらい2-3-1.
fn is_between_ward_and_number(text: &Text, at: usize) -> bool {
    let is_other = |at: &usize| !text.is(*at, |shape| shape == Shape::Hiragana);
    let (before, after) = ((at.saturating_sub(7)..at).rfind(is_other), (at..at + 7).find(is_other));
    before.zip(after).is_some_and(|(before, after)| {
        after - before > 3 && is_in(text, before, "市区町") && text.is_digits(after)
    })
}

fn is_name_part(scan: &Scan, at: usize) -> bool {
    let text = scan.text;
    let is_between_kanji = || {
        is_in(text, at + 1, PLACES)
            || matches!(text.folded(at), "が" | "ヶ" | "ケ") && text.folded(at + 1) == "丘"
    };
    scan.is_free(at)
        && match text.shape(at) {
            Shape::Han => {
                (!GRAMMAR.contains(text.folded(at))
                    || text.folded(at) == "和" && (at + 1..at + 4).any(|at| is_in(text, at, "路街县区")))
                    && !text.has(at, Cue::LABELS - Cue::THING)
            }
            Shape::Hiragana => {
                is_between_kanji()
                    || (at + 1..at + 4).any(|at| is_in(text, at, "市区")) && !text.has(at, Cue::FILLER)
                    || is_between_ward_and_number(text, at)
            }
            Shape::Katakana | Shape::Digits | Shape::Upper => true,
            Shape::Lower => text.folded(at).len() == 1,
            _ => false,
        }
}

/// Where the names before the number at `number` begin, and how many place markers they have.
fn start_of(scan: &Scan, number: usize) -> (usize, usize) {
    let text = scan.text;
    let (mut start, mut last_marker, mut places) = (number, number, 0);
    while start > 0 && number - start < LONGEST && last_marker - start < LONGEST_NAME {
        let after_marker = is_in(text, start - 1, PLACES) || start == number;
        if !(text.gap(start).is_empty() || text.gap(start) == " " && after_marker)
            || !is_name_part(scan, start - 1)
        {
            break;
        }
        start -= 1;
        if is_in(text, start, PLACES) {
            (last_marker, places) = (start, places + 1);
        }
    }
    // With no word of grammar in reach, take the first name to be of the usual length.
    let ran_on = last_marker - start >= LONGEST_NAME;
    (if ran_on { last_marker - 3 } else { start }, places)
}

/// Where the numbers and building names from `number` end, and how many numbers there are.
fn end_of(scan: &Scan, number: usize) -> (usize, usize) {
    let text = scan.text;
    let (mut at, mut end, mut numbers) = (number, number, 0);
    while at < text.len() && at - number < LONGEST && at - end <= LONGEST_NAME + 3 {
        let is_near = at == number || matches!(text.gap(at), "" | " " | "-" | "#" | "・");
        let is_label = text.has(at, Cue::LABELS - Cue::THING - Cue::FILLER) && at > end;
        if !is_near
            || is_label
            || !(is_name_part(scan, at) || text.folded(at) == "の" && text.is_digits(at + 1))
        {
            break;
        }
        let is_counted = is_number(text, at) || text.shape(at).is_word();
        if is_counted && is_in(text, at + 1, NUMBERED) {
            at += 2;
            at += usize::from(is_in(text, at, "楼元目地室院馆"));
            (end, numbers) = (at, numbers + 1);
        } else {
            let is_postcode = at == end && text.folded(at).len() == 6;
            let is_door = text.is_digits(at)
                && (text.folded(at).len() <= 4 || is_postcode)
                && !scan.is_quantity(at, at + 1);
            let is_building = at > end + 1 && is_in(text, at, "苑园厦寓区场心") || text.is_glued(at);
            at += 1;
            if is_door || is_building {
                (end, numbers) = (at, numbers + usize::from(is_door));
            }
        }
    }
    (end, numbers)
}

/// Takes in the postcode before an address.
fn with_postcode(scan: &Scan, start: usize) -> usize {
    let text = scan.text;
    let is_digits = |back: usize, length: usize| {
        let at = start.wrapping_sub(back);
        text.is_digits(at) && text.folded(at).len() == length && scan.is_free(at)
    };
    match text.gap(start).len() {
        0 | 1 if is_digits(2, 3) && is_digits(1, 4) => start - 2,
        0 | 1 if is_digits(1, 5) || is_digits(1, 6) => start - 1,
        1 if is_digits(1, 3) => start - 1,
        _ => start,
    }
}
