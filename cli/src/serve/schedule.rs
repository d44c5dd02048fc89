//! Which weeks are due for a check.

use std::time::Duration;

use chrono::{DateTime, TimeDelta, Utc};
use pawl_store::reports::DataStamp;
use tracing::info;

use crate::analysis::Analysis;

/// Weeks before the latest in which late data still makes a new revision.
const OPEN_WEEKS: i64 = 4;
const LEASE_TERM: Duration = Duration::from_secs(600);

pub async fn check_due_weeks(analysis: &Analysis<'_>) -> anyhow::Result<()> {
    let Some(latest) = analysis.latest_week().await? else { return Ok(()) };
    let (store, settings) = (analysis.store, &analysis.config.findings);
    for week in (0..=OPEN_WEEKS).map(|back| latest.offset(-back)) {
        let is_due = async || {
            let last = store.week_check(week).await?.map(|check| LastCheck {
                at: check.checked_at,
                data: check.data,
                was_provisional: check.report.agents.iter().any(|agent| agent.provisional),
            });
            let data = analysis.data_stamp(week).await?;
            anyhow::Ok(is_due(last, data, settings.bounds(week).end, Utc::now()))
        };
        if !is_due().await? || !analysis.has_cases(week).await? {
            continue;
        }
        let Some(lease) = store.take_lease(&format!("check {week}"), LEASE_TERM).await? else { continue };
        // Another worker may have done it between the question and the lease.
        let checked =
            async { if is_due().await? { analysis.check(week).await.map(Some) } else { Ok(None) } }.await;
        store.release_lease(lease).await?;
        if let Some((check, revision)) = checked? {
            let alarms = check.report.findings.iter().filter(|finding| finding.verdict.is_alarm()).count();
            info!(%week, alarms, revision, "checked a week");
        }
    }
    Ok(())
}

struct LastCheck {
    at: DateTime<Utc>,
    data: DataStamp,
    was_provisional: bool,
}

/// Every further look at a week is a further chance of a false alarm, so it gets one a day, unless it has just
/// ended or a backlog has changed its data by much.
fn is_due(last: Option<LastCheck>, data: DataStamp, week_end: DateTime<Utc>, now: DateTime<Utc>) -> bool {
    let Some(last) = last else { return true };
    let has_just_ended = (last.at..=now).contains(&week_end);
    let is_stale = now - last.at >= TimeDelta::days(1) && (data != last.data || last.was_provisional);
    // A week in progress grows by itself; only a doubling there is a backlog.
    let backlog = if now < week_end { last.data.cases } else { last.data.cases / 100 };
    has_just_ended || is_stale || data.cases - last.data.cases > backlog
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_week_is_checked_daily_at_its_end_and_after_a_backlog() {
        let end: DateTime<Utc> = "2026-11-30T00:00:00Z".parse().unwrap();
        let due = |checked: i64, now: i64, cases: i64, was_provisional| {
            let (at, stamp) = (
                |hours| end + TimeDelta::hours(hours),
                |cases| DataStamp { cases, case_revisions: cases, requests: 0.0 },
            );
            is_due(
                Some(LastCheck { at: at(checked), data: stamp(1000), was_provisional }),
                stamp(cases),
                end,
                at(now),
            )
        };
        assert!(is_due(None, DataStamp::default(), end, end));
        assert!(!due(-50, -40, 1200, true) && due(-50, -26, 1200, true) && due(-50, -49, 2500, true));
        assert!(due(-2, 1, 1000, true));
        assert!(!due(1, 5, 1005, true) && due(1, 5, 1100, true) && due(1, 25, 1000, true));
        assert!(due(200, 230, 1001, false) && !due(200, 900, 1000, false));
    }
}
