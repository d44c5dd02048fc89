//! The `pawl` binary: reads the configuration, and wires the stages together.

mod analysis;
mod commands;
mod config;
mod context;
mod input;
mod output;
mod serve;

use std::io::{self, IsTerminal};
use std::process::ExitCode;
use std::sync::OnceLock;

use anyhow::Context as _;
use clap::Parser;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// Some records were rejected, and the others were handled.
const SOME_REJECTED: u8 = 1;
/// The command could not do its work. clap uses the same code for a wrong command line.
const FAILED: u8 = 2;

/// Parsing and redacting allocate much, and a worker must give back what a report or a backlog made it take. The
/// system's allocator is slower at the one, and does not do the other.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

static JSON_LOG: OnceLock<bool> = OnceLock::new();

/// Turns an AI agent's production failures into reviewed regression tasks, and tells input drift from regression.
#[derive(Parser)]
#[command(name = "pawl", version)]
struct Cli {
    #[command(flatten)]
    options: context::Options,
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    let Cli { options, command } = Cli::parse();
    // A panic's own message can quote the text that was being handled.
    std::panic::set_hook(Box::new(|panic| {
        eprintln!(
            "pawl: internal error at {}",
            panic.location().map(ToString::to_string).unwrap_or_default()
        );
    }));
    match run(options, command) {
        Ok(code) => code,
        Err(error) if error.is::<output::PipeClosed>() => ExitCode::SUCCESS,
        Err(error) => {
            match JSON_LOG.get() {
                Some(true) => tracing::error!("{error:#}"),
                _ => eprintln!("pawl: {error:#}"),
            }
            ExitCode::from(FAILED)
        }
    }
}

fn run(options: context::Options, command: commands::Command) -> anyhow::Result<ExitCode> {
    let context = context::Context::new(options, command.default_data_dir())?;
    start_logging(&context.config.log)?;
    let runtime = tokio::runtime::Runtime::new()?;
    let result = runtime.block_on(async {
        let result = commands::run(command, &context).await;
        context.close().await;
        result
    });
    // Work that a signal cut short, such as a model's download, must not hold up the exit.
    runtime.shutdown_background();
    result
}

fn start_logging(settings: &config::Log) -> anyhow::Result<()> {
    let level: Level = settings.level.parse().context("`log.level`")?;
    // Libraries stay at warnings whatever the level: their debug lines can hold payloads and secrets.
    let filter = Targets::new()
        .with_default(level.min(Level::WARN))
        .with_target("sqlx", Level::ERROR)
        .with_target("pawl", level);
    let lines = tracing_subscriber::fmt::layer().with_writer(io::stderr).with_target(false);
    let lines = match settings.json {
        true => lines.json().flatten_event(true).boxed(),
        false => lines.with_ansi(io::stderr().is_terminal()).boxed(),
    };
    JSON_LOG.get_or_init(|| settings.json);
    tracing_subscriber::registry().with(lines).with(filter).init();
    Ok(())
}
