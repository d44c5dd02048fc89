//! The stages from stored cases to a week's findings, in their order. `report`, `demo` and `serve` share it.

use pawl_drift::request_types::Worker;
use pawl_store::Store;

use crate::config::Config;
use crate::context::Context;

pub struct Analysis<'a> {
    pub store: &'a Store,
    pub config: &'a Config,
    types: Worker,
}

impl<'a> Analysis<'a> {
    pub async fn new(context: &'a Context) -> anyhow::Result<Self> {
        let (store, config) = (context.store().await?, &context.config);
        Ok(Self { store, config, types: Worker::new(store.clone(), config.embedding.clone()) })
    }

    /// Does the waiting work that no other worker has claimed. True when there was some.
    pub async fn refresh(&self) -> anyhow::Result<bool> {
        self.store.sample_successes(self.config.retention.successes_per_week.get()).await?;
        Ok(self.types.refresh().await?.analysed > 0)
    }
}
