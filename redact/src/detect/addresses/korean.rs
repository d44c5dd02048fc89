//! Korean addresses: words that end in the markers of ever smaller areas, then numbers and a building.

use std::ops::Range;

use super::report;
use crate::detect::Scan;
use crate::lexicon::Cue;
use crate::text::{Shape, Text};

pub const PROVINCES: [&str; 17] = [
    "서울", "부산", "대구", "인천", "광주", "대전", "울산", "세종", "경기", "강원", "충북", "충남", "전북",
    "전남", "경북", "경남", "제주",
];
const BUILDINGS: [&str; 14] = [
    "청사",
    "스퀘어",
    "플라자",
    "주택",
    "회관",
    "아파트",
    "빌딩",
    "타워",
    "빌라",
    "오피스텔",
    "센터",
    "맨션",
    "상가",
    "단지",
];

pub(super) fn find(scan: &mut Scan) {
    let text = scan.text;
    let words = words(text);
    let mut at = 0;
    while at < words.len() {
        let is_free = |word: &Range<usize>| word.clone().all(|at| scan.is_free(at));
        let is_next = |i: usize| i == at || matches!(text.gap(words[i].start), " " | ", ");
        let areas = (at..words.len())
            .take(6)
            .take_while(|&i| is_next(i) && is_free(&words[i]) && is_area(text, &words[i]))
            .count();
        let start = words[at].start;
        let is_labelled = || scan.label_before(start).within(Cue::ADDRESS, 0);
        let area_end = if areas > 0 { words[at + areas - 1].end } else { start };
        let is_street = areas > 0 && "로길동리가".contains(text.folded(area_end - 1));
        let tail = tail_end(scan, &words[at + areas..], is_street);
        let is_address = match (areas, tail) {
            (0, Some(end)) => {
                (start..end).filter(|&at| is_numbered(text, at)).count() >= 2 && is_building(text, &words[at])
            }
            (1, Some(end)) => {
                is_street
                    && (is_labelled()
                        || (start..end).any(|at| is_numbered(text, at))
                        || text.folded_all(&words[at]).ends_with(['길'])
                        || text.folded_all(&words[at]).ends_with("대로") && words[at].len() > 3)
            }
            (_, Some(_)) => is_street || is_town(text, &words[at]),
            (0 | 1, None) => false,
            (_, None) => is_town(text, &words[at]) && is_labelled(),
        };
        if is_address && report(scan, with_postcode(scan, start)..tail.unwrap_or(area_end)) {
            at += areas;
        }
        at += 1;
    }
}

/// Takes in the five digits before an address.
fn with_postcode(scan: &Scan, start: usize) -> usize {
    let (text, before) = (scan.text, start.wrapping_sub(1));
    let is_postcode = text.is_digits(before)
        && text.folded(before).len() == 5
        && scan.is_free(before)
        && !text.is_joined_by(before, &["", "-"]);
    if is_postcode && text.gap(start).len() <= 3 && !text.gap(start).contains('\n') { before } else { start }
}

/// The runs of tokens without a space or punctuation, except the dash of a lot number.
fn words(text: &Text) -> Vec<Range<usize>> {
    let mut words: Vec<Range<usize>> = Vec::new();
    for at in 0..text.len() {
        match words.last_mut() {
            Some(word) if text.gap(at).is_empty() || text.gap(at) == "-" && text.is_digits(at) => {
                word.end = at + 1
            }
            _ => words.push(at..at + 1),
        }
    }
    words
}

fn is_town(text: &Text, word: &Range<usize>) -> bool {
    let name = text.folded_all(word);
    PROVINCES.iter().any(|province| name.starts_with(province))
        || name.ends_with(['시', '구', '군'])
        || name.ends_with("남도")
        || name.ends_with("북도")
}

fn is_area(text: &Text, word: &Range<usize>) -> bool {
    let name = text.folded_all(word);
    let is_marked = name.ends_with(['시', '군', '구', '읍', '면', '동', '리', '로', '길'])
        || name.ends_with('가') && text.is_digits(word.end.wrapping_sub(2))
        || name.ends_with('도') && is_town(text, word);
    // 으로 is a particle, and 101동 a block of flats.
    let is_other = name.ends_with("으로")
        || text.is_digits(word.start) && !name.ends_with(['길', '가'])
        || text.has(word.start, Cue::LABELS - Cue::THING);
    (2..=12).contains(&word.len()) && (is_marked && !is_other || PROVINCES.contains(&name))
}

/// A number followed by 동, 호, 층 or 번지.
fn is_numbered(text: &Text, at: usize) -> bool {
    (text.is_digits(at) || text.is(at, |shape| shape == Shape::Upper))
        && text.gap(at + 1).is_empty()
        && matches!(text.folded(at + 1), "동" | "호" | "층" | "번")
        && text.folded(at + 2) != "선"
}

fn is_building(text: &Text, word: &Range<usize>) -> bool {
    is_numbered(text, word.start) || BUILDINGS.iter().any(|ending| text.folded_all(word).ends_with(ending))
}

/// Where the house number, building and flat at the start of `words` end.
fn tail_end(scan: &Scan, words: &[Range<usize>], after_street: bool) -> Option<usize> {
    let text = scan.text;
    let (mut end, mut names) = (None, 0);
    for (i, word) in words.iter().enumerate().take(10) {
        let gap = text.gap(word.start);
        if i > 0 && !matches!(gap, " " | ", " | "," | " (" | "(" | ") ")
            || !scan.is_free(word.start)
            || names > 2
        {
            break;
        }
        let digits_end = word.clone().find(|&at| !text.is_digits(at)).unwrap_or(word.end);
        let is_aside = gap.ends_with('(') && end.is_some() && is_area(text, word);
        // 제12호 numbers a document, and 산47-3 a hillside lot.
        let lot = word.clone().find(|&at| text.is_digits(at)).unwrap_or(word.start);
        let is_lot = matches!(text.folded_all(&(word.start..lot)), "산" | "지하")
            && (lot..word.end).all(|at| text.is_digits(at));
        let is_flat = end.is_some() && digits_end == word.end && word.len() == 2;
        if text.folded(word.start) == "제" && text.folded(word.start + 1).len() == 4 {
            break;
        } else if is_lot || is_flat {
            (end, names) = (Some(word.end), 0);
        } else if let Some(last) = word.clone().rfind(|&at| is_numbered(text, at)) {
            (end, names) = (Some(last + 2 + usize::from(text.folded(last + 2) == "지")), 0);
        } else if i == 0 && after_street && digits_end > word.start && gap.len() <= 2 {
            let is_counted = digits_end < word.end
                && !text.has(digits_end, Cue::ENDING | Cue::AFTER_NAME)
                && text.folded(digits_end) != "에";
            if is_counted || scan.is_quantity(word.start, digits_end) {
                break;
            }
            end = Some(digits_end);
        } else if is_aside
            || is_building(text, word)
                && (end.is_some() || words[i..].iter().take(3).any(|next| text.is_digits(next.start)))
        {
            (end, names) = (Some(word.end), 0);
        } else if text.has(word.start, Cue::LABELS - Cue::THING) {
            break;
        } else {
            names += 1;
        }
        // A particle closes the address.
        if end.is_some_and(|end| end > word.start && end < word.end) {
            break;
        }
    }
    end
}
