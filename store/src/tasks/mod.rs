//! Tasks and their versions, the decisions that lead to them, and the language model's cache and budget.
//!
//! A version's row never changes once it is decided, except when its case learns a personal value.

mod controls;
pub(crate) mod decisions;
mod drafts;
mod model;
mod reading;

use std::str::FromStr;

pub use controls::Unpaired;
pub use decisions::FindingDecision;
pub use drafts::{Draft, Representative, Standing};
use pawl_redact::Ledger;
use pawl_schemas::task::{Edits, Task};
pub use reading::{Decision, StoredTask, TaskFilter, TaskQueue};

use crate::query::{Transaction, from_json, query, to_json};
use crate::{Error, Result, Store};

/// An SQL condition on `c`, the `cases` table.
pub const HAS_APPROVED_TASK: &str =
    "EXISTS (SELECT 1 FROM tasks t WHERE t.case_id = c.id AND t.approved_version IS NOT NULL)";

/// Leaves of these cases' tasks only the approved versions, which stand alone.
pub(crate) async fn delete_unapproved(transaction: &mut Transaction, case_ids: Vec<String>) -> Result<()> {
    let statements = [
        "DELETE FROM model_answers WHERE case_id = ANY($1)",
        "DELETE FROM tasks WHERE case_id = ANY($1) AND approved_version IS NULL",
        "DELETE FROM task_versions WHERE EXISTS (
             SELECT 1 FROM tasks t WHERE t.id = task_id AND t.approved_version <> task_versions.version
         ) AND task_id IN (SELECT id FROM tasks WHERE case_id = ANY($1))",
    ];
    for statement in statements {
        query(statement).bind(case_ids.clone()).run(&mut *transaction).await?;
    }
    let edited = query(
        "UPDATE tasks SET version = approved_version, status = 'approved', withdrawn = FALSE, retry_at = NULL
         WHERE case_id = ANY($1) AND version <> approved_version RETURNING id",
    );
    for (id,) in edited.bind(case_ids).all::<(String,)>(&mut *transaction).await? {
        let select = query("SELECT body FROM task_versions WHERE task_id = $1").bind(id);
        let (body,): (String,) = select.one(&mut *transaction).await?;
        drafts::summarise(transaction, &from_json(&body, "task")?).await?;
    }
    Ok(())
}

impl Store {
    /// Replaces the values of `ledger` in every version of a case's tasks.
    pub(crate) async fn rescan_tasks(
        &self,
        transaction: &mut Transaction,
        case_id: &str,
        mut ledger: Ledger,
    ) -> Result<()> {
        query("DELETE FROM model_answers WHERE case_id = $1").bind(case_id).run(&mut *transaction).await?;
        let select = query(
            "SELECT v.body, v.edits, v.reason FROM tasks t JOIN task_versions v ON v.task_id = t.id WHERE t.case_id = $1",
        );
        let rows: Vec<(String, String, Option<String>)> = select.bind(case_id).all(&mut *transaction).await?;
        for (body, edits, reason) in rows {
            let (task, edits): (Task, Edits) = (from_json(&body, "task")?, from_json(&edits, "task")?);
            let (text, edits, reason) =
                self.redactor.rescan(case_id, &mut ledger, (task.text(), edits, reason))?.into_inner();
            let task = task.with_text(text);
            query("UPDATE task_versions SET body = $1, edits = $2, reason = $3 WHERE task_id = $4 AND version = $5")
                .bind(to_json(&task))
                .bind(to_json(&edits))
                .bind(reason)
                .bind(&task.id)
                .bind(task.version)
                .run(&mut *transaction)
                .await?;
            drafts::summarise(transaction, &task).await?;
        }
        Ok(())
    }
}

/// Reads one of the enums that are stored by name.
fn word<T: FromStr>(text: &str) -> Result<T> {
    text.parse().map_err(|_| Error::Corrupt("task"))
}
