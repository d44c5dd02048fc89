//! People's names, and the user names that are made of them.
//!
//! Each candidate gets log-odds: what the lexicon knows of its words, plus what its letter case and its
//! neighbours say. Lists alone cannot tell "will" from "Will", and context alone misses a bare "okonkwo".

mod accounts;
mod lattice;
mod spaced;

pub(super) use accounts::is_made_of_names;
pub use lattice::family_length;

use std::ops::Range;

use super::Scan;
use crate::Kind;
use crate::document::Setting;
use crate::lexicon::{Cue, Use, Word};
use crate::text::Shape;

/// The log-odds above which a candidate is a name.
const THRESHOLD: f32 = 1.0;
const WARY_THRESHOLD: f32 = 4.0;

pub(super) fn find(scan: &mut Scan) {
    accounts::find(scan);
    find_form_fields(scan);
    find_spelled_out(scan);
    spaced::find(scan);
    lattice::find(scan);
}

/// "Full name: …" up to the end of the field, whatever the words are.
fn find_form_fields(scan: &mut Scan) {
    let text = scan.text;
    for label in (0..text.len()).filter(|&at| text.has(at, Cue::PERSON_NAME)) {
        let Some(first) = (label + 1..text.len())
            .take(4)
            .find(|&at| text.gap(at).contains(':') || !text.has(at, Cue::FILLER))
        else {
            continue;
        };
        let gap = text.gap(first);
        let limit = if text.shape(first).is_unspaced() { 8 } else { 4 };
        let end = (first + 1..).take(limit).find(|&at| text.starts_clause(at));
        let is_name_part = |at: usize| {
            let is_plain =
                text.shape(at) == Shape::Lower && scan.is_plain_word(at) && !text.has(at, Cue::PARTICLE);
            let is_cue = text.has(
                at,
                Cue::LABELS
                    | Cue::STATE
                    | Cue::TITLE
                    | Cue::ROLE
                    | Cue::HONORIFIC
                    | Cue::PERSON_NAME
                    | Cue::AFTER_NAME,
            );
            let is_sentence = text.tokens[at].word.is(Use::ENGLISH) && !text.tokens[at].word.is_listed_name();
            scan.is_free(at)
                && !text.is_digits(at)
                && !is_plain
                && !is_cue
                && !is_sentence
                && text.shape(at) != Shape::Han
        };
        if let Some(end) = end.filter(|&end| {
            gap.contains(':') && !gap.contains(['\n', '<', '[', '{']) && !text.gap(end).starts_with(':')
        }) && (first..end).all(is_name_part)
            && text.folded_all(&(first..end)).len() > 6
        {
            scan.report(first..end, Kind::Name, "label");
        }
    }
}

/// "That is K-O-W-A-L".
fn find_spelled_out(scan: &mut Scan) {
    let text = scan.text;
    let is_letter = |at: usize| text.folded(at).len() == 1 && text.shape(at).is_word();
    let mut first = 0;
    while first < text.len() {
        let is_next = |at: usize| {
            is_letter(at) && is_letter(at - 1) && matches!(text.gap(at), "-" | " " | ", " | " - ")
        };
        let end = (first + 1..text.len()).find(|&at| !is_next(at)).unwrap_or(text.len());
        if (4..=24).contains(&(end - first)) {
            let letters = text.folded_all(&(first..end));
            let is_asked = (first.saturating_sub(6)..first).any(|at| {
                text.has(at, Cue::PERSON_NAME | Cue::INTRODUCTION) || text.folded(at).starts_with("spel")
            });
            let odds =
                Word::look_up(letters).name_odds(letters, text.languages) + if is_asked { 6.0 } else { 0.0 };
            if odds > scan.name_threshold() {
                scan.report(first..end, Kind::Name, "spelled-out name");
            }
        }
        first = end;
    }
}

impl Scan<'_> {
    fn name_threshold(&self) -> f32 {
        if self.is_wary { WARY_THRESHOLD } else { THRESHOLD }
    }

    /// What the words before token `first` say of a name starting there.
    fn evidence_before(&self, first: usize) -> f32 {
        let text = self.text;
        // Past "is" in "my name is", "nom :" or 姓名是.
        let is_link = |at: usize| {
            text.has(at, Cue::FILLER) && !text.has(at, Cue::INTRODUCTION | Cue::DETERMINER | Cue::LOCATIVE)
        };
        let label = (0..first).rev().take(4).find(|&at| !is_link(at));
        let Some(label) = label else { return self.evidence_of_place() };
        let is_cut_off = (label + 1..=first).any(|at| text.starts_sentence(at));
        let is_field = text.gap(first).contains([':', '=']);
        if (!is_cut_off || is_field || text.gap(first) == "? ")
            && text.has(label, Cue::PERSON_NAME | Cue::INTRODUCTION)
        {
            return 8.0;
        }
        if (!is_cut_off || is_field) && text.has(label, Cue::ANY_NAME) {
            let owner = text.phrase(label).start.wrapping_sub(1);
            let is_of_thing =
                text.has(owner, Cue::THING) && !matches!(text.folded(owner), "booking" | "reservation");
            // "Nombre de archivo" is the name of a thing too.
            let is_of_what_follows = (label + 1..=first)
                .any(|at| matches!(text.folded(at), "de" | "del" | "di" | "do" | "da" | "du" | "of" | "van"));
            return match (is_of_thing && !text.starts_clause(owner + 1), is_of_what_follows) {
                (true, _) => -2.0,
                (_, true) if text.shape(first) == Shape::Lower => 0.0,
                _ => 5.5,
            };
        }
        if !is_cut_off && text.has(label, Cue::ROLE) {
            return if is_field { 5.0 } else { 3.5 };
        }
        let before = first - 1;
        let gap = text.gap(first);
        if text.has(before, Cue::TITLE) && matches!(gap, " " | ". " | "." | "") {
            // "Miss" is a verb too.
            return if text.written(before) == "miss" { 4.0 } else { 8.0 };
        }
        if text.has(before, Cue::GREETING) && !gap.contains(['.', '?']) {
            return 3.5;
        }
        let is_listed = self.is_found(before) && matches!(gap, ", " | "、" | "," | " & " | "/" | " / " | "·")
            || text.has(before, Cue::AND) && self.is_found(before.wrapping_sub(1));
        if is_listed {
            3.0
        } else if text.starts_clause(first) && gap != ". " {
            if is_field { 1.0 } else { 0.0 }
        } else if text.has(before, Cue::PLACE_PREFIX) && (gap == " " || text.folded(before).len() == 2) {
            -7.0
        } else if text.has(before, Cue::DETERMINER) && gap == " " {
            if text.languages.is_english() { -3.5 } else { -5.0 }
        } else if text.has(before, Cue::PREPOSITION) {
            1.0
        } else {
            0.0
        }
    }

    /// What the string's key, or the question that it answers, says of a name at its start.
    fn evidence_of_place(&self) -> f32 {
        let label = self.place.label;
        match self.place.setting {
            Setting::Field if label.contains(Cue::ANY_NAME | Cue::ROLE) => 9.0,
            Setting::Field if label.contains(Cue::ROLE) => 4.0,
            Setting::Field if label.contains(Cue::ANY_NAME) => 1.0,
            Setting::Reply if label.intersects(Cue::PERSON_NAME | Cue::ANY_NAME) => 5.0,
            _ => 0.0,
        }
    }

    /// What the words from token `end` say of a name ending there.
    fn evidence_after(&self, end: usize) -> f32 {
        let text = self.text;
        let gap = text.gap(end);
        let is_adjacent = matches!(gap, "" | " " | "-");
        if is_adjacent && text.has(end, Cue::HONORIFIC) {
            7.0
        } else if is_adjacent
            && text.has(end, Cue::INSTITUTION)
            && (text.shape(end).is_unspaced() || text.shape(end) == text.shape(end - 1))
        {
            -8.0
        } else if is_adjacent && text.has(end, Cue::AFTER_NAME) || self.is_found(end) && gap.len() <= 3 {
            2.0
        } else if gap == "'" && text.folded(end) == "s" {
            1.0
        } else {
            0.0
        }
    }

    /// Whether the string says nothing but `tokens`, apart from "yes", "thanks" and the like.
    fn is_all_that_is_said(&self, tokens: &Range<usize>) -> bool {
        let is_chatter = |at: usize| self.text.has(at, Cue::CHATTER) || self.is_personal(at);
        self.text.len() <= 24 && (0..tokens.start).chain(tokens.end..self.text.len()).all(is_chatter)
    }
}
