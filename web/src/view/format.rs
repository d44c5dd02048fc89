//! Numbers, times and identifiers as people read them.

use std::borrow::Borrow;
use std::fmt::Display;

use chrono::{DateTime, Utc};
use url::Url;

pub fn number(count: impl Borrow<i64>) -> String {
    pawl_report::wording::count(&(*count.borrow() as f64))
}

/// `3 cases`, or `1 case`.
pub fn counted(count: impl Display, noun: &str) -> String {
    let count: i64 = count.to_string().parse().unwrap_or_default();
    format!("{} {noun}{}", number(count), if count == 1 { "" } else { "s" })
}

/// `needs_work` as `needs work`.
pub fn words(name: impl Display) -> String {
    name.to_string().replace('_', " ")
}

/// `needs_work` as `Needs work`.
pub fn label(name: impl Display) -> String {
    let mut label = words(name);
    if let Some(first) = label.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    label
}

pub fn span(seconds: impl Borrow<i64>) -> String {
    match *seconds.borrow() {
        ..60 => "under a minute".into(),
        seconds @ ..3600 => counted(seconds / 60, "minute"),
        seconds @ ..86_400 => counted(seconds / 3600, "hour"),
        seconds => counted(seconds / 86_400, "day"),
    }
}

pub fn age(since: impl Borrow<DateTime<Utc>>) -> String {
    span((Utc::now() - *since.borrow()).num_seconds())
}

/// How long ago, for the last week; otherwise the day.
pub fn when(time: impl Borrow<DateTime<Utc>>) -> String {
    match (Utc::now() - *time.borrow()).num_seconds() {
        0..60 => "just now".into(),
        seconds @ 60..604_800 => format!("{} ago", span(seconds)),
        _ => time.borrow().format("%-d %b %Y").to_string(),
    }
}

/// A producer's link, if it leads to a web page: `javascript:` and its like stay text.
pub fn web_link(link: &Option<String>) -> Option<Url> {
    Url::parse(link.as_deref()?).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

/// The language that picks the right glyphs: Chinese, Japanese and Korean draw the same characters differently.
pub fn language(text: &str) -> &'static str {
    let has = |range: std::ops::RangeInclusive<char>| text.chars().any(|c| range.contains(&c));
    if text.is_ascii() {
        ""
    } else if has('\u{3041}'..='\u{30fa}') {
        "ja"
    } else if has('\u{ac00}'..='\u{d7a3}') {
        "ko"
    } else if has('\u{4e00}'..='\u{9fff}') {
        "zh"
    } else {
        ""
    }
}

/// For marking the chosen option, which may be given as an enum, a number or a word.
pub fn reads_the_same(one: impl Display, other: impl Display) -> bool {
    one.to_string() == other.to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_web_addresses_become_links() {
        assert!(web_link(&Some("https://tickets.example.com/7".into())).is_some());
        for other in ["javascript:void(0)", " JavaScript:void(0)", "data:text/html,x", "/sign-in", "ticket 7"]
        {
            assert_eq!(web_link(&Some(other.into())), None);
        }
    }
}
