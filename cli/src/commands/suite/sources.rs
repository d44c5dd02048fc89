//! Where these commands get their tasks, results and model: from the store, or from files with no store at all.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context as _, bail};
use chrono::Utc;
use pawl_models::language::Client;
use pawl_schemas::run::TrialResult;
use pawl_schemas::task::Suite;
use pawl_store::Store;
use pawl_suite::catalogue::{Holdout, Selection};
use pawl_suite::results::ResultFile;
use pawl_suite::run::Cast;

use crate::context::Context;
use crate::input::Input;

#[derive(clap::Args)]
#[command(next_help_heading = "Which tasks")]
pub struct Choice {
    /// Only this suite: regression or capability
    #[arg(long)]
    suite: Option<Suite>,
    /// Only the tasks of the agent with this name
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Only this task; may be repeated
    #[arg(long, value_name = "ID")]
    task: Vec<String>,
    /// Take the holdout tasks too; each use of them is recorded
    #[arg(long)]
    holdout: bool,
    /// Take the holdout tasks alone
    #[arg(long, conflicts_with = "holdout")]
    only_holdout: bool,
    /// Leave out the tasks that need a language model to play their customer
    #[arg(long)]
    no_customer: bool,
}

impl Choice {
    pub fn selection(self) -> Selection {
        let holdout = match (self.holdout, self.only_holdout) {
            (true, _) => Holdout::With,
            (_, true) => Holdout::Only,
            _ => Holdout::Without,
        };
        Selection {
            suite: self.suite,
            agent: self.agent,
            ids: self.task,
            holdout,
            no_customer: self.no_customer,
        }
    }
}

/// The store, unless opening it would make one.
pub async fn existing_store(context: &Context) -> anyhow::Result<Option<&Store>> {
    if context.config.database.url.is_none() && !context.data_dir.join("pawl.db").exists() {
        return Ok(None);
    }
    context.store().await.map(Some)
}

pub async fn cast(context: &Context, has_store: bool) -> anyhow::Result<Cast> {
    Ok(match Client::new(&context.config.language_model)? {
        None => Cast::default(),
        Some(client) if has_store => {
            let builder = context.builder().await?;
            Cast::with_model(client, builder.store().redactor().clone(), Some(builder))
        }
        Some(client) => Cast::with_model(client, Arc::new(context.standalone_redactor()?), None),
    })
}

/// Reads a file of results, and reports each record that it rejects.
pub fn read_file(path: &Path, transcripts: bool) -> anyhow::Result<(ResultFile, Input)> {
    let mut input = Input::new(path);
    let file = input.checked(ResultFile::read(input.open()?, transcripts))?;
    file.rejected.iter().for_each(|(place, cause)| input.reject(*place, cause));
    Ok((file, input))
}

/// The results that a command line names.
pub struct Results {
    pub trials: Vec<TrialResult>,
    pub has_rejects: bool,
    /// For a stored run, its id and how many trials each task was to have.
    pub run: Option<(String, BTreeMap<String, u64>)>,
}

impl Results {
    /// A file of that name comes before a run of that name.
    pub async fn named(name: &Path, context: &Context) -> anyhow::Result<Self> {
        if name == Path::new("-") || name.exists() {
            let (file, _) = read_file(name, false)?;
            return Ok(Self { has_rejects: !file.rejected.is_empty(), trials: file.results, run: None });
        }
        let neither = || format!("there is no file or stored run named {}", name.display());
        let store = existing_store(context).await?.with_context(neither)?;
        let run = store.run(&name.to_string_lossy()).await?.with_context(neither)?;
        let planned = store.run_tasks(&run.id).await?.into_keys().map(|id| (id, run.trials)).collect();
        Ok(Self {
            trials: store.trial_results(&run.id).await?,
            has_rejects: false,
            run: Some((run.id, planned)),
        })
    }
}

pub fn task_ids(trials: &[TrialResult]) -> Vec<String> {
    let ids: BTreeSet<&String> = trials.iter().map(|trial| &trial.graded.task_id).collect();
    ids.into_iter().cloned().collect()
}

/// What `run` and `results import` say of the run that they keep.
#[derive(clap::Args)]
pub struct Naming {
    /// The run's id [default: made from the time]
    #[arg(long, value_parser = run_id)]
    pub name: Option<String>,
    /// A version of what is tested, such as prompt=v19; may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = label)]
    pub label: Vec<(String, String)>,
}

impl Naming {
    pub fn id(&self) -> String {
        self.name.clone().unwrap_or_else(|| Utc::now().format("run-%Y%m%d-%H%M%S-%3f").to_string())
    }
}

/// It goes into URLs and file names.
fn run_id(name: &str) -> anyhow::Result<String> {
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
    if !is_plain || name.len() > 100 || !name.starts_with(|c: char| c.is_ascii_alphanumeric()) {
        bail!(
            "use up to 100 letters, digits, dots, hyphens and underscores, starting with a letter or digit"
        );
    }
    Ok(name.into())
}

fn label(text: &str) -> anyhow::Result<(String, String)> {
    text.split_once('=').map(|(key, value)| (key.into(), value.into())).context("expected KEY=VALUE")
}
