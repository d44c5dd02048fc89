//! The builder's work queue, and the writing of drafts.
//!
//! Building takes no lock. A draft is written on condition that neither its case nor its task has moved since
//! they were read.

use chrono::{DateTime, Utc};
use pawl_redact::Redacted;
use pawl_schemas::task::{Edits, Split, Status, Suite, Task, TaskRole, TaskText};
use pawl_schemas::{Case, Judgement};

use super::word;
use crate::query::{Transaction, query, to_json};
use crate::{Result, Store};

/// How many of the newest tasks with one signature a draft is compared with.
const COMPARED: i64 = 1000;

/// What drafting needs to know of an existing task.
#[derive(Debug, Clone, PartialEq)]
pub struct Standing {
    pub version: i64,
    pub status: Status,
    pub withdrawn: bool,
    pub signature: String,
}

/// A version ready to be written.
pub struct Draft {
    /// Its text is replaced by `text`.
    pub task: Task,
    pub text: Redacted<TaskText>,
    pub edits: Redacted<Edits>,
    pub author: Option<String>,
    /// The revision and judgement of the case that it was built from.
    pub case: (i64, Judgement),
    /// The task as it was read. A draft that keeps its version number changes only where the task stands.
    pub base: Option<Standing>,
    pub signature: String,
    pub sketch: Vec<u8>,
    pub duplicate_of: Option<String>,
    /// When to build it again, because a language model was down.
    pub retry_at: Option<DateTime<Utc>>,
}

impl Draft {
    pub fn status(&self) -> Status {
        match self.duplicate_of {
            Some(_) => Status::Duplicate,
            None if self.task.proof.holds() => Status::AwaitingReview,
            None => Status::NeedsWork,
        }
    }
}

/// A task that others may be near-duplicates of.
#[derive(Debug, Clone, PartialEq)]
pub struct Representative {
    pub id: String,
    pub sketch: Vec<u8>,
    pub split: Split,
}

impl Store {
    /// Cases whose tasks are missing or stale, after `after` in order of id. Every branch runs on a small index.
    pub async fn cases_to_draft(
        &self,
        after: &str,
        retries_due: DateTime<Utc>,
        limit: usize,
    ) -> Result<Vec<String>> {
        let select = query(
            "SELECT id FROM (
                 SELECT id FROM cases
                 WHERE has_transcript AND judgement IN ('confirmed', 'right') AND drafted_revision < revision AND id > $1
                 ORDER BY id LIMIT $3
             ) AS judged
             UNION
             SELECT c.id FROM cases c WHERE c.has_transcript AND c.id > $1 AND c.id IN (
                 SELECT t.case_id FROM tasks t
                 WHERE t.role = 'control' AND (SELECT drafted_revision < revision FROM cases WHERE id = t.case_id)
                 UNION ALL SELECT case_id FROM tasks WHERE status = 'duplicate' AND duplicate_of IS NULL
                 UNION ALL SELECT case_id FROM tasks WHERE retry_at <= $2
             )
             ORDER BY 1 LIMIT $3",
        );
        let rows: Vec<(String,)> = select.bind(after).bind(retries_due).bind(limit as i64).all(self).await?;
        Ok(rows.into_iter().map(|(id,)| id).collect())
    }

    pub async fn task_standing(&self, id: &str) -> Result<Option<Standing>> {
        let select = query("SELECT version, status, withdrawn, signature FROM tasks WHERE id = $1").bind(id);
        let row: Option<(i64, String, bool, String)> = select.optional(self).await?;
        row.map(|(version, status, withdrawn, signature)| {
            Ok(Standing { version, status: word(&status)?, withdrawn, signature })
        })
        .transpose()
    }

    /// The suite that a confirmed finding gave the case.
    pub async fn case_suite(&self, case_id: &str) -> Result<Option<Suite>> {
        let select = query("SELECT suite FROM case_suites WHERE case_id = $1").bind(case_id);
        select.optional::<(String,)>(self).await?.map(|(suite,)| word(&suite)).transpose()
    }

    pub async fn representatives(&self, signature: &str) -> Result<Vec<Representative>> {
        let select = query(
            "SELECT id, sketch, split FROM tasks WHERE signature = $1 AND status <> 'duplicate' AND NOT withdrawn
             ORDER BY queued_at DESC LIMIT $2",
        );
        let rows: Vec<(String, Vec<u8>, String)> = select.bind(signature).bind(COMPARED).all(self).await?;
        rows.into_iter()
            .map(|(id, sketch, split)| Ok(Representative { id, sketch, split: word(&split)? }))
            .collect()
    }

    /// False when the case or the task changed meanwhile, and nothing was written.
    pub async fn save_draft(&self, draft: Draft) -> Result<bool> {
        let status = draft.status();
        let task = draft.task.with_text(draft.text.into_inner());
        let mut transaction = self.begin().await?;
        if !mark_drafted(&mut transaction, &task.source.case_id, draft.case, Some(task.role)).await? {
            return Ok(false);
        }
        let upsert = query(
            "INSERT INTO tasks (id, case_id, agent, role, split, version, status, suite, proof, queued_at,
                                signature, sketch, duplicate_of, retry_at)
             VALUES ($1, $2, $3, $4, $5, $6, $7, '', '', $8, $9, $10, (SELECT id FROM tasks WHERE id = $11), $12)
             ON CONFLICT (id) DO UPDATE SET
                 agent = excluded.agent, split = excluded.split, version = excluded.version, status = excluded.status,
                 queued_at = CASE WHEN tasks.status = excluded.status THEN tasks.queued_at ELSE excluded.queued_at END,
                 signature = excluded.signature, sketch = excluded.sketch, duplicate_of = excluded.duplicate_of,
                 retry_at = excluded.retry_at, withdrawn = FALSE
             WHERE tasks.version = $13 AND tasks.status = $14",
        );
        let upsert = (upsert.bind(&task.id).bind(&task.source.case_id).bind(&task.source.agent))
            .bind(<&str>::from(task.role))
            .bind(<&str>::from(task.split))
            .bind(task.version)
            .bind(<&str>::from(status))
            .bind(Utc::now())
            .bind(&draft.signature)
            .bind(draft.sketch)
            .bind(draft.duplicate_of)
            .bind(draft.retry_at)
            .bind(draft.base.as_ref().map(|base| base.version))
            .bind(draft.base.as_ref().map(|base| <&str>::from(base.status)));
        if upsert.run(&mut transaction).await? == 0 {
            return Ok(false);
        }
        summarise(&mut transaction, &task).await?;
        let insert = query(
            "INSERT INTO task_versions (task_id, version, suite, author, created_at, edits, body)
             VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING",
        );
        let insert = insert
            .bind(&task.id)
            .bind(task.version)
            .bind(<&str>::from(task.suite))
            .bind(draft.author.as_deref());
        insert
            .bind(Utc::now())
            .bind(to_json(&draft.edits))
            .bind(to_json(&task))
            .run(&mut transaction)
            .await?;
        // A person's edit is the one review of all its duplicates. A change in the case itself parts it from them.
        if draft.author.is_none() && draft.base.is_some_and(|base| base.signature != draft.signature) {
            query("UPDATE tasks SET duplicate_of = NULL WHERE duplicate_of = $1")
                .bind(&task.id)
                .run(&mut transaction)
                .await?;
        }
        transaction.commit().await?;
        Ok(true)
    }

    /// Records that `case` needs no new draft. Its undecided tasks of any role but `wanted` are withdrawn.
    pub async fn skip_draft(&self, case: &Case, wanted: Option<TaskRole>) -> Result<()> {
        let mut transaction = self.begin().await?;
        mark_drafted(&mut transaction, &case.event.id, (case.revision, case.judgement), wanted).await?;
        transaction.commit().await
    }
}

/// False when the case has changed. Otherwise its row stays locked, so it cannot until the transaction ends.
async fn mark_drafted(
    transaction: &mut Transaction,
    case_id: &str,
    (revision, judgement): (i64, Judgement),
    wanted: Option<TaskRole>,
) -> Result<bool> {
    let mark = query(
        "UPDATE cases SET drafted_revision = revision WHERE id = $1 AND revision = $2 AND judgement = $3",
    );
    let current =
        mark.bind(case_id).bind(revision).bind(<&str>::from(judgement)).run(&mut *transaction).await? == 1;
    if current {
        withdraw(transaction, vec![case_id.into()], wanted).await?;
    }
    Ok(current)
}

/// Withdraws these cases' undecided tasks, except those of the `wanted` role.
pub(super) async fn withdraw(
    transaction: &mut Transaction,
    case_ids: Vec<String>,
    wanted: Option<TaskRole>,
) -> Result<()> {
    let update = query(
        "UPDATE tasks SET status = 'rejected', withdrawn = TRUE, duplicate_of = NULL, retry_at = NULL
         WHERE case_id = ANY($1) AND role <> $2 AND status NOT IN ('approved', 'rejected') RETURNING id",
    );
    let withdrawn: Vec<(String,)> =
        update.bind(case_ids).bind(wanted.map_or("", Into::into)).all(&mut *transaction).await?;
    if !withdrawn.is_empty() {
        let ids: Vec<String> = withdrawn.into_iter().map(|(id,)| id).collect();
        for unlink in [
            "UPDATE tasks SET duplicate_of = NULL WHERE duplicate_of = ANY($1)",
            "UPDATE tasks SET control_id = NULL, pair_at = 0 WHERE control_id = ANY($1)",
        ] {
            query(unlink).bind(ids.clone()).run(&mut *transaction).await?;
        }
    }
    Ok(())
}

/// Copies what lists show into the task's row, if this is its newest version.
pub(super) async fn summarise(transaction: &mut Transaction, task: &Task) -> Result<()> {
    let diagnosis = task.diagnosis.as_ref();
    let update = query(
        "UPDATE tasks SET suite = $1, first_wrong_step = $2, stage = $3, mode = $4, proof = $5 WHERE id = $6 AND version = $7",
    );
    (update.bind(<&str>::from(task.suite)))
        .bind(diagnosis.map(|found| found.step as i64))
        .bind(diagnosis.map(|found| <&str>::from(found.stage)))
        .bind(diagnosis.and_then(|found| found.mode).map(<&str>::from))
        .bind(to_json(&task.proof))
        .bind(&task.id)
        .bind(task.version)
        .run(transaction)
        .await
        .map(drop)
}
