//! The loops of the analysis role. Each takes its work from the database, so a failure only delays it.

use std::time::Duration;

use chrono::Utc;
use metrics::counter;
use tokio::time::sleep;
use tracing::{error, info};

use crate::analysis::Analysis;
use crate::context::Context;

const SECOND: Duration = Duration::from_secs(1);
const LONGEST_WAIT_AFTER_FAILURE: Duration = Duration::from_secs(300);

/// Returns only when its settings are wrong.
pub async fn run(context: &Context) -> anyhow::Result<()> {
    let analysis = Analysis::new(context).await?;
    let (store, config) = (analysis.store, analysis.config);

    let analysing = repeat("analysis", 2 * SECOND, async || {
        while analysis.refresh().await? {}
        Ok(())
    });
    let retaining = repeat("retention", 3600 * SECOND, async || {
        let removed = store.apply_retention(&config.retention, Utc::now()).await?;
        if removed.thinned + removed.expired > 0 {
            info!(removed.thinned, removed.expired, "applied retention");
        }
        Ok(())
    });
    tokio::join!(analysing, retaining);
    Ok(())
}

/// Runs `job` for ever with `pause` between runs, and ever longer pauses while it fails.
async fn repeat(name: &'static str, pause: Duration, job: impl AsyncFn() -> anyhow::Result<()>) {
    let failures = counter!("pawl_stage_failures_total", "stage" => name);
    let mut wait_after_failure = SECOND;
    loop {
        match job().await {
            Ok(()) => {
                wait_after_failure = SECOND;
                sleep(pause).await;
            }
            Err(cause) => {
                failures.increment(1);
                error!("{name} failed, and will be tried again in {wait_after_failure:?}: {cause:#}");
                sleep(wait_after_failure).await;
                wait_after_failure = (2 * wait_after_failure).min(LONGEST_WAIT_AFTER_FAILURE);
            }
        }
    }
}
