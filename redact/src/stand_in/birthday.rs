//! Stand-ins for dates of birth: another day of the same year, so that rules about age still apply.

use std::fmt;
use std::str::FromStr;

use super::{Dice, in_case_of, ordinal_ending};
use crate::detect::checks::is_month_and_day;
use crate::detect::dates::{Date, MONTHS, Part};
use crate::text::Text;

/// A date, as far as every way of writing it agrees. 04/05 can be read either way round, so a day that could be a
/// month is kept in order with it, and gets a stand-in of which the same is true. Both readings then stay in step.
#[derive(Debug, Clone, Copy)]
pub struct Birthday {
    year: Option<u8>,
    low: u8,
    high: u8,
}

impl Birthday {
    fn new(year: Option<u8>, month: u8, day: u8) -> Self {
        Self { year, low: month.min(day), high: month.max(day) }
    }

    pub fn of(date: &Date) -> Self {
        Self::new(date.year, date.month.value, date.day.value)
    }

    /// From `yymmdd`.
    pub fn of_digits(digits: &str) -> Option<Self> {
        let pair = |at: usize| digits.get(at..at + 2)?.parse().ok();
        let (year, month, day) = (pair(0)?, pair(2)?, pair(4)?);
        is_month_and_day(&digits.as_bytes()[2..]).then(|| Self::new(Some(year), month, day))
    }

    pub fn without_year(self) -> Self {
        Self { year: None, ..self }
    }

    pub fn another(self, dice: &mut Dice) -> Self {
        let month = 1 + dice.below(12) as u8;
        let day = match self.high {
            13.. => 13 + dice.below(16) as u8,
            _ if self.low == self.high => month,
            _ => 1 + (month + dice.below(11) as u8) % 12,
        };
        Self::new(self.year, month, day)
    }

    /// Month and day, in the order of size that the original's have.
    fn like(self, month: u8, day: u8) -> (u8, u8) {
        if month <= day { (self.low, self.high) } else { (self.high, self.low) }
    }

    /// As `yymmdd`, in place of `original`.
    pub fn digits_like(self, original: &str) -> String {
        let (month, day) = self.like(u8::from(original[2..4] > original[4..]), 0);
        format!("{}{month:02}{day:02}", &original[..2])
    }

    /// In the form and language of `date`.
    pub fn written_like(self, date: &Date, text: &Text) -> String {
        let (month, day) = self.like(date.month.value, date.day.value);
        let old = |part: &Part| &text.source[part.bytes.clone()];
        let is_padded = [&date.month, &date.day].map(old).iter().any(|digits| digits.starts_with('0'))
            || (date.month_name.is_none() && old(&date.month).len() == 2 && old(&date.day).len() == 2);
        let number = |value: u8| if is_padded { format!("{value:02}") } else { value.to_string() };
        let month = date.month_name.map_or(number(month), |name| {
            let full = MONTHS[name.language].split(' ').nth(usize::from(month) - 1).unwrap_or_default();
            in_case_of(
                old(&date.month),
                &full.chars().take(if name.is_short { 3 } else { full.len() }).collect::<String>(),
            )
        });
        let is_ordinal = ["st", "nd", "rd", "th"].iter().any(|ending| old(&date.day).ends_with(ending));
        let ending = if is_ordinal { ordinal_ending(&day.to_string()) } else { "" };
        let mut parts = [(&date.month.bytes, month), (&date.day.bytes, number(day) + ending)];
        parts.sort_by_key(|(bytes, _)| bytes.start);
        let (whole, [(first, one), (second, other)]) = (text.bytes(&date.tokens), &parts);
        let source = &text.source;
        [
            &source[whole.start..first.start],
            one,
            &source[first.end..second.start],
            other,
            &source[second.end..whole.end],
        ]
        .concat()
    }
}

impl fmt::Display for Birthday {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.year {
            Some(year) => write!(f, "{year:02}-{:02}-{:02}", self.low, self.high),
            None => write!(f, "yy-{:02}-{:02}", self.low, self.high),
        }
    }
}

impl FromStr for Birthday {
    type Err = ();

    fn from_str(written: &str) -> Result<Self, ()> {
        let pair = |at: usize| written.get(at..at + 2)?.parse().ok();
        let (low, high) = pair(3).zip(pair(6)).filter(|(low, _)| (1..=12).contains(low)).ok_or(())?;
        Ok(Self { year: pair(0), low, high })
    }
}
