//! Text as a run of words, numbers, dates and times.

use std::collections::BTreeMap;

use super::dates::{self, Day};
use super::{numbers, plain};

#[derive(Debug, Clone, PartialEq)]
pub enum Piece {
    /// A word without its plural ending, or one letter of a script that has no spaces.
    Word(String),
    /// Its possible values, each as plain decimal text.
    Number {
        readings: Vec<String>,
        in_digits: bool,
    },
    Date(Vec<Day>),
    /// Minutes after midnight.
    Time(u64),
}

impl Piece {
    /// Whether the two can mean the same.
    pub fn agrees(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Number { readings, .. }, Self::Number { readings: others, .. }) => {
                readings.iter().any(|reading| others.contains(reading))
            }
            (Self::Date(days), Self::Date(others)) => {
                days.iter().any(|day| others.iter().any(|o| day.agrees(*o)))
            }
            _ => self == other,
        }
    }

    pub fn word(&self) -> Option<&str> {
        if let Self::Word(word) = self { Some(word) } else { None }
    }

    /// A number in digits, a date or a time, in one plain spelling.
    pub fn figure(&self) -> Option<String> {
        match self {
            Self::Number { readings, in_digits: true } => Some(readings[0].clone()),
            Self::Date(days) => {
                let month = chrono::Month::try_from(days[0].month as u8).ok()?;
                Some(format!("{} {}", days[0].day, month.name()))
            }
            Self::Time(minutes) => Some(format!("{}:{:02}", minutes / 60, minutes % 60)),
            _ => None,
        }
    }

    /// The likeliest value of a number.
    pub fn value(&self) -> Option<f64> {
        if let Self::Number { readings, .. } = self { readings[0].parse().ok() } else { None }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Text {
    pub(super) plain: String,
    pub pieces: Vec<Piece>,
}

impl Text {
    pub fn new(text: &str) -> Self {
        let plain = plain(text);
        // Where spans overlap the first one wins, so the digits of a date are not numbers as well.
        let mut values: BTreeMap<usize, (usize, Piece)> = BTreeMap::new();
        for (span, piece) in dates::find(&plain).into_iter().chain(numbers::find(&plain)) {
            if values.range(..span.end).next_back().is_none_or(|(_, (end, _))| *end <= span.start) {
                values.insert(span.start, (span.end, piece));
            }
        }
        let (mut pieces, mut done) = (Vec::new(), 0);
        for (start, (end, piece)) in values {
            push_words(&plain[done..start], &mut pieces);
            pieces.push(piece);
            done = end;
        }
        push_words(&plain[done..], &mut pieces);
        Self { plain, pieces }
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.pieces.iter().filter_map(Piece::word)
    }

    /// The numbers that are written in digits.
    pub fn figures(&self) -> impl Iterator<Item = f64> {
        self.pieces
            .iter()
            .filter(|piece| matches!(piece, Piece::Number { in_digits: true, .. }))
            .filter_map(Piece::value)
    }

    pub fn numbers(&self) -> impl Iterator<Item = f64> {
        self.pieces.iter().filter_map(Piece::value)
    }
}

pub(super) fn is_unspaced(letter: char) -> bool {
    matches!(letter, '\u{0e00}'..='\u{0e7f}' | '\u{3040}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}')
}

fn push_words(text: &str, pieces: &mut Vec<Piece>) {
    for run in text
        .replace("n't", " not")
        .replace("cannot", "can not")
        .replace("non-", "not ")
        .split(|c: char| !c.is_alphanumeric())
    {
        for part in run.split_inclusive(is_unspaced) {
            let letter_at =
                part.char_indices().next_back().filter(|&(_, c)| is_unspaced(c)).map_or(0, |(at, _)| at);
            for word in [&part[..letter_at], &part[letter_at..]].into_iter().filter(|word| !word.is_empty()) {
                let is_plural =
                    word.len() > 3 && !word.ends_with("ss") && word.bytes().all(|b| b.is_ascii_lowercase());
                pieces.push(Piece::Word(
                    word.strip_suffix('s').filter(|_| is_plural).unwrap_or(word).to_owned(),
                ));
            }
        }
    }
}
