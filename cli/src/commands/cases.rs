//! `pawl cases`.

use std::process::ExitCode;

use pawl_store::Store;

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
        Command::Export => print_all(context.store().await?).await.map(|()| ExitCode::SUCCESS),
        Command::Judge(command) => judge::run(command, context).await,
    }
}

pub(super) async fn print_all(store: &Store) -> anyhow::Result<()> {
    let mut output = Output::new();
    let mut page = store.cases_after("").await?;
    while let Some(last) = page.last() {
        page.iter().try_for_each(|case| output.json_line(&case.event))?;
        page = store.cases_after(&last.event.id).await?;
    }
    output.finish()
}
