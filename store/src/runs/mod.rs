//! Exports, runs and their trials, gate results, and what the suites' health is worked out from.

mod audits;
mod exports;
mod health;
mod trials;

use std::collections::BTreeMap;

pub use audits::AuditSample;
use chrono::{DateTime, Utc};
pub use exports::Export;
pub use health::{ApprovedTask, TaskRun, Traffic};
use pawl_schemas::run::{GateResult, Run};
use schemars::JsonSchema;
use serde::Serialize;

use crate::query::{from_json, query, time, to_json};
use crate::{Error, Result, Store};

/// How many runs, and how many gate results, a list holds.
const LISTED: i64 = 200;

/// A run, and how far it has come.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct RunRow {
    #[serde(flatten)]
    pub run: Run,
    /// These count trials.
    pub planned: i64,
    pub done: i64,
    pub passed: i64,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct KeptGate {
    pub id: i64,
    /// The runs' ids.
    pub baseline: String,
    pub candidate: String,
    pub made_at: DateTime<Utc>,
    pub result: GateResult,
}

impl Store {
    /// `tasks` gives the version of each task that it will try.
    pub async fn start_run(&self, run: &Run, tasks: &BTreeMap<String, i64>) -> Result<()> {
        let mut transaction = self.begin().await?;
        let insert = query(
            "INSERT INTO runs (id, started_at, holdout, body) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING",
        );
        let insert = insert.bind(&run.id).bind(run.started_at).bind(run.holdout);
        if insert.bind(to_json(run)).run(&mut transaction).await? == 0 {
            return Err(Error::Refused("a run has that name already"));
        }
        let rows = tasks.iter().map(|(id, &version)| [(&run.id).into(), id.into(), version.into()]).collect();
        transaction
            .insert::<(), 3>("INSERT INTO run_tasks (run_id, task_id, task_version)", rows, "")
            .await?;
        transaction.commit().await
    }

    pub async fn run(&self, id: &str) -> Result<Option<Run>> {
        let row: Option<(String,)> =
            query("SELECT body FROM runs WHERE id = $1").bind(id).optional(self).await?;
        row.map(|(body,)| from_json(&body, "run")).transpose()
    }

    /// The latest runs, newest first.
    pub async fn runs(&self) -> Result<Vec<RunRow>> {
        let select = query(
            "SELECT body, (SELECT COUNT(*) FROM run_tasks WHERE run_id = r.id),
                    (SELECT COUNT(*) FROM trials WHERE run_id = r.id),
                    (SELECT COUNT(*) FROM trials WHERE run_id = r.id AND class = 'pass')
             FROM (SELECT * FROM runs ORDER BY started_at DESC LIMIT $1) r ORDER BY started_at DESC",
        );
        let row = |(body, tasks, done, passed): (String, i64, i64, i64)| {
            let run: Run = from_json(&body, "run")?;
            Ok(RunRow { planned: tasks * run.trials as i64, done, passed, run })
        };
        select.bind(LISTED).all(self).await?.into_iter().map(row).collect()
    }

    /// Every run that had holdout tasks, newest first.
    pub async fn holdout_runs(&self) -> Result<Vec<Run>> {
        let select = query("SELECT body FROM runs WHERE holdout ORDER BY started_at DESC");
        select.all::<(String,)>(self).await?.iter().map(|(body,)| from_json(body, "run")).collect()
    }

    /// The version of each of a run's tasks, by id.
    pub async fn run_tasks(&self, run_id: &str) -> Result<BTreeMap<String, i64>> {
        let select = query("SELECT task_id, task_version FROM run_tasks WHERE run_id = $1").bind(run_id);
        Ok(select.all(self).await?.into_iter().collect())
    }

    /// Removes a run with its trials and gate results. One that used the holdout stays, as the record of that use.
    pub async fn delete_run(&self, id: &str) -> Result<()> {
        if self.run(id).await?.ok_or(Error::NotFound("run"))?.holdout {
            return Err(Error::Refused("a run of holdout tasks is kept, as the record of their use"));
        }
        query("DELETE FROM runs WHERE id = $1").bind(id).run(self).await.map(drop)
    }

    pub async fn keep_gate(&self, baseline: &str, candidate: &str, result: &GateResult) -> Result<()> {
        let insert = query("INSERT INTO gates (baseline, candidate, made_at, body) VALUES ($1, $2, $3, $4)");
        insert.bind(baseline).bind(candidate).bind(Utc::now()).bind(to_json(result)).run(self).await.map(drop)
    }

    /// The latest gate results, newest first.
    pub async fn gates(&self) -> Result<Vec<KeptGate>> {
        let select =
            query("SELECT id, baseline, candidate, made_at, body FROM gates ORDER BY id DESC LIMIT $1");
        let gate = |(id, baseline, candidate, at, body): (_, _, _, _, String)| {
            Ok(KeptGate {
                id,
                baseline,
                candidate,
                made_at: time(at)?,
                result: from_json(&body, "gate result")?,
            })
        };
        select.bind(LISTED).all(self).await?.into_iter().map(gate).collect()
    }

    /// The name of each task's request type as it is now, or else the producer's label, by task id.
    pub async fn task_type_names(&self, task_ids: Vec<String>) -> Result<BTreeMap<String, String>> {
        let select = query(
            "SELECT t.id, t.agent, y.type_id, c.request_type FROM tasks t JOIN cases c ON c.id = t.case_id
             LEFT JOIN case_types y ON y.case_id = t.case_id WHERE t.id = ANY($1)",
        );
        let rows: Vec<(String, String, Option<String>, Option<String>)> =
            select.bind(task_ids).all(self).await?;
        let (mut catalogues, mut names) = (BTreeMap::new(), BTreeMap::new());
        for (task_id, agent, type_id, label) in rows {
            if !catalogues.contains_key(&agent) {
                catalogues.insert(agent.clone(), self.catalogue(&agent).await?.types);
            }
            let entry = catalogues[&agent].iter().find(|entry| Some(&entry.id) == type_id.as_ref());
            names.extend(entry.map(|entry| entry.name.clone()).or(label).map(|name| (task_id, name)));
        }
        Ok(names)
    }
}
