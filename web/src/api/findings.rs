//! The overview, findings and weekly reports.

use chrono::{DateTime, Utc};
use pawl_report::Document;
use pawl_review::findings;
use pawl_schemas::Week;
use pawl_schemas::report::Finding;
use pawl_store::accounts::Role::{Reviewer, Viewer};
use pawl_store::queue::QueueSize;
use pawl_store::search::CaseLine;
use pawl_store::status::Status;
use pawl_store::tasks::FindingDecision;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Nothing;
use crate::routes::{Call, Route};
use crate::{Error, Result};

const MOST_CASES_CONFIRMED: usize = 50;

pub fn routes() -> Vec<Route> {
    vec![
        Route::api(
            "GET /api/v1/overview",
            Viewer,
            "The latest findings, the queue's size and the pipeline's health",
            overview,
        ),
        Route::api("GET /api/v1/findings/{id}", Viewer, "A finding, with typical cases", finding),
        Route::api(
            "POST /api/v1/findings/{id}/confirm",
            Reviewer,
            "Confirm a finding and a varied few of its cases",
            confirm,
        ),
        Route::api("POST /api/v1/findings/{id}/dismiss", Reviewer, "Dismiss a finding", dismiss),
        Route::api("GET /api/v1/reports", Viewer, "List the published reports, newest first", reports),
        Route::api("GET /api/v1/reports/{id}", Viewer, "The report of a week, such as 2026-W48", report),
    ]
}

#[derive(Serialize, JsonSchema)]
pub struct Overview {
    /// The last two weeks that were checked, newest first. A week that has just begun has little to show alone.
    pub weeks: Vec<CheckedWeek>,
    pub queue: QueueSize,
    pub pipeline: Status,
}

#[derive(Serialize, JsonSchema)]
pub struct CheckedWeek {
    pub week: Week,
    pub headline: String,
    pub provisional: bool,
    pub findings: Vec<DecidedFinding>,
}

impl CheckedWeek {
    pub fn has_alarms(&self) -> bool {
        self.findings.iter().any(|decided| decided.finding.verdict.is_alarm())
    }
}

#[derive(Serialize, JsonSchema)]
pub struct DecidedFinding {
    pub finding: Finding,
    pub decision: Option<FindingDecision>,
}

#[derive(Serialize, JsonSchema)]
pub struct FindingView {
    pub finding: Finding,
    pub decision: Option<FindingDecision>,
    pub examples: Vec<CaseLine>,
}

impl FindingView {
    pub fn is_confirmed(&self) -> bool {
        self.decision.as_ref().is_some_and(|decision| decision.confirmed)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Confirmation {
    /// How many of its cases are to be confirmed in all. Default 5.
    cases: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
struct Confirmed {
    case_ids: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct PublishedReport {
    pub week: Week,
    pub revision: i64,
    pub made_at: DateTime<Utc>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Revision {
    /// A published revision. Left out, it is the week's latest check.
    revision: Option<i64>,
}

pub async fn overview(Call { app, user, .. }: Call, _: Nothing) -> Result<Overview> {
    let store = &app.store;
    let weeks = async {
        let mut weeks = Vec::new();
        for week in store.checked_weeks(2).await? {
            let Some(check) = store.week_check(week).await? else { continue };
            let document = Document::load(store, check.report, None).await?;
            let (headline, provisional) = (document.headline(), document.is_provisional());
            let findings = document.report.findings;
            let mut decisions =
                store.finding_decisions(findings.iter().map(|finding| finding.key.clone()).collect()).await?;
            let decided =
                |finding: Finding| DecidedFinding { decision: decisions.remove(&finding.key), finding };
            weeks.push(CheckedWeek {
                week,
                headline,
                provisional,
                findings: findings.into_iter().map(decided).collect(),
            });
        }
        Ok(weeks)
    };
    let (weeks, queue, pipeline) = tokio::try_join!(weeks, store.queue_size(&user.name), store.status())?;
    Ok(Overview { weeks, queue, pipeline })
}

pub async fn finding(Call { app, id, .. }: Call, _: Nothing) -> Result<FindingView> {
    let finding = app.store.finding(&id).await?.ok_or(Error::NotFound("finding"))?;
    let decision = app.store.finding_decisions(vec![id.clone()]).await?.remove(&id);
    Ok(FindingView {
        examples: app.store.case_lines(finding.example_case_ids.clone()).await?,
        finding,
        decision,
    })
}

async fn confirm(Call { app, user, id }: Call, confirmation: Confirmation) -> Result<Confirmed> {
    let count = confirmation.cases.unwrap_or(findings::DEFAULT_CASES);
    if !(1..=MOST_CASES_CONFIRMED).contains(&count) {
        return Err(Error::Invalid(format!("`cases` must be from 1 to {MOST_CASES_CONFIRMED}")));
    }
    let case_ids = findings::confirm(&app.store, &id, count, &user.name).await?;
    super::cases::draft_now(&app, &case_ids).await;
    Ok(Confirmed { case_ids })
}

async fn dismiss(Call { app, user, id }: Call, _: Nothing) -> Result<Nothing> {
    findings::dismiss(&app.store, &id, &user.name).await?;
    Ok(Nothing {})
}

pub async fn reports(call: Call, _: Nothing) -> Result<Vec<PublishedReport>> {
    let kept = call.app.store.kept_reports().await?.into_iter();
    Ok(kept.map(|(week, revision, made_at)| PublishedReport { week, revision, made_at }).collect())
}

pub async fn report(Call { app, id, .. }: Call, Revision { revision }: Revision) -> Result<Document> {
    let week = id.parse().map_err(|_| Error::NotFound("week"))?;
    let report = match revision {
        Some(_) => app.store.kept_report(week, revision).await?.map(|kept| kept.report),
        None => app.store.week_check(week).await?.map(|check| check.report),
    };
    Ok(Document::load(&app.store, report.ok_or(Error::NotFound("report"))?, revision).await?)
}
