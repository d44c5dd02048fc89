//! ISO 8601 weeks, the unit of analysis.

use std::fmt;
use std::str::FromStr;

use chrono::{Datelike, NaiveDate, TimeDelta, Weekday};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// An ISO week, written `2026-W48`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String")]
pub struct Week {
    monday: NaiveDate,
}

#[derive(Debug, thiserror::Error)]
#[error("expected an ISO week that exists, such as 2026-W48")]
pub struct InvalidWeek;

impl Week {
    pub fn containing(day: NaiveDate) -> Self {
        Self { monday: day.week(Weekday::Mon).first_day() }
    }

    pub fn monday(self) -> NaiveDate {
        self.monday
    }

    /// The week that is `weeks` later, or earlier when negative.
    pub fn offset(self, weeks: i64) -> Self {
        Self { monday: self.monday + TimeDelta::weeks(weeks) }
    }
}

impl fmt::Display for Week {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let week = self.monday.iso_week();
        write!(f, "{:04}-W{:02}", week.year(), week.week())
    }
}

impl FromStr for Week {
    type Err = InvalidWeek;

    fn from_str(text: &str) -> Result<Self, InvalidWeek> {
        let (year, week) = text.split_once(['W', 'w']).ok_or(InvalidWeek)?;
        let year = year.trim_end_matches('-').parse().ok().filter(|year| (1000..=9999).contains(year));
        let monday =
            year.zip(week.parse().ok()).and_then(|(y, w)| NaiveDate::from_isoywd_opt(y, w, Weekday::Mon));
        monday.map(|monday| Self { monday }).ok_or(InvalidWeek)
    }
}

impl TryFrom<String> for Week {
    type Error = InvalidWeek;

    fn try_from(text: String) -> Result<Self, InvalidWeek> {
        text.parse()
    }
}

impl From<Week> for String {
    fn from(week: Week) -> Self {
        week.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn weeks_follow_iso_years() {
        let week = Week::containing(NaiveDate::from_ymd_opt(2027, 1, 2).unwrap());
        assert_eq!(week.to_string(), "2026-W53");
        assert_eq!(week.offset(1), "2027-W01".parse().unwrap());
        assert!("2027-W53".parse::<Week>().is_err());
    }
}
