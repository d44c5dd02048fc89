//! Reads what was said: figures and dates in any usual spelling, claims of success, consent and refusal.
//!
//! The phrase lists cover English and Chinese, with the commonest forms of a few other languages.

pub mod claims;
mod dates;
mod facts;
mod numbers;
pub mod speech;
mod text;

pub use facts::Told;
use regex::Regex;
pub use text::{Piece, Text};

/// Compiles a pattern for lower-case text, in which `<` and `>` stand for the edges of an ASCII word. `\b` would
/// see no edge between a Han letter and a digit, and would take such text off the fast engine.
pub fn pattern(source: &str) -> Regex {
    Regex::new(&source.replace(['<', '>'], r"(?-u:\b)").replace(r"\d", "[0-9]"))
        .expect("a fixed pattern is valid")
}

/// The lower-case words of a name in snake, camel, kebab or dotted style.
pub fn name_words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = ' ';
    for letter in name.chars() {
        if letter.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        spaced.push(if letter.is_alphanumeric() { letter } else { ' ' });
        previous = letter;
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

/// `text` on one line, cut to `length` characters.
pub fn excerpt(text: &str, length: usize) -> String {
    let mut letters = text.split_whitespace().flat_map(|word| [" ", word]).skip(1).flat_map(str::chars);
    let mut kept: String = letters.by_ref().take(length).collect();
    if let Some(next) = letters.next() {
        // Half a name or id would look like a new one to the redactor.
        let joins = |c: char| c.is_ascii_alphanumeric() || "_-.@".contains(c);
        if joins(next) {
            kept.truncate(kept.trim_end_matches(joins).len());
        }
        kept.push('…');
    }
    kept
}

/// The sentences and lines of `text`, each with its closing mark.
pub fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    let split = std::iter::from_fn(move || {
        let ends = |&(at, mark): &(usize, char)| match mark {
            '.' | '!' | '?' => rest[at + 1..].chars().next().is_none_or(char::is_whitespace),
            other => matches!(other, '\n' | '。' | '！' | '？'),
        };
        let end = rest.char_indices().find(ends).map_or(rest.len(), |(at, mark)| at + mark.len_utf8());
        let sentence;
        (sentence, rest) = rest.split_at(end);
        (end > 0).then_some(sentence.trim())
    });
    split.filter(|sentence| !sentence.is_empty())
}

/// Lower case, with full-width forms, curly apostrophes and Markdown emphasis made plain.
pub fn plain(text: &str) -> String {
    let simple = text.chars().filter(|&letter| letter != '*').map(|letter| match letter {
        '’' => '\'',
        // The full-width comma parts clauses, never the digits of a number.
        '，' => letter,
        '！'..='～' => char::from_u32(letter as u32 - 0xFEE0).unwrap_or(letter),
        other => other,
    });
    simple.flat_map(char::to_lowercase).collect()
}
