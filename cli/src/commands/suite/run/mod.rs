//! `pawl run`.

mod record;

use std::collections::HashSet;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{anyhow, bail};
use indicatif::ProgressBar;
use pawl_schemas::run::TrialResult;
use pawl_suite::catalogue::{Catalogue, Selection};
use pawl_suite::export;
use pawl_suite::results::{outline, summarize};
use pawl_suite::run::{Runner, Settings};
use record::Record;
use tokio_util::sync::CancellationToken;

use super::sources::{Choice, Naming, cast};
use crate::config::read_text;
use crate::context::Context;

#[derive(clap::Args)]
pub struct Args {
    /// Write the verdict lines to this file instead of standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Include each trial's conversation in its line
    #[arg(long)]
    transcripts: bool,
    /// Play the trials that a stored run lacks; with --tasks, those that a file of its lines lacks
    #[arg(long, value_name = "RUN|FILE")]
    resume: Option<PathBuf>,
    /// When resuming, also play again the trials that timed out, crashed or could not be graded
    #[arg(long, requires = "resume")]
    retry: bool,
    #[command(flatten)]
    naming: Naming,
    #[command(flatten)]
    agent: AgentArgs,
    #[command(flatten)]
    choice: Choice,
    /// Take them from an exported folder, and use no database
    #[arg(long, value_name = "DIR", conflicts_with = "name")]
    tasks: Option<PathBuf>,
    /// Try the drafts that await review, instead of the approved tasks
    #[arg(long, conflicts_with = "tasks")]
    drafts: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "The agent")]
struct AgentArgs {
    /// A shell command that reads the conversation as JSON and prints the agent's next message
    #[arg(long, conflicts_with = "endpoint")]
    command: Option<String>,
    /// An OpenAI-compatible base URL; its key comes from PAWL_RUN_API_KEY
    #[arg(long, value_name = "URL")]
    endpoint: Option<String>,
    /// The model to ask the endpoint for
    #[arg(long)]
    model: Option<String>,
    /// A file with the agent's system prompt, if it has none of its own
    #[arg(long, value_name = "FILE")]
    system_prompt: Option<PathBuf>,
    /// Your own sandbox, which is asked first to answer each tool call
    #[arg(long, value_name = "URL")]
    sandbox: Option<String>,
    /// How many times each task is tried [default: 3]
    #[arg(long, short = 'k')]
    trials: Option<u64>,
    /// How many trials run at once [default: 4]
    #[arg(long, short)]
    jobs: Option<usize>,
    /// The agent's time for one trial [default: each task's own limit]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u64>,
}

impl AgentArgs {
    fn over(self, configured: Settings) -> anyhow::Result<Settings> {
        let (command, endpoint) = match (self.command, self.endpoint) {
            (None, None) => (configured.command, configured.endpoint),
            given => given,
        };
        Ok(Settings {
            command,
            endpoint,
            model: self.model.or(configured.model),
            system_prompt: self
                .system_prompt
                .as_deref()
                .map(read_text)
                .transpose()?
                .or(configured.system_prompt),
            sandbox: self.sandbox.or(configured.sandbox),
            trials: self.trials.unwrap_or(configured.trials),
            jobs: self.jobs.unwrap_or(configured.jobs),
            timeout_seconds: self.timeout.or(configured.timeout_seconds),
            ..configured
        })
    }
}

/// A run's tasks, and the trials that it has already.
struct Plan {
    catalogue: Catalogue,
    trials: u64,
    done: Vec<TrialResult>,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<ExitCode> {
    let settings = args.agent.over(context.config.run.clone())?;
    let (trials, selection) = (settings.trials, args.choice.selection());
    let cast = cast(context, args.tasks.is_none()).await?;
    let has_customer = cast.version().is_some();
    let runner = Arc::new(Runner::new(settings, args.naming.label.iter().cloned().collect(), cast).await?);

    let mut record = Record::new(args.out, args.transcripts, runner.versions());
    let fresh = |catalogue| {
        chosen(catalogue, &selection, has_customer).map(|catalogue| Plan {
            catalogue,
            trials,
            done: Vec::new(),
        })
    };
    let mut plan = match (args.tasks, args.resume) {
        (Some(folder), resume) => {
            let mut plan = fresh(match &selection.ids[..] {
                [] => export::read(&folder)?,
                ids => export::read_some(&folder, &ids.iter().map(String::as_str).collect())?,
            })?;
            resume.map(|file| record.resume_file(file, &mut plan)).transpose()?;
            plan
        }
        (None, Some(id)) => record.resume_stored(context.store().await?, &id.to_string_lossy()).await?,
        (None, None) => {
            let store = context.store().await?;
            let plan = fresh(match args.drafts {
                true => Catalogue::drafts(store, &selection).await?,
                false => Catalogue::approved(store, &selection).await?,
            })?;
            record.start_stored(store, args.naming.id(), &plan).await?;
            plan
        }
    };
    plan.done.retain(|result| !args.retry || result.class().is_graded());
    record.open(&plan.done)?;

    let played = play(&runner, plan, &mut record).await;
    let results = played.map_err(|error| record.with_way_to_resume(error))?;
    record.finish(context.config.run.audit_sample).await?;
    eprintln!(
        "{}{}",
        record.run_id().map(|id| format!("{id}: ")).unwrap_or_default(),
        outline(&summarize(&results))
    );
    Ok(ExitCode::SUCCESS)
}

fn chosen(mut catalogue: Catalogue, selection: &Selection, has_customer: bool) -> anyhow::Result<Catalogue> {
    catalogue.tasks.retain(|task| selection.takes(task));
    if !has_customer && selection.ids.is_empty() {
        let unplayable = catalogue.tasks.extract_if(.., |task| task.input.needs_customer).count();
        if unplayable > 0 {
            eprintln!("{unplayable} tasks are left out: they need [language_model] to play their customer.");
        }
    }
    if let Some(id) = selection.ids.iter().find(|id| catalogue.task(id).is_none()) {
        bail!("{id} is not among the tasks chosen; a holdout task needs --holdout, and a draft --drafts");
    } else if catalogue.tasks.is_empty() {
        bail!("there is no task to run; approve some, or add --drafts or --holdout");
    }
    Ok(catalogue)
}

/// Gives every result of the run, the earlier ones included.
async fn play(runner: &Arc<Runner>, plan: Plan, record: &mut Record) -> anyhow::Result<Vec<TrialResult>> {
    let Plan { catalogue, trials, done: mut results } = plan;
    let done: HashSet<_> =
        results.iter().map(|result| (&result.graded.task_id, result.graded.trial)).collect();
    let all = (0..catalogue.tasks.len()).flat_map(|task| (1..=trials).map(move |trial| (task, trial)));
    let to_play: Vec<_> =
        all.filter(|&(task, trial)| !done.contains(&(&catalogue.tasks[task].id, trial))).collect();

    let (due, progress) = (results.len() + to_play.len(), ProgressBar::new(to_play.len() as u64));
    let stop = CancellationToken::new();
    crate::serve::stop_on_signal(stop.clone())?;
    let mut coming = runner.start(catalogue, to_play);
    let recording = async {
        while let Some(result) = coming.recv().await {
            let result = result?;
            record.add(&result, &progress).await?;
            results.push(result.brief());
            progress.inc(1);
        }
        if results.len() < due { Err(anyhow!("some trials were lost to an internal error")) } else { Ok(()) }
    };
    let ended = tokio::select! {
        ended = recording => ended,
        () = stop.cancelled() => Err(pawl_suite::run::Error::Stopped.into()),
    };
    progress.finish_and_clear();
    // The agent's processes are in groups of their own, which no signal to Pawl reaches.
    runner.stop();
    let _ = tokio::time::timeout(std::time::Duration::from_secs(2), async {
        while coming.recv().await.is_some() {}
    })
    .await;
    ended.map(|()| results)
}
