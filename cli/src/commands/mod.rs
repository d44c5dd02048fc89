//! One module for each command or family of commands.

mod accounts;
mod cases;
mod dead_letters;
mod erase;
mod ingest;
mod judge;
mod redact;
mod suite;
mod tasks;
mod traffic;
mod types;

use std::process::ExitCode;

use crate::context::Context;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Redact and store the events in files
    Ingest(ingest::Args),
    #[command(flatten)]
    Traffic(traffic::Command),
    #[command(flatten)]
    Redact(redact::Command),
    /// Read stored cases, and record decisions on them
    #[command(subcommand)]
    Cases(cases::Command),
    #[command(flatten)]
    Types(types::Command),
    #[command(flatten)]
    Tasks(tasks::Command),
    #[command(flatten)]
    Suite(suite::Command),
    #[command(flatten)]
    Accounts(accounts::Command),
    /// Remove all that derives from a subject or a case, and keep it out
    Erase(erase::Args),
    /// See the Kafka records that were rejected
    #[command(subcommand)]
    DeadLetters(dead_letters::Command),
}

pub async fn run(command: Command, context: &Context) -> anyhow::Result<ExitCode> {
    match command {
        Command::Ingest(args) => ingest::run(args, context).await,
        Command::Traffic(command) => traffic::run(command, context).await,
        Command::Redact(command) => redact::run(command, context).await,
        Command::Cases(command) => cases::run(command, context).await,
        Command::Types(command) => types::run(command, context).await,
        Command::Tasks(command) => tasks::run(command, context).await,
        Command::Suite(command) => suite::run(command, context).await,
        Command::Accounts(command) => accounts::run(command, context).await,
        Command::Erase(args) => erase::run(args, context).await,
        Command::DeadLetters(command) => dead_letters::run(command, context).await,
    }
}
