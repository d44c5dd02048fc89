//! `pawl grade`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use pawl_builder::Builder;
use pawl_ingest::files::Place;
use pawl_redact::Ledger;
use pawl_schemas::task::Task;
use pawl_schemas::trial::{Graded, Trial};
use pawl_suite::run::Cast;
use rayon::prelude::*;
use tokio::runtime::Handle;
use tokio::task::block_in_place;

use crate::context::Context;
use crate::input::Input;
use crate::output::Output;

/// Trials graded side by side.
const BATCH: usize = 256;
/// Tasks held in memory between batches.
const CACHED_TASKS: usize = 2048;

#[derive(clap::Args)]
pub struct Args {
    /// `-` is standard input
    file: PathBuf,
    /// First give each raw transcript the replacements of its task's own case
    #[arg(long)]
    redact: bool,
    /// Take the tasks from an exported folder, and use no database
    #[arg(long, value_name = "DIR", conflicts_with = "redact")]
    tasks: Option<PathBuf>,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<ExitCode> {
    if let Some(folder) = &args.tasks {
        let cast = crate::commands::suite::cast(context, false).await?;
        return block_in_place(|| {
            grade_file(Input::new(&args.file), |trials| grade_exported(folder, &cast, trials))
        });
    }
    let mut stored = Stored { builder: context.builder().await?, redact: args.redact, tasks: HashMap::new() };
    let runtime = Handle::current();
    block_in_place(|| grade_file(Input::new(&args.file), |trials| stored.grade(trials, &runtime)))
}

/// `grade` gives each trial's verdict, or the reason why there can be none.
fn grade_file(
    mut input: Input,
    mut grade: impl FnMut(&[Trial]) -> anyhow::Result<Vec<Result<Graded, &'static str>>>,
) -> anyhow::Result<ExitCode> {
    let (mut output, mut ungraded) = (Output::new(), Vec::new());
    let mut flush = |batch: &mut Vec<(Place, Trial)>| -> anyhow::Result<()> {
        let (places, trials): (Vec<_>, Vec<_>) = batch.drain(..).unzip();
        for ((place, trial), graded) in places.into_iter().zip(&trials).zip(grade(&trials)?) {
            // A trial that cannot be graded still gets a line, so that no summary loses it.
            let graded = graded.inspect_err(|&cause| ungraded.push((place, cause)));
            output.json_line(&graded.unwrap_or_else(|cause| Graded::error(trial, cause)))?;
        }
        Ok(())
    };
    let mut batch = Vec::new();
    input.for_each(|place, trial| {
        batch.push((place, trial));
        if batch.len() == BATCH { flush(&mut batch) } else { Ok(()) }
    })?;
    flush(&mut batch)?;
    output.finish()?;
    ungraded.into_iter().for_each(|(place, cause)| input.reject(place, cause));
    Ok(input.exit_code())
}

const NO_SUCH_TASK: &str = "there is no task with that id";

fn grade_exported(
    folder: &Path,
    cast: &Cast,
    trials: &[Trial],
) -> anyhow::Result<Vec<Result<Graded, &'static str>>> {
    let tasks =
        pawl_suite::export::read_some(folder, &trials.iter().map(|trial| trial.task_id.as_str()).collect())?;
    let grade =
        |trial: &Trial| tasks.task(&trial.task_id).map(|task| cast.grade(task, trial)).ok_or(NO_SUCH_TASK);
    Ok(trials.par_iter().map(grade).collect())
}

struct Stored {
    builder: Builder,
    redact: bool,
    /// Each with its case's ledger, when redacting.
    tasks: HashMap<String, Option<(Task, Ledger)>>,
}

impl Stored {
    fn grade(
        &mut self,
        trials: &[Trial],
        runtime: &Handle,
    ) -> anyhow::Result<Vec<Result<Graded, &'static str>>> {
        if self.tasks.len() > CACHED_TASKS {
            self.tasks.clear();
        }
        for trial in trials {
            if !self.tasks.contains_key(&trial.task_id) {
                self.tasks.insert(trial.task_id.clone(), runtime.block_on(self.load(&trial.task_id))?);
            }
        }
        let grade = |trial: &Trial| {
            let Some((task, ledger)) = &self.tasks[&trial.task_id] else { return Ok(Err(NO_SUCH_TASK)) };
            if !self.redact {
                return Ok(Ok(runtime.block_on(self.builder.grade(task, trial))?));
            }
            // Each trial starts from the stored ledger, which it must not change.
            let raw = (trial.messages.clone(), trial.state.clone(), trial.error.clone());
            let redactor = self.builder.store().redactor();
            let Ok(redacted) = redactor.redact(&task.source.case_id, &mut ledger.clone(), raw) else {
                return Ok(Err("the transcript cannot be redacted"));
            };
            let (messages, state, error) = redacted.into_inner();
            let trial = Trial { state, error, ..Trial::new(&trial.task_id, trial.trial, messages) };
            Ok(Ok(runtime.block_on(self.builder.grade(task, &trial))?))
        };
        trials.par_iter().map(grade).collect()
    }

    /// The approved version where there is one, since that is what was exported and run.
    async fn load(&self, id: &str) -> anyhow::Result<Option<(Task, Ledger)>> {
        let store = self.builder.store();
        let Some(newest) = store.task(id).await? else { return Ok(None) };
        let stored = match newest.summary.approved_version.filter(|&approved| approved != newest.task.version)
        {
            Some(approved) => store.task_version(id, approved).await?.unwrap_or(newest),
            None => newest,
        };
        let ledger =
            if self.redact { store.ledger(&stored.summary.case_id).await? } else { Ledger::default() };
        Ok(Some((stored.task, ledger)))
    }
}
