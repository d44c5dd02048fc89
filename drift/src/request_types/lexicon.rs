//! Cuts text into clauses and words, and knows the words that say nothing about a request.

use std::collections::HashMap;
use std::sync::LazyLock;

/// Stands where an id or a stand-in was taken out.
pub(super) const GAP: char = '\u{fffc}';

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    Greeting,
    /// Thanks, assent and small talk.
    Pleasantry,
    /// Articles, pronouns, auxiliaries and the like.
    Function,
    /// Part of a request, though of any request: "how", "need", "problem".
    Vague,
    /// What people name when they identify themselves: "email", "order", "number".
    Identity,
    /// A month or a day of the week.
    Calendar,
    Content,
    Number,
    Gap,
}

#[derive(Debug)]
pub(super) struct Word {
    /// In lower case.
    pub text: String,
    pub start: usize,
    pub end: usize,
    pub class: Class,
    /// One character of a script that is written without spaces.
    pub unspaced: bool,
}

/// Each phrase's words, joined by spaces. The beginnings of phrases are listed too, with no class.
static PHRASES: LazyLock<HashMap<String, Option<Class>>> = LazyLock::new(|| {
    let mut phrases = HashMap::new();
    let mut class = Class::Content;
    for line in include_str!("lexicon.txt").lines().filter(|line| !line.starts_with('#')) {
        match line {
            "[greeting]" => class = Class::Greeting,
            "[pleasantry]" => class = Class::Pleasantry,
            "[function]" => class = Class::Function,
            "[vague]" => class = Class::Vague,
            "[calendar]" => class = Class::Calendar,
            "[identity]" => class = Class::Identity,
            _ => {
                for phrase in line.split_terminator(',') {
                    let words: Vec<_> = split(phrase).into_iter().map(|word| word.text).collect();
                    for length in 1..words.len() {
                        phrases.entry(words[..length].join(" ")).or_insert(None);
                    }
                    phrases.insert(words.join(" "), Some(class));
                }
            }
        }
    }
    phrases
});

/// The clauses of `text`, each with the punctuation that ends it. Together they are the whole text.
pub(super) fn clauses(text: &str) -> Vec<&str> {
    let mut clauses = Vec::new();
    let (mut start, mut ended) = (0, false);
    let mut characters = text.char_indices().peekable();
    while let Some((at, c)) = characters.next() {
        if ended && (c.is_alphanumeric() || c == GAP || c == '¿' || c == '¡') {
            clauses.push(&text[start..at]);
            (start, ended) = (at, false);
        }
        let in_number = ".,".contains(c) && characters.peek().is_some_and(|(_, next)| next.is_ascii_digit());
        ended |= ".,!?;\n。，、！？；…،؟।".contains(c) && !in_number;
    }
    clauses.push(&text[start..]);
    clauses
}

/// The words of a clause. The longest phrase of the lexicon that matches gives its words their class.
pub(super) fn words(clause: &str) -> Vec<Word> {
    let mut words = split(clause);
    let mut at = 0;
    while at < words.len() {
        let mut phrase = String::new();
        let mut longest = None;
        for (length, word) in (1..).zip(&words[at..]) {
            phrase.push_str(&word.text);
            let Some(class) = PHRASES.get(&phrase) else { break };
            longest = class.map(|class| (length, class)).or(longest);
            phrase.push(' ');
        }
        let (length, class) = longest.unwrap_or((1, words[at].class));
        words[at..at + length].iter_mut().for_each(|word| word.class = class);
        at += length;
    }
    words
}

fn split(text: &str) -> Vec<Word> {
    let mut words: Vec<Word> = Vec::new();
    let mut in_word = false;
    let mut characters = text.char_indices().peekable();
    while let Some((start, c)) = characters.next() {
        let joins = "'’".contains(c) && characters.peek().is_some_and(|(_, next)| next.is_alphabetic());
        let spaced = c.is_alphanumeric() && !is_unspaced(c);
        match words.last_mut() {
            Some(word) if is_mark(c) => word.text.push(c),
            Some(word) if in_word && joins => word.text.push('\''),
            Some(word) if in_word && spaced => word.text.extend(c.to_lowercase()),
            _ if c.is_alphanumeric() || c == GAP => {
                let class = match c {
                    GAP => Class::Gap,
                    _ if c.is_numeric() => Class::Number,
                    _ => Class::Content,
                };
                words.push(Word {
                    text: c.to_lowercase().collect(),
                    start,
                    end: start,
                    class,
                    unspaced: is_unspaced(c),
                });
                in_word = spaced;
            }
            _ => {
                in_word = false;
                continue;
            }
        }
        if let Some(word) = words.last_mut() {
            word.end = start + c.len_utf8();
        }
    }
    words
}

/// Thai, Lao, kana and Han.
pub(super) fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{eff}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{20000}'..='\u{3ffff}')
}

/// Accents, viramas and Thai vowel and tone marks, which belong to the letter before.
fn is_mark(c: char) -> bool {
    matches!(c, '\u{300}'..='\u{36f}' | '\u{e31}' | '\u{e34}'..='\u{e3a}' | '\u{e47}'..='\u{e4e}')
        || (('\u{900}'..='\u{d7f}').contains(&c) && matches!(c as u32 & 0x7f, 0x3c | 0x4d))
}
