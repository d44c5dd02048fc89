//! `pawl erase`.

use std::process::ExitCode;

use serde_json::json;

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
    let erased = match args.subject {
        Some(subject) => store.erase_subject(subject.trim()).await?,
        None => {
            store
                .erase_cases(args.case.iter().map(|id| store.redactor().case_id(id.trim())).collect())
                .await?
        }
    };
    output::print_json(&json!({"erased_cases": erased}))?;
    Ok(ExitCode::SUCCESS)
}
