//! Reviewers' verdicts on a version of a task, and what they add up to.

use chrono::{DateTime, Utc};
use pawl_redact::{Ledger, Redacted};
use pawl_schemas::task::Status;
use schemars::JsonSchema;
use serde::Serialize;

use super::claims::{claim_on, release};
use super::word;
use crate::audit::{Act, Deed};
use crate::query::{Target, Transaction, query, time};
use crate::tasks::decisions;
use crate::{Error, Result, Store};

pawl_schemas::word_enum! {
    pub enum Ruling {
        Approve,
        /// It cannot be approved until it is edited, or its reviewer thinks again.
        Changes,
        Reject,
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Review {
    pub version: i64,
    pub reviewer: String,
    pub verdict: Ruling,
    pub reason: Option<String>,
    pub at: DateTime<Utc>,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct TaskVersion {
    pub version: i64,
    /// Null when Pawl built it by itself.
    pub author: Option<String>,
    pub at: DateTime<Utc>,
}

pub struct NewReview<'a> {
    pub task_id: &'a str,
    /// The version that the reviewer saw.
    pub version: i64,
    pub reviewer: &'a str,
    pub verdict: Ruling,
    /// As typed; it is redacted here.
    pub reason: &'a str,
    /// How many people must approve a version.
    pub quorum: usize,
    /// If this is the version's first review, send it to a second reviewer.
    pub drawn: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Reviewed {
    /// With the task's status afterwards, and the approvals that the version has.
    Recorded(Status, usize),
    /// The task is at this other version by now.
    Outdated(i64),
    /// A task with this status cannot be given that verdict.
    Barred(Status),
    /// This other reviewer's request for changes stands in the way of approval.
    ChangesAsked(String),
}

impl Store {
    /// Records the verdict, its effect on the task and its audit entry, all or nothing.
    pub async fn record_review(&self, review: &NewReview<'_>) -> Result<Reviewed> {
        loop {
            let select = query(
                "SELECT c.id, c.revision FROM tasks t JOIN cases c ON c.id = t.case_id WHERE t.id = $1",
            );
            let (case_id, revision): (String, i64) =
                select.bind(review.task_id).optional(self).await?.ok_or(Error::NotFound("task"))?;
            let reason = self.redact_for_case(&case_id, review.reason.to_owned()).await?;
            let mut transaction = self.begin().await?;
            // The case's row makes reviews take turns. If the case has learnt a value, the reason is redacted again.
            let hold = query("UPDATE cases SET revision = revision WHERE id = $1 AND revision = $2");
            if hold.bind(&case_id).bind(revision).run(&mut transaction).await? == 1 {
                let reviewed = record(&mut transaction, review, reason).await?;
                transaction.commit().await?;
                return Ok(reviewed);
            }
        }
    }

    /// Of all versions, oldest first.
    pub async fn task_reviews(&self, task_id: &str) -> Result<Vec<Review>> {
        reviews_of(self, task_id).await
    }

    /// Oldest first.
    pub async fn task_versions(&self, task_id: &str) -> Result<Vec<TaskVersion>> {
        let select = query(
            "SELECT version, author, created_at FROM task_versions WHERE task_id = $1 ORDER BY version",
        );
        let rows: Vec<(i64, Option<String>, i64)> = select.bind(task_id).all(self).await?;
        rows.into_iter()
            .map(|(version, author, at)| Ok(TaskVersion { version, author, at: time(at)? }))
            .collect()
    }

    /// Replaces the values of `ledger` in the reasons that reviewers gave for a case's tasks.
    pub(crate) async fn rescan_reviews(
        &self,
        transaction: &mut Transaction,
        case_id: &str,
        mut ledger: Ledger,
    ) -> Result<()> {
        let select = query(
            "SELECT r.task_id, r.version, r.reviewer, r.reason FROM tasks t JOIN task_reviews r ON r.task_id = t.id
             WHERE t.case_id = $1 AND r.reason IS NOT NULL",
        );
        let rows: Vec<(String, i64, String, String)> = select.bind(case_id).all(&mut *transaction).await?;
        for (task_id, version, reviewer, reason) in rows {
            let reason = self.redactor.rescan(case_id, &mut ledger, reason)?.into_inner();
            let update = query(
                "UPDATE task_reviews SET reason = $4 WHERE task_id = $1 AND version = $2 AND reviewer = $3",
            );
            update.bind(task_id).bind(version).bind(reviewer).bind(reason).run(&mut *transaction).await?;
        }
        Ok(())
    }
}

async fn record(
    transaction: &mut Transaction,
    review: &NewReview<'_>,
    reason: Redacted<String>,
) -> Result<Reviewed> {
    let &NewReview { task_id, version, reviewer, verdict, quorum, .. } = review;
    let select = query("SELECT version, status FROM tasks WHERE id = $1").bind(task_id);
    let (newest, status): (i64, String) =
        select.optional(&mut *transaction).await?.ok_or(Error::NotFound("task"))?;
    let mut status: Status = word(&status)?;
    if newest != version {
        return Ok(Reviewed::Outdated(newest));
    }
    let mut others = reviews_of(&mut *transaction, task_id).await?;
    others.retain(|earlier| earlier.version == version);
    let is_first = others.is_empty();
    others.retain(|earlier| earlier.reviewer != reviewer);
    let objector =
        others.iter().find(|other| other.verdict == Ruling::Changes).filter(|_| verdict == Ruling::Approve);
    let is_open = status == Status::AwaitingReview;

    // A blind reviewer's verdict is always taken, since a refusal would give the first one away.
    let is_blind = claim_on(&mut *transaction, task_id, reviewer).await?.blind;
    let is_allowed = match verdict {
        Ruling::Approve => is_open,
        Ruling::Changes => is_open || status == Status::NeedsWork,
        Ruling::Reject => status != Status::Rejected,
    };
    match objector {
        _ if is_blind => {}
        _ if !is_allowed => return Ok(Reviewed::Barred(status)),
        Some(objector) => return Ok(Reviewed::ChangesAsked(objector.reviewer.clone())),
        None => {}
    }

    let (now, word) = (Utc::now(), <&str>::from(verdict));
    let about = |sql| query(sql).bind(task_id).bind(version).bind(reviewer).bind(word).bind(now);
    about(
        "INSERT INTO task_reviews (task_id, version, reviewer, verdict, at, reason) VALUES ($1, $2, $3, $4, $5, NULLIF($6, ''))
         ON CONFLICT (task_id, version, reviewer) DO UPDATE SET verdict = $4, at = $5, reason = excluded.reason",
    )
    .bind(&*reason)
    .run(&mut *transaction)
    .await?;
    if is_blind {
        about("UPDATE second_reviews SET second_reviewer = $3, second_verdict = $4, at = $5 WHERE task_id = $1 AND version = $2")
            .run(&mut *transaction)
            .await?;
    } else if is_first && is_open && review.drawn {
        about("INSERT INTO second_reviews (task_id, version, first_reviewer, first_verdict, at) VALUES ($1, $2, $3, $4, $5)")
            .run(&mut *transaction)
            .await?;
    }

    let mut approvers: Vec<&str> = others
        .iter()
        .filter(|other| other.verdict == Ruling::Approve)
        .map(|other| &*other.reviewer)
        .collect();
    approvers.extend((verdict == Ruling::Approve).then_some(reviewer));
    let is_carried = verdict == Ruling::Approve && objector.is_none() && approvers.len() >= quorum;
    if is_carried && decisions::approve(transaction, task_id, version, &approvers.join(", ")).await? {
        status = Status::Approved;
    }
    // A second opinion does not overturn a decision; it is shown as a disagreement.
    if verdict == Ruling::Reject
        && (is_open || !is_blind)
        && decisions::reject(transaction, task_id, version, reviewer, reason).await?
    {
        status = Status::Rejected;
    }

    release(&mut *transaction, task_id, reviewer).await?;
    let act = match verdict {
        Ruling::Approve => Act::ApprovedTask,
        Ruling::Changes => Act::AskedForChanges,
        Ruling::Reject => Act::RejectedTask,
    };
    let detail = format!("version {version}{}", if is_blind { ", blind" } else { "" });
    Deed::new(reviewer, act, task_id).with(detail).record(transaction).await?;
    Ok(Reviewed::Recorded(status, approvers.len()))
}

async fn reviews_of<'a>(on: impl Into<Target<'a>>, task_id: &str) -> Result<Vec<Review>> {
    let select = query(
        "SELECT version, reviewer, verdict, reason, at FROM task_reviews WHERE task_id = $1 ORDER BY at",
    );
    let rows: Vec<(i64, String, String, Option<String>, i64)> = select.bind(task_id).all(on).await?;
    rows.into_iter()
        .map(|(version, reviewer, verdict, reason, at)| {
            Ok(Review { version, reviewer, verdict: word(&verdict)?, reason, at: time(at)? })
        })
        .collect()
}
