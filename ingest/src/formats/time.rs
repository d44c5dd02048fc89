//! Times, as programs, spreadsheets and people write them.

use std::sync::LazyLock;

use chrono::{
    DateTime, Datelike, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, TimeZone, Utc,
};
use regex::{Captures, Regex};
use serde_json::Value;

use super::Reading;
use super::fields::listed;
use crate::DateOrder;
use crate::json::pattern;

const UNREADABLE: &str =
    "expected a time such as 2026-11-24T09:14:00Z, or seconds or milliseconds since 1970";
const AMBIGUOUS: &str = "the day and the month could be either way round; \
                         set --date-order (or `ingest.date_order`) to day-first or month-first";
const UNKNOWN_ZONE: &str =
    "its zone's abbreviation is unknown or stands for several; write an offset such as +05:30";
const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

static CLOCK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?xi) T? (?<hour>[0-9]{1,2}) : (?<minute>[0-9]{2}) (?: :(?<second>[0-9]{2}) (?: [.,](?<fraction>[0-9]{1,9})[0-9]* )? )?
          (?: \s* (?<half>[ap]) \.?m\b\.? )?
          (?: \s* (?<zone>Z\b|UTC|UT\b|GMT|[A-Z]{1,3}[DS]T\b|[CEW]ET\b) )?
          (?: \s* (?<sign>[-+−]) (?<hours>[0-9]{1,2}) (?: :?(?<minutes>[0-9]{2}) )? \b (?: \s+[A-Z]{3,4}$ )? )?
          (?: \s* [(\[].*[)\]] )?",
    )
});

enum Written {
    Instant(DateTime<Utc>),
    /// It names no zone.
    Local(NaiveDateTime),
}

/// The error says nothing of the value.
pub(super) fn read(value: &Value, reading: &Reading) -> Result<DateTime<Utc>, &'static str> {
    let settings = &reading.formats.settings;
    let written = match value {
        Value::String(text) => from_text(text.trim(), settings.date_order)?,
        Value::Number(number) => from_text(&number.to_string(), None)?,
        _ => return Err(UNREADABLE),
    };
    let time = match (written, settings.time_zone) {
        (Written::Instant(time), _) => time,
        (Written::Local(local), None) => {
            reading.note(
                "times without a zone were read as UTC; --time-zone (or `ingest.time_zone`) names another",
            );
            local.and_utc()
        }
        (Written::Local(local), Some(zone)) => {
            // The hour that the clocks skip in spring is read as the one after.
            let at = |local: NaiveDateTime| zone.from_local_datetime(&local).earliest();
            at(local)
                .or_else(|| at(local.checked_add_signed(TimeDelta::hours(1))?))
                .ok_or(UNREADABLE)?
                .to_utc()
        }
    };
    plausible(time)
}

/// Outside these years a count since 1970 could be of seconds or of something finer.
pub(super) fn plausible(time: DateTime<Utc>) -> Result<DateTime<Utc>, &'static str> {
    if (1990..2200).contains(&time.year()) { Ok(time) } else { Err("expected a time between 1990 and 2200") }
}

fn from_text(text: &str, order: Option<DateOrder>) -> Result<Written, &'static str> {
    if let Ok(time) = text.parse() {
        return Ok(Written::Instant(time));
    }
    if let Some(written) = compact(text) {
        return Ok(written);
    }
    if let Some(written) = from_count(text) {
        return written;
    }
    let Some(clock) = CLOCK.captures(text) else {
        return Ok(Written::Local(date(text, order)?.into()));
    };
    let around = clock.get_match();
    let date = date(&format!("{} {}", &text[..around.start()], &text[around.end()..]), order)?;
    let local = date.and_time(time_of_day(&clock).ok_or(UNREADABLE)?);
    Ok(match offset(&clock)? {
        Some(offset) => {
            Written::Instant(local.and_local_timezone(offset).single().ok_or(UNREADABLE)?.to_utc())
        }
        None => Written::Local(local),
    })
}

/// ISO 8601 without its separators.
fn compact(text: &str) -> Option<Written> {
    let local = |format| NaiveDateTime::parse_from_str(text, format).ok();
    match text.len() {
        8 => NaiveDate::parse_from_str(text, "%Y%m%d").ok().map(|day| Written::Local(day.into())),
        14 | 15 => local("%Y%m%d%H%M%S").or(local("%Y%m%dT%H%M%S")).map(Written::Local),
        _ => DateTime::parse_from_str(text, "%Y%m%dT%H%M%S%.f%#z")
            .ok()
            .map(|time| Written::Instant(time.to_utc())),
    }
}

/// A spreadsheet's days since 1900, or seconds, milliseconds, microseconds or nanoseconds since 1970.
fn from_count(text: &str) -> Option<Result<Written, &'static str>> {
    let count: f64 = text.replace(',', ".").parse().ok().filter(|count: &f64| count.is_finite())?;
    let written = if text.contains("E+") {
        return Some(Err("a spreadsheet has rounded it; export the column as text or as a date"));
    } else if (32_874.0..109_575.0).contains(&count) {
        let seconds = ((count - 25_569.0) * 86_400.0).round() as i64;
        DateTime::from_timestamp(seconds, 0).map(|time| Written::Local(time.naive_utc()))
    } else {
        let units = [1.0, 1e3, 1e6].into_iter().find(|units| count / units < 1e11).unwrap_or(1e9);
        let nanos = match text.parse::<i64>() {
            Ok(whole) => whole.saturating_mul((1e9 / units) as i64),
            Err(_) => ((count / units * 1e6).round() as i64).saturating_mul(1000),
        };
        Some(Written::Instant(DateTime::from_timestamp_nanos(nanos)))
    };
    Some(written.ok_or(UNREADABLE))
}

fn time_of_day(clock: &Captures) -> Option<NaiveTime> {
    let number = |name| clock.name(name).map_or(Some(0), |digits| digits.as_str().parse::<u32>().ok());
    let hour = match clock.name("half").map(|half| half.as_str().eq_ignore_ascii_case("p")) {
        Some(afternoon) => number("hour").filter(|&hour| hour <= 12)? % 12 + 12 * u32::from(afternoon),
        None => number("hour")?,
    };
    let nanos =
        clock.name("fraction").map_or(Some(0), |digits| format!("{:0<9}", digits.as_str()).parse().ok());
    NaiveTime::from_hms_nano_opt(hour, number("minute")?, number("second")?, nanos?)
}

fn offset(clock: &Captures) -> Result<Option<FixedOffset>, &'static str> {
    let number = |name| clock.name(name).and_then(|digits| digits.as_str().parse::<i32>().ok()).unwrap_or(0);
    let minutes = match (clock.name("sign"), clock.name("zone")) {
        (Some(sign), _) => {
            (number("hours") * 60 + number("minutes")) * if sign.as_str() == "+" { 1 } else { -1 }
        }
        // CST, IST and BST each name several zones.
        (None, Some(zone)) => match zone.as_str().to_uppercase().as_str() {
            "Z" | "UT" | "UTC" | "GMT" | "WET" => 0,
            "CET" | "WEST" => 60,
            "CEST" | "EET" => 120,
            "EEST" => 180,
            "JST" | "KST" => 540,
            "AEST" => 600,
            "AEDT" => 660,
            "EDT" => -240,
            "EST" | "CDT" => -300,
            "MDT" => -360,
            "MST" | "PDT" => -420,
            "PST" => -480,
            _ => return Err(UNKNOWN_ZONE),
        },
        (None, None) => return Ok(None),
    };
    FixedOffset::east_opt(minutes * 60).map(Some).ok_or(UNREADABLE)
}

fn date(text: &str, order: Option<DateOrder>) -> Result<NaiveDate, &'static str> {
    let text = text.to_lowercase();
    let mut month = None;
    for word in text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()) {
        let is_weekday = word.len() >= 3
            && "monday tuesday wednesday thursday friday saturday sunday"
                .split(' ')
                .any(|day| day.starts_with(word));
        match MONTHS.iter().position(|name| word.len() >= 3 && name.starts_with(word)) {
            Some(index) if month.is_none() => month = Some(index as u32 + 1),
            _ if is_weekday || listed("st nd rd th of at 年 月 日 년 월 일", word) => {}
            _ => return Err(UNREADABLE),
        }
    }
    let numbers: Vec<&str> = text.split(|c: char| !c.is_ascii_digit()).filter(|n| !n.is_empty()).collect();
    let day = |year: &str, month: Option<u32>, day: &str| {
        let year = match year.len() {
            2 => 2000 + year.parse::<i32>().ok()?,
            4 => year.parse().ok()?,
            _ => return None,
        };
        NaiveDate::from_ymd_opt(year, month?, day.parse().ok()?)
    };
    match (month, numbers.as_slice()) {
        (Some(_), [year, of_month]) if year.len() == 4 => day(year, month, of_month),
        (Some(_), [of_month, year]) => day(year, month, of_month),
        (None, [year, month, of_month]) if year.len() == 4 => day(year, month.parse().ok(), of_month),
        // 26-11-24 could have its year at either end.
        (None, [_, _, year]) if year.len() == 2 && text.contains('-') && order.is_none() => {
            return Err(AMBIGUOUS);
        }
        (None, [first, second, year]) => {
            let day_first = day(year, second.parse().ok(), first);
            let month_first = day(year, first.parse().ok(), second);
            // Nobody who writes dots puts the month first.
            match order.or(text.contains('.').then_some(DateOrder::DayFirst)) {
                Some(DateOrder::DayFirst) => day_first,
                Some(DateOrder::MonthFirst) => month_first,
                None if day_first.zip(month_first).is_some_and(|(one, other)| one != other) => {
                    return Err(AMBIGUOUS);
                }
                None => day_first.or(month_first),
            }
        }
        _ => None,
    }
    .ok_or(UNREADABLE)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::formats::testing::reading_with;

    fn time(value: impl Into<Value>, settings: Value) -> Result<String, &'static str> {
        reading_with(settings, |reading| read(&value.into(), reading)).map(|time| time.to_rfc3339())
    }

    #[test]
    fn usual_spellings_give_the_same_time() {
        let spellings = "2026-11-24T21:14:00Z | 2026-11-24t21:14z | 2026-11-24 22:14:00+01 | 2026-11-24 21:14 | \
            2026/11/24 21:14:00,000 | 24/11/2026 21:14 | 11/24/2026 9:14 PM | 11/24/26, 9:14\u{202f}p.m. | \
            24.11.2026 21:14:00 | 24-Nov-2026 21:14 | November 24th, 2026 at 4:14 pm EST | 2026年11月24日 21:14 | \
            Tue, 24 Nov 2026 21:14:00 GMT | Tue Nov 24 21:14:00 UTC 2026 | Tue Nov 24 21:14:00 +0000 2026 | \
            Tue Nov 24 2026 22:14:00 GMT+0100 (Central European Standard Time) | 2026-11-24 21:14:00 +0000 UTC | \
            2026-11-25T02:44+05:30[Asia/Kolkata] | 20261124T211400Z | 20261124211400 | 46350,88472222 | \
            1795554840 | 1795554840.0 | 1795554840000 | 1795554840000000 | 1795554840000000000";
        for spelling in spellings.split('|') {
            assert_eq!(time(spelling, json!({})).as_deref(), Ok("2026-11-24T21:14:00+00:00"), "{spelling}");
        }
        for day in [json!("2026-11-24"), json!(20261124), json!("24 Nov 2026"), json!("11/24/2026 12:00 AM")]
        {
            assert_eq!(time(day, json!({})).as_deref(), Ok("2026-11-24T00:00:00+00:00"));
        }
    }

    #[test]
    fn what_could_be_read_two_ways_names_the_setting_that_decides() {
        assert_eq!(time("03/04/2026", json!({})), Err(AMBIGUOUS));
        assert_eq!(time("26-11-24", json!({})), Err(AMBIGUOUS));
        assert_eq!(time("2026-11-24 09:14 IST", json!({})), Err(UNKNOWN_ZONE));
        let day_first = json!({"date_order": "day-first", "time_zone": "Europe/Berlin"});
        assert_eq!(time("03/04/2026 10:00", day_first.clone()).unwrap(), "2026-04-03T08:00:00+00:00");
        assert_eq!(time("29/03/2026 02:30", day_first.clone()).unwrap(), "2026-03-29T01:30:00+00:00");
        assert_eq!(time("11/24/2026", day_first), Err(UNREADABLE));
        assert_eq!(
            time("03/04/2026", json!({"date_order": "month-first"})).unwrap(),
            "2026-03-04T00:00:00+00:00"
        );
    }

    #[test]
    fn what_is_no_time_is_never_guessed_at() {
        for text in [
            "",
            "soon",
            "0",
            "-5",
            "NaN",
            "1.79555E+12",
            "2026-02-30",
            "2026-11",
            "24/11",
            "2026-11-24 25:00",
            "2026-11-24 13:00 PM",
            "2026-11-24 09:14 Mars",
            "9999-12-31T23:59:59Z",
            "1e400",
        ] {
            assert!(time(text, json!({})).is_err(), "{text}");
        }
    }
}
