//! The long-running process: one loop for each stage that its roles call for.
//!
//! Stages meet only in the database, so any mix of roles can run in any number of processes.

mod jobs;
mod monitoring;
mod schedule;

use std::net::SocketAddr;

use anyhow::Context as _;
use pawl_ingest::kafka::EventConsumer;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tracing::info;

use crate::context::Context;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Role {
    /// Consume from Kafka, and accept events over HTTP
    Ingest,
    /// Embed, find types, draft tasks, make reports, notify, and apply retention
    Analysis,
    /// Serve the review pages and their API
    Web,
}

pub const ALL_ROLES: [Role; 3] = [Role::Ingest, Role::Analysis, Role::Web];

/// Runs until a signal asks it to stop or a stage fails for good; either way, the others finish first.
pub async fn run(context: &Context, listen: SocketAddr, roles: &[Role]) -> anyhow::Result<()> {
    let stop = CancellationToken::new();
    stop_on_signal(stop.clone())?;
    let store = context.store().await?;
    let listener = TcpListener::bind(listen).await.with_context(|| format!("cannot listen on {listen}"))?;
    let address = listener.local_addr()?;
    let web = pawl_web::Settings { listen: address, ..context.config.web.clone() };
    let mut routes = monitoring::routes(store.clone())?;
    if roles.contains(&Role::Ingest) {
        routes = routes.merge(pawl_web::ingest_router(context.intake().await?, &web));
    }
    if roles.contains(&Role::Web) {
        routes = routes.merge(pawl_web::router(context.builder().await?, &context.config.review, &web)?);
        if let Some(link) = pawl_web::first_start_link(store, &web).await? {
            info!("there is no account yet; make the first one with this link, which works once: {link}");
        }
    }
    let consumer = match context.config.kafka.brokers.is_some() && roles.contains(&Role::Ingest) {
        true => Some(EventConsumer::subscribe(&context.config.kafka, context.intake().await?)?),
        false => None,
    };
    info!("listening on http://{address}");

    let serving = async {
        let server = pawl_web::serve(listener, routes, stop.clone().cancelled_owned());
        // A client that never finishes its request must not hold the process.
        let overdue = async {
            stop.cancelled().await;
            tokio::time::sleep(std::time::Duration::from_secs(15)).await;
        };
        tokio::select! {
            served = server => Ok(served?),
            () = overdue => Ok(()),
        }
    };
    let consuming = async {
        let Some(consumer) = consumer else { return Ok(()) };
        let totals = tokio::spawn(consumer.run(stop.clone(), drop)).await??;
        info!("consumed from Kafka: {totals}");
        Ok(())
    };
    let analysing = async {
        match roles.contains(&Role::Analysis) {
            true => stop.run_until_cancelled(jobs::run(context)).await.unwrap_or(Ok(())),
            false => Ok(()),
        }
    };
    let fatal = |result: anyhow::Result<()>| result.inspect_err(|_| stop.cancel());
    let (served, consumed, analysed) =
        tokio::join!(async { fatal(serving.await) }, async { fatal(consuming.await) }, async {
            fatal(analysing.await)
        });
    served.and(consumed).and(analysed)
}

pub fn stop_on_signal(stop: CancellationToken) -> std::io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    tokio::spawn(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
        info!("stopping, after the work in hand");
        stop.cancel();
    });
    Ok(())
}
