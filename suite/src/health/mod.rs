//! Whether the suites still measure what matters. Pawl only proposes; a person accepts each change.

mod decisions;
mod fixes;
mod proposals;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
pub use decisions::{accept, dismiss};
use pawl_schemas::run::{Audit, SuiteHealth, SuiteSize};
use pawl_schemas::task::Suite;
use pawl_store::runs::ApprovedTask;
use pawl_store::{Result, Store};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// When the report proposes a change to a suite.
#[derive(Debug, Clone, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "SuiteHealthSettings")]
pub struct Settings {
    /// How many runs in a row make a result steady: for a task to graduate, or to be suspected of never passing.
    pub steady_runs: usize,
    /// The pass rate, from 0 to 1, at which a capability suite is saturated.
    pub saturation: f64,
    /// How many days without a case make a request type vanished.
    pub vanished_after_days: u16,
    /// The keys of an event's `versions` that name the policy by which an answer is right or wrong.
    pub policy_versions: Vec<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            steady_runs: 3,
            saturation: 0.95,
            vanished_after_days: 28,
            policy_versions: vec!["policy".into()],
        }
    }
}

/// Reads every stored run, and production up to `until`. Its proposals become the open ones.
pub async fn assess(store: &Store, settings: &Settings, until: DateTime<Utc>) -> Result<SuiteHealth> {
    let mut by_agent = BTreeMap::<String, Vec<ApprovedTask>>::new();
    for task in store.approved_task_histories().await? {
        by_agent.entry(task.agent.clone()).or_default().push(task);
    }
    let (mut health, mut proposed) = (SuiteHealth::default(), Vec::new());
    for (agent, tasks) in &by_agent {
        let production = proposals::Production::read(store, agent, settings, until).await?;
        proposed.extend(tasks.iter().filter_map(|task| proposals::for_task(task, &production, settings)));
        for suite in [Suite::Regression, Suite::Capability] {
            let tasks: Vec<_> = tasks.iter().filter(|task| task.suite == suite).collect();
            let size = size(agent, suite, &tasks);
            proposed.extend(proposals::for_suite(&size, &tasks, settings));
            health.suites.extend(Some(size).filter(|size| size.tasks > 0));
        }
        health.fixes.extend(fixes::in_production(store, agent, tasks, production.last_case).await?);
    }
    store.replace_proposals(&proposed).await?;

    let samples = store.audit_samples().await?;
    let audits = |audit: Audit| samples.iter().filter(|sample| sample.audit == audit).count() as u64;
    let holdout_exports = store.exports().await?.iter().filter(|export| export.holdout).count();
    Ok(SuiteHealth {
        proposals: store.proposals().await?,
        audits_pending: audits(Audit::Pending),
        audits_agreed: audits(Audit::Agree),
        audits_disagreed: audits(Audit::Disagree),
        holdout_uses: (holdout_exports + store.holdout_runs().await?.len()) as u64,
        ..health
    })
}

fn size(agent: &str, suite: Suite, tasks: &[&ApprovedTask]) -> SuiteSize {
    let latest = tasks.iter().filter_map(|task| task.runs.last());
    let rates: Vec<f64> = latest.map(|run| run.passed as f64 / run.graded() as f64).collect();
    SuiteSize {
        agent: agent.into(),
        suite,
        tasks: tasks.len() as u64,
        tasks_run: rates.len() as u64,
        pass_rate: (!rates.is_empty()).then(|| rates.iter().sum::<f64>() / rates.len() as f64),
    }
}
