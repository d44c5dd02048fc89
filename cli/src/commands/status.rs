//! `pawl status`.

use std::process::ExitCode;

use serde_json::json;

use crate::context::Context;
use crate::output::{self, Format};

#[derive(clap::Args)]
pub struct Args {
    /// Show each week's counts instead, those of thinned and expired cases included
    #[arg(long)]
    weeks: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<ExitCode> {
    let store = context.store().await?;
    let (json, lines): (_, Vec<String>) = if args.weeks {
        let counts = store.weekly_counts().await?;
        let lines = counts.iter().map(|count| {
            let (week, kind, agent) = (count.week, count.kind.to_string(), &count.agent);
            format!(
                "{week}  {kind:<10} {:>9} cases for {:>10.0} conversations  {agent}",
                count.cases, count.conversations
            )
        });
        (json!(counts), lines.collect())
    } else {
        let status = store.status().await?;
        (
            json!(status),
            status
                .figures()
                .map(|(name, figure)| format!("{:<28}{figure:>10}", name.replace('_', " ")))
                .collect(),
        )
    };
    match args.format {
        Format::Json => output::print_json(&json)?,
        Format::Text => lines.into_iter().try_for_each(output::print)?,
    }
    Ok(ExitCode::SUCCESS)
}
