//! The loops of the analysis role. Each takes its work from the database, so a failure only delays it.

use std::time::Duration;

use chrono::Utc;
use metrics::counter;
use pawl_report::notify::Webhook;
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};
use tracing::{error, info};

use super::schedule;
use crate::analysis::Analysis;
use crate::context::Context;

const SECOND: Duration = Duration::from_secs(1);
const LONGEST_WAIT_AFTER_FAILURE: Duration = Duration::from_secs(300);

/// Returns only when its settings are wrong.
pub async fn run(context: &Context) -> anyhow::Result<()> {
    // On the heap: all the stages' states together would overflow the stack of an unoptimised build.
    Box::pin(run_all(context)).await
}

async fn run_all(context: &Context) -> anyhow::Result<()> {
    let analysis = Analysis::new(context).await?;
    let (store, config) = (analysis.store, analysis.config);
    let webhook = config.notifications.webhook_url.as_deref().map(Webhook::new).transpose()?;
    let builder = context.builder().await?;
    let (analysed, caught_up) = (Notify::new(), Notify::new());

    let analysing = repeat("analysis", 2 * SECOND, async || {
        let mut did_work = false;
        while analysis.refresh().await.inspect_err(|_| caught_up.notify_one())? {
            did_work = true;
        }
        if did_work {
            analysed.notify_one();
        }
        caught_up.notify_one();
        Ok(())
    });
    let drafting = repeat("drafting", Duration::ZERO, async || {
        // A draft's control comes from its request type, so analysis goes first, unless it fails or never ends.
        let _ = timeout(60 * SECOND, caught_up.notified()).await;
        builder.draft_all().await?;
        Ok(())
    });
    let reporting = repeat("reports", 5 * SECOND, async || {
        schedule::check_due_weeks(&analysis).await?;
        // New cases can make a check due, and so can the passing of a day.
        let _ = timeout(600 * SECOND, analysed.notified()).await;
        Ok(())
    });
    let notifying = repeat("notifications", 5 * SECOND, async || match &webhook {
        // History that is loaded late is no news.
        Some(webhook) => Ok(webhook.send_new_alarms(store, analysis.this_week().offset(-2)).await?),
        None => Ok(()),
    });
    let retaining = repeat("retention", 3600 * SECOND, async || {
        let removed = store.apply_retention(&config.retention, Utc::now()).await?;
        if removed.thinned + removed.expired > 0 {
            info!(removed.thinned, removed.expired, "applied retention");
        }
        Ok(())
    });
    tokio::join!(analysing, drafting, reporting, notifying, retaining);
    Ok(())
}

/// Runs `job` for ever with `pause` between runs, and ever longer pauses while it fails.
async fn repeat(name: &'static str, pause: Duration, job: impl AsyncFn() -> anyhow::Result<()>) {
    let failures = counter!("pawl_stage_failures_total", "stage" => name);
    let mut wait_after_failure = SECOND;
    loop {
        match Box::pin(job()).await {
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
