//! `pawl erase`.

use std::process::ExitCode;

use anyhow::Context as _;
use pawl_store::erasure::Erasure;

use crate::analysis::Analysis;
use crate::context::Context;
use crate::output;

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub struct Args {
    /// The `subject_id`, as events give it
    #[arg(long, value_name = "ID")]
    subject: Option<String>,
    /// The `id` of one case
    #[arg(long, value_name = "ID")]
    case: Option<String>,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<ExitCode> {
    let store = context.store().await?;
    let what = match (&args.subject, &args.case) {
        (Some(subject), _) => Erasure::Subject(subject.trim()),
        (None, case) => Erasure::Case(case.as_deref().unwrap_or_default().trim()),
    };
    let receipt = store.erase(what).await?;
    output::print_json(&receipt)?;
    // Request types are named after phrases of their cases. Without a model there are none yet.
    if !receipt.cases.is_empty() && store.embedding_model().await?.is_some() {
        let refreshed = Analysis::new(context).await?.refresh().await;
        refreshed
            .context("the cases are erased, but request types keep their names until the next analysis")?;
    }
    Ok(ExitCode::SUCCESS)
}
