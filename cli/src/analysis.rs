//! The stages from stored cases to a week's findings, in their order. `report`, `demo` and `serve` share it.

use chrono::Utc;
use pawl_drift::findings;
use pawl_drift::request_types::Worker;
use pawl_models::language::Client;
use pawl_schemas::Week;
use pawl_store::Store;
use pawl_store::reports::{DataStamp, WeekCheck};
use pawl_suite::health;

use crate::config::Config;
use crate::context::Context;
use crate::output;

pub struct Analysis<'a> {
    pub store: &'a Store,
    pub config: &'a Config,
    types: Worker,
}

impl<'a> Analysis<'a> {
    pub async fn new(context: &'a Context) -> anyhow::Result<Self> {
        let (store, config) = (context.store().await?, &context.config);
        let namer = Client::new(&config.language_model)?;
        let types = Worker::new(store.clone(), config.embedding.clone()).with_language_model(namer);
        Ok(Self { store, config, types })
    }

    /// Does the waiting work that no other worker has claimed. True when there was some.
    pub async fn refresh(&self) -> anyhow::Result<bool> {
        self.store.sample_successes(self.config.retention.successes_per_week.get()).await?;
        Ok(self.types.refresh().await?.analysed > 0)
    }

    /// Returns once every stored case is analysed, by this worker or another.
    pub async fn catch_up(&self) -> anyhow::Result<()> {
        self.store.sample_successes(self.config.retention.successes_per_week.get()).await?;
        let progress = output::counter("cases analysed");
        self.types.catch_up_with(|done| progress.set_position(done as u64)).await?;
        Ok(())
    }

    pub fn this_week(&self) -> Week {
        self.config.findings.week_containing(Utc::now())
    }

    /// The latest week that has cases and has begun.
    pub async fn latest_week(&self) -> anyhow::Result<Option<Week>> {
        let mut latest = None;
        for agent in self.store.agents().await? {
            latest = latest.max(self.store.case_span(&agent).await?.map(|(_, last)| last));
        }
        Ok(latest.map(|last| self.config.findings.week_containing(last).min(self.this_week())))
    }

    pub async fn has_cases(&self, week: Week) -> anyhow::Result<bool> {
        Ok(self.store.data_stamp(self.config.findings.bounds(week)).await?.cases > 0)
    }

    /// The stamp of all that a check of `week` reads.
    pub async fn data_stamp(&self, week: Week) -> anyhow::Result<DataStamp> {
        Ok(self.store.data_stamp(self.config.findings.period_read(week)).await?)
    }

    /// Analyses a week and records its findings. A finished week's report is published, and has a revision.
    pub async fn check(&self, week: Week) -> anyhow::Result<(WeekCheck, Option<i64>)> {
        let data = self.data_stamp(week).await?;
        self.catch_up().await?;
        let checked_at = Utc::now();
        let mut report = findings::report(self.store, &self.config.findings, week, checked_at).await?;
        let week_end = self.config.findings.bounds(week).end;
        report.suite_health = health::assess(self.store, &self.config.suite_health, week_end).await?;
        let publish = week < self.this_week() && !report.agents.is_empty();
        let mut check = WeekCheck { report, checked_at, data };
        let revision = self.store.record_check(&mut check, publish).await?;
        Ok((check, revision))
    }
}
