//! `pawl dead-letters`.

use std::process::ExitCode;

use crate::context::Context;
use crate::output::{self, Format, Output};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print each rejected record's topic, partition, offset and cause
    List {
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
}

pub async fn run(command: Command, context: &Context) -> anyhow::Result<ExitCode> {
    let Command::List { format } = command;
    let letters = context.store().await?.dead_letters().await?;
    match format {
        Format::Json => output::print_json(&letters)?,
        Format::Text => {
            let mut output = Output::new();
            for letter in letters {
                let (topic, cause) = (letter.topic, letter.cause);
                output.line(format_args!(
                    "{topic}, partition {}, offset {}: {cause}",
                    letter.partition, letter.offset
                ))?;
            }
            output.finish()?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
