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

struct Monitor {
    store: Store,
    metrics: PrometheusHandle,
    counted_at: Mutex<Option<Instant>>,
}

pub fn routes(store: Store) -> anyhow::Result<Router> {
    let monitor = Monitor {
        store,
        metrics: PrometheusBuilder::new().install_recorder()?,
        counted_at: Mutex::default(),
    };
    Ok(Router::new()
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(ready))
        .route("/metrics", get(metrics))
        .with_state(Arc::new(monitor)))
}

async fn ready(State(monitor): State<Arc<Monitor>>) -> (StatusCode, &'static str) {
    match timeout(DATABASE_TIMEOUT, monitor.store.ping()).await {
        Ok(Ok(())) => (StatusCode::OK, "ok\n"),
        _ => (StatusCode::SERVICE_UNAVAILABLE, "the database does not answer\n"),
    }
}

async fn metrics(State(monitor): State<Arc<Monitor>>) -> String {
    let mut counted_at = monitor.counted_at.lock().await;
    if counted_at.is_none_or(|at| at.elapsed() >= COUNTS_LAST) {
        let status = timeout(DATABASE_TIMEOUT, monitor.store.status()).await.ok().and_then(Result::ok);
        gauge!("pawl_database_up").set(u8::from(status.is_some()));
        for (name, figure) in status.iter().flat_map(|status| status.figures()) {
            gauge!(format!("pawl_{name}")).set(figure as f64);
        }
        *counted_at = Some(Instant::now());
    }
    monitor.metrics.render()
}
