//! `pawl dead-letters`.

use std::process::ExitCode;

use pawl_ingest::kafka::{Retried, retry_dead_letters};
use pawl_store::dead_letters::DeadLetter;

use crate::context::Context;
use crate::output::{self, Format, Output};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print each rejected record's topic, partition, offset and cause
    List {
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
    /// Read those records from Kafka again, and store the ones that are now accepted
    Retry,
}

pub async fn run(command: Command, context: &Context) -> anyhow::Result<ExitCode> {
    match command {
        Command::List { format } => list(format, context).await,
        Command::Retry => {
            let retried = retry_dead_letters(&context.config.kafka, &context.intake().await?).await?;
            let Retried { accepted, rejected_again, gone } = retried;
            output::print(format_args!(
                "accepted {accepted}, rejected again {rejected_again}, no longer in Kafka {gone}"
            ))?;
            Ok(if rejected_again + gone == 0 { ExitCode::SUCCESS } else { crate::SOME_REJECTED.into() })
        }
    }
}

async fn list(format: Format, context: &Context) -> anyhow::Result<ExitCode> {
    let letters = context.store().await?.dead_letters().await?;
    match format {
        Format::Json => output::print_json(&letters)?,
        Format::Text => {
            let mut output = Output::new();
            for DeadLetter { at, cause } in letters {
                output.line(format_args!(
                    "{}, partition {}, offset {}: {cause}",
                    at.topic, at.partition, at.offset
                ))?;
            }
            output.finish()?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
