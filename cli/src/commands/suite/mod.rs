//! `pawl export`, `run`, `replay`, `results`, `gate` and `suite`.

mod demo_agent;
mod export;
mod gate;
mod health;
mod replay;
mod results;
mod run;
mod sources;

use std::process::ExitCode;

pub use sources::cast;

use crate::context::Context;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write the approved tasks as a folder for Pawl, Inspect AI, promptfoo or Google ADK
    Export(export::Args),
    /// Play tasks against your agent, and print a verdict line for each trial
    Run(Box<run::Args>),
    /// Answer an agent's last message from an exported task, for a harness of your own
    Replay(replay::Args),
    /// Sum up, import and list the results of runs
    #[command(subcommand)]
    Results(results::Command),
    /// Decide whether a candidate may replace the baseline
    Gate(gate::Args),
    /// See the suites' health, decide on proposals, and audit passing trials
    #[command(subcommand)]
    Suite(health::Command),
    /// The demo's agent, for `pawl run` and the harnesses
    #[command(hide = true)]
    DemoAgent(demo_agent::Args),
}

pub async fn run(command: Command, context: &Context) -> anyhow::Result<ExitCode> {
    match command {
        Command::Export(args) => export::run(args, context).await,
        Command::Run(args) => run::run(*args, context).await,
        Command::Replay(args) => replay::run(args, context).await,
        Command::Results(command) => results::run(command, context).await,
        Command::Gate(args) => gate::run(args, context).await,
        Command::Suite(command) => health::run(command, context).await,
        Command::DemoAgent(args) => demo_agent::run(args).await,
    }
}
