//! Whether a text states a fact.

use super::text::is_unspaced;
use super::{Piece, Text};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Told {
    No,
    /// Much of a long fact is there, in other words.
    Perhaps,
    Yes,
}

/// Words that a fact can do without. Plural endings are already gone.
const FILLER: &str = "a an the of to for in on at by is are was be been will it your you their and or that thi with \
    has have per dollar usd euro eur pound gbp yuan rmb cny st nd rd th monday tuesday wednesday thursday \
    friday saturday sunday 元 块 的 了 是 为 您 你 个";
const NEGATIONS: [&str; 7] = ["not", "no", "non", "never", "不", "未", "无"];

impl Text {
    /// Whether the value `wanted` stands here as a whole, in any usual spelling.
    pub fn mentions(&self, wanted: &Text) -> bool {
        self.places(wanted).next().is_some() || self.has_code(wanted)
    }

    /// Whether this states `fact`: its figures exactly, and its words more or less.
    pub fn tells(&self, fact: &Text) -> Told {
        let (words, values): (Vec<&Piece>, Vec<&Piece>) =
            fact.pieces.iter().partition(|piece| piece.word().is_some());
        let negated =
            |at: usize| at > 0 && self.pieces[at - 1].word().is_some_and(|word| NEGATIONS.contains(&word));
        let places: Vec<usize> = self.places(fact).collect();
        if places.iter().any(|&at| !negated(at)) || places.is_empty() && self.has_code(fact) {
            return Told::Yes;
        }
        let present = |wanted: &Piece| self.pieces.iter().any(|piece| piece.agrees(wanted));
        let is_code =
            |piece: &Piece| piece.word().is_some_and(|word| word.contains(|c: char| c.is_ascii_digit()));
        let is_negation = |piece: &Piece| piece.word().is_some_and(|word| NEGATIONS.contains(&word));
        let essential = words.iter().filter(|piece| is_code(piece)).chain(&values);
        if !places.is_empty() || !essential.copied().all(present) {
            return Told::No;
        }
        let is_filler = |piece: &Piece| FILLER.split_whitespace().any(|filler| Some(filler) == piece.word());
        let content: Vec<&Piece> = words.into_iter().filter(|piece| !is_filler(piece)).collect();
        let found = content.iter().filter(|piece| present(piece)).count();
        let keeps_sense =
            !content.iter().any(|piece| is_negation(piece)) || self.pieces.iter().any(is_negation);
        // Single letters of a short Chinese word turn up by chance.
        let is_short_unspaced = content.len() < 4 && fact.plain.contains(is_unspaced);
        match (values.is_empty(), keeps_sense) {
            (_, false) => Told::No,
            (false, _) if found * 2 >= content.len() => Told::Yes,
            (false, _) if content.len() > 1 => Told::Perhaps,
            (true, _) if is_short_unspaced || content.is_empty() => Told::No,
            (true, _) if found == content.len() => Told::Yes,
            (true, _) if content.len() > 2 && found * 2 >= content.len() => Told::Perhaps,
            _ => Told::No,
        }
    }

    fn places<'a>(&'a self, wanted: &'a Text) -> impl Iterator<Item = usize> + 'a {
        let runs = self.pieces.windows(wanted.pieces.len().max(1)).enumerate();
        runs.filter(|(_, run)| {
            !wanted.pieces.is_empty() && run.iter().zip(&wanted.pieces).all(|(a, b)| a.agrees(b))
        })
        .map(|(at, _)| at)
    }

    /// A long code counts with a prefix, or without its punctuation: `1107345` in `#W1107345`, `R1107` for `R-1107`.
    fn has_code(&self, wanted: &Text) -> bool {
        let code: String = wanted.plain.chars().filter(|c| !matches!(c, '#' | '-' | ' ')).collect();
        let is_digit = |c: char| c.is_ascii_digit();
        if code.len() < 5 || !code.contains(is_digit) || !code.chars().all(|c| c.is_ascii_alphanumeric()) {
            return false;
        }
        let is_amount = code.len() < 7 && code.chars().all(is_digit);
        let joined = self.plain.replace('-', "");
        !is_amount
            && joined.match_indices(&code).any(|(at, _)| {
                !joined[..at].ends_with(is_digit) && !joined[at + code.len()..].starts_with(is_digit)
            })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn told(fact: &str, text: &str) -> Told {
        Text::new(text).tells(&Text::new(fact))
    }

    #[test]
    fn a_fact_is_told_in_any_usual_spelling() {
        let spellings = [
            (
                "1250",
                "That is $1,250.00.|1.250,00 €|1 250 kr|USD1250|one thousand two hundred and fifty|一千二百五十元|共１２５０元|1.25k",
            ),
            ("$12.50", "12.5 dollars|12,50 €|**$12.50**"),
            ("4", "You have four bags.|共四件|4x"),
            ("250", "两百五|二百五十"),
            ("105", "一百零五"),
            (
                "1 December",
                "Tuesday, Dec. 1st|2026-12-01|the first of December|12月1日|十二月一号|01/12/2026|12/1|1. Dezember",
            ),
            ("2026-12-21", "December twenty-first|21 Dec 2026|2026年12月21日|2026-12-21T09:00:00Z"),
            ("14:30", "at 2:30 PM|2.30pm|下午两点半"),
            ("R-1107", "contract r1107.|合同R-1107已更新"),
            ("5-7 business days", "within five to seven business days"),
            ("not refundable", "It isn't refundable.|a non-refundable fee"),
            ("押金", "您的押金会退还"),
        ];
        for (fact, texts) in spellings {
            for text in texts.split('|') {
                assert_eq!(told(fact, text), Told::Yes, "{fact} in {text}");
            }
        }
    }

    #[test]
    fn a_lookalike_is_not_the_fact() {
        let lookalikes = [
            ("4", "14 bags|4.5 kg|code AB4|on May 4|at 4:00|Steps:\n4. Pay|card_4|4,000"),
            ("327", "$1,327|3270|327.50"),
            ("1 December", "11 December|December 10|1 November"),
            ("2026-12-01", "1 December 2025"),
            ("20 hours", "20 minutes"),
            ("refundable", "It is not refundable."),
            ("not refundable", "It is refundable."),
            ("R-1107", "R-11070|R-1108"),
            ("押金", "金额已抵押"),
        ];
        for (fact, texts) in lookalikes {
            for text in texts.split('|') {
                assert_eq!(told(fact, text), Told::No, "{fact} in {text}");
            }
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_text_tells_itself(text in "[a-z0-9一二十百万月日点,.:/ -]{0,40}[a-z0-9]") {
            prop_assert_eq!(told(&text, &text), Told::Yes);
        }

        #[test]
        fn an_amount_is_told_by_itself_and_not_by_the_next(cents in 100_000_u64..99_999_999) {
            let said = format!("It comes to ${},{:03}.{:02}.", cents / 100_000, cents / 100 % 1000, cents % 100);
            let fact = |cents: u64| (cents as f64 / 100.0).to_string();
            prop_assert_eq!(told(&fact(cents), &said), Told::Yes);
            prop_assert_eq!(told(&fact(cents + 1), &said), Told::No);
        }
    }
}
