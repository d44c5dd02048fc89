//! People's decisions on cases, findings, tools and tasks.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use pawl_redact::Redacted;
use pawl_schemas::Judgement;
use pawl_schemas::task::{Access, Suite, Task, TaskRole};

use super::drafts::withdraw;
use super::word;
use crate::query::{Transaction, from_json, query, time, to_json};
use crate::{Result, Store};

#[derive(Debug, Clone, PartialEq, serde::Serialize, schemars::JsonSchema)]
pub struct FindingDecision {
    /// False when it was dismissed.
    pub confirmed: bool,
    pub by: String,
    pub at: DateTime<Utc>,
}

impl Store {
    /// Judges cases, and withdraws the drafts that this makes pointless. If some do not exist it changes nothing,
    /// and gives their ids.
    pub async fn judge_cases(&self, ids: Vec<String>, judgement: Judgement) -> Result<Vec<String>> {
        let mut transaction = self.begin().await?;
        let update =
            query("UPDATE cases SET decision = $1, drafted_revision = 0 WHERE id = ANY($2) RETURNING id");
        let found: Vec<(String,)> =
            update.bind(<&str>::from(judgement)).bind(ids.clone()).all(&mut transaction).await?;
        let unknown = absent(&ids, found);
        if unknown.is_empty() {
            let wanted = match judgement {
                Judgement::Confirmed => Some(TaskRole::Failure),
                Judgement::Right => Some(TaskRole::Control),
                Judgement::Unreviewed | Judgement::Dismissed => None,
            };
            withdraw(&mut transaction, ids, wanted).await?;
            transaction.commit().await?;
        }
        Ok(unknown)
    }

    /// Sets or clears the failure mode that reports show for these cases. Unknown ids are treated as in
    /// [`Store::judge_cases`].
    pub async fn tag_cases(&self, ids: Vec<String>, tag: Option<Redacted<String>>) -> Result<Vec<String>> {
        let mut transaction = self.begin().await?;
        let update = query("UPDATE cases SET mode_tag = $1 WHERE id = ANY($2) RETURNING id");
        let found =
            update.bind(tag.map(Redacted::into_inner)).bind(ids.clone()).all(&mut transaction).await?;
        let unknown = absent(&ids, found);
        if unknown.is_empty() {
            transaction.commit().await?;
        }
        Ok(unknown)
    }

    /// Sends these cases' tasks to `suite`, both the undecided ones and those to come.
    pub async fn set_case_suites(&self, ids: Vec<String>, suite: Suite) -> Result<()> {
        let mut transaction = self.begin().await?;
        query("UPDATE cases SET drafted_revision = 0 WHERE id = ANY($1)")
            .bind(ids.clone())
            .run(&mut transaction)
            .await?;
        let upsert = query(
            "INSERT INTO case_suites (case_id, suite) SELECT id, $1 FROM cases WHERE id = ANY($2)
             ON CONFLICT (case_id) DO UPDATE SET suite = excluded.suite",
        );
        upsert.bind(<&str>::from(suite)).bind(ids).run(&mut transaction).await?;
        transaction.commit().await
    }

    pub async fn decide_finding(&self, key: &str, confirmed: bool, by: &str) -> Result<()> {
        let upsert = query(
            "INSERT INTO finding_decisions (key, confirmed, decided_by, decided_at) VALUES ($1, $2, $3, $4)
             ON CONFLICT (key) DO UPDATE SET
                 confirmed = excluded.confirmed, decided_by = excluded.decided_by, decided_at = excluded.decided_at",
        );
        upsert.bind(key).bind(confirmed).bind(by).bind(Utc::now()).run(self).await.map(drop)
    }

    /// Those of these findings that have been decided, by key.
    pub async fn finding_decisions(&self, keys: Vec<String>) -> Result<BTreeMap<String, FindingDecision>> {
        let select =
            query("SELECT key, confirmed, decided_by, decided_at FROM finding_decisions WHERE key = ANY($1)");
        let rows: Vec<(String, bool, String, i64)> = select.bind(keys).all(self).await?;
        rows.into_iter()
            .map(|(key, confirmed, by, at)| Ok((key, FindingDecision { confirmed, by, at: time(at)? })))
            .collect()
    }

    /// Reviewers' corrections for an agent's tools.
    pub async fn tool_access(&self, agent: &str) -> Result<BTreeMap<String, Access>> {
        let select = query("SELECT tool, access FROM tool_access WHERE agent = $1").bind(agent);
        let rows: Vec<(String, String)> = select.all(self).await?;
        rows.into_iter().map(|(tool, access)| Ok((tool, word(&access)?))).collect()
    }

    /// Records a correction, and queues the agent's undecided drafts to be rebuilt with it.
    pub async fn set_tool_access(&self, agent: &str, tool: &str, access: Access) -> Result<()> {
        let mut transaction = self.begin().await?;
        let upsert = query(
            "INSERT INTO tool_access (agent, tool, access) VALUES ($1, $2, $3)
             ON CONFLICT (agent, tool) DO UPDATE SET access = excluded.access",
        );
        upsert.bind(agent).bind(tool).bind(<&str>::from(access)).run(&mut transaction).await?;
        let requeue = query(
            "UPDATE cases SET drafted_revision = 0
             WHERE id IN (SELECT case_id FROM tasks WHERE agent = $1 AND status NOT IN ('approved', 'rejected'))",
        );
        requeue.bind(agent).run(&mut transaction).await?;
        transaction.commit().await
    }

    /// Queues every undecided draft if `settings`, a hash of what drafts are built with, is not the last one seen.
    pub async fn requeue_drafts_unless_built_with(&self, settings: &str) -> Result<()> {
        let mut transaction = self.begin().await?;
        let upsert = query(
            "INSERT INTO settings (name, value) VALUES ('task settings', $1)
             ON CONFLICT (name) DO UPDATE SET value = excluded.value WHERE settings.value <> excluded.value",
        );
        if upsert.bind(settings).run(&mut transaction).await? == 1 {
            let requeue = query(
                "UPDATE cases SET drafted_revision = 0
                 WHERE id IN (SELECT case_id FROM tasks WHERE status NOT IN ('approved', 'rejected'))",
            );
            requeue.run(&mut transaction).await?;
        }
        transaction.commit().await
    }

    /// Takes a rejected task's earlier approved version out of the exports. False when it has none.
    pub async fn unapprove_task(&self, id: &str) -> Result<bool> {
        let update = query(
            "UPDATE tasks SET approved_version = NULL WHERE id = $1 AND status = 'rejected' AND approved_version IS NOT NULL",
        );
        Ok(update.bind(id).run(self).await? == 1)
    }
}

/// False unless `version` is the newest and not rejected yet. Rejecting an approved version takes it out of
/// the exports; rejecting an edit of it leaves it in.
pub(crate) async fn reject(
    transaction: &mut Transaction,
    id: &str,
    version: i64,
    by: &str,
    reason: Redacted<String>,
) -> Result<bool> {
    let update = query(
        "UPDATE tasks SET status = 'rejected', approved_version = NULLIF(approved_version, version),
                              duplicate_of = NULL, retry_at = NULL
             WHERE id = $1 AND version = $2 AND status <> 'rejected'",
    );
    if update.bind(id).bind(version).run(&mut *transaction).await? == 0 {
        return Ok(false);
    }
    let sign = query(
        "UPDATE task_versions SET rejected_by = $1, rejected_at = $2, reason = $3 WHERE task_id = $4 AND version = $5",
    );
    sign.bind(by)
        .bind(Utc::now())
        .bind(reason.into_inner())
        .bind(id)
        .bind(version)
        .run(&mut *transaction)
        .await?;
    let unpair = query(
        "UPDATE tasks SET control_id = NULL, pair_at = 0
             WHERE control_id = (SELECT id FROM tasks WHERE id = $1 AND approved_version IS NULL)",
    );
    unpair.bind(id).run(&mut *transaction).await?;
    Ok(true)
}

/// False unless `version` is the newest and awaits review. The task keeps its case's request type as of now.
pub(crate) async fn approve(transaction: &mut Transaction, id: &str, version: i64, by: &str) -> Result<bool> {
    // Taking the case's row first keeps a rescan from changing the body between the read and the write below.
    let lock =
        query("UPDATE cases SET revision = revision WHERE id = (SELECT case_id FROM tasks WHERE id = $1)");
    lock.bind(id).run(&mut *transaction).await?;
    let update = query(
        "UPDATE tasks SET status = 'approved', approved_version = version, retry_at = NULL
             WHERE id = $1 AND version = $2 AND status = 'awaiting_review'",
    );
    if update.bind(id).bind(version).run(&mut *transaction).await? == 0 {
        return Ok(false);
    }
    let select = query(
        "SELECT v.body, (SELECT type_id FROM case_types WHERE case_id = t.case_id)
             FROM tasks t JOIN task_versions v ON v.task_id = t.id AND v.version = t.version WHERE t.id = $1",
    );
    let (body, type_id): (String, Option<String>) = select.bind(id).one(&mut *transaction).await?;
    let mut task: Task = from_json(&body, "task")?;
    task.source.request_type = type_id.or(task.source.request_type);
    let sign = query(
        "UPDATE task_versions SET approved_by = $1, approved_at = $2, body = $3 WHERE task_id = $4 AND version = $5",
    );
    sign.bind(by).bind(Utc::now()).bind(to_json(&task)).bind(id).bind(version).run(&mut *transaction).await?;
    Ok(true)
}

fn absent(ids: &[String], found: Vec<(String,)>) -> Vec<String> {
    let found: std::collections::HashSet<String> = found.into_iter().map(|(id,)| id).collect();
    ids.iter().filter(|id| !found.contains(*id)).cloned().collect()
}
