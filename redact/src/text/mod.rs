//! Text as the detectors see it: decoded, split into tokens, and annotated from the lexicon and the cue lists.

pub mod decode;
mod fold;
mod hash;
mod phrases;

use std::ops::Range;

pub use fold::{Shape, canonical};
pub use hash::Hash;
pub use phrases::Phrases;

use crate::lexicon::{self, Cue, Languages, Word};

/// A run of letters or of digits, or one character of a script without spaces. `camelCase` is two tokens.
#[derive(Debug, Clone, Copy)]
pub struct Token {
    start: u32,
    end: u32,
    folded_end: u32,
    pub shape: Shape,
    pub word: Word,
    /// Part of a hash or a random id, where a short match is chance.
    pub is_noise: bool,
    /// Continues the cue phrase of the token before it.
    pub continues_cue: bool,
    pub cue: Cue,
}

#[derive(Debug)]
pub struct Text {
    pub source: String,
    /// The tokens, folded, with nothing between them.
    folded: String,
    pub tokens: Vec<Token>,
    pub languages: Languages,
}

impl Text {
    pub fn new(source: String) -> Self {
        let mut folded = String::with_capacity(source.len());
        let mut tokens = Vec::with_capacity(source.len() / 5 + 1);
        let mut folded_end = 0;
        split(&source, &mut folded, |range, shape, letters| {
            folded_end += letters.len() as u32;
            tokens.push(Token {
                start: range.start as u32,
                end: range.end as u32,
                folded_end,
                shape,
                word: if shape.is_word() { Word::look_up(letters) } else { Word::UNLISTED },
                is_noise: false,
                continues_cue: false,
                cue: Cue::empty(),
            });
        });
        // A name says nothing of the language around it.
        let voters =
            tokens.iter().enumerate().filter(|(at, token)| *at == 0 || !token.shape.is_capitalised());
        let languages = Languages::of(voters.map(|(_, token)| token.word));
        let mut text = Self { source, folded, tokens, languages };
        text.mark_noise();
        lexicon::mark_cues(&mut text);
        text
    }

    pub fn len(&self) -> usize {
        self.tokens.len()
    }

    pub fn shape(&self, at: usize) -> Shape {
        self.tokens[at].shape
    }

    /// Like `has` and `is`, false past either end, so that neighbours need no bounds check.
    pub fn is_digits(&self, at: usize) -> bool {
        self.is(at, |shape| shape == Shape::Digits)
    }

    pub fn is(&self, at: usize, test: impl Fn(Shape) -> bool) -> bool {
        self.tokens.get(at).is_some_and(|token| test(token.shape))
    }

    pub fn has(&self, at: usize, cue: Cue) -> bool {
        self.tokens.get(at).is_some_and(|token| token.cue.intersects(cue))
    }

    /// The tokens of the cue phrase that token `at` is in.
    pub fn phrase(&self, at: usize) -> Range<usize> {
        let start = (0..=at).rev().find(|&i| !self.tokens[i].continues_cue).unwrap_or(0);
        start..(at + 1..self.len()).find(|&i| !self.tokens[i].continues_cue).unwrap_or(self.len())
    }

    pub fn start(&self, at: usize) -> usize {
        self.tokens.get(at).map_or(self.source.len(), |token| token.start as usize)
    }

    pub fn end(&self, at: usize) -> usize {
        self.tokens[at].end as usize
    }

    pub fn bytes(&self, tokens: &Range<usize>) -> Range<usize> {
        self.start(tokens.start)..self.end(tokens.end - 1)
    }

    pub fn written(&self, at: usize) -> &str {
        &self.source[self.start(at)..self.end(at)]
    }

    pub fn written_all(&self, tokens: &Range<usize>) -> &str {
        &self.source[self.bytes(tokens)]
    }

    /// Empty past either end.
    pub fn folded(&self, at: usize) -> &str {
        if at < self.len() { self.folded_all(&(at..at + 1)) } else { "" }
    }

    pub fn folded_all(&self, tokens: &Range<usize>) -> &str {
        let boundary = |at: usize| at.checked_sub(1).map_or(0, |last| self.tokens[last].folded_end as usize);
        &self.folded[boundary(tokens.start)..boundary(tokens.end)]
    }

    /// What lies between token `at` and the one before it. At `len`, what follows the last token.
    pub fn gap(&self, at: usize) -> &str {
        if at > self.len() {
            return "";
        }
        &self.source[at.checked_sub(1).map_or(0, |before| self.end(before))..self.start(at)]
    }

    /// Whether token `at` and the one before it are one string of letters and digits, as in `Ann85`.
    pub fn is_glued(&self, at: usize) -> bool {
        self.is_joined_by(at, &[""])
    }

    /// Whether token `at` and the one before it are of spaced scripts, with one of `gaps` between them.
    pub fn is_joined_by(&self, at: usize, gaps: &[&str]) -> bool {
        let spaced = |shape: Shape| !shape.is_unspaced();
        self.is(at, spaced) && self.is(at.wrapping_sub(1), spaced) && gaps.contains(&self.gap(at))
    }

    /// The end of the run of tokens from `first` that `gaps` join.
    pub fn joined_end(&self, first: usize, gaps: &[&str]) -> usize {
        (first + 1..self.len()).find(|&at| !self.is_joined_by(at, gaps)).unwrap_or(self.len())
    }

    /// Whether a sentence or a line ends just before token `at`.
    pub fn starts_sentence(&self, at: usize) -> bool {
        let gap = self.gap(at);
        at == 0
            || (gap != " "
                && (gap.contains(['\n', '!', '?', '。', ';', '|'])
                    || (gap.contains('.') && gap.ends_with(' '))))
    }

    /// Whether punctuation or the end of the text comes just before token `at`.
    pub fn starts_clause(&self, at: usize) -> bool {
        at == 0 || at >= self.len() || !matches!(self.gap(at), "" | " " | "-" | "'" | "_")
    }

    /// The tokens that overlap a range of bytes.
    pub fn tokens_in(&self, bytes: &Range<usize>) -> Range<usize> {
        let first = self.tokens.partition_point(|token| token.end as usize <= bytes.start);
        first..self.tokens.partition_point(|token| (token.start as usize) < bytes.end).max(first)
    }

    /// The log-odds that token `at` is a name, before its context and letter case are weighed.
    pub fn name_odds(&self, at: usize) -> f32 {
        self.tokens[at].word.name_odds(self.folded(at), self.languages)
    }

    fn mark_noise(&mut self) {
        let mut first = 0;
        while first < self.len() {
            let mut end = first + 1;
            while end < self.len() && self.tokens[end].start == self.tokens[end - 1].end && self.is_glued(end)
            {
                end += 1;
            }
            if end - first >= 3 {
                let chunk = self.folded_all(&(first..end));
                let is_hash = chunk.len() >= 8 && chunk.bytes().all(|byte| byte.is_ascii_hexdigit());
                let is_noise = is_hash || (end - first >= 4 && chunk.len() < 3 * (end - first));
                self.tokens[first..end].iter_mut().for_each(|token| token.is_noise = is_noise);
            }
            first = end;
        }
    }
}

/// Calls `token` with each token's bytes, shape and folded letters, which are also appended to `folded`.
pub fn split(source: &str, folded: &mut String, mut token: impl FnMut(Range<usize>, Shape, &str)) {
    let mut open: Option<(usize, usize, Shape)> = None;
    for (at, c) in source.char_indices() {
        let shape = Shape::of(c);
        if let Some((start, folded_start, current)) = &mut open {
            let is_initial = at - *start <= 4 && source[*start..at].chars().nth(1).is_none();
            let grown = match (*current, shape) {
                (Shape::Lower | Shape::Title, Some(Shape::Lower)) => Some(*current),
                (Shape::Upper, Some(Shape::Lower)) if is_initial => Some(Shape::Title),
                (Shape::Upper, Some(Shape::Upper | Shape::Lower)) => Some(Shape::Upper),
                (Shape::Digits, Some(Shape::Digits)) | (Shape::Caseless, Some(Shape::Caseless)) => shape,
                (Shape::Digits, _) => None,
                _ => Some(*current).filter(|_| fold::is_mark(c)),
            };
            if let Some(grown) = grown {
                *current = grown;
                fold::fold(c, folded);
                continue;
            }
            token(*start..at, *current, &folded[*folded_start..]);
        }
        open = shape.filter(|_| !fold::is_mark(c)).map(|shape| (at, folded.len(), shape));
        if open.is_some() {
            fold::fold(c, folded);
        }
    }
    if let Some((start, folded_start, shape)) = open {
        token(start..source.len(), shape, &folded[folded_start..]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_end_where_the_kind_of_character_changes() {
        let text = Text::new("firstName: JOSÉ_Ñu85, 电话138번 Rene\u{301}e".into());
        let tokens: Vec<_> = (0..text.len()).map(|at| text.folded(at)).collect();
        assert_eq!(tokens, ["first", "name", "jose", "nu", "85", "电", "话", "138", "번", "renee"]);
    }

    #[test]
    fn case_accents_spacing_and_traditional_characters_do_not_count() {
        assert_eq!(canonical("Jürgen  WEIẞ-Łoś"), canonical("jurgenweiss los"));
        assert_eq!(canonical("張 偉"), "张伟");
    }
}
