//! `/healthz`, `/readyz` and `/metrics`. They need no sign-in, and show counts only.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::get;
use metrics::gauge;
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};
use pawl_store::Store;
use tokio::sync::Mutex;
use tokio::time::{Instant, timeout};

const DATABASE_TIMEOUT: Duration = Duration::from_secs(5);
/// Counting reads every case, so anyone who can reach the port must not be able to make it happen at will.
const COUNTS_LAST: Duration = Duration::from_secs(10);
/// A count that took long lasts this many times as long.
const REST_FACTOR: u32 = 20;
/// A scrape waits this long for new counts, and else gives the last ones.
const WAIT_FOR_COUNTS: Duration = Duration::from_secs(3);
/// A connection whose other end has vanished gives no error, only silence.
const LONGEST_COUNT: Duration = Duration::from_secs(600);

struct Monitor {
    store: Store,
    metrics: PrometheusHandle,
    /// Locked while a count runs.
    next_count: Arc<Mutex<Instant>>,
}

pub fn routes(store: Store) -> anyhow::Result<Router> {
    let monitor = Monitor {
        store,
        metrics: PrometheusBuilder::new().install_recorder()?,
        next_count: Mutex::new(Instant::now()).into(),
    };
    Ok(Router::new()
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(ready))
        .route("/metrics", get(metrics))
        .with_state(Arc::new(monitor)))
}

async fn answers(store: &Store) -> bool {
    matches!(timeout(DATABASE_TIMEOUT, store.ping()).await, Ok(Ok(())))
}

async fn ready(State(monitor): State<Arc<Monitor>>) -> (StatusCode, &'static str) {
    match answers(&monitor.store).await {
        true => (StatusCode::OK, "ok\n"),
        false => (StatusCode::SERVICE_UNAVAILABLE, "the database does not answer\n"),
    }
}

async fn metrics(State(monitor): State<Arc<Monitor>>) -> String {
    let is_up = answers(&monitor.store).await;
    gauge!("pawl_database_up").set(u8::from(is_up));
    if is_up
        && let Ok(mut next_count) = monitor.next_count.clone().try_lock_owned()
        && *next_count <= Instant::now()
    {
        let (store, started) = (monitor.store.clone(), Instant::now());
        // A task of its own, since a large database takes longer to count than a scrape may last.
        let counting = tokio::spawn(async move {
            let status = timeout(LONGEST_COUNT, store.status()).await.ok().and_then(Result::ok);
            for (name, figure) in status.iter().flat_map(|status| status.figures()) {
                gauge!(format!("pawl_{name}")).set(figure as f64);
            }
            let rest = if status.is_some() { REST_FACTOR * started.elapsed() } else { Duration::ZERO };
            *next_count = Instant::now() + rest.max(COUNTS_LAST);
        });
        let _ = timeout(WAIT_FOR_COUNTS, counting).await;
    }
    monitor.metrics.render()
}
