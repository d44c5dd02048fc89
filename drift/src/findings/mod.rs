//! What changed in a week, and why: findings, and the rest of the weekly report.
//!
//! [`report`] loads each agent's data; all else is pure. `window` lines the weeks up, `search` finds the sets of
//! cases that grew, `verdict` asks whether traffic or rate explains each, and `spread` tests what is left.
//! docs/drift.md explains the method.

mod analysis;
mod breakdown;
mod concentration;
mod contrast;
mod coverage;
mod delay;
mod denominator;
mod describe;
mod onset;
mod search;
mod settings;
mod split;
mod spread;
mod tally;
#[cfg(test)]
mod tests;
mod title;
mod usual;
mod verdict;
mod window;
mod wobble;

pub use analysis::analyse;
use chrono::{DateTime, Utc};
use pawl_schemas::Week;
use pawl_schemas::report::{Report, TrafficCount};
use pawl_schemas::request_type::{Observation, RequestTypes};
use pawl_store::Store;
use pawl_store::traffic::ApprovedTask;

pub use settings::Settings;

/// All that the analysis of one agent's week reads.
#[derive(Debug, Clone, Default)]
pub struct AgentData {
    pub agent: String,
    pub types: RequestTypes,
    /// The cases of the week and of the weeks before it, in order of time.
    pub observations: Vec<Observation>,
    pub traffic: Vec<TrafficCount>,
    /// The time of the agent's last case after the week, which tells how long its failures have had to arrive.
    pub last_later_case: Option<DateTime<Utc>>,
    pub approved_tasks: Vec<ApprovedTask>,
}

/// The report on `week` as of `now`, from the cases that have been embedded and typed. The suite's health
/// is left for the caller to fill in.
pub async fn report(
    store: &Store,
    settings: &Settings,
    week: Week,
    now: DateTime<Utc>,
) -> Result<Report, pawl_store::Error> {
    let mut report = Report {
        week,
        findings: Vec::new(),
        time_zone: settings.time_zone.to_string(),
        false_discovery_rate: settings.false_discovery_rate,
        agents: Vec::new(),
        suite_health: Default::default(),
    };
    for agent in store.agents().await? {
        let data = load(store, settings, agent, week, now).await?;
        if data.observations.is_empty() {
            continue;
        }
        let settings = settings.clone();
        let analysed = tokio::task::spawn_blocking(move || analyse(&data, &settings, week, now));
        let (agent, findings) = analysed.await.expect("the analysis does not panic");
        report.agents.push(agent);
        report.findings.extend(findings);
    }
    report.agents.sort_by(|a, b| a.agent.cmp(&b.agent));
    report.findings.sort_by(analysis::by_urgency);
    Ok(report)
}

async fn load(
    store: &Store,
    settings: &Settings,
    agent: String,
    week: Week,
    now: DateTime<Utc>,
) -> Result<AgentData, pawl_store::Error> {
    let (first, period) = (settings.first_baseline_week(week), settings.period_read(week));
    Ok(AgentData {
        types: store.request_types(&agent).await?,
        observations: store.observations(&agent, period.start, period.end).await?,
        traffic: store.traffic(&agent, first.monday()..week.offset(1).monday()).await?,
        last_later_case: store.last_case_in(&agent, period.end..now).await?,
        approved_tasks: store.approved_task_types(&agent).await?,
        agent,
    })
}
