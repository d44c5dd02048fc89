//! Dates in the usual forms of many languages. Dates of birth are personal; a task needs all the others.

use std::ops::Range;
use std::sync::LazyLock;

use foldhash::HashMap;

use super::{Claim, Scan};
use crate::document::Setting;
use crate::lexicon::Cue;
use crate::text::{Shape, Text, canonical};

pub const MONTHS: [&str; 12] = [
    "january february march april may june july august september october november december",
    "januar februar märz april mai juni juli august september oktober november dezember",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
    "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "januari februari maart april mei juni juli augustus september oktober november december",
    "januari februari mars april maj juni juli augusti september oktober november december",
    "januari februari maret april mei juni juli agustus september oktober november desember",
    "stycznia lutego marca kwietnia maja czerwca lipca sierpnia września października listopada grudnia",
    "ocak şubat mart nisan mayıs haziran temmuz ağustos eylül ekim kasım aralık",
    "января февраля марта апреля мая июня июля августа сентября октября ноября декабря",
];
/// In a support conversation, a full date this old is nearly always somebody's birthday.
const BIRTH_YEARS: Range<u16> = 1900..2010;

/// How a month is written out.
#[derive(Debug, Clone, Copy)]
pub struct MonthName {
    /// The row of `MONTHS`.
    pub language: usize,
    pub is_short: bool,
}

#[derive(Debug, Clone)]
pub struct Part {
    pub bytes: Range<usize>,
    pub value: u8,
}

#[derive(Debug, Clone)]
pub struct Date {
    pub tokens: Range<usize>,
    /// Its last two digits, which are all that some forms have.
    pub year: Option<u8>,
    /// Where the form leaves the order open, month and day may be the other way round.
    pub month: Part,
    pub day: Part,
    pub month_name: Option<MonthName>,
    /// The rule by which it is a date of birth.
    pub birth_rule: Option<&'static str>,
    is_old: bool,
}

static MONTH_NAMES: LazyLock<HashMap<String, (u8, MonthName)>> = LazyLock::new(|| {
    let mut names = HashMap::default();
    for letters in [usize::MAX, 3, 4] {
        // Only the widely used languages' abbreviations: the others are too often words.
        for (language, row) in MONTHS.iter().enumerate().take(if letters > 4 { MONTHS.len() } else { 4 }) {
            for (month, name) in (1..).zip(row.split(' ')) {
                let key = canonical(name).chars().take(letters).collect();
                names.entry(key).or_insert((month, MonthName { language, is_short: letters <= 4 }));
            }
        }
    }
    names
});

pub fn is_month(text: &Text, at: usize) -> bool {
    MONTH_NAMES.get(text.folded(at)).is_some_and(|(_, name)| !name.is_short)
}

pub(super) fn find(scan: &mut Scan) {
    let text = scan.text;
    let mut at = 0;
    while at < text.len() {
        let is_numeral = text.shape(at) == Shape::Han && number(text, at).is_some();
        if !text.is_digits(at) && !is_numeral && spelled_day(text, at).is_none() {
            at += 1;
        } else if let Some(mut date) = date_at(scan, at) {
            at = date.tokens.end;
            if date.tokens.clone().all(|at| scan.claims[at] != Claim::Personal) {
                date.birth_rule = birth_rule(scan, &date);
                // Eight digits that could be a date could as well be an account number.
                if date.tokens.len() > 1 || date.birth_rule.is_some() {
                    scan.claim(date.tokens.clone(), Claim::Kept);
                }
                scan.dates.push(date);
            }
        } else {
            let is_clock = |at: usize| text.is_digits(at) && text.folded(at).len() <= 2;
            let is_time = is_clock(at) && is_clock(at + 1) && text.gap(at + 1) == ":";
            if is_time {
                scan.claim(at..at + 2, Claim::Kept);
            }
            at += 1;
        }
    }
}

fn birth_rule(scan: &Scan, date: &Date) -> Option<&'static str> {
    let text = scan.text;
    let Range { start, end } = date.tokens;
    let label = scan.label_before(start);
    // "My birthday dinner on 3 May" and "my birthday is 3 May".
    let is_labelled = label.within(
        Cue::BIRTH,
        if date.is_old {
            7
        } else if date.year.is_some() {
            2
        } else {
            0
        },
    );
    let is_only_asked =
        scan.place.setting == Setting::Reply && label.cue == scan.place.label && date.year.is_none();
    let is_followed = text.has(end, Cue::BORN_AFTER) && date.year.is_some() && !text.starts_sentence(end);
    if scan.place.setting == Setting::Schema
        || date.tokens.clone().all(|at| scan.claims[at] == Claim::Allowed)
    {
        return None;
    }
    if (is_labelled && !is_only_asked) || is_followed {
        return Some("label");
    }
    let has_time = text.folded(end) == "t" || (text.is_digits(end) && text.gap(end + 1) == ":");
    let is_event = text.has(start.wrapping_sub(1), Cue::LOCATIVE) || label.within(Cue::THING, 1);
    let is_prose = matches!(scan.place.setting, Setting::Reply | Setting::Prose) && scan.is_free(start);
    let has_full_year =
        date.tokens.clone().any(|at| full_year(text, at).is_some()) || text.gap(start + 1) == "/";
    (date.is_old && has_full_year && end - start > 1 && is_prose && !scan.is_wary && !has_time && !is_event)
        .then_some("old date")
}

fn date_at(scan: &Scan, at: usize) -> Option<Date> {
    let text = scan.text;
    if spelled_day(text, at).is_some() {
        return with_month_name(text, at);
    }
    east_asian(text, at).or_else(|| {
        let is_inside_number = text.is_digits(at.wrapping_sub(1))
            && matches!(text.gap(at), "." | "-" | ":")
            && scan.is_open(at - 1);
        (text.is_digits(at) && !is_inside_number)
            .then(|| numeric(scan, at).or_else(|| with_month_name(text, at)).or_else(|| compact(scan, at)))?
    })
}

fn part(text: &Text, at: usize, most: u8) -> Option<Part> {
    let value = text.folded(at).parse().ok().filter(|value| (1..=most).contains(value))?;
    (text.folded(at).len() <= 2).then(|| Part { bytes: text.bytes(&(at..at + 1)), value })
}

/// "Twelfth" or the "first" of "twenty-first", before "of"; and the day's first token.
fn spelled_day(text: &Text, at: usize) -> Option<(usize, Part)> {
    const DAYS: &str = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth \
                        fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth";
    (text.folded(at + 1) == "of").then_some(())?;
    let units =
        (1..).zip(DAYS.split(' ')).chain([(30, "thirtieth")]).find(|(_, day)| *day == text.folded(at))?.0;
    let (first, value) = match text.folded(at.wrapping_sub(1)) {
        "twenty" if units < 10 => (at - 1, 20 + units),
        "thirty" if units == 1 => (at - 1, 31),
        _ => (at, units),
    };
    Some((first, Part { bytes: text.bytes(&(first..at + 1)), value }))
}

fn full_year(text: &Text, at: usize) -> Option<u16> {
    text.folded(at).parse().ok().filter(|year| (1900..2100).contains(year) && text.folded(at).len() == 4)
}

fn any_year(text: &Text, at: usize) -> Option<u16> {
    full_year(text, at).or_else(|| text.folded(at).parse().ok().filter(|_| text.folded(at).len() == 2))
}

fn date(tokens: Range<usize>, year: Option<u16>, month: Part, day: Part) -> Date {
    let is_old = year.is_some_and(|year| BIRTH_YEARS.contains(&year) || (45..100).contains(&year));
    Date {
        tokens,
        year: year.map(|year| (year % 100) as u8),
        month,
        day,
        month_name: None,
        birth_rule: None,
        is_old,
    }
}

/// 1990-04-05, 05.04.1990, 4/5/90 and "1990. 4. 5".
fn numeric(scan: &Scan, at: usize) -> Option<Date> {
    let text = scan.text;
    let separator = text.gap(at + 1);
    if !text.is_digits(at + 2) || !text.is_digits(at + 1) || text.gap(at + 2) != separator {
        return None;
    }
    let goes_on =
        text.is_digits(at + 3) && text.gap(at + 3) == separator && full_year(text, at + 3).is_none();
    let is_short = full_year(text, at).or(full_year(text, at + 2)).is_none();
    let is_date = match separator {
        "-" | "/" | "." | ". " | " / " if is_short => {
            !scan.label_before(at).within(Cue::BANK | Cue::PHONE | Cue::ID, 0)
        }
        "-" | "/" | "." | ". " | " / " => true,
        " " => scan.label_before(at).within(Cue::BIRTH, 0),
        _ => false,
    };
    if !is_date || goes_on {
        return None;
    }
    let year_first = || Some((any_year(text, at)?, part(text, at + 1, 12)?, part(text, at + 2, 31)?));
    let day_first = || Some((any_year(text, at + 2)?, part(text, at + 1, 12)?, part(text, at, 31)?));
    let month_first = || Some((any_year(text, at + 2)?, part(text, at, 12)?, part(text, at + 1, 31)?));
    let (year, month, day) = day_first().or_else(month_first).or_else(year_first)?;
    Some(date(at..at + 3, Some(year), month, day))
}

/// 19900405, and after a label also 05041990 and 900405.
fn compact(scan: &Scan, at: usize) -> Option<Date> {
    let text = scan.text;
    let digits = text.folded(at);
    if !matches!(digits.len(), 6 | 8) || text.is_glued(at) || text.is_joined_by(at + 1, &["", "-"]) {
        return None;
    }
    let is_labelled = scan.label_before(at).within(Cue::BIRTH, 0);
    let layouts: &[(Range<usize>, usize, usize)] = match (digits.len(), is_labelled) {
        (8, false) => &[(0..4, 4, 6)],
        (8, true) => &[(0..4, 4, 6), (4..8, 2, 0), (4..8, 0, 2)],
        (_, true) => &[(0..2, 2, 4), (4..6, 2, 0), (4..6, 0, 2)],
        _ => &[],
    };
    let part = |offset: usize, most: u8| {
        let value = digits[offset..offset + 2].parse().ok().filter(|value| (1..=most).contains(value))?;
        Some(Part { bytes: text.start(at) + offset..text.start(at) + offset + 2, value })
    };
    layouts.iter().find_map(|(year, month, day)| {
        let year = digits[year.clone()]
            .parse()
            .ok()
            .filter(|year| digits.len() == 6 || (1900..2100).contains(year))?;
        Some(date(at..at + 1, Some(year), part(*month, 12)?, part(*day, 31)?))
    })
}

/// "5th of April 1990", "5 de abril de 1990", "April 5, 1990" and 05APR90. `at` is the day.
fn with_month_name(text: &Text, at: usize) -> Option<Date> {
    let (first, mut day) = spelled_day(text, at).or_else(|| Some((at, part(text, at, 31)?)))?;
    let is_near =
        |at: usize| matches!(text.gap(at), "" | " " | "-" | "/" | "." | ". " | ", " | "," | " '" | "º ");
    let skip = |at: usize, words: &[&str]| at + usize::from(words.contains(&text.folded(at)) && is_near(at));
    let month_at = |at: usize| MONTH_NAMES.get(text.folded(at)).map(|found| (at, *found));
    let after_day = skip(at + 1, &["st", "nd", "rd", "th", "er", "o"]);
    day.bytes.end = text.end(after_day - 1);

    let following =
        Some(skip(after_day, &["of", "de"])).filter(|&next| is_near(next) && !text.gap(next).contains(','));
    let before = at.wrapping_sub(1 + usize::from(text.folded(at.wrapping_sub(1)) == "the"));
    let (month, (value, name)) =
        following.and_then(month_at).or_else(|| month_at(before).filter(|_| is_near(at)))?;

    let after = after_day.max(month + 1);
    let year_at = skip(after, &["de", "del", "of"]);
    let is_last =
        text.starts_clause(year_at + 1) && text.gap(year_at + 1) != ":" && text.folded(year_at) > "31";
    let is_tight = (matches!(text.gap(year_at), "" | "-" | "/" | " '") || is_last) && month > at;
    let year = if is_tight { any_year(text, year_at) } else { full_year(text, year_at) }
        .filter(|_| is_near(year_at));
    // In English, "2. May Smith" is an item of a list, and "Mei" a name.
    let is_foreign_form = name.language > 0 || month > at && text.gap(month) == ". ";
    if year.is_none() && is_foreign_form && text.languages.is_english() {
        return None;
    }
    let tokens = first.min(month)..if year.is_some() { year_at + 1 } else { after };
    let month = Part { bytes: text.bytes(&(month..month + 1)), value };
    Some(Date { month_name: Some(name), ..date(tokens, year, month, day) })
}

/// 1990年4月5日, 九〇年四月五号 and 1990년 4월 5일.
fn east_asian(text: &Text, at: usize) -> Option<Date> {
    let unit = |at: usize, units: [&str; 3]| {
        let (value, end) = number(text, at).filter(|_| text.gap(at + 1).len() <= 1)?;
        (text.is(end, Shape::is_unspaced) && units.contains(&text.folded(end))).then_some((value, end))
    };
    let part = |at: usize, units, most: u16| {
        let (value, end) = unit(at, units).filter(|(value, _)| (1..=most).contains(value))?;
        Some((Part { bytes: text.bytes(&(at..end)), value: value as u8 }, end + 1))
    };
    let year = unit(at, ["年", "년", "年"]);
    let (month, after_month) = part(year.map_or(at, |(_, end)| end + 1), ["月", "월", "月"], 12)?;
    let (day, end) = part(after_month, ["日", "号", "일"], 31)?;
    let era = at.checked_sub(2).filter(|&era| {
        year.is_some() && ["昭和", "平成", "令和", "民国"].contains(&text.folded_all(&(era..at)))
    });
    Some(date(era.unwrap_or(at)..end, year.map(|(year, _)| year), month, day))
}

/// A number in digits or in Chinese numerals, and the token after it.
fn number(text: &Text, at: usize) -> Option<(u16, usize)> {
    if text.is_digits(at) {
        return Some((text.folded(at).parse().ok()?, at + 1));
    }
    let numeral = |at: usize| {
        let numerals = ["〇", "一", "二", "三", "四", "五", "六", "七", "八", "九", "十"];
        numerals
            .iter()
            .position(|&numeral| numeral == text.folded(at))
            .or((text.folded(at) == "零").then_some(0))
    };
    let numerals: Vec<u16> = (at..at + 4).map_while(numeral).map(|value| value as u16).collect();
    let value = match numerals[..] {
        [] => return None,
        [10, units] => 10 + units,
        [tens, 10] => tens * 10,
        [tens, 10, units] => tens * 10 + units,
        _ => numerals.iter().fold(0, |value, digit| value * 10 + digit),
    };
    Some((value, at + numerals.len()))
}
