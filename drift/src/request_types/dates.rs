//! Takes dates and times out of a request. The calendar moves on, so they would make every month's requests
//! look like new demand.

use super::lexicon::{Class, GAP, Word, words};

/// Words that belong to the date that follows them.
const LEADS: [&str; 14] =
    ["on", "at", "of", "the", "next", "this", "last", "de", "el", "le", "am", "下", "这", "本"];
/// Each makes a date or a time of the number before it.
const UNITS: [&str; 10] = ["年", "月", "日", "号", "点", "時", "am", "pm", "may", "march"];

pub(super) fn without_dates(text: &str) -> String {
    let words = words(text);
    let is_number = |at: usize| words.get(at).is_some_and(is_date_number);
    let mut dated: Vec<bool> = (0..words.len())
        .map(|at| {
            let word = &words[at];
            let is_month = ["may", "march"].contains(&&*word.text);
            word.class == Class::Calendar
                || (UNITS.contains(&&*word.text) && at > 0 && is_number(at - 1))
                || (is_month && is_number(at + 1))
                || (word.class == Class::Number && (word.text.ends_with("am") || word.text.ends_with("pm")))
        })
        .collect();
    for at in 1..words.len() {
        dated[at] |= dated[at - 1] && is_number(at);
    }
    for at in (1..words.len()).rev() {
        dated[at - 1] |= dated[at] && (is_number(at - 1) || LEADS.contains(&&*words[at - 1].text));
    }

    let (mut kept, mut from) = (String::with_capacity(text.len()), 0);
    for (word, _) in words.iter().zip(dated).filter(|(_, dated)| *dated) {
        kept.push_str(&text[from..word.start]);
        kept.push(GAP);
        from = word.end;
    }
    kept + &text[from..]
}

/// "2", "26th" or "2026", and not "100GB".
fn is_date_number(word: &Word) -> bool {
    let rest = word.text.trim_start_matches(|c: char| c.is_ascii_digit());
    matches!(word.text.len() - rest.len(), 1 | 2 | 4) && ["", "st", "nd", "rd", "th"].contains(&rest)
}

/// As in 2026-12-01, 1/12/26 and 14:30.
pub(super) fn is_numeric_date(token: &str) -> bool {
    let parts = |separator| {
        let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
        if token.split(separator).all(is_digits) { token.split(separator).count() } else { 0 }
    };
    parts('-') == 3 || parts('/') == 3 || parts('.') == 3 || parts(':') >= 2
}
