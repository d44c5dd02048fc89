//! The queue's lists, and agreement.

use std::borrow::Borrow;

use askama::Template;
use pawl_report::wording;
use pawl_review::agreement::Agreement;
use pawl_schemas::task::{Status, TaskRole};
use pawl_store::accounts::Role::Viewer;
use pawl_store::queue::{List, QueueFilter, QueueSize};

use super::{Page, link};
use crate::Result;
use crate::api::Nothing;
use crate::api::queue::{self as api, QueuePage, TaskLine};
use crate::routes::{Call, Route};
use crate::view::format;

pub fn routes() -> Vec<Route> {
    vec![Route::page("/queue", Viewer, list), Route::page("/agreement", Viewer, agreement)]
}

#[derive(Template)]
#[template(path = "pages/queue.html")]
struct Queue {
    reviews: bool,
    query: QueueFilter,
    page: QueuePage,
}

impl Queue {
    fn more(&self) -> Option<String> {
        Some(link("/queue", QueueFilter { offset: self.page.next_offset?, ..self.query }))
    }
}

#[derive(Template)]
#[template(path = "pages/agreement.html")]
struct AgreementPage {
    reviews: bool,
    size: QueueSize,
    percent: u8,
    agreement: Agreement,
}

async fn list(call: Call, query: QueueFilter) -> Result<Page> {
    Page::new(
        "/queue",
        "Queue",
        Queue { reviews: call.user.reviews(), query, page: api::list(call, query).await? },
    )
}

async fn agreement(call: Call, input: Nothing) -> Result<Page> {
    let (reviews, percent) = (call.user.reviews(), call.app.review.second_review_percent);
    let size = call.app.store.queue_size(&call.user.name).await?;
    Page::new(
        "/queue",
        "Agreement",
        AgreementPage { reviews, size, percent, agreement: api::agreement(call, input).await? },
    )
}

fn tabs(size: &QueueSize) -> Vec<(List, &'static str, i64)> {
    let mut tabs = vec![
        (List::Ready, "Ready", size.ready),
        (List::NeedsWork, "Need work", size.needs_work),
        (List::WithOthers, "With others", size.with_others),
        (List::Approved, "Approved", size.approved),
        (List::Rejected, "Rejected", size.rejected),
        (List::Duplicate, "Duplicates", size.duplicate),
    ];
    // Only a quorum above one ever fills it.
    tabs.retain(|&(list, _, count)| list != List::WithOthers || count > 0);
    tabs
}

/// A task's second line: what it lacks, or else what went wrong.
fn gist(line: &TaskLine) -> String {
    let summary = &line.summary;
    match summary.needs.first() {
        Some(need) if summary.status == Status::NeedsWork => need.clone(),
        _ if summary.role == TaskRole::Control => "Control · the agent was right".into(),
        _ => [summary.mode.map(format::label), line.reason.clone()]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(" · "),
    }
}

fn share(part: impl Borrow<i64>, whole: impl Borrow<i64>) -> String {
    let (part, whole) = (*part.borrow() as f64, *whole.borrow() as f64);
    wording::optional_percent(&(whole > 0.0).then_some(part / whole))
}
