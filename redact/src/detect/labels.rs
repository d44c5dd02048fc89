//! What the words before a value say that it is.

use super::Scan;
use crate::document::Setting;
use crate::lexicon::{Cue, Use};

/// How far back a label is looked for, in half-words: a Chinese character counts one, and a word two.
const REACH: usize = 14;
const MOST_TOKENS: usize = 24;

#[derive(Debug, Clone, Copy, Default)]
pub struct Label {
    pub cue: Cue,
    /// Half-words between it and the value, not counting fillers such as "number is".
    pub distance: usize,
}

impl Label {
    pub fn within(self, cue: Cue, words: usize) -> bool {
        self.cue.intersects(cue) && self.distance <= 2 * words
    }
}

impl Scan<'_> {
    /// The nearest label in the sentence before token `at`, else the string's key or the question that it answers.
    pub(super) fn label_before(&self, at: usize) -> Label {
        let text = self.text;
        let mut distance = 0;
        for before in (at.saturating_sub(MOST_TOKENS)..at).rev() {
            let is_labelled = text.has(before, Cue::LABELS | Cue::FILLER);
            // "Tel. 555…" and "Your PIN? 1234" run on past the stop.
            let is_cut_off = text.starts_sentence(before + 1) && !(is_labelled && distance == 0);
            if is_cut_off || self.is_personal(before) || distance > REACH {
                return Label::default();
            }
            if text.has(before, Cue::LABELS) {
                return Label { cue: self.meaning_of_label(before), distance };
            }
            // A bare "ID" is a person's if it is his or hers, or opens a line of a form and has letters too.
            let is_persons = || {
                matches!(text.folded(before.wrapping_sub(1)), "his" | "her")
                    || text.starts_sentence(before) && text.shape(at).is_word() && text.gap(at) == ": "
            };
            if text.folded(before) == "id"
                && distance == 0
                && self.place.setting == Setting::Reply
                && is_persons()
            {
                return Label { cue: Cue::ID, distance };
            }
            if !text.has(before, Cue::FILLER) {
                distance += if text.shape(before).is_unspaced() { 1 } else { 2 };
            }
        }
        if at > MOST_TOKENS { Label::default() } else { Label { cue: self.place.label, distance } }
    }

    /// In "gift card" and "error code" the first word decides.
    pub(super) fn meaning_of_label(&self, at: usize) -> Cue {
        const QUALIFIABLE: Cue = Cue::ID.union(Cue::CARD).union(Cue::TOKEN).union(Cue::ANY_CODE);
        let text = self.text;
        let first = text.phrase(at).start;
        let is_qualified = text.has(at, QUALIFIABLE)
            && text.has(first.wrapping_sub(1), Cue::THING)
            && !text.starts_clause(first);
        if is_qualified { Cue::THING } else { text.tokens[at].cue }
    }

    /// The first token after the label that ends at `end` and after its fillers.
    pub(super) fn past_fillers(&self, end: usize) -> usize {
        let text = self.text;
        let is_filler = |at: usize| {
            let goes_on = text.is_joined_by(at + 1, &["", "_", "-", ".", "@", "$", "!", "&", "*"]);
            let is_quoted = text.gap(at).ends_with(['"', '\'']) && text.folded(at) != "s";
            text.has(at, Cue::FILLER) && !goes_on && !is_quoted
        };
        (end..text.len()).take(8).find(|&at| !is_filler(at)).unwrap_or(text.len().min(end + 8))
    }

    /// Whether the number at `first..end` is a sum of money or a count.
    pub(super) fn is_quantity(&self, first: usize, end: usize) -> bool {
        is_quantity(self.text, first, end)
    }

    /// A lower-case word that a sentence would use, as opposed to part of a name or an id.
    pub(super) fn is_plain_word(&self, at: usize) -> bool {
        let word = self.text.tokens[at].word;
        word.is(Use::FREQUENT) || (word.is_ordinary(self.text.languages) && self.text.name_odds(at) < -2.0)
    }
}

pub fn is_quantity(text: &crate::text::Text, first: usize, end: usize) -> bool {
    const CURRENCIES: [char; 9] = ['$', '€', '£', '¥', '₩', '₹', '₽', '￥', '%'];
    let is_decimal =
        |at: usize| text.is_digits(at) && text.is_digits(at.wrapping_sub(1)) && text.gap(at) == ".";
    text.gap(first).trim_end().ends_with(&CURRENCIES[..8])
        || text.gap(end).trim_start().starts_with(CURRENCIES)
        || (text.has(end, Cue::MEASURE)
            && !text.starts_clause(end)
            && text.folded_all(&(first..end)).len() < 9)
        || is_decimal(first)
        || is_decimal(end)
}
