//! Finds the phrases of a list in a text, at one lookup a token.

use std::ops::Range;

use foldhash::HashMap;

use super::{Hash, Text};

#[derive(Debug)]
pub struct Phrases<V> {
    /// Every prefix of every phrase; those that are whole phrases have a value.
    prefixes: HashMap<Hash, Option<V>>,
    /// Whether `no me` differs from `nome`.
    spaces_count: bool,
}

impl<V: Default> Phrases<V> {
    pub fn word_for_word() -> Self {
        Self { prefixes: HashMap::default(), spaces_count: true }
    }

    pub fn in_any_spacing() -> Self {
        Self { prefixes: HashMap::default(), spaces_count: false }
    }

    pub fn is_empty(&self) -> bool {
        self.prefixes.is_empty()
    }

    /// The phrase's value, after adding the phrase if it is new. `None` if it has no letter or digit.
    pub fn entry(&mut self, phrase: &str) -> Option<&mut V> {
        let (mut hash, mut after_word) = (Hash::EMPTY, false);
        super::split(phrase, &mut String::new(), |_, shape, folded| {
            if self.spaces_count && after_word && !shape.is_unspaced() {
                hash = hash.with(' ');
            }
            after_word = !shape.is_unspaced();
            for letter in folded.chars() {
                hash = hash.with(letter);
                if !self.spaces_count {
                    self.prefixes.entry(hash).or_default();
                }
            }
            self.prefixes.entry(hash).or_default();
        });
        Some(self.prefixes.get_mut(&hash)?.get_or_insert_default())
    }

    /// The longest phrase that starts at token `first` and that `accept` takes.
    pub fn longest_at(
        &self,
        text: &Text,
        first: usize,
        accept: impl Fn(&V) -> bool,
    ) -> Option<(Range<usize>, &V)> {
        let (mut hash, mut longest) = (Hash::EMPTY, None);
        for at in first..text.len() {
            if self.spaces_count && at > first {
                if !matches!(text.gap(at), "" | " " | "_" | "-" | "'" | "." | ". " | "/") {
                    break;
                }
                if !text.shape(at).is_unspaced() && !text.shape(at - 1).is_unspaced() {
                    hash = hash.with(' ');
                }
            }
            hash = hash.with_all(text.folded(at));
            let Some(value) = self.prefixes.get(&hash) else { break };
            if let Some(value) = value.as_ref().filter(|value| accept(value)) {
                longest = Some((first..at + 1, value));
            }
        }
        longest
    }
}
