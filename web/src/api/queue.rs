//! The queue: its lists, who takes what next, and how well reviewers agree.

use pawl_review::agreement::{self, Agreement};
use pawl_schemas::task::TaskSummary;
use pawl_store::accounts::Role::{Reviewer, Viewer};
use pawl_store::queue::{QueueFilter, QueueSize, QueuedTask};
use pawl_store::tasks::TaskFilter;
use schemars::JsonSchema;
use serde::Serialize;

use super::Nothing;
use crate::Result;
use crate::routes::{Call, Route};

const PAGE: u32 = 50;

pub fn routes() -> Vec<Route> {
    vec![
        Route::api("GET /api/v1/queue", Viewer, "One of the queue's lists of tasks, 50 at a time", list),
        Route::api("POST /api/v1/queue/next", Reviewer, "Claim the next task that nobody else has", next),
        Route::api(
            "PUT /api/v1/tasks/{id}/claim",
            Reviewer,
            "Keep the queue from giving a task to others for five minutes",
            claim,
        ),
        Route::api(
            "POST /api/v1/tasks/{id}/skip",
            Reviewer,
            "Put a task last in your queue, and claim the next",
            skip,
        ),
        Route::api(
            "GET /api/v1/agreement",
            Viewer,
            "How far reviewers agree with each other and with the judge",
            agreement,
        ),
    ]
}

#[derive(Serialize, JsonSchema)]
pub struct QueuePage {
    pub size: QueueSize,
    pub quorum: usize,
    pub tasks: Vec<TaskLine>,
    /// Null on the last page.
    pub next_offset: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
pub struct TaskLine {
    pub summary: TaskSummary,
    pub place: QueuedTask,
    /// What the user asked for, cut short.
    pub request: String,
    /// Why the case was escalated or reworked, cut short.
    pub reason: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct NextTask {
    /// Null when nothing is left for you.
    task_id: Option<String>,
}

pub async fn list(Call { app, user, .. }: Call, filter: QueueFilter) -> Result<QueuePage> {
    let store = &app.store;
    let (size, mut places) =
        tokio::try_join!(store.queue_size(&user.name), store.queued_tasks(&user.name, filter, PAGE + 1))?;
    let next_offset = (places.len() > PAGE as usize).then(|| filter.offset.saturating_add(PAGE));
    places.truncate(PAGE as usize);
    let ids = Some(places.iter().map(|place| place.task_id.clone()).collect());
    let summaries = store.task_summaries(&TaskFilter { ids, ..Default::default() }).await?;
    let cases = store.case_lines(summaries.iter().map(|summary| summary.case_id.clone()).collect()).await?;
    let line = |place: QueuedTask| {
        let summary = summaries.iter().find(|summary| summary.id == place.task_id)?.clone();
        let case = cases.iter().find(|case| case.id == summary.case_id)?;
        Some(TaskLine { summary, place, request: case.request.clone(), reason: case.reason.clone() })
    };
    Ok(QueuePage {
        size,
        quorum: app.review.quorum.get(),
        tasks: places.into_iter().filter_map(line).collect(),
        next_offset,
    })
}

async fn next(Call { app, user, .. }: Call, _: Nothing) -> Result<NextTask> {
    Ok(NextTask { task_id: app.store.claim_next(&user.name, true).await? })
}

async fn claim(Call { app, user, id }: Call, _: Nothing) -> Result<Nothing> {
    app.store.claim_task(&id, &user.name).await?;
    Ok(Nothing {})
}

async fn skip(Call { app, user, id }: Call, _: Nothing) -> Result<NextTask> {
    app.store.skip_task(&id, &user.name).await?;
    Ok(NextTask { task_id: app.store.claim_next(&user.name, false).await? })
}

pub async fn agreement(call: Call, _: Nothing) -> Result<Agreement> {
    Ok(agreement::measure(&call.app.store).await?)
}
