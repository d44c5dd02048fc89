//! Numbers in digits, English words and Chinese numerals, each brought to one spelling.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::{Piece, pattern};

const SMALL: &str = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen \
    fifteen sixteen seventeen eighteen nineteen";
const TENS: &str = "twenty thirty forty fifty sixty seventy eighty ninety";
pub const HAN: &str = "[零〇一二两三四五六七八九十百千万亿]";

static DIGITS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(\d{1,3}(?:[ '\u{a0}\u{202f}]\d{3})+>(?:[.,]\d+)?|\d+(?:[.,]\d+)*)(?:(k)>| ?(万|千|亿|million|thousand))?",
    )
});
static WORDS: LazyLock<Regex> = LazyLock::new(|| {
    let word = format!("(?:{})", format!("{SMALL} {TENS} hundred thousand million").replace(' ', "|"));
    pattern(&format!("<(?:(?:{word}[ -])*(?:hundred|thousand) and )*{word}(?:[ -]{word})*>|{HAN}+"))
});

/// The numbers of lower-case `text`. One whose separators are ambiguous has several readings.
pub fn find(text: &str) -> Vec<(Range<usize>, Piece)> {
    let mut found = Vec::new();
    for parts in DIGITS.captures_iter(text) {
        let span = parts.get_match().range();
        if in_identifier(text, &span) {
            continue;
        }
        let mut readings = readings(&parts[1]);
        if let Some(scale) = parts.get(2).or(parts.get(3)).and_then(|word| scale(word.as_str())) {
            let scaled = readings[0].parse::<f64>().unwrap_or_default() * scale as f64;
            readings = vec![canonical(&format!("{scaled:.4}"))];
        }
        found.push((span, Piece::Number { readings, in_digits: true }));
    }
    for words in WORDS.find_iter(text) {
        if let Some(value) = from_words(words.as_str()) {
            found
                .push((words.range(), Piece::Number { readings: vec![value.to_string()], in_digits: false }));
        }
    }
    found
}

/// Whether the digits belong to a code such as `R-1107` or `4WQ150`, or number the items of a list.
fn in_identifier(text: &str, span: &Range<usize>) -> bool {
    let (before, after) = (&text[..span.start], &text[span.end..]);
    let stem = before.strip_suffix(['-', '_']).unwrap_or(before);
    let prefix = &stem[stem.trim_end_matches(|c: char| c.is_ascii_alphabetic()).len()..];
    let is_currency = ["usd", "eur", "gbp", "rmb", "cny", "jpy", "inr", "rs", "x"].contains(&prefix);
    let unit = after.trim_start_matches(|c: char| c.is_ascii_alphabetic());
    let starts_line = before.trim_end_matches([' ', '#']).chars().next_back().is_none_or(|c| c == '\n');
    !prefix.is_empty() && !is_currency
        || unit.len() < after.len() && unit.starts_with(|c: char| c.is_ascii_digit())
        || starts_line
            && span.len() <= 2
            && (after.starts_with(". ") || after.starts_with(") "))
            && text.contains('\n')
}

fn readings(digits: &str) -> Vec<String> {
    let grouped = |mark: char, point: char| {
        let (whole, fraction) = digits.split_once(point).unwrap_or((digits, ""));
        let groups: Vec<&str> = whole.split([mark, ' ', '\'', '\u{a0}', '\u{202f}']).collect();
        // Indian grouping has pairs before the last three digits.
        let well_formed = match groups.as_slice() {
            [first, middle @ .., last] => {
                first.len() <= 3 && last.len() == 3 && middle.iter().all(|group| matches!(group.len(), 2 | 3))
            }
            _ => true,
        };
        (well_formed && fraction.bytes().all(|byte| byte.is_ascii_digit()))
            .then(|| canonical(&format!("{}.{fraction}", groups.concat())))
    };
    let mut found: Vec<String> = grouped(',', '.').into_iter().collect();
    // "1,500" is never one and a half, but "1.500" may be fifteen hundred.
    if found.is_empty() || !digits.contains(',') && !digits.starts_with('0') {
        found.extend(grouped('.', ',').filter(|other| !found.contains(other)));
    }
    // "2 100" may be two numbers, and "3,4,5" is three.
    if found.is_empty() || digits.contains(' ') {
        found.extend(digits.split([' ', ',']).map(canonical));
    }
    found
}

fn canonical(decimal: &str) -> String {
    let (whole, fraction) = decimal.split_once('.').unwrap_or((decimal, ""));
    let whole = Some(whole.trim_start_matches('0')).filter(|digits| !digits.is_empty()).unwrap_or("0");
    match fraction.trim_end_matches('0') {
        "" => whole.to_owned(),
        fraction => format!("{whole}.{fraction}"),
    }
}

fn scale(word: &str) -> Option<u64> {
    Some(match word {
        "十" => 10,
        "hundred" | "百" => 100,
        "thousand" | "k" | "千" => 1_000,
        "万" => 10_000,
        "million" => 1_000_000,
        "亿" => 100_000_000,
        _ => return None,
    })
}

/// The value of digits, English number words or Chinese numerals.
pub fn from_words(text: &str) -> Option<u64> {
    if let Ok(value) = text.parse() {
        return Some(value);
    }
    let is_han = !text.is_ascii();
    let words: Vec<&str> =
        if is_han { text.split_inclusive(|_| true).collect() } else { text.split([' ', '-']).collect() };
    let position =
        |list: &str, word: &str| list.split_whitespace().position(|entry| entry == word).map(|i| i as u64);
    let (mut total, mut section, mut units, mut last_scale) = (0_u64, 0_u64, 0_u64, 1);
    for &word in words.iter().filter(|&&word| word != "and") {
        match scale(word) {
            Some(large) if large >= if is_han { 10_000 } else { 1_000 } => {
                total = total.checked_add((section + units).max(1).checked_mul(large)?)?;
                (section, units, last_scale) = (0, 0, large);
            }
            Some(small) => {
                (section, units, last_scale) = (section.checked_add(units.max(1) * small)?, 0, small)
            }
            None if is_han => {
                let digit = position("零 一 二 三 四 五 六 七 八 九", word).unwrap_or(if word == "两" {
                    2
                } else {
                    0
                });
                units = Some(units * 10 + digit).filter(|&units| units < 1_000_000)?;
                last_scale = if digit == 0 { 1 } else { last_scale };
            }
            None => units += position(SMALL, word).or(position(TENS, word).map(|i| 20 + i * 10))?,
        }
    }
    // 两百五 is 250: a last digit counts in the unit below the one before it.
    let unit = if is_han { (last_scale / 10).max(1) } else { 1 };
    total.checked_add(section + units * unit)
}
