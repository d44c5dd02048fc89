//! `pawl doctor`: tries each thing that `serve` depends on.

use std::process::ExitCode;

use pawl_models::embedding::Embedder;
use pawl_report::notify::Webhook;

use crate::context::Context;
use crate::output;

pub async fn run(context: &Context) -> anyhow::Result<ExitCode> {
    let mut all_well = true;
    let mut tell = |part: &str, result: anyhow::Result<String>| {
        all_well &= result.is_ok();
        match result {
            Ok(found) => output::print(format_args!("ok      {part}: {found}")),
            Err(error) => output::print(format_args!("FAILED  {part}: {error:#}")),
        }
    };
    tell("configuration", configuration(context))?;
    tell("database", database(context).await)?;
    tell("Kafka", kafka(context).await)?;
    tell("embedding model", embedding_model(context))?;
    Ok(if all_well { ExitCode::SUCCESS } else { crate::FAILED.into() })
}

fn configuration(context: &Context) -> anyhow::Result<String> {
    context.standalone_redactor()?;
    context.config.notifications.webhook_url.as_deref().map(Webhook::new).transpose()?;
    Ok("every setting is known, and the redaction rules compile".into())
}

async fn database(context: &Context) -> anyhow::Result<String> {
    let cases = context.store().await?.status().await?.cases;
    let engine = if context.config.database.url.is_some() { "PostgreSQL" } else { "SQLite" };
    Ok(format!("{engine} is up to date, matches the key, and holds {cases} cases"))
}

async fn kafka(context: &Context) -> anyhow::Result<String> {
    match context.config.kafka.brokers {
        Some(_) => Ok(pawl_ingest::kafka::probe(&context.config.kafka).await?),
        None => Ok("not configured, so events come from files and HTTP only".into()),
    }
}

fn embedding_model(context: &Context) -> anyhow::Result<String> {
    let embedder = Embedder::load(&context.config.embedding)?;
    let dimensions = embedder.embed(&["Is the model working?"])?.concat().len();
    Ok(format!("{} gives {dimensions} dimensions", embedder.id()))
}
