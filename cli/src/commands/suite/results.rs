//! `pawl results`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context as _, bail};
use chrono::Utc;
use pawl_schemas::run::{Harness, Run, TrialResult};
use pawl_schemas::task::Split;
use pawl_store::tasks::TaskFilter;
use pawl_suite::results::{ResultFile, summarize, table};

use super::sources::{Naming, Results, existing_store, read_file, task_ids};
use crate::commands::accounts::operator;
use crate::context::Context;
use crate::output::{Format, Output, print, print_json};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Give the pass rate, pass@k and pass^k, with cost and latency where they are known
    Summarize {
        /// Verdict lines (`-` is standard input), a harness's result file, or a stored run's id
        #[arg(value_name = "FILE|RUN")]
        source: PathBuf,
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
    /// Print a result file of Inspect AI, promptfoo or Google ADK as verdict lines, and keep it as a run
    Import {
        /// Verdict lines will do too; `-` is standard input
        file: PathBuf,
        #[command(flatten)]
        naming: Naming,
    },
    /// List the latest stored runs
    List {
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
    /// Print a stored run's verdict lines
    Show {
        run: String,
        /// Only this task's trials
        #[arg(long, value_name = "ID")]
        task: Option<String>,
        /// Include each trial's conversation
        #[arg(long)]
        transcripts: bool,
    },
    /// Remove a stored run, so that the suites' health no longer counts it
    Delete { run: String },
}

pub async fn run(command: Command, context: &Context) -> anyhow::Result<ExitCode> {
    match command {
        Command::Summarize { source, format } => return sum_up(&source, format, context).await,
        Command::Import { file, naming } => return import(&file, naming, context).await,
        Command::List { format } => list(format, context).await?,
        Command::Show { run, task, transcripts } => show(&run, task, transcripts, context).await?,
        Command::Delete { run } => context.store().await?.delete_run(&run).await?,
    }
    Ok(ExitCode::SUCCESS)
}

async fn sum_up(source: &Path, format: Format, context: &Context) -> anyhow::Result<ExitCode> {
    let Results { mut trials, has_rejects, run } = Results::named(source, context).await?;
    if trials.is_empty() && !has_rejects {
        bail!("{} holds no results", source.display());
    } else if let Some((id, planned)) = run {
        let missing = planned.values().sum::<u64>().saturating_sub(trials.len() as u64);
        if missing > 0 {
            eprintln!("{id} lacks {missing} of its trials.");
        }
    } else if trials.iter().any(|trial| trial.request_type.is_none())
        && let Some(store) = existing_store(context).await?
    {
        let names = store.task_type_names(task_ids(&trials)).await?;
        for trial in trials.iter_mut().filter(|trial| trial.request_type.is_none()) {
            trial.request_type = names.get(&trial.graded.task_id).cloned();
        }
    }
    match format {
        Format::Json => print_json(&summarize(&trials))?,
        Format::Text => print(table(&summarize(&trials)))?,
    }
    Ok(if has_rejects { crate::SOME_REJECTED.into() } else { ExitCode::SUCCESS })
}

async fn import(path: &Path, naming: Naming, context: &Context) -> anyhow::Result<ExitCode> {
    let (file, input) = read_file(path, true)?;
    if file.results.is_empty() {
        bail!("{} holds no results", input.name());
    }
    let kept = keep(&file, &naming, context).await?;
    if kept < file.results.len() {
        let others = file.results.len() - kept;
        eprintln!("{others} trials are printed but not kept, since their tasks are not stored here.");
    }
    let mut output = Output::new();
    file.results.into_iter().try_for_each(|result| output.json_line(&result.brief()))?;
    output.finish()?;
    Ok(input.exit_code())
}

/// Gives how many trials were kept.
async fn keep(file: &ResultFile, naming: &Naming, context: &Context) -> anyhow::Result<usize> {
    let Some(store) = existing_store(context).await? else { return Ok(0) };
    let filter = TaskFilter { ids: Some(task_ids(&file.results)), ..TaskFilter::default() };
    let known = store.task_summaries(&filter).await?;
    let mut tasks: BTreeMap<String, i64> =
        known.iter().map(|task| (task.id.clone(), task.approved_version.unwrap_or(task.version))).collect();
    let mut trials = BTreeMap::<&String, u64>::new();
    for graded in file.results.iter().map(|result| &result.graded) {
        if let Some(version) = tasks.get_mut(&graded.task_id) {
            *version = graded.task_version.unwrap_or(*version);
            *trials.entry(&graded.task_id).or_default() += 1;
        }
    }
    let Some(trials) = trials.into_values().max() else { return Ok(0) };
    let run = Run {
        id: naming.id(),
        started_at: Utc::now(),
        started_by: operator(),
        harness: file.harness.unwrap_or(Harness::Pawl),
        versions: file.versions().into_iter().chain(naming.label.clone()).collect(),
        trials,
        holdout: known.iter().any(|task| task.split == Split::Holdout),
    };
    store.start_run(&run, &tasks).await?;
    let mut kept = 0;
    for result in &file.results {
        kept += usize::from(store.keep_trial(&run.id, result.clone()).await?);
    }
    store.sample_for_audit(&run.id, context.config.run.audit_sample).await?;
    eprintln!("Kept {kept} trials as the run {}.", run.id);
    Ok(kept)
}

async fn list(format: Format, context: &Context) -> anyhow::Result<()> {
    let runs = context.store().await?.runs().await?;
    if format == Format::Json {
        return print_json(&runs);
    }
    let width = runs.iter().map(|row| row.run.id.len()).max().unwrap_or_default();
    runs.iter().try_for_each(|row| {
        let Run { id, started_at, harness, versions, holdout, .. } = &row.run;
        let versions: Vec<_> =
            versions.iter().map(|(key, value)| format!("{key}={}", value.escape_debug())).collect();
        let unfinished = if row.done < row.planned {
            format!(" ({} to go)", row.planned - row.done)
        } else {
            String::new()
        };
        print(format_args!(
            "{id:<width$}  {}  {harness}{}  {} of {} passed{unfinished}  {}",
            started_at.format("%Y-%m-%d %H:%M"),
            if *holdout { ", holdout" } else { "" },
            row.passed,
            row.done,
            versions.join(" "),
        ))
    })
}

async fn show(id: &str, task: Option<String>, transcripts: bool, context: &Context) -> anyhow::Result<()> {
    let store = context.store().await?;
    let run = store.run(id).await?.with_context(|| format!("there is no run named {id}"))?;
    let mut output = Output::new();
    for TrialResult { graded, request_type, .. } in store.trial_results(id).await? {
        if task.as_ref().is_none_or(|task| *task == graded.task_id)
            && let Some(whole) = store.trial_result(id, &graded.task_id, graded.trial).await?
        {
            let whole = TrialResult { request_type, versions: run.versions.clone(), ..whole };
            output.json_line(&if transcripts { whole } else { whole.brief() })?;
        }
    }
    output.finish()
}
