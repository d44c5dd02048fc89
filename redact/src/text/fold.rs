//! What counts as the same letter, and which script a letter belongs to.

use unicode_normalization::char::{decompose_canonical, is_combining_mark};

use crate::lexicon;

/// What a token is made of.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Lower,
    Title,
    Upper,
    /// A word of a script with spaces but no capitals, such as Arabic.
    Caseless,
    Digits,
    Han,
    Hiragana,
    Katakana,
    Hangul,
    Thai,
}

impl Shape {
    /// The shape of a token that is just this character, if it can be part of one.
    pub fn of(c: char) -> Option<Self> {
        Some(match c {
            'a'..='z' => Self::Lower,
            'A'..='Z' => Self::Upper,
            '0'..='9' => Self::Digits,
            '\0'..='\u{bf}' => return None,
            '\u{4e00}'..='\u{9fff}' | '\u{3400}'..='\u{4dbf}' | '々' | '〇' => Self::Han,
            '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3134f}' => Self::Han,
            '\u{ac00}'..='\u{d7a3}' => Self::Hangul,
            '\u{3041}'..='\u{3096}' => Self::Hiragana,
            '\u{30a1}'..='\u{30fa}' | 'ー' => Self::Katakana,
            '\u{e01}'..='\u{e4e}' if c != '฿' => Self::Thai,
            _ if c.is_lowercase() => Self::Lower,
            _ if c.is_uppercase() => Self::Upper,
            _ if c.is_alphabetic() => Self::Caseless,
            _ => return None,
        })
    }

    /// In these scripts a value can begin or end at any character, so each character is a token.
    pub fn is_unspaced(self) -> bool {
        matches!(self, Self::Han | Self::Hiragana | Self::Katakana | Self::Hangul | Self::Thai)
    }

    pub fn is_word(self) -> bool {
        matches!(self, Self::Lower | Self::Title | Self::Upper | Self::Caseless)
    }

    pub fn is_capitalised(self) -> bool {
        matches!(self, Self::Title | Self::Upper)
    }
}

/// An accent or vowel sign, which belongs to the letter before it.
pub fn is_mark(c: char) -> bool {
    c >= '\u{300}' && !('\u{3100}'..='\u{d7a3}').contains(&c) && is_combining_mark(c)
}

/// Appends `c` in lower case, without accents, and simplified if it is a traditional Chinese character.
/// Must agree with `fold` in training/sources.py.
pub fn fold(c: char, folded: &mut String) {
    match c {
        '\0'..='\x7f' => folded.push(c.to_ascii_lowercase()),
        '\u{4e00}'..='\u{9fff}' => folded.push(lexicon::simplified(c)),
        '\u{80}'..'\u{530}' | '\u{1e00}'..'\u{2000}' => c.to_lowercase().for_each(|lower| {
            decompose_canonical(lower, |part| match part {
                '\u{300}'..='\u{36f}' => {}
                'ß' => folded.push_str("ss"),
                'æ' => folded.push_str("ae"),
                'œ' => folded.push_str("oe"),
                'ø' => folded.push('o'),
                'ł' => folded.push('l'),
                'đ' => folded.push('d'),
                'ı' => folded.push('i'),
                'ς' => folded.push('σ'),
                _ => folded.push(part),
            });
        }),
        _ => folded.extend(c.to_lowercase()),
    }
}

/// The letters and digits of `text`, folded: what is left when letter case and spacing do not count.
pub fn canonical(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    super::split(text, &mut folded, |_, _, _| {});
    folded
}
