//! Finds the values that a case already knows, in any letter case and spacing, and its stand-ins.

use std::ops::Range;

use super::book::{Book, Entry};
use super::marks::Index;
use crate::Kind;
use crate::detect::Claim;
use crate::detect::labels::is_quantity;
use crate::document::{Place, Setting};
use crate::ledger::Reach;
use crate::lexicon::{Cue, EastAsian, Use};
use crate::text::{Shape, Text};

/// A number this long is not met by chance.
const LONG_NUMBER: usize = 7;
/// The cost of a Chinese or Korean word that comes about once in 30,000.
const EVERYDAY_WORD: f32 = 10.3;

#[derive(Debug, Clone)]
pub struct Mention {
    pub tokens: Range<usize>,
    pub bytes: Range<usize>,
    pub entry: usize,
    /// Counts only beside another name: "Will Smith", but not "will you".
    needs_company: bool,
}

enum Verdict {
    Yes,
    InCompany,
    No,
}

pub fn stand_ins(book: &Book, text: &Text) -> Vec<Mention> {
    mentions(book, &book.stand_ins, text, |tokens, _| {
        let is_short_number = text.is_digits(tokens.start) && text.folded_all(tokens).len() < LONG_NUMBER;
        let is_chance = tokens.len() > 1
            || text.tokens[tokens.start].is_noise
            || is_quantity(text, tokens.start, tokens.end);
        if is_short_number && is_chance && tokens.clone().all(|at| text.is_digits(at)) {
            Verdict::No
        } else {
            Verdict::Yes
        }
    })
}

pub struct Recall<'a> {
    pub book: &'a Book,
    pub text: &'a Text,
    pub place: Place,
    pub claims: &'a [Claim],
    pub may_hold_tags: bool,
}

impl Recall<'_> {
    pub fn originals(&self) -> Vec<Mention> {
        let text = self.text;
        let found =
            mentions(self.book, &self.book.originals, text, |tokens, entry| self.judge(tokens, entry));
        let are_company = |left: usize, right: usize| {
            let shapes = [left, right].map(|at| text.shape(at));
            matches!(text.gap(right), "_" | "." | "" | "-")
                || (text.gap(right) == " " && shapes[0] == shapes[1])
        };
        let has_company = |i: usize| {
            let Range { start, end } = found[i].tokens;
            let is_other = |other: usize| found.get(other).filter(|other| other.entry != found[i].entry);
            let is_replaced =
                |at: usize| self.claims.get(at) == Some(&Claim::Replaced) && text.shape(at).is_word();
            let before = is_other(i.wrapping_sub(1)).is_some_and(|other| other.tokens.end == start);
            let after = is_other(i + 1).is_some_and(|other| other.tokens.start == end);
            ((before || is_replaced(start.wrapping_sub(1))) && are_company(start - 1, start))
                || ((after || is_replaced(end)) && are_company(end - 1, end))
        };
        (0..found.len())
            .filter(|&i| !found[i].needs_company || has_company(i))
            .map(|i| found[i].clone())
            .collect()
    }

    fn judge(&self, tokens: &Range<usize>, entry: &Entry) -> Verdict {
        let text = self.text;
        let (value, first) = (text.folded_all(tokens), tokens.start);
        let is_claimed = |claim: Claim| self.claims[tokens.clone()].contains(&claim);
        let is_insisted = entry.about.reach == Reach::Always;
        if entry.about.reach == Reach::Found
            || is_claimed(Claim::Replaced)
            || (is_claimed(Claim::Allowed) && !is_insisted)
        {
            return Verdict::No;
        }
        let is_glued = text.is_glued(first) || text.is_glued(tokens.end);
        if value.len() <= LONG_NUMBER && (is_claimed(Claim::Kept) || is_glued && text.tokens[first].is_noise)
        {
            return Verdict::No;
        }
        if tokens.clone().all(|at| text.is_digits(at)) {
            return if value.len() >= LONG_NUMBER || self.is_number_itself(tokens, is_insisted) {
                Verdict::Yes
            } else {
                Verdict::No
            };
        }
        if tokens.clone().any(|at| text.is_digits(at)) {
            return Verdict::Yes;
        }
        // "I to" is not Ito, but "I T O" is.
        let is_phrase = tokens
            .clone()
            .skip(1)
            .any(|at| text.shape(at).is_word() && !matches!(text.gap(at), "" | "'" | "-"));
        if is_phrase && !entry.stand_in.contains([' ', '_', '.', '@', '-']) && !is_insisted {
            let is_spelled =
                tokens.len() > 2 && tokens.clone().all(|at| text.folded(at).chars().count() == 1);
            let is_plain =
                |at: usize| text.tokens[at].word.is(Use::WORD | Use::FREQUENT) || text.folded(at).len() <= 2;
            if !is_spelled && tokens.clone().all(is_plain) {
                return Verdict::No;
            }
        }
        // "we'll" and "don't" hold no Ll or Don.
        let is_contraction = text.gap(tokens.end) == "'" && text.folded(tokens.end) == "t"
            || text.is_joined_by(first, &["'"]) && value.len() <= 2;
        if is_contraction {
            Verdict::No
        } else if self.is_structure(tokens, is_insisted)
            || (!is_insisted
                && entry.about.kind != Kind::Other
                && self.may_be_a_word(tokens, entry.about.kind))
        {
            Verdict::InCompany
        } else {
            Verdict::Yes
        }
    }

    /// Whether a postcode, a PIN or a card's last digits is not a price, a year or part of another number.
    fn is_number_itself(&self, tokens: &Range<usize>, is_insisted: bool) -> bool {
        let text = self.text;
        let is_joined = |at: usize| {
            text.is_joined_by(at, &["", "_", "-", "/", ":", ","])
                && !text.folded(at - 1).chars().all(|c| c == 'x')
        };
        let is_whole = tokens.len() == 1 || text.folded_all(tokens).len() >= 6;
        let is_of_thing =
            text.has(tokens.start.wrapping_sub(1), Cue::THING) || self.place.label == Cue::THING;
        let is_data = !matches!(self.place.setting, Setting::Symbol | Setting::Grouping | Setting::Schema);
        let is_apart = !is_joined(tokens.start) && !is_joined(tokens.end) && !is_of_thing;
        is_whole && is_data && !is_quantity(text, tokens.start, tokens.end) && (is_apart || is_insisted)
    }

    /// Whether changing a word here could break a field name, an enum tag, a tool's name or a group of cases.
    fn is_structure(&self, tokens: &Range<usize>, is_insisted: bool) -> bool {
        let text = self.text;
        let is_vocabulary = || {
            let is_term = |at: usize| text.tokens[at].word.is(Use::WORD) || text.folded(at).len() <= 2;
            text.len() <= 8
                && text.shape(0) == Shape::Lower
                && !text.source.contains(' ')
                && (0..text.len()).all(is_term)
        };
        match self.place.setting {
            Setting::Symbol => tokens.len() == 1 || is_vocabulary(),
            Setting::Grouping => tokens.len() == 1,
            Setting::Key | Setting::Schema => is_vocabulary(),
            Setting::Field if self.may_hold_tags => {
                is_vocabulary() && (is_insisted || text.name_odds(tokens.start) < 0.0)
            }
            _ => false,
        }
    }

    /// Whether a known name is here more likely the ordinary word that it also is.
    fn may_be_a_word(&self, tokens: &Range<usize>, kind: Kind) -> bool {
        let (text, at) = (self.text, tokens.start);
        let (word, shape) = (text.tokens[at].word, text.shape(at));
        if shape.is_unspaced() {
            // 수정 is a given name, and also "correction".
            let language = if shape == Shape::Hangul { EastAsian::Korean } else { EastAsian::Chinese };
            let is_word = tokens.len() == 1
                || (tokens.len() == 2 && language.costs_of(text.folded_all(tokens)).word < EVERYDAY_WORD);
            return is_word && !text.has(tokens.end, Cue::HONORIFIC) && text.len() > tokens.len();
        }
        if tokens.len() > 1 {
            return false;
        }
        if text.is_glued(at) || text.is_glued(at + 1) {
            let length = text.folded(at).len();
            return word.is(Use::FREQUENT) || length < 3 || (shape == Shape::Upper && length < 5);
        }
        // A state's code.
        if shape == Shape::Upper && text.folded(at).len() <= 2 && kind == Kind::Name {
            return !self.place.label.intersects(Cue::PERSON_NAME | Cue::ANY_NAME)
                && !text.has(at.wrapping_sub(1), Cue::TITLE | Cue::GREETING);
        }
        if !word.is_ordinary(text.languages) && !word.is(Use::FREQUENT) || text.len() == 1 {
            return false;
        }
        let before = at.wrapping_sub(1);
        if text.has(before, Cue::TITLE | Cue::INTRODUCTION | Cue::PERSON_NAME)
            || text.has(before, Cue::GREETING) && text.starts_clause(at + 1)
        {
            return false;
        }
        if shape == Shape::Lower {
            return text.name_odds(at) <= -3.0 || (text.has(before, Cue::DETERMINER) && text.gap(at) == " ");
        }
        let opens_question = text.starts_sentence(at)
            && word.is(Use::FREQUENT)
            && text.gap(at + 1) == " "
            && (text.has(at + 1, Cue::DETERMINER)
                || matches!(
                    text.folded(at + 1),
                    "i" | "you" | "we" | "it" | "they" | "he" | "she" | "that" | "there"
                ));
        opens_question || (text.has(before, Cue::LOCATIVE) && crate::detect::dates::is_month(text, at))
    }
}

/// The longest acceptable value at each position, from left to right.
fn mentions(
    book: &Book,
    index: &Index,
    text: &Text,
    judge: impl Fn(&Range<usize>, &Entry) -> Verdict,
) -> Vec<Mention> {
    let mut found = Vec::new();
    let mut at = 0;
    while at < text.len() && !index.looks_for_nothing() {
        // A country code or a trunk prefix may be written hard against a number.
        let most_skipped = if text.is_digits(at) && text.folded(at).starts_with('0')
            || text.folded(at).len() > LONG_NUMBER && text.is_digits(at)
        {
            5.min(text.folded(at).len() - 1)
        } else {
            0
        };
        let mut best: Option<Mention> = None;
        for skip in (0..=most_skipped).rev() {
            index.candidates(&book.marker, text, at, skip, |tokens, entry| {
                let verdict = judge(&tokens, &book.entries[entry]);
                let is_long = text.folded_all(&tokens).len() - skip >= LONG_NUMBER;
                if !matches!(verdict, Verdict::No) && (skip == 0 || is_long) {
                    let bytes = text.start(at) + skip..text.end(tokens.end - 1);
                    best = Some(Mention {
                        tokens,
                        bytes,
                        entry,
                        needs_company: matches!(verdict, Verdict::InCompany),
                    });
                }
            });
        }
        match best {
            Some(mention) => {
                at = mention.tokens.end;
                found.push(mention);
            }
            None => {
                found.extend(run_together(book, index, text, at).into_iter().flatten());
                at += 1;
            }
        }
    }
    found
}

/// Two names in one token, as in `annlee`, or a name and an initial or a plural, as in `alee` and `Lees`.
fn run_together(book: &Book, index: &Index, text: &Text, at: usize) -> [Option<Mention>; 2] {
    let (token, value) = (&text.tokens[at], text.folded(at));
    if token.word.is(Use::WORD | Use::PROPER)
        || !token.shape.is_word()
        || !(5..=40).contains(&value.len())
        || !text.written(at).is_ascii()
    {
        return [None, None];
    }
    let name = |part: Range<usize>| {
        let entry = index.get(book.marker.tag(&value[part.clone()]))?;
        let bytes = text.start(at) + part.start..text.start(at) + part.end;
        (book.entries[entry].about.kind == Kind::Name).then_some(Mention {
            tokens: at..at + 1,
            bytes,
            entry,
            needs_company: false,
        })
    };
    let lengths = index.lengths_at(&book.marker, value.as_bytes());
    for cut in (2..value.len()).filter(|cut| lengths >> cut & 1 == 1) {
        let pair = [name(0..cut), name(cut..value.len())];
        if pair[0].is_some() && (pair[1].is_some() || (cut > 3 && &value[cut..] == "s")) {
            return pair;
        }
    }
    [name(1..value.len()).filter(|_| token.word.is(Use::UNLISTED) && !token.is_noise), None]
}
