//! Phones, cards, bank accounts and id numbers, by check digit, label and layout.

use std::ops::Range;

use super::checks::{self, Evidence, SCHEMES};
use super::labels::Label;
use super::{Claim, Scan};
use crate::Kind;
use crate::document::Setting;
use crate::lexicon::{Cue, Use};
use crate::text::Shape;

const MOST_GROUPS: usize = 10;
const TIGHT: [&str; 5] = ["-", ".", "/", "(", ")"];
const LOOSE: [&str; 11] = [" ", " (", ") ", ")-", ") (", "-(", " - ", " / ", "  ", ").", "- "];

/// Groups of digits and capitals that may be one number.
struct Figure<'a> {
    tokens: Range<usize>,
    /// Folded, without separators.
    value: &'a str,
    written: &'a str,
    sizes: &'a [usize],
    digits: usize,
    has_plus: bool,
    label: Label,
}

pub(super) fn find(scan: &mut Scan) {
    let text = scan.text;
    let mut at = 0;
    while at < text.len() {
        let is_start = scan.is_open(at)
            && (text.is_digits(at)
                || text.is_digits(at + 1) && is_lettering(scan, at)
                || text.is_glued(at + 1))
            && !text.has(at, Cue::LABELS - Cue::THING);
        at = if is_start { find_at(scan, at) } else { at + 1 };
    }
}

/// Takes the best number that starts at token `first`, and says where to go on.
fn find_at(scan: &mut Scan, first: usize) -> usize {
    let text = scan.text;
    let (mut ends, mut sizes, mut groups) = ([0; MOST_GROUPS], [0; MOST_GROUPS], 0);
    let mut at = first;
    while groups < MOST_GROUPS {
        let end = (at + 1..text.len())
            .find(|&next| !text.is_glued(next) || !scan.is_open(next) || extension_end(scan, next).is_some());
        let end = end.unwrap_or(text.len());
        (ends[groups], sizes[groups]) = (end, text.folded_all(&(at..end)).len());
        groups += 1;
        at = end;
        let is_joined = text.is_joined_by(at, &TIGHT) || text.is_joined_by(at, &LOOSE);
        let is_iban = sizes[0] == 4 && !text.is_digits(first) && text.folded(at).len() == 4;
        if !is_joined || !scan.is_open(at) || !(text.is_digits(at) || is_lettering(scan, at) || is_iban) {
            break;
        }
    }
    // Only a space can end one number and start the next.
    let can_end = |group: &usize| *group + 1 == groups || !TIGHT.contains(&text.gap(ends[*group]));
    let next = (0..groups).find(can_end).map_or(at, |group| ends[group]);
    if text.folded_all(&(first..at)).bytes().filter(u8::is_ascii_digit).count() < 4 {
        return next;
    }
    let label = scan.label_before(first);
    let has_plus = text.gap(first).trim_end_matches(['(', ' ']).ends_with('+');
    let figures = (0..groups).rev().filter(can_end).map(|last| {
        let tokens = first..ends[last];
        let (value, written) = (text.folded_all(&tokens), text.written_all(&tokens));
        let digits = value.bytes().filter(u8::is_ascii_digit).count();
        Figure { tokens, value, written, sizes: &sizes[..=last], digits, has_plus, label }
    });
    let figures =
        figures.filter(|figure| figure.digits >= 4 && figure.value.len() <= 34 && figure.value.is_ascii());
    let by_check = figures.clone().find_map(|figure| Some((by_scheme(scan, &figure)?, figure.tokens)));
    let Some(((kind, rule), mut tokens)) = by_check.or_else(|| {
        let mut whole = figures.filter(|figure| !has_stray_end(scan, figure));
        whole.find_map(|figure| {
            Some((by_label(scan, &figure).or_else(|| by_layout(scan, &figure))?, figure.tokens))
        })
    }) else {
        return next;
    };
    let mut start =
        text.start(if kind == Kind::IdNumber { super::plates::with_province(scan, first) } else { first });
    if kind == Kind::Phone {
        tokens.end = extension_end(scan, tokens.end).unwrap_or(tokens.end);
        let opening = |byte: &u8| *byte == b'+' || (*byte == b'(' && text.written_all(&tokens).contains(')'));
        start -= text.gap(first).as_bytes().iter().rev().take(2).take_while(|byte| opening(byte)).count();
        if is_toll_free(text.folded_all(&tokens), text.written_all(&tokens)) && !label.within(Cue::PHONE, 0) {
            scan.claim(tokens.clone(), Claim::Kept);
            return tokens.end;
        }
    }
    scan.report_bytes(start..text.end(tokens.end - 1), kind, rule.into());
    tokens.end
}

/// A few capitals, or letters hard against digits.
fn is_lettering(scan: &Scan, at: usize) -> bool {
    let text = scan.text;
    let is_capitals = text.shape(at) == Shape::Upper && text.folded(at).len() <= 4;
    (is_capitals || (text.is_glued(at + 1) && text.is_digits(at + 1))) && !text.has(at, Cue::MEASURE)
}

/// The end of an extension such as "x12" or "ext. 12" that starts at token `at`.
fn extension_end(scan: &Scan, at: usize) -> Option<usize> {
    let text = scan.text;
    let is_extension = matches!(text.folded(at), "x" | "ext" | "extension" | "转")
        && text.is_digits(at + 1)
        && text.is_digits(at - 1)
        && text.gap(at).len() <= 2
        && text.gap(at + 1).len() <= 2
        && !text.is_glued(at + 2);
    is_extension.then_some(at + 2)
}

/// The last group belongs to what follows: "555 0163 2 people", "555 0163 I think", "555 0163 24h".
fn has_stray_end(scan: &Scan, figure: &Figure) -> bool {
    let text = scan.text;
    let [.., before, last] = *figure.sizes else { return false };
    let end = figure.tokens.end;
    let is_apart = figure.written.as_bytes()[figure.written.len().saturating_sub(last + 1)] == b' ';
    let is_word =
        text.tokens[end - 1].word.is(Use::WORD) && !text.is_glued(end - 1) && !text.starts_clause(end);
    is_apart && (is_word || before >= 4 && (last == 1 || last == 2 && text.has(end, Cue::MEASURE)))
}

fn by_scheme(scan: &Scan, figure: &Figure) -> Option<(Kind, &'static str)> {
    let is_thing = figure.label.within(Cue::THING, 0) && !figure.label.within(Cue::LABELS - Cue::THING, 0);
    if figure.value.len() < 9 || figure.has_plus || scan.is_quantity(figure.tokens.start, figure.tokens.end) {
        return None;
    }
    let (text, end) = (scan.text, figure.tokens.end);
    let goes_on =
        text.is_digits(end) && text.gap(end) == " " && Some(&text.folded(end).len()) == figure.sizes.last();
    let scheme = SCHEMES.iter().find(|scheme| match scheme.evidence {
        // One order number in a hundred has a card's first digits and check digit.
        Evidence::Valid if is_thing && figure.sizes.len() == 1 && scheme.kind != Kind::BankAccount => false,
        Evidence::Valid => scheme.is_valid(figure.value),
        _ if is_thing || goes_on || figure.label.within(Cue::PHONE | Cue::BANK | Cue::CARD, 0) => false,
        Evidence::Grouped(sizes) => figure.sizes == sizes && scheme.is_valid(figure.value),
        Evidence::Layout(sizes) => figure.sizes == sizes && scheme.has_shape(figure.value),
        Evidence::Label => false,
    })?;
    Some((scheme.kind, scheme.name))
}

fn by_label(scan: &Scan, figure: &Figure) -> Option<(Kind, &'static str)> {
    let Figure { label, digits, .. } = *figure;
    let is_numeric = digits == figure.value.len();
    let is_decimal = figure.sizes.len() == 2 && figure.written.contains('.') && figure.sizes[1] <= 2;
    if label.cue.contains(Cue::THING)
        || is_decimal
        || scan.is_quantity(figure.tokens.start, figure.tokens.end)
    {
        return None;
    }
    // In `account_1234567` the label is part of an id.
    if scan.text.is_joined_by(figure.tokens.start, &["_"]) || scan.place.setting == Setting::Schema {
        return None;
    }
    let is_phone = is_numeric && (7..=15).contains(&digits);
    let reach = |words: usize| if label.cue.contains(Cue::WEAK) { 0 } else { words };
    let kind = if figure.has_plus && is_phone {
        Kind::Phone
    } else if label.within(Cue::CARD, reach(5)) && is_numeric && (12..=19).contains(&digits) {
        Kind::Card
    } else if label.within(Cue::PHONE, reach(5)) && is_phone
        || label.within(Cue::CALL, 2) && is_phone && digits >= 8
    {
        Kind::Phone
    } else if label.within(Cue::BANK, reach(3)) && digits >= 6 && (is_numeric || digits >= 8) {
        Kind::BankAccount
    } else if label.within(Cue::ID, reach(4)) && figure.value.len() >= if label.distance == 0 { 5 } else { 7 }
    {
        Kind::IdNumber
    } else if label.within(Cue::POSTCODE, 1) && figure.value.len() <= 9 {
        Kind::Address
    } else {
        return by_following_label(scan, figure);
    };
    Some((kind, "label"))
}

/// "555 0163 (mobile)" and "123456789 is my passport number".
fn by_following_label(scan: &Scan, figure: &Figure) -> Option<(Kind, &'static str)> {
    let text = scan.text;
    let at = scan.past_fillers(figure.tokens.end);
    let is_own_label = (figure.tokens.end..=at)
        .all(|next| !text.starts_sentence(next) && !text.gap(next).contains(','))
        && at < text.len()
        && !text.is_digits(scan.past_fillers(text.phrase(at).end))
        && !text.has(at, Cue::WEAK);
    if !is_own_label || figure.digits < 7 || figure.label.within(Cue::THING, 1) {
        return None;
    }
    let labels = [(Cue::PHONE, Kind::Phone), (Cue::ID, Kind::IdNumber), (Cue::BANK, Kind::BankAccount)];
    labels.iter().find(|(cue, _)| text.has(at, *cue)).map(|&(_, kind)| (kind, "label"))
}

fn by_layout(scan: &Scan, figure: &Figure) -> Option<(Kind, &'static str)> {
    let text = scan.text;
    let Figure { value, written, sizes, digits, label, .. } = *figure;
    let first = figure.tokens.start;
    let is_thing =
        label.within(Cue::THING, 1) && !label.within(Cue::PHONE, 1) || text.gap(first).ends_with('#');
    let is_inside_id =
        text.is_joined_by(first, &["_", "-", "."]) || text.is_joined_by(figure.tokens.end, &["_"]);
    if figure.has_plus
        && digits == value.len()
        && (8..=15).contains(&digits)
        && !scan.is_quantity(first, first + 1)
    {
        return Some((Kind::Phone, "international phone"));
    }
    if checks::looks_like_iban(value.as_bytes()) && sizes.len() >= 4 && sizes[..3] == [4, 4, 4] && !is_thing {
        return Some((Kind::BankAccount, "IBAN"));
    }
    if checks::looks_like_chinese_id(value.as_bytes()) && !is_thing {
        return Some((Kind::IdNumber, "Chinese resident id"));
    }
    if digits < value.len() || scan.is_quantity(first, figure.tokens.end) {
        return None;
    }
    let is_mobile =
        matches!(value.as_bytes(), [b'1', b'3'..=b'9', ..] | [b'0', b'1' | b'7' | b'8' | b'9', b'0', ..])
            && digits == 11;
    let is_certain_phone = sizes == [3, 3, 4] || sizes == [1, 3, 3, 4] || (is_mobile && sizes == [3, 4, 4]);
    if is_certain_phone && !(is_thing && label.distance == 0) && !is_inside_id {
        return Some((Kind::Phone, "phone layout"));
    }
    if is_thing || is_inside_id || scan.claims[first] == Claim::Link {
        return None;
    }
    if matches!(sizes, [4, 4, 4, 4] | [4, 4, 4, 4, 3] | [4, 6, 5] | [4, 6, 4]) && !is_series(figure) {
        return Some((Kind::Card, "card layout"));
    }
    let is_prose = matches!(scan.place.setting, Setting::Reply | Setting::Prose);
    let is_phone = match *sizes {
        [_] if scan.is_wary || !(is_prose || is_mobile && scan.place.label.is_empty()) => false,
        [_] => {
            let is_national =
                matches!(value.as_bytes(), [b'0', b'1'..=b'9', ..]) && (9..=12).contains(&digits);
            let is_chinese = value.starts_with("861") && digits == 13;
            is_mobile || is_national || is_chinese || (digits == 10 && !value.starts_with(['0', '1']))
        }
        [3, 4] => written.contains('-') && is_prose && !scan.is_wary && !value.ends_with("00"),
        _ if written.contains(')') => (8..=14).contains(&digits),
        _ if value.starts_with('0') => (9..=15).contains(&digits) && !is_series(figure),
        [_, _] if written.contains('.') => false,
        _ => {
            (8..=13).contains(&digits) && (digits >= 9 || sizes.len() >= 3) && !is_series(figure) && is_prose
        }
    };
    is_phone.then_some((Kind::Phone, "phone layout"))
}

/// Years, round sums and counts in a row, as in "2019 2020 2021", "1 250 000 000" and "2026-04417".
fn is_series(figure: &Figure) -> bool {
    let starts_with_year =
        figure.sizes[0] == 4 && (figure.value.starts_with("19") || figure.value.starts_with("20"));
    let is_round = figure.value.ends_with("000") && !figure.value.starts_with('0');
    let has_thousands = figure.written.contains('.')
        && figure.sizes[0] < 3
        && figure.sizes[1..].iter().all(|&size| size == 3);
    starts_with_year
        || is_round
        || has_thousands
        || figure.sizes.iter().skip(1).filter(|&&size| size == 1).count() > 1
}

/// Free-call numbers are a company's, and an agent may have to give them out.
fn is_toll_free(digits: &str, written: &str) -> bool {
    let american = digits.strip_prefix('1').filter(|_| written.len() > digits.len()).unwrap_or(digits);
    let is_american = ["800", "888", "877", "866", "855", "844", "833", "400"]
        .iter()
        .any(|code| american.starts_with(code));
    (is_american && american.len() == 10) || digits.starts_with("0800") || digits.starts_with("0120")
}
