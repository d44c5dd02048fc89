//! How far an address reaches on either side of its street.

use super::is_near;
use crate::detect::{Scan, dates};
use crate::lexicon::{Cue, Use};
use crate::text::{Shape, Text};

const LONGEST_TAIL: usize = 28;

pub(super) fn is_unit_word(text: &Text, at: usize) -> bool {
    text.has(at, Cue::UNIT | Cue::BOX)
        && (text.is_digits(at + 1) || text.is_digits(at + 2) || text.folded(at + 1).len() == 1)
}

pub(super) fn is_unit(scan: &Scan, at: usize) -> bool {
    scan.is_free(at) && is_unit_word(scan.text, at) && scan.text.gap(at).len() <= 3
}

/// Whether "Apt. 4" or ", 10115 Berlin" comes at token `at`.
pub(super) fn has_flat_or_postcode(scan: &Scan, at: usize) -> bool {
    let text = scan.text;
    let is_flat =
        is_unit(scan, at) && matches!(text.folded(at), "apt" | "apartment" | "suite" | "flat" | "unit");
    let is_town = text.is(at + 1, Shape::is_capitalised)
        && text.gap(at + 1) == " "
        && !text.tokens[at + 1].word.is(Use::ENGLISH);
    let is_place = || {
        text.is(at, |shape| shape == Shape::Title)
            && text.tokens[at].word.is(Use::PLACE)
            && !text.languages.is_english()
    };
    let is_own_line = text.gap(at).contains([',', '\n']);
    let tail = || at..end_of(scan, at);
    let ends_in_postcode = || {
        tail().len() > 1
            && text.shape(at).is_capitalised()
            && text.is_digits(tail().end - 1)
            && matches!(text.folded(tail().end - 1).len(), 5 | 6)
    };
    is_flat
        || is_own_line
            && (text.is_digits(at) && matches!(text.folded(at).len(), 4 | 5) && is_town
                || ends_in_postcode()
                || is_place())
}

/// Russian addresses begin with the town: "г. Тверь, ул. …".
fn is_russian_town(text: &Text, at: usize) -> bool {
    let is_marked = text.gap(at) == ". "
        && matches!(text.folded(at.wrapping_sub(1)), "г" | "п" | "с" | "д" | "к" | "пос" | "ст" | "м");
    let is_cyrillic = text.folded(at).starts_with(|c| ('а'..='я').contains(&c));
    text.shape(at) == Shape::Title
        && is_cyrillic
        && at > 0
        && (is_marked || text.has(at - 1, Cue::ADDRESS | Cue::LOCATIVE))
}

/// Takes in the flat and numbers that come before the street.
pub(super) fn start_of(scan: &Scan, mut start: usize) -> usize {
    let text = scan.text;
    for _ in 0..4 {
        let is_adjacent = matches!(text.gap(start), " " | ", " | "-" | "/" | "\n" | ",\n");
        let mut before = start.wrapping_sub(1);
        if text.has(before, Cue::UNIT)
            && scan.is_free(before)
            && text.is_digits(start)
            && matches!(text.gap(start), " " | ". " | "." | ": " | " #")
        {
            start = text.phrase(before).start;
            continue;
        }
        if !is_adjacent || !scan.is_free(before) {
            break;
        }
        before -= usize::from(text.is_glued(before));
        let is_number = text.is_digits(before) || text.is_digits(before + 1) && before + 1 < start;
        if (is_number || text.folded(before).len() == 1)
            && text.has(before.wrapping_sub(1), Cue::UNIT)
            && scan.is_free(before - 1)
        {
            start = text.phrase(before - 1).start;
        } else if text.gap(start) == ", " && is_russian_town(text, before) {
            start = before
                - usize::from(text.gap(before) == ". " && text.folded(before - 1).chars().count() <= 3);
        } else if is_number && !text.gap(start).contains([',', '\n']) && !scan.is_quantity(before, start) {
            start = before;
        } else {
            break;
        }
    }
    start
}

/// Takes in the flat, town, region and postcode that follow the street.
pub(super) fn end_of(scan: &Scan, core_end: usize) -> usize {
    let text = scan.text;
    let (mut at, mut end) = (core_end, core_end);
    while at < text.len() && at - core_end < LONGEST_TAIL && scan.is_free(at) {
        let gap = text.gap(at);
        let is_abbreviation =
            is_near(text, at) || gap.contains(',') || text.has(at - 1, Cue::STREETS) && gap.contains('\n');
        let is_stop = gap.contains('.') && !is_abbreviation;
        // "No:5", and the province of "Pavia (PV)".
        let is_marked = gap == ":" && text.has(at - 1, Cue::UNIT)
            || gap == " (" && text.shape(at) == Shape::Upper && text.folded(at).len() == 2;
        let is_separator = (is_marked || gap.chars().all(|c| " ,.-/#\n\r'º°ª>".contains(c)))
            && gap.len() <= 8
            && (gap.matches('\n').count() <= 1
                || text.has(at, Cue::REGION) && text.is_digits(text.phrase(at).end));
        if !is_separator
            || is_stop
                && !is_unit(scan, at)
                && !(text.is_digits(at - 1) && text.folded(at).len() <= 2 && text.shape(at) == Shape::Upper)
        {
            break;
        }
        let (word, shape) = (text.tokens[at].word, text.shape(at));
        let opens_field = text.gap(text.phrase(at).end).starts_with(':')
            || text.has(at, Cue::LABELS - Cue::THING - Cue::POSTCODE - Cue::ADDRESS);
        let is_part = if is_unit(scan, at)
            || text.is_glued(at)
            || text.has(at, Cue::REGION) && shape != Shape::Lower
        {
            true
        } else if shape == Shape::Digits {
            let counts_something = text.gap(at + 1) == " "
                && text.is(at + 1, |next| next == Shape::Lower)
                && text.tokens[at + 1].word.is(Use::ENGLISH)
                && !text.has(at + 1, Cue::AND | Cue::FILLER | Cue::LOCATIVE)
                && !gap.contains('#');
            let is_item = gap.contains('\n') && text.gap(at + 1).starts_with(['.', ')']);
            !scan.is_quantity(at, at + 1)
                && !is_item
                && text.folded(at).len() <= 8
                && (!counts_something
                    || text.folded(at).len() >= 4
                    || text.has(at - 1, Cue::UNIT)
                    || text.has(at + 1, Cue::UNIT))
        } else if opens_field || !shape.is_word() || gap.contains('\n') && gap.contains('-') {
            false
        } else if shape == Shape::Lower {
            let is_town = word.is(Use::PLACE) && !word.is(Use::FREQUENT)
                || !word.is_ordinary(text.languages) && text.name_odds(at) > -6.0;
            let is_state = text.folded(at).len() <= 3
                && text.is_digits(at + 1)
                && (text.folded(at + 1).len() >= 4 || text.is_glued(at + 1));
            is_town
                || is_state
                || text.has(at, Cue::REGION) && text.folded(at) != "us"
                || text.has(at, Cue::UNIT | Cue::STREET_LAST)
        } else {
            let is_sentence = word.is(Use::FREQUENT)
                && !text.has(at, Cue::PLACE_PREFIX | Cue::STREETS | Cue::LINK | Cue::PARTICLE)
                && (shape == Shape::Title && !text.is(at + 1, Shape::is_capitalised)
                    || text.folded(at) == "i")
                && !text.starts_clause(at + 1);
            let is_state = shape == Shape::Upper && text.folded(at).len() == 2 && text.is_digits(at + 1);
            is_state
                || !is_sentence && !text.has(at, Cue::GREETING | Cue::CHATTER) && !dates::is_month(text, at)
        };
        let leads_on = text.has(at, Cue::LINK | Cue::PARTICLE | Cue::POSTCODE | Cue::PLACE_PREFIX)
            || matches!(text.folded(at), "in" | "a" | "em") && at == end;
        if !is_part && !leads_on {
            break;
        }
        at += 1;
        if is_part {
            end = at;
        }
    }
    end
}
