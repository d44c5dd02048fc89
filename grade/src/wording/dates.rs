//! Dates and times of day in their usual spellings.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::numbers::{HAN, from_words};
use super::{Piece, pattern};

const MONTHS: [&str; 12] = [
    "january|jan|enero|janvier|januar|janeiro",
    "february|feb|febrero|février|februar|fevereiro",
    "march|mar|marzo|mars|märz|março",
    "april|apr|abril|avril",
    "may|mayo|mai|maio",
    "june|jun|junio|juin|juni|junho",
    "july|jul|julio|juillet|juli|julho",
    "august|aug|agosto|août",
    "september|sept|sep|septiembre|septembre|setembro",
    "october|oct|octubre|octobre|oktober|outubro",
    "november|nov|noviembre|novembre|novembro",
    "december|dec|diciembre|décembre|dezember|dezembro",
];
const ORDINALS: &str = "first|second|third|fourth|fifth|sixth|seventh|eighth|ninth|tenth|eleventh|twelfth|\
    thirteenth|fourteenth|fifteenth|sixteenth|seventeenth|eighteenth|nineteenth|twentieth";

/// Which capture groups hold the year, month and day, for each way to read a match.
type Orders = &'static [[usize; 3]];

static DATES: LazyLock<[(Regex, Orders); 6]> = LazyLock::new(|| {
    let month = MONTHS.join("|");
    let day = format!(r"(\d{{1,2}}|(?:twenty[ -]|thirty[ -])?(?:{ORDINALS})|thirtieth)(?:st|nd|rd|th|er)?");
    let year = r"(?:(?:,? |-| de )(\d{4})>)?";
    let count = format!(r"(\d{{1,2}}|{HAN}{{1,3}})");
    [
        (pattern(r"<(\d{4})[-/.](\d{1,2})[-/.](\d{1,2})(?:t|>)"), &[[1, 2, 3]]),
        (
            pattern(&format!(r"(?:(\d{{4}}|{HAN}{{4}}) ?[年년] ?)?{count} ?[月월] ?{count} ?[日号일]?")),
            &[[1, 2, 3]],
        ),
        (pattern(&format!(r"<{day}\.?(?: of | de |[ -])?({month})>{year}")), &[[3, 2, 1]]),
        (pattern(&format!(r"<({month})\.? (?:the )?{day}>{year}")), &[[3, 1, 2]]),
        (pattern(r"<(\d{1,2})[-/.](\d{1,2})[-/.](\d{4})>"), &[[3, 2, 1], [3, 1, 2]]),
        (pattern(r"<(\d{1,2})/(\d{1,2})(?:/(\d{2}))?>"), &[[3, 2, 1], [3, 1, 2]]),
    ]
});
static CLOCK: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(\d{1,2})(?::(\d\d)(?::\d\d)?(?: ?([ap])\.?m>)?|(?:\.(\d\d))? ?([ap])\.?m>)"));
static HAN_CLOCK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"(上午|早上|下午|晚上) ?(\d{{1,2}}|{HAN}{{1,3}}) ?[点时:](半|\d\d?)?|(\d{{1,2}})点(半|\d\d)?"
    ))
});

/// The dates and times of lower-case `text`, the surest spellings first.
pub fn find(text: &str) -> Vec<(Range<usize>, Piece)> {
    let mut found = Vec::new();
    for (spelling, orders) in DATES.iter() {
        for parts in spelling.captures_iter(text) {
            let readings: Vec<_> = orders.iter().filter_map(|order| date(&parts, order)).collect();
            if !readings.is_empty() {
                found.push((parts.get_match().range(), Piece::Date(readings)));
            }
        }
    }
    let group = |parts: &Captures, either: [usize; 2]| {
        either.iter().find_map(|&i| parts.get(i)).map_or(String::new(), |part| part.as_str().to_owned())
    };
    let mut time = |parts: &Captures, hour: String, minute: String, afternoon: Option<bool>| {
        let hour = from_words(&hour).unwrap_or(u64::MAX);
        let minute = if minute == "半" { 30 } else { minute.parse().unwrap_or(0) };
        if hour < 24 && minute < 60 {
            let hour = afternoon.map_or(hour, |afternoon| hour % 12 + if afternoon { 12 } else { 0 });
            found.push((parts.get_match().range(), Piece::Time(hour * 60 + minute)));
        }
    };
    for parts in HAN_CLOCK.captures_iter(text) {
        let afternoon = parts.get(1).map(|half| matches!(half.as_str(), "下午" | "晚上"));
        time(&parts, group(&parts, [2, 4]), group(&parts, [3, 5]), afternoon);
    }
    for parts in CLOCK.captures_iter(text) {
        let afternoon = parts.get(3).or(parts.get(5)).map(|half| half.as_str() == "p");
        time(&parts, parts[1].to_owned(), group(&parts, [2, 4]), afternoon);
    }
    found
}

/// A day of the calendar, whose year may be unsaid.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Day {
    pub year: Option<u64>,
    pub month: u64,
    pub day: u64,
}

impl Day {
    pub fn agrees(self, other: Self) -> bool {
        (self.month, self.day) == (other.month, other.day)
            && self.year.zip(other.year).is_none_or(|(a, b)| a == b)
    }
}

fn date(parts: &Captures, &[year, month, day]: &[usize; 3]) -> Option<Day> {
    let named = |names: &str, word: &str| names.split('|').position(|name| name == word);
    let year = parts.get(year).and_then(|year| from_words(year.as_str()));
    let month = MONTHS
        .iter()
        .position(|names| named(names, &parts[month]).is_some())
        .map(|i| i as u64 + 1)
        .or_else(|| from_words(&parts[month]))?;
    let day = match parts[day].split_once([' ', '-']) {
        Some((tens, unit)) => from_words(tens)? + named(ORDINALS, unit)? as u64 + 1,
        None if &parts[day] == "thirtieth" => 30,
        None => named(ORDINALS, &parts[day]).map(|i| i as u64 + 1).or_else(|| from_words(&parts[day]))?,
    };
    let year = year.map(|year| if year < 100 { year + 2000 } else { year });
    ((1..=12).contains(&month) && (1..=31).contains(&day)).then_some(Day { year, month, day })
}
