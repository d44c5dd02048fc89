//! Keeps the stored tasks in step with their cases.

mod build;
mod controls;
mod model;

use std::sync::Arc;
use std::time::Duration;

use chrono::{DateTime, Days, Utc};
pub use model::grade_alone;
use pawl_models::language;
use pawl_schemas::task::{Edits, Status};
use pawl_store::Store;
use pawl_store::leases::Lease;
use serde::Serialize;
use tokio::sync::OnceCell;
use tokio::task::JoinSet;

use self::build::{Order, Step};
use crate::{Error, Result, Settings};

/// One worker drafts at a time, since each draft is compared with all before it.
const LEASE: &str = "draft";
const LEASE_TERM: Duration = Duration::from_secs(60);
const PAGE: usize = 16;
/// How often a case that keeps changing under the builder is tried, before it is left for the next round.
const ATTEMPTS: usize = 5;

/// Clones share their state.
#[derive(Clone)]
pub struct Builder {
    store: Store,
    settings: Arc<Settings>,
    model: Option<language::Client>,
    settings_noted: Arc<OnceCell<()>>,
}

/// What one round of drafting wrote.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Drafted {
    pub awaiting_review: usize,
    pub needs_work: usize,
    pub duplicate: usize,
    /// Controls among those awaiting review.
    pub controls: usize,
    /// Cases that could not be built; each is logged.
    pub failed: usize,
}

impl Drafted {
    pub fn total(&self) -> usize {
        self.awaiting_review + self.needs_work + self.duplicate
    }

    fn count(&mut self, status: Status) {
        match status {
            Status::AwaitingReview => self.awaiting_review += 1,
            Status::Duplicate => self.duplicate += 1,
            _ => self.needs_work += 1,
        }
    }
}

impl Builder {
    pub fn new(store: Store, settings: Settings, model: &language::Settings) -> Result<Self> {
        if settings.holdout_percent > 100 {
            return Err(Error::Invalid("tasks.holdout_percent must be from 0 to 100".into()));
        }
        Ok(Self {
            store,
            settings: Arc::new(settings),
            model: language::Client::new(model)?,
            settings_noted: Arc::default(),
        })
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    /// Drafts a task for each judged case that has none, rebuilds stale drafts, and finds controls. With nothing to
    /// do it only reads two small indexes, and while another worker is at it, it returns at once.
    pub async fn draft_all(&self) -> Result<Drafted> {
        Ok(self.round(Utc::now()).await?.unwrap_or_default())
    }

    /// As [`Builder::draft_all`], but waits for other workers, and retries now what was put off till later.
    pub async fn catch_up(&self) -> Result<Drafted> {
        loop {
            if let Some(drafted) = self.round(Utc::now() + Days::new(365)).await? {
                return Ok(drafted);
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    }

    /// Brings one case's task up to date.
    pub async fn draft_case(&self, case_id: &str) -> Result<()> {
        self.draft(case_id, &Order::Routine).await.map(drop)
    }

    /// Makes a new version of a task, with `edits` on top of the earlier ones. `version` is the one that was seen.
    pub async fn edit(&self, task_id: &str, version: i64, edits: Edits, author: &str) -> Result<()> {
        let stored = self.store.task(task_id).await?.ok_or(pawl_store::Error::NotFound("task"))?;
        let case_id = &stored.summary.case_id;
        // A person may paste from the raw record, which must get the case's stand-ins before anything is built on it.
        let edits = self.store.redact_for_case(case_id, edits).await?.into_inner();
        let order =
            Order::Edit { role: stored.task.role, version, edits: Box::new(edits), author: author.into() };
        self.draft(case_id, &order).await?.map(drop).ok_or(Error::Changed(stored.summary.version))
    }

    /// `None` when another worker holds the lease.
    async fn round(&self, due: DateTime<Utc>) -> Result<Option<Drafted>> {
        let note_settings = || async {
            let built_with =
                serde_json::json!([*self.settings, self.model.as_ref().map(language::Client::model)]);
            self.store
                .requeue_drafts_unless_built_with(&blake3::hash(built_with.to_string().as_bytes()).to_hex())
                .await
        };
        self.settings_noted.get_or_try_init(note_settings).await?;
        let is_idle = self.store.cases_to_draft("", due, 1).await?.is_empty()
            && (!self.settings.controls || self.store.unpaired_failures("", due, 1).await?.is_empty());
        if is_idle {
            return Ok(Some(Drafted::default()));
        }
        let Some(lease) = self.store.take_lease(LEASE, LEASE_TERM).await? else { return Ok(None) };
        // Losing the lease is safe, as every write is conditional; at worst a near-duplicate goes unnoticed.
        let drafted = tokio::select! {
            drafted = self.work(due) => drafted,
            Err(error) = self.hold(&lease) => Err(error),
        };
        self.store.release_lease(lease).await?;
        drafted.map(Some)
    }

    async fn hold(&self, lease: &Lease) -> Result<()> {
        loop {
            tokio::time::sleep(LEASE_TERM / 3).await;
            self.store.renew_lease(lease, LEASE_TERM).await?;
        }
    }

    async fn work(&self, due: DateTime<Utc>) -> Result<Drafted> {
        let mut drafted = Drafted::default();
        let mut page = self.store.cases_to_draft("", due, PAGE).await?;
        while let Some(last) = page.last().cloned() {
            // Built side by side, but written in order, so that the first of two near-duplicates always leads.
            let mut building = JoinSet::new();
            for case_id in page {
                let builder = self.clone();
                building.spawn(async move { (builder.build(&case_id, &Order::Routine).await, case_id) });
            }
            let mut built = building.join_all().await;
            built.sort_by(|a, b| a.1.cmp(&b.1));
            for (step, case_id) in built {
                match self.finish(step, &case_id).await {
                    Ok(status) => status.into_iter().for_each(|status| drafted.count(status)),
                    Err(Error::Store(pawl_store::Error::NotFound(_))) => {}
                    Err(error @ Error::Store(pawl_store::Error::Database(_))) => return Err(error),
                    Err(error) => {
                        // One bad case must not hold up the rest; it is tried again when it changes.
                        tracing::error!(case_id, "cannot draft a task: {error}");
                        drafted.failed += 1;
                        if let Ok(Some(case)) = self.store.case(&case_id).await {
                            self.store.skip_draft(&case, build::wanted_role(&case)).await?;
                        }
                    }
                }
            }
            page = self.store.cases_to_draft(&last, due, PAGE).await?;
        }
        if self.settings.controls {
            drafted.controls = self.pair_controls(due).await?;
            drafted.awaiting_review += drafted.controls;
        }
        Ok(drafted)
    }

    async fn finish(&self, step: Result<Step>, case_id: &str) -> Result<Option<Status>> {
        match self.save(step?, &Order::Routine).await? {
            Some(written) => Ok(written),
            None => self.draft(case_id, &Order::Routine).await,
        }
    }

    /// Gives the status of the version that it wrote, if it wrote one.
    async fn draft(&self, case_id: &str, order: &Order) -> Result<Option<Status>> {
        for _ in 0..ATTEMPTS {
            if let Some(written) = self.save(self.build(case_id, order).await?, order).await? {
                return Ok(written);
            }
        }
        Ok(None)
    }
}
