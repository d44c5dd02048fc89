//! Reading tasks.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use pawl_schemas::task::{Edits, Proof, Status, Suite, Task, TaskSummary};
use schemars::JsonSchema;
use serde::Serialize;

use super::word;
use crate::query::{Query, from_json, query, time};
use crate::{Result, Store};

/// Tasks are large, so they are read a page at a time.
const PAGE: i64 = 128;

/// One version of a task, and where the task stands now.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct StoredTask {
    pub summary: TaskSummary,
    pub task: Task,
    pub edits: Edits,
    /// Who made this version, unless Pawl did.
    pub author: Option<String>,
    pub approval: Option<Decision>,
    pub rejection: Option<Decision>,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Decision {
    pub by: String,
    pub at: DateTime<Utc>,
    pub reason: Option<String>,
}

/// Each field that is set narrows the list.
#[derive(Debug, Clone, Default)]
pub struct TaskFilter {
    pub ids: Option<Vec<String>>,
    pub case_id: Option<String>,
    pub agent: Option<String>,
    pub status: Option<Status>,
    pub suite: Option<Suite>,
    pub duplicate_of: Option<String>,
}

/// The tasks that await review.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, JsonSchema)]
pub struct TaskQueue {
    pub size: i64,
    pub oldest: Option<DateTime<Utc>>,
}

#[derive(sqlx::FromRow)]
struct SummaryRow {
    id: String,
    case_id: String,
    agent: String,
    role: String,
    status: String,
    suite: String,
    split: String,
    version: i64,
    approved_version: Option<i64>,
    first_wrong_step: Option<i64>,
    stage: Option<String>,
    mode: Option<String>,
    proof: String,
    duplicate_of: Option<String>,
    duplicates: i64,
    control_id: Option<String>,
}

impl SummaryRow {
    fn read(self) -> Result<TaskSummary> {
        let Proof { checks } = from_json(&self.proof, "task")?;
        let mut needs: Vec<String> =
            checks.iter().filter(|check| !check.holds).map(|check| check.detail.clone()).collect();
        needs.dedup();
        Ok(TaskSummary {
            id: self.id,
            case_id: self.case_id,
            agent: self.agent,
            role: word(&self.role)?,
            status: word(&self.status)?,
            suite: word(&self.suite)?,
            split: word(&self.split)?,
            version: self.version,
            approved_version: self.approved_version,
            first_wrong_step: self.first_wrong_step.map(|step| step as usize),
            stage: self.stage.as_deref().map(word).transpose()?,
            mode: self.mode.as_deref().map(word).transpose()?,
            checks: checks.iter().map(|check| (check.name, check.holds)).collect(),
            needs,
            duplicate_of: self.duplicate_of,
            duplicates: self.duplicates,
            control_id: self.control_id,
        })
    }
}

#[derive(sqlx::FromRow)]
struct VersionRow {
    body: String,
    edits: String,
    author: Option<String>,
    approved_by: Option<String>,
    approved_at: Option<i64>,
    rejected_by: Option<String>,
    rejected_at: Option<i64>,
    reason: Option<String>,
}

impl Store {
    /// The newest version.
    pub async fn task(&self, id: &str) -> Result<Option<StoredTask>> {
        self.read_task(id, None).await
    }

    pub async fn task_version(&self, id: &str, version: i64) -> Result<Option<StoredTask>> {
        self.read_task(id, Some(version)).await
    }

    async fn read_task(&self, id: &str, version: Option<i64>) -> Result<Option<StoredTask>> {
        let filter = TaskFilter { ids: Some(vec![id.into()]), ..Default::default() };
        let Some(summary) = self.task_summaries(&filter).await?.pop() else { return Ok(None) };
        let select = query("SELECT * FROM task_versions WHERE task_id = $1 AND version = $2");
        let row: Option<VersionRow> =
            select.bind(id).bind(version.unwrap_or(summary.version)).optional(self).await?;
        let Some(row) = row else { return Ok(None) };
        let decision = |by: Option<String>, at: Option<i64>, reason| {
            by.zip(at).map(|(by, at)| time(at).map(|at| Decision { by, at, reason })).transpose()
        };
        Ok(Some(StoredTask {
            summary,
            task: from_json(&row.body, "task")?,
            edits: from_json(&row.edits, "task")?,
            author: row.author,
            approval: decision(row.approved_by, row.approved_at, None)?,
            rejection: decision(row.rejected_by, row.rejected_at, row.reason)?,
        }))
    }

    /// In order of case id.
    pub async fn task_summaries(&self, filter: &TaskFilter) -> Result<Vec<TaskSummary>> {
        let mut select = query(
            "SELECT id, case_id, agent, role, status, suite, split, version, approved_version, first_wrong_step,
                    stage, mode, proof, duplicate_of, control_id,
                    (SELECT COUNT(*) FROM tasks d WHERE d.duplicate_of = t.id) AS duplicates
             FROM tasks t WHERE TRUE",
        );
        if let Some(ids) = &filter.ids {
            select = select.push(" AND id = ANY(").push_bind(ids.clone()).push(")");
        }
        let conditions = [
            (" AND case_id = ", filter.case_id.as_deref()),
            (" AND agent = ", filter.agent.as_deref()),
            (" AND status = ", filter.status.map(Into::into)),
            (" AND suite = ", filter.suite.map(Into::into)),
            (" AND duplicate_of = ", filter.duplicate_of.as_deref()),
        ];
        for (condition, value) in conditions.into_iter().filter(|(_, value)| value.is_some()) {
            select = select.push(condition).push_bind(value);
        }
        let rows: Vec<SummaryRow> = select.push(" ORDER BY case_id, role").all(self).await?;
        rows.into_iter().map(SummaryRow::read).collect()
    }

    /// The next page of approved versions in order of task id: start with `""`, and stop at an empty page.
    pub async fn approved_tasks_after(&self, id: &str) -> Result<Vec<Task>> {
        let select = approved("SELECT v.body").push("t.id > $1 ORDER BY t.id LIMIT $2").bind(id).bind(PAGE);
        select.all::<(String,)>(self).await?.iter().map(|(body,)| from_json(body, "task")).collect()
    }

    /// The cases of an agent's approved failure tasks in one suite.
    pub async fn approved_case_ids(&self, agent: &str, suite: Suite) -> Result<Vec<String>> {
        let select = approved("SELECT t.case_id")
            .push("t.agent = $1 AND v.suite = $2 AND t.role = 'failure' ORDER BY 1");
        let rows: Vec<(String,)> = select.bind(agent).bind(<&str>::from(suite)).all(self).await?;
        Ok(rows.into_iter().map(|(id,)| id).collect())
    }

    pub async fn task_ids_of_cases(&self, case_ids: Vec<String>) -> Result<Vec<String>> {
        let select = query("SELECT id FROM tasks WHERE case_id = ANY($1) ORDER BY id").bind(case_ids);
        Ok(select.all(self).await?.into_iter().map(|(id,)| id).collect())
    }

    /// A status that no task has is left out.
    pub async fn task_counts(&self) -> Result<BTreeMap<Status, i64>> {
        let rows: Vec<(String, i64)> =
            query("SELECT status, COUNT(*) FROM tasks GROUP BY status").all(self).await?;
        rows.into_iter().map(|(status, count)| Ok((word(&status)?, count))).collect()
    }

    pub async fn task_queue(&self) -> Result<TaskQueue> {
        let select = query("SELECT COUNT(*), MIN(queued_at) FROM tasks WHERE status = 'awaiting_review'");
        let (size, oldest): (i64, Option<i64>) = select.one(self).await?;
        Ok(TaskQueue { size, oldest: oldest.map(time).transpose()? })
    }
}

fn approved(select: &'static str) -> Query {
    query(select).push(
        " FROM tasks t JOIN task_versions v ON v.task_id = t.id AND v.version = t.approved_version WHERE ",
    )
}
