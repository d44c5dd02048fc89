//! What the lists of request types and findings need.

use chrono::TimeDelta;
use pawl_schemas::Week;
use schemars::JsonSchema;
use serde::Serialize;

use crate::query::{query, time};
use crate::{Error, Result, Store};

const TREND_WEEKS: i64 = 8;

/// One request type over the agent's last weeks, which begin on Monday in UTC.
#[derive(Debug, Clone, Default, PartialEq, Serialize, JsonSchema)]
pub struct TypeTrend {
    /// The failures that its cases stand for, oldest week first.
    pub failures: Vec<(Week, f64)>,
    /// Its failed cases by failure mode, most first.
    pub modes: Vec<(String, i64)>,
}

impl Store {
    pub async fn type_trend(&self, agent: &str, type_id: &str) -> Result<TypeTrend> {
        let Some((first, last)) = self.case_span(agent).await? else { return Ok(TypeTrend::default()) };
        // One event with a wrong clock must not push the real weeks off the chart.
        let last = last.min(chrono::Utc::now().max(first));
        let first = Week::containing(first.max(last - TimeDelta::weeks(TREND_WEEKS - 1)).date_naive());
        let weeks =
            (0..).map(|later| first.offset(later)).take_while(|week| week.monday() <= last.date_naive());
        let mut trend = TypeTrend { failures: weeks.map(|week| (week, 0.0)).collect(), modes: Vec::new() };

        let select = query(
            "SELECT c.sample_week, COALESCE(c.mode_tag, r.mode), COUNT(*), SUM(1.0 / c.sample_rate)
             FROM case_types t JOIN cases c ON c.id = t.case_id LEFT JOIN case_requests r ON r.case_id = c.id
             WHERE t.type_id = $1 AND c.kind <> 'success' AND c.occurred_at >= $2 GROUP BY 1, 2",
        );
        let since = first.monday().and_time(chrono::NaiveTime::MIN).and_utc();
        let rows: Vec<(i64, Option<String>, i64, f64)> = select.bind(type_id).bind(since).all(self).await?;
        for (start, mode, cases, failures) in rows {
            let week = Week::containing(time(start)?.date_naive());
            trend.failures.iter_mut().filter(|(own, _)| *own == week).for_each(|(_, sum)| *sum += failures);
            match trend.modes.iter_mut().find(|(own, _)| Some(own) == mode.as_ref()) {
                Some((_, sum)) => *sum += cases,
                None => trend.modes.extend(mode.map(|mode| (mode, cases))),
            }
        }
        trend.modes.sort_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
        Ok(trend)
    }

    /// The latest weeks that were checked and had cases to check, newest first.
    pub async fn checked_weeks(&self, limit: i64) -> Result<Vec<Week>> {
        let select =
            query("SELECT week FROM week_checks WHERE cases > 0 ORDER BY week DESC LIMIT $1").bind(limit);
        let rows: Vec<(String,)> = select.all(self).await?;
        rows.into_iter().map(|(week,)| week.parse().map_err(|_| Error::Corrupt("week"))).collect()
    }
}
