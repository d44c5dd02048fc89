//! `pawl cases`.

use std::process::ExitCode;

use super::judge;
use crate::context::Context;
use crate::output::Output;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print the stored cases, redacted, one a line in the event's form
    Export,
    #[command(flatten)]
    Judge(judge::Command),
}

pub async fn run(command: Command, context: &Context) -> anyhow::Result<ExitCode> {
    match command {
        Command::Export => export(context).await,
        Command::Judge(command) => judge::run(command, context).await,
    }
}

async fn export(context: &Context) -> anyhow::Result<ExitCode> {
    let store = context.store().await?;
    let mut output = Output::new();
    let mut page = store.cases_after("").await?;
    while let Some(last) = page.last() {
        page.iter().try_for_each(|case| output.json_line(&case.event))?;
        page = store.cases_after(&last.event.id).await?;
    }
    output.finish()?;
    Ok(ExitCode::SUCCESS)
}
