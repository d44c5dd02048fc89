//! `pawl export`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::bail;
use chrono::Utc;
use pawl_schemas::run::Harness;
use pawl_suite::catalogue::Catalogue;
use pawl_suite::export::Export;

use super::sources::Choice;
use crate::commands::accounts::operator;
use crate::context::Context;
use crate::output::print;

#[derive(clap::Args)]
pub struct Args {
    /// A new folder, or one that was exported before
    #[arg(default_value = "pawl-tasks")]
    folder: PathBuf,
    #[arg(long, value_enum, default_value_t = Format::Jsonl)]
    format: Format,
    #[command(flatten)]
    choice: Choice,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// Pawl's JSON Lines, which the others include
    Jsonl,
    Inspect,
    Promptfoo,
    Adk,
}

pub async fn run(Args { folder, format, choice }: Args, context: &Context) -> anyhow::Result<ExitCode> {
    let harness = match format {
        Format::Jsonl => Harness::Pawl,
        Format::Inspect => Harness::Inspect,
        Format::Promptfoo => Harness::Promptfoo,
        Format::Adk => Harness::Adk,
    };
    let (store, selection) = (context.store().await?, choice.selection());
    let catalogue = Catalogue::approved(store, &selection).await?;
    if let Some(id) = selection.ids.iter().find(|id| catalogue.task(id).is_none()) {
        bail!("{id} is not among the approved tasks chosen; a holdout task needs --holdout");
    }
    let export = Export::new(&catalogue, harness);
    export.check(&folder)?;

    // Recorded first, so that no folder exists that an erasure's receipt would not name.
    let record = pawl_store::runs::Export {
        made_at: Utc::now(),
        made_by: operator(),
        folder: std::path::absolute(&folder)?.display().to_string(),
        harness,
        version: export.manifest.version.clone(),
        holdout: catalogue.has_holdout(),
    };
    store.record_export(&record, catalogue.versions().into_keys().collect()).await?;
    export.write(&folder)?;

    let tasks = catalogue.tasks.len();
    let need_customer = catalogue.tasks.iter().filter(|task| task.input.needs_customer).count();
    if need_customer > 0 && context.config.language_model.url.is_none() {
        eprintln!(
            "{need_customer} tasks need [language_model] to play their customer; --no-customer leaves them out."
        );
    } else if tasks == 0 {
        eprintln!(
            "No approved task fits. `pawl tasks approve` approves one, and holdout tasks need --holdout."
        );
    }
    print(format_args!("Exported {tasks} tasks to {}, version {}.", folder.display(), record.version))?;
    Ok(ExitCode::SUCCESS)
}
