//! One module for each command or family of commands.

mod accounts;
mod cases;
mod completions;
mod copies;
mod dead_letters;
mod demo;
mod doctor;
mod erase;
mod ingest;
mod judge;
mod redact;
mod report;
mod serve;
mod status;
mod suite;
mod tasks;
mod traffic;
mod types;

use std::process::ExitCode;

use crate::context::Context;

#[derive(clap::Subcommand)]
pub enum Command {
    /// See the whole flow on generated data, with nothing else installed
    Demo(demo::Args),
    /// Run the consumer, the workers and the review pages
    Serve(serve::Args),
    /// Redact and store the events in files
    Ingest(ingest::Args),
    #[command(flatten)]
    Traffic(traffic::Command),
    #[command(flatten)]
    Redact(redact::Command),
    /// Read stored cases, and record decisions on them
    #[command(subcommand)]
    Cases(cases::Command),
    /// Bring the analysis up to date, and print a week's report
    Report(report::Args),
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
    /// Show how much is stored, and how much is waiting
    Status(status::Args),
    /// Try the configuration, the database, the broker and the embedding model
    Doctor,
    #[command(flatten)]
    Copies(copies::Command),
    /// Print the script that completes commands in a shell
    Completions(completions::Args),
}

impl Command {
    /// The demo keeps out of the folder that real cases go to.
    pub fn default_data_dir(&self) -> &'static str {
        if matches!(self, Self::Demo(_)) { "pawl-demo" } else { "pawl-data" }
    }
}

pub async fn run(command: Command, context: &Context) -> anyhow::Result<ExitCode> {
    match command {
        Command::Demo(args) => demo::run(args, context).await,
        Command::Report(args) => report::run(args, context).await,
        Command::Serve(args) => serve::run(args, context).await,
        Command::Status(args) => status::run(args, context).await,
        Command::Completions(args) => completions::run(args),
        Command::Doctor => doctor::run(context).await,
        Command::Copies(command) => copies::run(command, context).await,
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
