//! Checks of a week, their findings, and the published revisions of its report.

use std::ops::Range;

use chrono::{DateTime, Utc};
use pawl_schemas::Week;
use pawl_schemas::report::{Finding, Report};

use crate::query::{Target, from_json, query, time, to_json};
use crate::{Error, Result, Store};

/// Changes whenever a case or a traffic count of some period does.
#[derive(Debug, Clone, Copy, Default, PartialEq, sqlx::FromRow)]
pub struct DataStamp {
    pub cases: i64,
    pub case_revisions: i64,
    /// The sum of the traffic counts.
    pub requests: f64,
}

/// The latest analysis of a week.
#[derive(Debug, Clone, PartialEq)]
pub struct WeekCheck {
    pub report: Report,
    pub checked_at: DateTime<Utc>,
    /// Of the week and its baseline, taken before the analysis.
    pub data: DataStamp,
}

/// A published report, which never changes.
#[derive(Debug, Clone, PartialEq)]
pub struct KeptReport {
    pub report: Report,
    pub revision: i64,
    pub made_at: DateTime<Utc>,
}

impl Store {
    pub async fn data_stamp(&self, period: Range<DateTime<Utc>>) -> Result<DataStamp> {
        query(
            "SELECT COUNT(*) AS cases, CAST(COALESCE(SUM(revision), 0) AS BIGINT) AS case_revisions,
                    (SELECT COALESCE(SUM(ROUND(requests)), 0.0) FROM traffic_counts WHERE day >= $4 AND day <= $5) AS requests
             FROM cases WHERE agent = ANY($1) AND occurred_at >= $2 AND occurred_at < $3",
        )
        .bind(self.agents().await?)
        .bind(period.start)
        .bind(period.end)
        .bind(period.start.date_naive().to_string())
        .bind(period.end.date_naive().to_string())
        .one(self)
        .await
    }

    /// Records a check, first giving its findings the keys that earlier checks of the week gave them. With
    /// `publish`, also keeps the report unless its last revision says the same, and gives the revision's number.
    pub async fn record_check(&self, check: &mut WeekCheck, publish: bool) -> Result<Option<i64>> {
        let week = check.report.week.to_string();
        let mut transaction = self.begin().await?;
        transaction.lock("reports").await?;
        let earlier =
            query("SELECT body FROM findings WHERE week = $1 ORDER BY raised DESC, key").bind(&week);
        check.report.keep_keys(&findings(earlier.all(&mut transaction).await?)?);
        let WeekCheck { report, checked_at, data } = check;

        query("UPDATE findings SET raised = FALSE WHERE week = $1").bind(&week).run(&mut transaction).await?;
        let row =
            |f: &Finding| [(&f.key).into(), (&week).into(), f.verdict.is_alarm().into(), to_json(f).into()];
        let rows = report.findings.iter().map(row).collect();
        let replace = "ON CONFLICT (key) DO UPDATE SET raised = excluded.raised, body = excluded.body";
        transaction.insert::<(), 4>("INSERT INTO findings (key, week, raised, body)", rows, replace).await?;

        let body = to_json(report);
        query(
            "INSERT INTO week_checks (week, checked_at, cases, case_revisions, requests, body) VALUES ($1, $2, $3, $4, $5, $6)
             ON CONFLICT (week) DO UPDATE SET checked_at = $2, cases = $3, case_revisions = $4, requests = $5, body = $6",
        )
        .bind(&week)
        .bind(*checked_at)
        .bind(data.cases)
        .bind(data.case_revisions)
        .bind(data.requests)
        .bind(&body)
        .run(&mut transaction)
        .await?;

        let revision = match kept(&mut transaction, report.week, None).await? {
            _ if !publish => None,
            Some(last) if substance(&last.report) == substance(report) => Some(last.revision),
            last => {
                let revision = last.map_or(1, |last| last.revision + 1);
                let insert =
                    query("INSERT INTO reports (week, revision, made_at, body) VALUES ($1, $2, $3, $4)");
                insert.bind(week).bind(revision).bind(*checked_at).bind(body).run(&mut transaction).await?;
                Some(revision)
            }
        };
        transaction.commit().await?;
        Ok(revision)
    }

    pub async fn week_check(&self, week: Week) -> Result<Option<WeekCheck>> {
        let select = query(
            "SELECT checked_at, cases, case_revisions, requests, body FROM week_checks WHERE week = $1",
        );
        let row: Option<(i64, i64, i64, f64, String)> = select.bind(week.to_string()).optional(self).await?;
        row.map(|(checked_at, cases, case_revisions, requests, body)| {
            let data = DataStamp { cases, case_revisions, requests };
            Ok(WeekCheck { report: from_json(&body, "report")?, checked_at: time(checked_at)?, data })
        })
        .transpose()
    }

    /// The given revision, or the last.
    pub async fn kept_report(&self, week: Week, revision: Option<i64>) -> Result<Option<KeptReport>> {
        kept(self, week, revision).await
    }

    /// The week, number and time of every revision, newest first.
    pub async fn kept_reports(&self) -> Result<Vec<(Week, i64, DateTime<Utc>)>> {
        let select = query("SELECT week, revision, made_at FROM reports ORDER BY week DESC, revision DESC");
        let rows: Vec<(String, i64, i64)> = select.all(self).await?;
        rows.into_iter()
            .map(|(week, revision, at)| {
                Ok((week.parse().map_err(|_| Error::Corrupt("week"))?, revision, time(at)?))
            })
            .collect()
    }

    pub async fn finding(&self, key: &str) -> Result<Option<Finding>> {
        Ok(findings(query("SELECT body FROM findings WHERE key = $1").bind(key).all(self).await?)?.pop())
    }

    /// The alarms of `since` and later weeks that nobody has been told of.
    pub async fn findings_to_notify(&self, since: Week) -> Result<Vec<Finding>> {
        let select = query(
            "SELECT body FROM findings WHERE week >= $1 AND raised AND notified_at IS NULL ORDER BY key",
        );
        findings(select.bind(since.to_string()).all(self).await?)
    }

    pub async fn mark_notified(&self, key: &str) -> Result<()> {
        query("UPDATE findings SET notified_at = $1 WHERE key = $2")
            .bind(Utc::now())
            .bind(key)
            .run(self)
            .await
            .map(drop)
    }
}

async fn kept<'a>(
    on: impl Into<Target<'a>>,
    week: Week,
    revision: Option<i64>,
) -> Result<Option<KeptReport>> {
    let select = query(
        "SELECT revision, made_at, body FROM reports WHERE week = $1 AND revision = COALESCE($2, revision)
         ORDER BY revision DESC LIMIT 1",
    );
    let row: Option<(i64, i64, String)> = select.bind(week.to_string()).bind(revision).optional(on).await?;
    row.map(|(revision, at, body)| {
        Ok(KeptReport { report: from_json(&body, "report")?, revision, made_at: time(at)? })
    })
    .transpose()
}

fn findings(rows: Vec<(String,)>) -> Result<Vec<Finding>> {
    rows.iter().map(|(body,)| from_json(body, "finding")).collect()
}

/// What makes a new revision. A renamed type or a newly approved task does not.
fn substance(report: &Report) -> impl PartialEq {
    let alarms = report.findings.iter().filter(|finding| finding.verdict.is_alarm());
    let totals = report.agents.iter().map(|agent| {
        let counts = [&agent.current, &agent.baseline].map(|f| (f.failed_cases, f.success_cases, f.requests));
        (&agent.agent, agent.provisional, counts)
    });
    (alarms.map(|finding| (&finding.key, finding.verdict)).collect::<Vec<_>>(), totals.collect::<Vec<_>>())
}
