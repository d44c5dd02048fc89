//! Settings of the comparison, and the calendar that they define.

use std::ops::{Range, RangeInclusive};

use chrono::{DateTime, NaiveDate, NaiveTime, TimeDelta, Utc};
use chrono_tz::Tz;
use pawl_schemas::Week;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

/// How a week is compared with the weeks before it.
#[derive(Debug, Clone, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The IANA zone in which weeks and days begin, such as `Europe/London`.
    #[schemars(with = "String")]
    pub time_zone: Tz,
    /// The most weeks that a week is compared with: 1 to 26.
    #[serde(deserialize_with = "baseline_weeks")]
    pub baseline_weeks: u8,
    /// The expected share of false ones among an agent's findings of a week: 0.001 to 0.5.
    #[serde(deserialize_with = "false_discovery_rate")]
    pub false_discovery_rate: f64,
    /// The least by which a type's volume is taken to vary from week to week, beyond chance, as a standard
    /// deviation: 0 to 1. More is allowed for when the baseline weeks show more.
    #[serde(deserialize_with = "wobble")]
    pub wobble: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self { time_zone: Tz::UTC, baseline_weeks: 4, false_discovery_rate: 0.05, wobble: 0.1 }
    }
}

impl Settings {
    pub fn week_containing(&self, instant: DateTime<Utc>) -> Week {
        Week::containing(self.day_containing(instant))
    }

    pub fn bounds(&self, week: Week) -> Range<DateTime<Utc>> {
        self.start_of(week.monday())..self.start_of(week.offset(1).monday())
    }

    /// The week together with the weeks that may be its baseline.
    pub fn period_read(&self, week: Week) -> Range<DateTime<Utc>> {
        self.bounds(self.first_baseline_week(week)).start..self.bounds(week).end
    }

    pub(super) fn first_baseline_week(&self, week: Week) -> Week {
        week.offset(-i64::from(self.baseline_weeks))
    }

    pub(super) fn day_containing(&self, instant: DateTime<Utc>) -> NaiveDate {
        instant.with_timezone(&self.time_zone).date_naive()
    }

    pub(super) fn start_of(&self, day: NaiveDate) -> DateTime<Utc> {
        // Some zones' clocks skip midnight when summer time begins.
        let times = (0..).map(|quarters| day.and_time(NaiveTime::MIN) + TimeDelta::minutes(15 * quarters));
        let mut instants = times.filter_map(|time| time.and_local_timezone(self.time_zone).earliest());
        instants.next().expect("the times are endless").to_utc()
    }
}

fn baseline_weeks<'de, D: Deserializer<'de>>(from: D) -> Result<u8, D::Error> {
    within(from, 1..=26)
}

fn false_discovery_rate<'de, D: Deserializer<'de>>(from: D) -> Result<f64, D::Error> {
    within(from, 0.001..=0.5)
}

fn wobble<'de, D: Deserializer<'de>>(from: D) -> Result<f64, D::Error> {
    within(from, 0.0..=1.0)
}

fn within<'de, D, T>(from: D, range: RangeInclusive<T>) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + PartialOrd + std::fmt::Display,
{
    let message = || format!("expected a number from {} to {}", range.start(), range.end());
    Some(T::deserialize(from)?)
        .filter(|value| range.contains(value))
        .ok_or_else(|| serde::de::Error::custom(message()))
}
