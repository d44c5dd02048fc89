//! The queue's lists, and the order in which tasks are worth reviewing.

use chrono::{DateTime, Utc};
use pawl_schemas::task::Suite;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::condition::{CHANGES_ASKED, DRAWN, REVIEWED};
use crate::query::{Query, query, time};
use crate::{Result, Store};

pawl_schemas::word_enum! {
    #[derive(Default)]
    pub enum List {
        /// Proven, and waiting for this reviewer.
        #[default]
        Ready,
        /// Its proof fails, or someone asked for changes.
        NeedsWork,
        /// This reviewer approved it, and the quorum needs others.
        WithOthers,
        Approved,
        Rejected,
        Duplicate,
    }
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct QueueFilter {
    pub list: List,
    pub suite: Option<Suite>,
    /// How many tasks to pass over.
    pub offset: u32,
}

/// The approved tasks of one agent's suite.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema, sqlx::FromRow)]
pub struct SuiteTasks {
    pub agent: String,
    pub suite: String,
    pub tasks: i64,
    pub controls: i64,
    pub holdout: i64,
}

/// How many tasks each list has, for one reviewer.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, JsonSchema)]
pub struct QueueSize {
    pub ready: i64,
    pub needs_work: i64,
    pub with_others: i64,
    pub approved: i64,
    pub rejected: i64,
    pub duplicate: i64,
    /// Blind second reviews that this reviewer could give. They are in no list: only the queue hands them out.
    pub second_reviews: i64,
    /// Since when the longest-waiting ready task has waited.
    pub oldest: Option<DateTime<Utc>>,
}

/// A task's place in a list.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct QueuedTask {
    pub task_id: String,
    pub queued_at: DateTime<Utc>,
    /// A confirmed finding chose its case.
    pub from_finding: bool,
    /// No approved task has its request type yet.
    pub first_of_type: bool,
    /// Of its newest version.
    pub approvals: i64,
    pub changes_asked: bool,
    /// This reviewer skipped it, so it comes last.
    pub skipped: bool,
    /// Someone who has it on their screen.
    pub claimed_by: Option<String>,
}

const FROM_FINDING: &str = "EXISTS (SELECT 1 FROM case_suites f WHERE f.case_id = t.case_id)";
const FIRST_OF_TYPE: &str = "COALESCE((SELECT type_id FROM case_types WHERE case_id = t.case_id) NOT IN (
    SELECT y.type_id FROM tasks a JOIN case_types y ON y.case_id = a.case_id
    WHERE a.status = 'approved' AND a.role = 'failure' AND y.type_id IS NOT NULL), FALSE)";
const APPROVALS: &str = "(SELECT COUNT(*) FROM task_reviews r
    WHERE r.task_id = t.id AND r.version = t.version AND r.verdict = 'approve')";
pub(super) const SKIPPED_AT: &str =
    "COALESCE((SELECT at FROM task_skips k WHERE k.task_id = t.id AND k.reviewer = $1), 0)";

/// Adds the condition for `list`, with the reviewer as `$1`.
pub(super) fn within(select: Query, list: List) -> Query {
    let open = |select: Query| select.push("t.status = 'awaiting_review' AND NOT ").push(CHANGES_ASKED);
    match list {
        List::Ready => open(select).push(" AND NOT ").push(REVIEWED),
        List::WithOthers => open(select).push(" AND ").push(REVIEWED),
        List::NeedsWork => select
            .push("t.status IN ('needs_work', 'awaiting_review') AND (t.status = 'needs_work' OR ")
            .push(CHANGES_ASKED)
            .push(")"),
        List::Approved => select.push("t.status = 'approved'"),
        List::Rejected => select.push("t.status = 'rejected'"),
        List::Duplicate => select.push("t.status = 'duplicate'"),
    }
}

/// Skipped tasks last, and those that lack only a further approval first. Then by worth: the failures that a task
/// stands for, times 5 if a finding chose it, 3 if its type has no approved task, and 2 unless it is a control.
pub(super) fn most_valuable_first(select: Query) -> Query {
    (select.push(" ORDER BY ").push(SKIPPED_AT).push(", ").push(APPROVALS).push(" DESC, "))
        .push("(1 + (SELECT COUNT(*) FROM tasks d WHERE d.duplicate_of = t.id))")
        .push(" * CASE WHEN ")
        .push(FROM_FINDING)
        .push(" THEN 5 ELSE 1 END")
        .push(" * CASE WHEN ")
        .push(FIRST_OF_TYPE)
        .push(" THEN 3 ELSE 1 END")
        .push(" * CASE WHEN t.role = 'failure' THEN 2 ELSE 1 END DESC, t.queued_at, t.id")
}

/// The drawn tasks that `$1` has not reviewed.
pub(super) fn awaiting_second_review(select: Query) -> Query {
    select
        .push("t.id IN (SELECT task_id FROM second_reviews WHERE second_verdict IS NULL) AND ")
        .push(DRAWN)
        .push(" AND NOT ")
        .push(REVIEWED)
}

impl Store {
    pub async fn queue_size(&self, reviewer: &str) -> Result<QueueSize> {
        let ready = within(query("SELECT COUNT(*), MIN(t.queued_at) FROM tasks t WHERE "), List::Ready);
        let (ready, oldest): (i64, Option<i64>) = ready.bind(reviewer).one(self).await?;
        let mut counts = query("SELECT ");
        for list in [List::NeedsWork, List::WithOthers, List::Approved, List::Rejected, List::Duplicate] {
            counts = within(counts.push("(SELECT COUNT(*) FROM tasks t WHERE "), list).push("), ");
        }
        // A drawn task that is short of its quorum is among the ready ones.
        let second = counts
            .push("(SELECT COUNT(*) FROM tasks t WHERE (t.status <> 'awaiting_review' OR ")
            .push(CHANGES_ASKED);
        let counts = awaiting_second_review(second.push(") AND ")).push(")");
        let (needs_work, with_others, approved, rejected, duplicate, second_reviews) =
            counts.bind(reviewer).one(self).await?;
        let oldest = oldest.map(time).transpose()?;
        Ok(QueueSize {
            ready,
            needs_work,
            with_others,
            approved,
            rejected,
            duplicate,
            second_reviews,
            oldest,
        })
    }

    pub async fn suite_tasks(&self) -> Result<Vec<SuiteTasks>> {
        query(
            "SELECT t.agent, v.suite, COUNT(*) AS tasks, COUNT(*) FILTER (WHERE t.role = 'control') AS controls,
                    COUNT(*) FILTER (WHERE t.split = 'holdout') AS holdout
             FROM tasks t JOIN task_versions v ON v.task_id = t.id AND v.version = t.approved_version
             WHERE t.approved_version IS NOT NULL GROUP BY t.agent, v.suite ORDER BY t.agent, v.suite DESC",
        )
        .all(self)
        .await
    }

    /// Open tasks come most valuable first, the others newest first.
    pub async fn queued_tasks(
        &self,
        reviewer: &str,
        filter: QueueFilter,
        limit: u32,
    ) -> Result<Vec<QueuedTask>> {
        let QueueFilter { list, suite, offset } = filter;
        let page = query("SELECT t.id FROM tasks t WHERE ($2 IS NULL OR t.suite = $2) AND ");
        let page = within(page.bind(reviewer).bind(suite.map(<&str>::from)), list);
        let page = match list {
            List::Ready | List::NeedsWork => most_valuable_first(page),
            _ => page.push(" ORDER BY t.queued_at DESC, t.id"),
        };
        let page =
            page.push(" LIMIT ").push_bind(i64::from(limit)).push(" OFFSET ").push_bind(i64::from(offset));
        let ids: Vec<String> = page.all(self).await?.into_iter().map(|(id,)| id).collect();

        let mut select = query("SELECT t.id, t.queued_at, ");
        for column in [FROM_FINDING, FIRST_OF_TYPE, APPROVALS, CHANGES_ASKED, SKIPPED_AT] {
            select = select.push(column).push(", ");
        }
        let select = select.push(
            "(SELECT reviewer FROM task_claims WHERE task_id = t.id AND reviewer <> $1 AND expires_at > $2)
             FROM tasks t WHERE t.id = ANY($3)",
        );
        type Row = (String, i64, bool, bool, i64, bool, i64, Option<String>);
        let mut rows: Vec<Row> = select.bind(reviewer).bind(Utc::now()).bind(ids.clone()).all(self).await?;
        rows.sort_by_cached_key(|row| ids.iter().position(|id| *id == row.0));
        rows.into_iter()
            .map(
                |(
                    task_id,
                    queued_at,
                    from_finding,
                    first_of_type,
                    approvals,
                    changes_asked,
                    skipped_at,
                    claimed_by,
                )| {
                    let (queued_at, skipped) = (time(queued_at)?, skipped_at > 0);
                    Ok(QueuedTask {
                        task_id,
                        queued_at,
                        from_finding,
                        first_of_type,
                        approvals,
                        changes_asked,
                        skipped,
                        claimed_by,
                    })
                },
            )
            .collect()
    }
}
