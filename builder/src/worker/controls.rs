//! Pairs each failure with a case of the same type where the agent was right.

use std::time::Duration;

use chrono::{DateTime, Utc};
use pawl_schemas::task::{Status, TaskRole};
use pawl_store::request_types::Among;
use pawl_store::tasks::Unpaired;

use super::build::Order;
use super::{Builder, PAGE};
use crate::{Error, Result, task_id};

/// Each control is a review, so one serves several failures before another is drafted.
const FAILURES_PER_CONTROL: i64 = 4;
const CANDIDATES: usize = 5;
/// A failure is usually drafted before it has a type, so the first wait is short.
const UNTYPED_WAIT: Duration = Duration::from_secs(300);
const WAIT: Duration = Duration::from_secs(6 * 3600);

impl Builder {
    /// The same agent's successes of the same type as a case, nearest first.
    pub async fn successes_like(&self, case_id: &str) -> Result<Vec<String>> {
        let near = self.store.nearest_cases(case_id, Among::Successes, CANDIDATES).await?;
        let alike: Vec<String> =
            near.into_iter().filter(|case| case.same_type).map(|case| case.case_id).collect();
        Ok(if alike.is_empty() {
            self.store.successes_labelled_like(case_id, CANDIDATES).await?
        } else {
            alike
        })
    }

    /// Gives the number of controls that it drafted.
    pub(super) async fn pair_controls(&self, due: DateTime<Utc>) -> Result<usize> {
        let mut drafted = 0;
        let mut page = self.store.unpaired_failures("", due, PAGE).await?;
        while let Some(last) = page.last().map(|failure| failure.id.clone()) {
            for failure in page {
                let existing = self.store.existing_control(&failure).await?;
                let has_room = existing.as_ref().is_some_and(|(_, served)| *served < FAILURES_PER_CONTROL);
                let new = if has_room { None } else { self.new_control(&failure).await? };
                drafted += usize::from(new.is_some());
                let wait =
                    if self.store.case_type(&failure.case_id).await?.is_some() { WAIT } else { UNTYPED_WAIT };
                self.store
                    .pair(&failure.id, new.or(existing.map(|(id, _)| id)).as_deref(), Utc::now() + wait)
                    .await?;
            }
            page = self.store.unpaired_failures(&last, due, PAGE).await?;
        }
        Ok(drafted)
    }

    async fn new_control(&self, failure: &Unpaired) -> Result<Option<String>> {
        for case_id in self.successes_like(&failure.case_id).await? {
            match self.draft(&case_id, &Order::Control(failure.suite, failure.split)).await {
                Ok(Some(Status::AwaitingReview)) => return Ok(Some(task_id(&case_id, TaskRole::Control))),
                Err(error @ Error::Store(pawl_store::Error::Database(_))) => return Err(error),
                // Taken, unsound or erased meanwhile: the next one will do.
                _ => {}
            }
        }
        Ok(None)
    }
}
