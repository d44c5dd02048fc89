//! The `pawl` binary: reads the configuration, and wires the stages together.

mod commands;
mod config;
mod context;
mod input;
mod output;

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use clap::Parser;
use tracing_subscriber::EnvFilter;

/// Some records were rejected, and the others were handled.
const SOME_REJECTED: u8 = 1;
/// The command could not do its work. clap uses the same code for a wrong command line.
const FAILED: u8 = 2;

/// Turns an AI agent's production failures into reviewed regression tasks, and tells input drift from regression.
#[derive(Parser)]
#[command(name = "pawl", version)]
struct Cli {
    #[command(flatten)]
    options: context::Options,
    #[command(subcommand)]
    command: commands::Command,
}

#[tokio::main]
async fn main() -> ExitCode {
    let Cli { options, command } = Cli::parse();
    start_logging();
    match run(options, command).await {
        Ok(code) => code,
        Err(error) if error.is::<output::PipeClosed>() => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("pawl: {error:#}");
            ExitCode::from(FAILED)
        }
    }
}

async fn run(options: context::Options, command: commands::Command) -> anyhow::Result<ExitCode> {
    let context = context::Context::new(options)?;
    let result = commands::run(command, &context).await;
    context.close().await;
    result
}

fn start_logging() {
    let filter = EnvFilter::try_from_env("PAWL_LOG").unwrap_or_else(|_| "warn,pawl=info".into());
    tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_writer(io::stderr)
        .with_ansi(io::stderr().is_terminal())
        .with_target(false)
        .init();
}
