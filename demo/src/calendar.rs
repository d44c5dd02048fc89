//! Days as customers say them.

use std::sync::LazyLock;

use chrono::{Datelike, Days, NaiveDate, Weekday};
use regex::Regex;

use crate::Language;

const WEEKDAYS: [(&str, &str); 5] = [
    ("next Monday", "下周一"),
    ("next Tuesday", "下周二"),
    ("next Wednesday", "下周三"),
    ("next Thursday", "下周四"),
    ("next Friday", "下周五"),
];

/// A working day of next week, counting Monday as 0.
pub fn next_week(today: NaiveDate, weekday: usize) -> NaiveDate {
    today.week(Weekday::Mon).first_day() + Days::new(7 + weekday as u64)
}

pub fn relative(day: NaiveDate, language: Language) -> &'static str {
    let (english, chinese) = WEEKDAYS[day.weekday().num_days_from_monday() as usize];
    language.pick(english, chinese)
}

pub fn absolute(day: NaiveDate, language: Language) -> String {
    day.format(language.pick("%-d %B", "%-m月%-d日")).to_string()
}

/// The day that a text names, and its words when they are relative to today.
pub fn read(text: &str, today: NaiveDate) -> Option<(NaiveDate, Option<&'static str>)> {
    static ABSOLUTE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"on [0-9]{1,2} [A-Z][a-z]+|[0-9]{1,2}月[0-9]{1,2}日").expect("a valid pattern")
    });
    for (weekday, (english, chinese)) in WEEKDAYS.into_iter().enumerate() {
        if let Some(words) = [english, chinese].into_iter().find(|words| text.contains(words)) {
            return Some((next_week(today, weekday), Some(words)));
        }
    }
    let dated = format!("{} {}", today.year(), ABSOLUTE.find(text)?.as_str());
    let day = ["%Y on %d %B", "%Y %m月%d日"]
        .iter()
        .find_map(|form| NaiveDate::parse_from_str(&dated, form).ok())?;
    Some((day, None))
}
