//! `pawl report`.

use std::process::ExitCode;

use anyhow::Context as _;
use pawl_report::Document;
use pawl_schemas::Week;

use crate::analysis::Analysis;
use crate::context::Context;
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    /// An ISO week, such as 2026-W48 [default: the latest finished week that has cases]
    #[arg(long)]
    week: Option<Week>,
    #[arg(long, value_enum, default_value_t = Format::Md)]
    format: Format,
    /// Print this kept revision as it was published, and analyse nothing
    #[arg(long, requires = "week")]
    revision: Option<i64>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Md,
    Html,
    Json,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<ExitCode> {
    let analysis = Analysis::new(context).await?;
    let week = match args.week {
        Some(week) => week,
        None => {
            let latest = analysis.latest_week().await?.context("there are no cases to report on yet")?;
            let finished = latest.min(analysis.this_week().offset(-1));
            if analysis.has_cases(finished).await? { finished } else { latest }
        }
    };
    let (report, revision) = match args.revision {
        None => analysis.check(week).await.map(|(check, revision)| (check.report, revision))?,
        Some(revision) => {
            let kept = analysis.store.kept_report(week, Some(revision)).await?;
            (kept.with_context(|| format!("{week} has no revision {revision}"))?.report, Some(revision))
        }
    };
    match args.format {
        Format::Json => output::print_json(&report)?,
        Format::Html => output::print(Document::load(analysis.store, report, revision).await?.html())?,
        Format::Md => output::print(Document::load(analysis.store, report, revision).await?.markdown())?,
    }
    Ok(ExitCode::SUCCESS)
}
