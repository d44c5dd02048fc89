//! Verdicts on tasks. Each names the version that the person saw, and is refused if there is a newer one.

use pawl_builder::Builder;
use pawl_schemas::task::Status;
use pawl_store::Store;
use pawl_store::audit::{Act, Deed};
use pawl_store::queue::{NewReview, Reviewed, Ruling};
use schemars::JsonSchema;
use serde::Serialize;

use crate::tasks::find;
use crate::{Error, Result, Settings};

pub const MAX_REASON_CHARS: usize = 4000;

/// Where a task stands after a verdict.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, JsonSchema)]
pub struct Outcome {
    pub status: Status,
    /// How many people have approved this version.
    pub approvals: usize,
    pub quorum: usize,
}

/// Adds one person's approval. The task is approved once the version has its quorum.
pub async fn approve(
    builder: &Builder,
    settings: &Settings,
    id: &str,
    version: i64,
    by: &str,
) -> Result<Outcome> {
    let store = builder.store();
    // If the case has changed since the draft was built, this makes a new version, which nobody has seen.
    builder.draft_case(&find(store, id).await?.summary.case_id).await?;
    record(store, settings, review(id, version, Ruling::Approve, "", by)).await
}

/// One rejection is enough. Rejecting an approved version takes the task out of the exports; rejecting a later
/// edit leaves it in.
pub async fn reject(
    store: &Store,
    settings: &Settings,
    id: &str,
    version: i64,
    reason: &str,
    by: &str,
) -> Result<Outcome> {
    record(store, settings, review(id, version, Ruling::Reject, reason, by)).await
}

/// Holds a version back until it is edited, or this person gives another verdict.
pub async fn ask_for_changes(
    store: &Store,
    settings: &Settings,
    id: &str,
    version: i64,
    reason: &str,
    by: &str,
) -> Result<Outcome> {
    record(store, settings, review(id, version, Ruling::Changes, reason, by)).await
}

/// Takes a task out of the exports, whichever of its versions is in them.
pub async fn retire(store: &Store, id: &str, reason: &str, by: &str) -> Result<()> {
    let summary = find(store, id).await?.summary;
    if summary.status != Status::Rejected {
        let undrawn = Settings { second_review_percent: 0, ..Settings::default() };
        reject(store, &undrawn, id, summary.version, reason, by).await?;
    }
    if store.unapprove_task(id).await? {
        store.audit([Deed::new(by, Act::RejectedTask, id).with("its earlier approved version")]).await?;
    }
    Ok(())
}

fn review<'a>(
    task_id: &'a str,
    version: i64,
    verdict: Ruling,
    reason: &'a str,
    reviewer: &'a str,
) -> NewReview<'a> {
    NewReview { task_id, version, reviewer, verdict, reason: reason.trim(), quorum: 1, drawn: false }
}

async fn record(store: &Store, settings: &Settings, review: NewReview<'_>) -> Result<Outcome> {
    if review.verdict != Ruling::Approve && !(1..=MAX_REASON_CHARS).contains(&review.reason.chars().count()) {
        return Err(Error::Invalid(format!("give a reason, of at most {MAX_REASON_CHARS} characters")));
    }
    let (id, quorum) = (review.task_id, settings.quorum.get());
    find(store, id).await?;
    // Drawn only now, so that the first reviewer cannot know which of their verdicts will be checked.
    let drawn = rand::random_range(0..100) < settings.second_review_percent;
    Err(match store.record_review(&NewReview { quorum, drawn, ..review }).await? {
        Reviewed::Recorded(status, approvals) => return Ok(Outcome { status, approvals, quorum }),
        Reviewed::Outdated(newest) => Error::Changed(newest),
        Reviewed::ChangesAsked(reviewer) => Error::ChangesAsked(reviewer),
        Reviewed::Barred(Status::NeedsWork) => {
            Error::Unproven(find(store, id).await?.summary.needs.join(" "))
        }
        Reviewed::Barred(Status::Duplicate) => {
            Error::Duplicate(find(store, id).await?.summary.duplicate_of.unwrap_or_default())
        }
        Reviewed::Barred(decided) => Error::Decided(decided),
    })
}
