//! `pawl demo`: generated traffic goes through an in-process Kafka cluster and every real stage.

use std::io::{IsTerminal, stdout};
use std::net::SocketAddr;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context as _, ensure};
use pawl_ingest::Counts;
use pawl_ingest::kafka::{self, EventConsumer};
use pawl_report::{Document, wording};
use pawl_schemas::Event;
use rdkafka::ClientConfig;
use rdkafka::mocking::MockCluster;
use rdkafka::producer::{BaseProducer, BaseRecord, Producer};
use tokio_util::sync::CancellationToken;

use crate::analysis::Analysis;
use crate::context::Context;
use crate::{output, serve};

/// The in-process cluster keeps 5 MiB a partition.
const PARTITIONS: i32 = 8;
const PATIENCE: Duration = Duration::from_secs(300);

#[derive(clap::Args)]
pub struct Args {
    /// Another seed gives other customers and conversations
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Serve the review pages here afterwards. In a terminal they are served anyway, on 127.0.0.1:7295
    #[arg(long, value_name = "ADDRESS")]
    listen: Option<SocketAddr>,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<ExitCode> {
    let analysis = Analysis::new(context).await?;
    let is_own = analysis.store.agents().await?.iter().all(|agent| agent == pawl_demo::AGENT_NAME);
    ensure!(is_own, "this database holds other cases; give the demo a folder of its own with --data-dir");

    let events: Vec<Event> =
        pawl_demo::conversations(args.seed).into_iter().flat_map(|made| made.events).collect();
    eprintln!(
        "Sending five weeks of an appliance-rental agent's traffic through Kafka: {} events",
        events.len()
    );
    eprintln!("Redacted and committed: {}", through_kafka(&events, context).await?);
    eprintln!("Embedding the requests, and comparing {} with the weeks before it", pawl_demo::last_week());
    let (check, revision) = analysis.check(pawl_demo::last_week()).await?;
    context.builder().await?.catch_up().await?;
    let document = Document::load(analysis.store, check.report, revision).await?;
    let report_file = context.data_dir.join(format!("report-{}.html", document.report.week));
    std::fs::write(&report_file, document.html())
        .with_context(|| format!("cannot write {}", report_file.display()))?;

    output::print(format_args!("\n{}: {}", document.report.week, document.headline()))?;
    for finding in document.alarms() {
        output::print(format_args!("\n  {}: {}", finding.verdict, finding.title))?;
        for line in
            [vec![wording::summary(finding)], wording::clues(finding), vec![finding.action.clone()]].concat()
        {
            output::print(format_args!("    {line}"))?;
        }
    }
    output::print(format_args!("\nReport:  {}", report_file.display()))?;
    let tasks = analysis.store.task_counts().await?;
    let tasks: Vec<_> =
        tasks.iter().map(|(status, count)| format!("{count} {status}").replace('_', " ")).collect();
    let pawl =
        format!("{} --data-dir {}", std::env::args().next().unwrap_or_default(), context.data_dir.display());
    output::print(format_args!("Drafts:  {}\n         {pawl} tasks list", tasks.join(", ")))?;
    match args.listen.or(stdout().is_terminal().then_some(context.config.web.listen)) {
        Some(address) => {
            output::print("\nServing the review pages; press Ctrl-C to stop.")?;
            serve::run(context, address, &[serve::Role::Analysis, serve::Role::Web]).await?;
        }
        None => output::print(format_args!("Review:  {pawl} serve"))?,
    }
    Ok(ExitCode::SUCCESS)
}

async fn through_kafka(events: &[Event], context: &Context) -> anyhow::Result<Counts> {
    let cluster = MockCluster::new(1)?;
    let settings =
        kafka::Settings { brokers: Some(cluster.bootstrap_servers()), ..kafka::Settings::default() };
    let topic = &settings.topics[0];
    cluster.create_topic(topic, PARTITIONS, 1)?;
    let consumer = EventConsumer::subscribe(&settings, context.intake().await?)?;

    let producer: BaseProducer = ClientConfig::new()
        .set("bootstrap.servers", cluster.bootstrap_servers())
        .set("compression.type", "zstd")
        .create()?;
    for event in events {
        let payload = serde_json::to_vec(event)?;
        producer.send(BaseRecord::to(topic).key(&event.id).payload(&payload)).map_err(|(error, _)| error)?;
    }
    producer.flush(PATIENCE)?;

    let done = CancellationToken::new();
    let consuming = consumer.run(done.clone(), |counts| {
        if counts.total() >= events.len() as u64 {
            done.cancel();
        }
    });
    Ok(tokio::time::timeout(PATIENCE, consuming).await.context("not every event came through Kafka")??)
}
