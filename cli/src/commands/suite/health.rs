//! `pawl suite`.

use std::process::ExitCode;

use chrono::Utc;
use pawl_schemas::run::Audit;
use pawl_store::Store;
use pawl_suite::health;
use serde_json::json;

use crate::commands::accounts::operator;
use crate::context::Context;
use crate::output::{Format, print, print_json};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show the suites' health as of now, with the open proposals
    Health {
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
    /// Carry out proposals
    Accept {
        #[arg(required = true, value_name = "KEY")]
        keys: Vec<String>,
    },
    /// Decline proposals
    Dismiss {
        #[arg(required = true, value_name = "KEY")]
        keys: Vec<String>,
    },
    /// Print, as JSON, the passing trials that were sampled for audit
    Samples,
    /// Say whether a passing trial deserved to pass; `pawl results show --transcripts` prints it
    Audit {
        run: String,
        task: String,
        trial: u64,
        #[arg(value_enum)]
        opinion: Opinion,
    },
    /// Print, as JSON, the reads that a task's trials made and that it has no result for
    Fixtures { task: String },
    /// Print, as JSON, every export and run that had holdout tasks
    Holdout,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Opinion {
    Agree,
    Disagree,
}

pub async fn run(command: Command, context: &Context) -> anyhow::Result<ExitCode> {
    let store = context.store().await?;
    match command {
        Command::Health { format } => {
            let health = health::assess(store, &context.config.suite_health, Utc::now()).await?;
            match format {
                Format::Json => print_json(&health)?,
                Format::Text => print(pawl_report::suite_health::text(&health))?,
            }
        }
        Command::Accept { keys } => {
            let builder = context.builder().await?;
            for key in keys {
                health::accept(&builder, &context.config.review, &key, &operator()).await?;
                print(format_args!("Accepted {key}."))?;
            }
        }
        Command::Dismiss { keys } => {
            for key in keys {
                health::dismiss(store, &key, &operator()).await?;
                print(format_args!("Dismissed {key}."))?;
            }
        }
        Command::Samples => print_json(&store.audit_samples().await?)?,
        Command::Audit { run, task, trial, opinion } => {
            let audit = match opinion {
                Opinion::Agree => Audit::Agree,
                Opinion::Disagree => Audit::Disagree,
            };
            store.record_audit(&run, &task, trial, audit, &operator()).await?;
        }
        Command::Fixtures { task } => fixtures(store, &task).await?,
        Command::Holdout => {
            let exports: Vec<_> =
                store.exports().await?.into_iter().filter(|export| export.holdout).collect();
            print_json(&json!({"exports": exports, "runs": store.holdout_runs().await?}))?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

async fn fixtures(store: &Store, task_id: &str) -> anyhow::Result<()> {
    pawl_review::tasks::find(store, task_id).await?;
    let reads = store.unrecorded_reads(task_id).await?;
    print_json(&reads.iter().map(|(call, times)| json!({"call": call, "times": times})).collect::<Vec<_>>())
}
