//! Claims, which keep the queue from giving one task to two people. A claim stops nobody who opens the task on
//! purpose: it is versions that keep people from overwriting each other.

use std::time::Duration;

use chrono::Utc;

use super::condition::{DRAWN, REVIEWED};
use super::lists::{List, SKIPPED_AT, awaiting_second_review, most_valuable_first, within};
use crate::query::{Query, Target, query};
use crate::{Result, Store};

/// A page renews its claim every minute while it is in view.
const TERM: Duration = Duration::from_mins(5);

/// Who has a task, as one reviewer sees it.
#[derive(Debug, Clone, Default, PartialEq, sqlx::FromRow)]
pub struct Claim {
    /// Someone else who has it on their screen.
    pub other: Option<String>,
    /// This reviewer was given it for a blind second review, which is still due.
    pub blind: bool,
}

impl Store {
    /// Claims the next task for `reviewer`: a second review that is due, or else the most valuable ready task.
    pub async fn claim_next(&self, reviewer: &str, even_skipped: bool) -> Result<Option<String>> {
        let free = || -> Query {
            let select = query("SELECT t.id, ").push(DRAWN).push(
                " FROM tasks t
                 WHERE NOT EXISTS (SELECT 1 FROM task_claims WHERE task_id = t.id AND reviewer <> $1 AND expires_at > $2)",
            );
            select.bind(reviewer).bind(Utc::now()).push(" AND ")
        };
        let unskipped = || free().push(SKIPPED_AT).push(" = 0 AND ");
        let oldest_first = |select: Query| awaiting_second_review(select).push(" ORDER BY t.queued_at");
        'search: loop {
            let searches = [
                Some(oldest_first(unskipped())),
                Some(most_valuable_first(within(
                    if even_skipped { free() } else { unskipped() },
                    List::Ready,
                ))),
                even_skipped.then(|| oldest_first(free())),
            ];
            for search in searches.into_iter().flatten() {
                if let Some((id, blind)) = search.push(" LIMIT 1").optional::<(String, bool)>(self).await? {
                    if self.take(&id, reviewer, blind).await? {
                        return Ok(Some(id));
                    }
                    continue 'search;
                }
            }
            return Ok(None);
        }
    }

    /// Claims a task or renews the claim, unless someone else has it.
    pub async fn claim_task(&self, id: &str, reviewer: &str) -> Result<()> {
        self.take(id, reviewer, false).await.map(drop)
    }

    pub async fn task_claim(&self, id: &str, reviewer: &str) -> Result<Claim> {
        claim_on(self, id, reviewer).await
    }

    /// Lets go of a task, and puts it last in this reviewer's queue.
    pub async fn skip_task(&self, id: &str, reviewer: &str) -> Result<()> {
        let skip = query(
            "INSERT INTO task_skips (task_id, reviewer, at) SELECT id, $2, $3 FROM tasks WHERE id = $1
             ON CONFLICT (task_id, reviewer) DO UPDATE SET at = excluded.at",
        );
        if skip.bind(id).bind(reviewer).bind(Utc::now()).run(self).await? == 0 {
            return Err(crate::Error::NotFound("task"));
        }
        release(self, id, reviewer).await
    }

    async fn take(&self, id: &str, reviewer: &str, blind: bool) -> Result<bool> {
        let take = query(
            "INSERT INTO task_claims (task_id, reviewer, blind, expires_at) SELECT id, $2, $3, $4 FROM tasks WHERE id = $1
             ON CONFLICT (task_id) DO UPDATE SET
                 blind = excluded.blind OR (task_claims.blind AND task_claims.reviewer = excluded.reviewer),
                 reviewer = excluded.reviewer, expires_at = excluded.expires_at
             WHERE task_claims.reviewer = excluded.reviewer OR task_claims.expires_at <= $5",
        );
        Ok(take
            .bind(id)
            .bind(reviewer)
            .bind(blind)
            .bind(Utc::now() + TERM)
            .bind(Utc::now())
            .run(self)
            .await?
            == 1)
    }
}

pub(super) async fn claim_on<'a>(on: impl Into<Target<'a>>, id: &str, reviewer: &str) -> Result<Claim> {
    let select = query(
        "SELECT CASE WHEN c.reviewer <> $1 AND c.expires_at > $3 THEN c.reviewer END AS other,
                c.reviewer = $1 AND c.blind AND NOT ",
    );
    let select = select.push(REVIEWED).push(" AND ").push(DRAWN);
    let select = select.push(" AS blind FROM task_claims c JOIN tasks t ON t.id = c.task_id WHERE t.id = $2");
    Ok(select.bind(reviewer).bind(id).bind(Utc::now()).optional(on).await?.unwrap_or_default())
}

pub(super) async fn release<'a>(on: impl Into<Target<'a>>, id: &str, reviewer: &str) -> Result<()> {
    query("DELETE FROM task_claims WHERE task_id = $1 AND reviewer = $2")
        .bind(id)
        .bind(reviewer)
        .run(on)
        .await
        .map(drop)
}
