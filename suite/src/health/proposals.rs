//! What to propose for a task, and for a whole suite.

use std::collections::BTreeMap;

use chrono::{DateTime, TimeDelta, Utc};
use pawl_schemas::run::{Proposal, ProposalKind, SuiteSize};
use pawl_schemas::task::Suite;
use pawl_store::runs::{ApprovedTask, TaskRun};
use pawl_store::{Result, Store};

use super::Settings;
use crate::results::percent;

/// How many of an agent's last cases say which policy is in force.
const LATEST_CASES: i64 = 200;
/// A type has vanished only if its earlier share of the cases would have brought this many.
const MISSED_CASES: f64 = 5.0;
/// A smaller suite passes in full by luck too often.
const LEAST_TO_SATURATE: u64 = 5;

/// What an agent meets in production lately.
#[derive(Default)]
pub struct Production {
    pub last_case: Option<DateTime<Utc>>,
    /// The value that most of the last cases have, for each policy key.
    pub policies: BTreeMap<String, String>,
    /// The ids of request types that no longer come.
    pub vanished: Vec<String>,
}

impl Production {
    pub async fn read(store: &Store, agent: &str, settings: &Settings, until: DateTime<Utc>) -> Result<Self> {
        let latest = store.latest_versions(agent, until, LATEST_CASES).await?;
        let Some(&(last_case, _)) = latest.first() else { return Ok(Self::default()) };
        let in_force = |key: &String| {
            let mut counts = BTreeMap::<&String, usize>::new();
            latest
                .iter()
                .filter_map(|(_, versions)| versions.get(key))
                .for_each(|value| *counts.entry(value).or_default() += 1);
            let total: usize = counts.values().sum();
            counts
                .into_iter()
                .find(|&(_, count)| 2 * count > total)
                .map(|(value, _)| (key.clone(), value.clone()))
        };

        // Counted back from the last case, so that a feed that has stopped does not make every type vanish.
        let quiet_from = last_case - TimeDelta::days(settings.vanished_after_days.into());
        let earlier = store.type_counts(agent, DateTime::UNIX_EPOCH..quiet_from).await?;
        let lately = store.type_counts(agent, quiet_from..until).await?;
        let pace = lately.values().sum::<i64>() as f64 / earlier.values().sum::<i64>() as f64;
        let missed =
            |(id, cases): &(String, i64)| !lately.contains_key(id) && *cases as f64 * pace >= MISSED_CASES;
        Ok(Self {
            last_case: Some(last_case),
            policies: settings.policy_versions.iter().filter_map(in_force).collect(),
            vanished: earlier.into_iter().filter(missed).map(|(id, _)| id).collect(),
        })
    }
}

/// At most one, since a doubt about a task comes before its promotion.
pub fn for_task(task: &ApprovedTask, production: &Production, settings: &Settings) -> Option<Proposal> {
    let total = |count: fn(&TaskRun) -> i64| task.runs.iter().map(count).sum::<i64>();
    let needed = settings.steady_runs.max(1);
    let steady = task.runs.iter().rev().take_while(|run| run.passed == run.trials).count();
    let new_policy = production.policies.iter().find_map(|(key, now)| {
        let then = task.versions.get(key).filter(|&then| then != now)?;
        // A case that is newer than the report cannot have an older policy.
        (Some(task.occurred_at) < production.last_case).then_some((key, then, now))
    });

    let (kind, reason) = if task.reopened {
        return None;
    } else if task.type_id.as_ref().is_some_and(|id| production.vanished.contains(id)) {
        let days = settings.vanished_after_days;
        (ProposalKind::TypeVanished, format!("No case of its request type has come in {days} days."))
    } else if let Some((key, then, now)) = new_policy {
        (ProposalKind::PolicyChanged, format!("Its case had {key} {then}, and production now has {now}."))
    } else if total(|run| run.disputed) > 0 {
        (ProposalKind::FalsePass, "An auditor would have failed a trial that its graders passed.".into())
    } else if let Some(run) = task.runs.last().filter(|run| run.after_unknown_read > 0) {
        let (failed, trials) = (run.after_unknown_read, run.trials);
        (
            ProposalKind::FixturesMissing,
            format!("{failed} of its last {trials} trials failed after a read with no recorded result."),
        )
    } else if task.runs.len() >= needed && total(|run| run.passed) == 0 {
        let (trials, runs) = (total(TaskRun::graded), task.runs.len());
        (
            ProposalKind::NeverPasses,
            format!("None of its {trials} trials in {runs} runs has passed, so the task may be at fault."),
        )
    } else if task.suite == Suite::Capability && steady >= needed {
        (ProposalKind::Graduate, format!("Every trial of its last {steady} runs has passed."))
    } else {
        return None;
    };
    let cause = new_policy.filter(|_| kind == ProposalKind::PolicyChanged).map_or("", |(_, _, now)| now);
    Some(Proposal {
        key: key(kind, &[&task.id, &task.version.to_string(), cause]),
        kind,
        agent: task.agent.clone(),
        task_id: Some(task.id.clone()),
        task_version: Some(task.version),
        reason,
    })
}

/// A regression suite is meant to pass in full, so only a capability suite can be saturated.
pub fn for_suite(size: &SuiteSize, tasks: &[&ApprovedTask], settings: &Settings) -> Option<Proposal> {
    let is_measured =
        size.suite == Suite::Capability && size.tasks_run == size.tasks && size.tasks >= LEAST_TO_SATURATE;
    let rate = size.pass_rate.filter(|&rate| is_measured && rate >= settings.saturation)?;
    Some(Proposal {
        key: key(ProposalKind::Saturated, &tasks.iter().map(|task| task.id.as_str()).collect::<Vec<_>>()),
        kind: ProposalKind::Saturated,
        agent: size.agent.clone(),
        task_id: None,
        task_version: None,
        reason: format!(
            "The {} capability tasks pass {} of the time, so they no longer show progress.",
            size.tasks,
            percent(rate)
        ),
    })
}

fn key(kind: ProposalKind, subject: &[&str]) -> String {
    format!("{kind}-{}", &blake3::hash(subject.join("\n").as_bytes()).to_hex()[..10])
}
