//! Addresses in scripts with spaces: a street and number, grown over the flat, town and postcode beside them.

mod extent;

use std::ops::Range;

use extent::{end_of, has_flat_or_postcode, is_unit, is_unit_word, start_of};

use super::report;
use crate::detect::{Scan, dates};
use crate::lexicon::{Cue, Use};
use crate::text::{Shape, Text};

/// Endings that make one word of a street's name.
const STREET_ENDINGS: [&str; 45] = [
    "boulevard",
    "hof",
    "pad",
    "baan",
    "steeg",
    "torget",
    "plads",
    "strasse",
    "str",
    "weg",
    "gasse",
    "platz",
    "allee",
    "damm",
    "ufer",
    "ring",
    "steig",
    "straat",
    "laan",
    "plein",
    "gracht",
    "kade",
    "dijk",
    "singel",
    "dreef",
    "vej",
    "gade",
    "straede",
    "vaenget",
    "vagen",
    "gatan",
    "grand",
    "stigen",
    "veien",
    "vegen",
    "gata",
    "vei",
    "tie",
    "katu",
    "kuja",
    "polku",
    "vegur",
    "braut",
    "straeti",
    "utca",
];
const LONGEST_STREET: usize = 6;

pub fn street_ending(word: &str) -> Option<&'static str> {
    STREET_ENDINGS.into_iter().find(|ending| word.len() >= ending.len() + 3 && word.ends_with(ending))
}

pub(super) fn find(scan: &mut Scan) {
    let text = scan.text;
    let mut at = 0;
    while at < text.len() {
        let may_anchor = text.is_digits(at) || text.has(at, Cue::STREETS | Cue::BOX);
        let core = (may_anchor && scan.is_free(at)).then(|| core_at(scan, at)).flatten();
        at = match core {
            Some(core) => {
                let whole = start_of(scan, core.start)..end_of(scan, with_cross_street(scan, core.end));
                report(scan, whole.clone());
                whole.end.max(at + 1)
            }
            None => at + 1,
        };
    }
}

fn core_at(scan: &Scan, at: usize) -> Option<Range<usize>> {
    let text = scan.text;
    if text.has(at, Cue::BOX) {
        return Some(at..number_end(scan, text.phrase(at).end)?);
    }
    if !text.is_digits(at) {
        return name_then_kind(scan, at).or_else(|| kind_then_name(scan, at));
    }
    forces_address(scan, at)
        .or_else(|| postcode_at(scan, at))
        .or_else(|| name_then_number(scan, at))
        .or_else(|| number_then_name(scan, at))
}

/// "12 Elm Street" and "Kossuth utca 12". `kind` is the word for street.
fn name_then_kind(scan: &Scan, kind: usize) -> Option<Range<usize>> {
    let text = scan.text;
    if !text.has(kind, Cue::STREET_LAST | Cue::STREET_MAYBE) || !text.is_joined_by(kind, &[" ", "-", ". "]) {
        return None;
    }
    // Hungarian's "u." and "út" are rarely that in other text.
    let is_hungarian = matches!(text.folded(kind), "u" | "ut");
    if is_hungarian && !(text.gap(kind + 1) == ". " || text.written(kind) == "út") {
        return None;
    }
    let is_certain = text.has(kind, Cue::STREET_LAST);
    let mut first = kind;
    while first > 0
        && kind - first < LONGEST_STREET
        && is_near(text, first)
        && is_street_word(scan, first - 1)
    {
        first -= 1;
    }
    let is_capitalised = (first..kind).any(|at| text.shape(at).is_capitalised() || text.is_digits(at));
    let number = house_number_before(scan, first);
    let is_introduced = is_introduced(scan, number.unwrap_or(first));
    if first == kind && !(number.is_some() && text.folded(kind) == "broadway") {
        return None;
    }
    let is_both_capitalised = is_capitalised && text.shape(kind).is_capitalised();
    if let Some(number) = number {
        let is_followed = is_unit(scan, kind + 1)
            || start_of(scan, number) + 1 < number
            || text.gap(kind + 1) == ", " && end_of(scan, kind + 1) > kind + 2;
        let is_named = (first..kind).any(|at| !scan.is_plain_word(at));
        return (is_certain || is_both_capitalised || is_introduced || is_followed || is_named)
            .then_some(number..kind + 1);
    }
    // Without a number before it, only the capitalised words are the name.
    let named = (first..kind)
        .rev()
        .take_while(|&at| text.shape(at).is_capitalised() || !scan.is_plain_word(at))
        .last()?;
    // Turkish names the quarter and then the street: "Atatürk Mah. Gül Sok. No:5".
    let street = (kind + 2..kind + 5).find(|&next| text.has(next, Cue::STREET_LAST));
    let last = street.filter(|_| text.folded(kind).starts_with("mah")).unwrap_or(kind);
    match number_end(scan, last + 1 + usize::from(is_unit(scan, last + 1))).filter(|_| {
        is_certain
            && (is_capitalised || !text.tokens[kind].word.is(Use::ENGLISH) && text.folded(kind).len() > 1)
    }) {
        Some(end) => Some(named..end),
        None => (is_introduced && (is_certain || is_both_capitalised)).then_some(named..kind + 1),
    }
}

/// "12 rue de la Paix" and "Calle Mayor, 12".
fn kind_then_name(scan: &Scan, kind: usize) -> Option<Range<usize>> {
    let text = scan.text;
    if !text.has(kind, Cue::STREET_FIRST) || text.is_joined_by(kind, &["", "-", "_", "'", "."]) {
        return None;
    }
    let number = house_number_before(scan, kind);
    let is_introduced = is_introduced(scan, number.unwrap_or(kind));
    // "Via" and "avenue" are English words too.
    let is_english = text.tokens[kind].word.is(Use::ENGLISH) && text.languages.is_english();
    let is_name = |at: usize| {
        let is_dated = text.is_digits(at) && at == kind + 1 && text.has(at + 1, Cue::LINK);
        let is_word = text.is(at, Shape::is_word) && !is_unit_word(text, at) && scan.is_free(at);
        let may_be_lower = !is_english && (!text.tokens[kind].word.is(Use::FREQUENT) || is_introduced);
        is_dated
            || is_word
                && (text.shape(at) != Shape::Lower
                    || text.has(at, Cue::LINK)
                    || may_be_lower && !text.tokens[at].word.is(Use::FREQUENT))
    };
    let mut end = kind + 1;
    while end - kind <= LONGEST_STREET
        && (is_near(text, end) || end == kind + 1 && matches!(text.gap(end), "/ " | "/" | "."))
        && is_name(end)
    {
        end += 1;
    }
    while end > kind + 1 && text.has(end - 1, Cue::LINK) {
        end -= 1;
    }
    let is_capitalised = (kind + 1..end).any(|at| text.shape(at) == Shape::Title);
    let after = number_end(scan, end + usize::from(is_unit(scan, end)));
    // "1200 El Camino Real".
    let is_after_name = text.is(kind.wrapping_sub(1), |shape| shape == Shape::Title)
        && text.gap(kind) == " "
        && text.shape(kind) == Shape::Title;
    let number = number.or_else(|| house_number_before(scan, kind.checked_sub(1).filter(|_| is_after_name)?));
    let is_address = match (number, after) {
        _ if is_english && text.shape(kind) == Shape::Lower && !is_introduced => false,
        (None, None) => is_capitalised && is_introduced,
        (None, Some(_)) if end == kind + 1 => text.shape(kind) == Shape::Title && text.folded(kind).len() > 3,
        _ => end > kind + 1 && (is_capitalised || is_introduced || text.folded(kind).len() > 2),
    };
    is_address.then_some(number.unwrap_or(kind)..after.unwrap_or(end))
}

/// "Hauptstraße 12", and any capitalised name and number that a label, a flat or a postcode vouches for.
fn name_then_number(scan: &Scan, number: usize) -> Option<Range<usize>> {
    let text = scan.text;
    let last = number.checked_sub(1).filter(|&last| text.shape(last).is_word() && scan.is_free(last))?;
    let end = number_end(scan, number).filter(|_| matches!(text.gap(number), " " | ". " | "." | ", "))?;
    let word = text.folded(last);
    let is_english =
        text.tokens[last].word.is(Use::ENGLISH) || word.ends_with("ring") && text.languages.is_english();
    let is_street = street_ending(word).is_some()
        && !is_english
        && !(word.len() < 8 && text.tokens[last].word.is(Use::GIVEN | Use::WORD));
    if !is_street
        && (text.shape(last) != Shape::Title || text.has(last, Cue::LABELS) || dates::is_month(text, last))
    {
        return None;
    }
    let mut first = last;
    while first > 0 && last - first < LONGEST_STREET && is_near(text, first) && scan.is_free(first - 1) {
        let is_name =
            text.shape(first - 1) == Shape::Title && !text.has(first - 1, Cue::LABELS | Cue::DETERMINER);
        let is_link =
            text.has(first - 1, Cue::LINK) && text.is(first.wrapping_sub(2), |shape| shape == Shape::Title);
        let is_opening_word =
            text.starts_sentence(first - 1) && text.tokens[first - 1].word.is(Use::FREQUENT);
        if !(is_name && !is_opening_word || is_link && !is_street || text.gap(first) == "-") {
            break;
        }
        first -= 1;
    }
    let is_flat = text.has(last, Cue::UNIT) && first == last;
    let is_vouched = || {
        let is_foreign = (first..=last).any(|at| !text.tokens[at].word.is(Use::ENGLISH));
        is_introduced(scan, first) && (is_foreign || is_flat)
            || is_foreign && !is_flat && has_flat_or_postcode(scan, end)
    };
    let is_flat_alone = is_flat && matches!(word, "apt" | "apartment" | "suite" | "flat");
    (is_street || is_flat_alone || is_vouched()).then_some(first..end)
}

/// "12 Rosewood", when a label, a flat or a postcode vouches for it.
fn number_then_name(scan: &Scan, number: usize) -> Option<Range<usize>> {
    let text = scan.text;
    let name =
        number_end(scan, number).filter(|_| !text.is_joined_by(number, &["", "-", ".", ":", "/", "_"]))?;
    let is_name = |at: usize| {
        is_near(text, at) && text.is(at, Shape::is_capitalised) && scan.is_free(at) && !is_unit_word(text, at)
    };
    let end = (name..).take(LONGEST_STREET).find(|&at| !is_name(at))?;
    let is_foreign = || (name..end).any(|at| !text.tokens[at].word.is(Use::ENGLISH));
    let is_vouched = || {
        scan.label_before(number).within(Cue::ADDRESS, 0)
            || is_introduced(scan, number) && is_foreign()
            || has_flat_or_postcode(scan, end)
    };
    // A word for street makes a better core, and comes up in its turn.
    let has_kind = (name + 1..=end).any(|at| text.has(at, Cue::STREET_LAST));
    (end > name && !has_kind && !dates::is_month(text, name) && is_vouched()).then_some(number..end)
}

/// "SW1A 2AA", "K1A 0B1" and "Springfield, IL 62704". `at` is the first digit token.
fn postcode_at(scan: &Scan, at: usize) -> Option<Range<usize>> {
    let text = scan.text;
    let first = at
        .checked_sub(1)
        .filter(|&first| text.shape(first).is_word() && !text.is_joined_by(first, &["", "-", "_"]))?;
    if text.is_glued(at) && text.folded(first).len() <= 2 {
        let mut end = text.joined_end(at, &[""]);
        let is_spaced = text.gap(end) == " " && text.is_digits(end);
        if is_spaced {
            end = text.joined_end(end, &[""]);
        }
        let classes = text
            .folded_all(&(first..end))
            .bytes()
            .map(|byte| if byte.is_ascii_digit() { b'9' } else { b'a' });
        let layout: Vec<u8> = classes.take(8).collect();
        let is_postcode = matches!(
            &layout[..],
            b"a99aa" | b"a999aa" | b"aa99aa" | b"aa999aa" | b"a9a9aa" | b"aa9a9aa" | b"a9a9a9"
        );
        let label = scan.label_before(first);
        let is_unit =
            matches!(text.folded(end - 1), "am" | "pm" | "gb" | "tb" | "kg" | "st" | "nd" | "rd" | "th");
        let is_vouched = is_spaced && !is_unit && !label.within(Cue::THING, 1)
            || label.within(Cue::POSTCODE | Cue::ADDRESS, 1);
        return (is_postcode && is_vouched).then_some(first..end);
    }
    let is_state =
        text.shape(first) == Shape::Upper && text.folded(first).len() == 2 || text.has(first, Cue::REGION);
    let state = text.phrase(first).start;
    let is_zip = text.folded(at).len() == 5 && text.gap(at) == " " && is_state && text.gap(state) == ", ";
    let town = (0..state).rev().take(3).take_while(|&word| {
        text.shape(word) == Shape::Title && (word + 1 == state || is_near(text, word + 1))
    });
    Some(town.last().filter(|_| is_zip && !text.has(first, Cue::LABELS | Cue::FILLER))?..at + 1)
}

/// "… and Elm Street".
fn with_cross_street(scan: &Scan, end: usize) -> usize {
    let text = scan.text;
    let is_crossing = text.folded(end) == "and" && text.gap(end) == " ";
    let name = (end + 1..).take(4).take_while(|&at| {
        is_crossing && scan.is_free(at) && text.shape(at) == Shape::Title && is_near(text, at)
    });
    name.skip(1)
        .filter(|&at| text.has(at, Cue::STREET_LAST | Cue::STREET_MAYBE))
        .last()
        .map_or(end, |kind| kind + 1)
}

/// "Unit 8 Box 20, APO AE 09012": US military mail. `at` is the ZIP code.
fn forces_address(scan: &Scan, at: usize) -> Option<Range<usize>> {
    let text = scan.text;
    let office = at.checked_sub(2).filter(|&office| {
        matches!(text.folded(office), "apo" | "fpo" | "dpo") && text.folded(at).len() == 5
    })?;
    let first = (office.saturating_sub(4)..office)
        .find(|&at| matches!(text.folded(at), "unit" | "psc" | "cmr" | "uss" | "usns" | "uscgc"));
    Some(first.unwrap_or(office)..at + 1)
}

fn is_introduced(scan: &Scan, at: usize) -> bool {
    let text = scan.text;
    let before = (0..at).rev().take(3).find(|&before| {
        text.has(before, Cue::RESIDENCE) || !text.has(before, Cue::DETERMINER | Cue::LOCATIVE)
    });
    before.is_some_and(|before| text.has(before, Cue::RESIDENCE))
        || scan.label_before(at).within(Cue::ADDRESS, 1)
}

fn is_near(text: &Text, at: usize) -> bool {
    let after_abbreviation = || {
        text.folded(at - 1).chars().count() <= 4
            && (text.has(at - 1, Cue::STREETS | Cue::UNIT | Cue::LINK | Cue::TITLE)
                || text.folded(at - 1).chars().count() == 1)
    };
    text.is_joined_by(at, &[" ", "-", "'", ""]) || text.is_joined_by(at, &[". ", "."]) && after_abbreviation()
}

fn is_street_word(scan: &Scan, at: usize) -> bool {
    let text = scan.text;
    let is_ordinal = text.is_digits(at)
        && text.is_glued(at + 1)
        && matches!(text.folded(at + 1), "st" | "nd" | "rd" | "th");
    let is_grammar = text.has(
        at,
        Cue::DETERMINER
            | Cue::LOCATIVE
            | Cue::PREPOSITION
            | Cue::AND
            | Cue::MEASURE
            | Cue::RESIDENCE
            | Cue::FILLER,
    );
    let is_letter_of_number = text.is_glued(at) && text.folded(at).len() == 1;
    let is_word = text.shape(at).is_word()
        && !is_letter_of_number
        && (!text.has(at, Cue::ADDRESS) || text.has(at, Cue::WEAK));
    scan.is_free(at)
        && (is_ordinal
            || is_word && (!is_grammar || text.shape(at).is_capitalised() && !text.starts_sentence(at)))
}

fn is_flat_above(text: &Text, at: usize) -> bool {
    (2..=3).any(|back| text.has(at.wrapping_sub(back), Cue::UNIT))
}

/// The first token of a house number that ends just before token `at`.
fn house_number_before(scan: &Scan, at: usize) -> Option<usize> {
    let text = scan.text;
    let mut number = at.checked_sub(1).filter(|_| {
        matches!(text.gap(at), " " | ", " | "  ") || text.gap(at) == "\n" && is_flat_above(text, at)
    })?;
    if text.folded(number) == "bis" || text.is_glued(number) && text.folded(number).len() == 1 {
        number = number.checked_sub(1)?;
    }
    let is_number = text.is_digits(number) && text.folded(number).len() <= 6 && scan.is_free(number);
    (is_number && !text.is_glued(number) && !scan.is_quantity(number, number + 1)).then_some(number)
}

/// The end of a house or flat number that starts at token `at`: 12, 12a, 12-14, 12/3.
fn number_end(scan: &Scan, at: usize) -> Option<usize> {
    let text = scan.text;
    let is_number =
        text.is_digits(at) && scan.is_free(at) && text.folded(at).len() <= 6 && text.gap(at).len() <= 4;
    let is_part = |next: usize| {
        text.is_joined_by(next, &["", "-", "/"]) && (text.is_digits(next) || text.folded(next).len() <= 2)
    };
    let end = (at + 1..).take(6).find(|&next| !is_part(next)).filter(|_| is_number)?;
    (!scan.is_quantity(at, end) && !text.is_glued(end)).then_some(end)
}
