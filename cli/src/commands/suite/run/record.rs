//! Where a run's results go as they come, so that a run that is cut short can be resumed.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, anyhow, bail};
use chrono::Utc;
use indicatif::ProgressBar;
use pawl_schemas::run::{Harness, Run, TrialResult};
use pawl_store::Store;
use pawl_suite::catalogue::Catalogue;

use super::super::sources::read_file;
use super::Plan;
use crate::commands::accounts::operator;
use crate::output::{PipeClosed, print};

pub struct Record {
    /// Standard output when there is none.
    path: Option<PathBuf>,
    file: Option<File>,
    transcripts: bool,
    versions: BTreeMap<String, String>,
    /// With the run's id.
    store: Option<(Store, String)>,
}

impl Record {
    pub fn new(path: Option<PathBuf>, transcripts: bool, versions: &BTreeMap<String, String>) -> Self {
        Self { path, file: None, transcripts, versions: versions.clone(), store: None }
    }

    pub async fn start_stored(&mut self, store: &Store, id: String, plan: &Plan) -> anyhow::Result<()> {
        let run = Run {
            id,
            started_at: Utc::now(),
            started_by: operator(),
            harness: Harness::Pawl,
            versions: self.versions.clone(),
            trials: plan.trials,
            holdout: plan.catalogue.has_holdout(),
        };
        store.start_run(&run, &plan.catalogue.versions()).await?;
        self.store = Some((store.clone(), run.id));
        Ok(())
    }

    /// The run goes on with the tasks and versions that it began with.
    pub async fn resume_stored(&mut self, store: &Store, id: &str) -> anyhow::Result<Plan> {
        let run = store.run(id).await?.with_context(|| format!("there is no run named {id}"))?;
        self.check_versions(&run.versions)?;
        let mut done = Vec::new();
        for TrialResult { graded, request_type, .. } in store.trial_results(id).await? {
            let whole = store.trial_result(id, &graded.task_id, graded.trial).await?;
            let whole =
                whole.map(|whole| TrialResult { request_type, versions: run.versions.clone(), ..whole });
            done.extend(whole.map(|whole| self.shown(whole)));
        }
        self.store = Some((store.clone(), run.id));
        let catalogue = Catalogue::at_versions(store, &store.run_tasks(id).await?).await?;
        Ok(Plan { catalogue, trials: run.trials, done })
    }

    /// A line that was cut short is reported, and its trial is played again.
    pub fn resume_file(&mut self, path: PathBuf, plan: &mut Plan) -> anyhow::Result<()> {
        plan.done = read_file(&path, true)?.0.results;
        if plan.done.is_empty() && fs::metadata(&path)?.len() > 0 {
            bail!("{} holds no verdict line, so there is no run to resume", path.display());
        }
        for TrialResult { graded, versions, .. } in &plan.done {
            self.check_versions(versions)?;
            if plan
                .catalogue
                .task(&graded.task_id)
                .is_none_or(|task| Some(task.version) != graded.task_version)
            {
                bail!(
                    "{} has trials of other tasks, or of other versions, than those chosen",
                    path.display()
                );
            }
            plan.trials = plan.trials.max(graded.trial.min(1000));
        }
        self.path.get_or_insert(path);
        Ok(())
    }

    /// Begins with the trials that are done, and replaces the file only once it holds them all.
    pub fn open(&mut self, done: &[TrialResult]) -> anyhow::Result<()> {
        let Some(path) = self.path.clone() else {
            return done.iter().try_for_each(|result| self.write(result));
        };
        let failed = || format!("cannot write {}", path.display());
        if done.is_empty() {
            self.file = Some(File::create(&path).with_context(failed)?);
            return Ok(());
        }
        let partial = path.with_added_extension("partial");
        self.file = Some(File::create(&partial).with_context(failed)?);
        done.iter().try_for_each(|result| self.write(result))?;
        fs::rename(&partial, &path).with_context(failed)
    }

    pub async fn add(&mut self, result: &TrialResult, progress: &ProgressBar) -> anyhow::Result<()> {
        let is_erased = match &self.store {
            Some((store, id)) => !store.keep_trial(id, result.clone()).await?,
            None => false,
        };
        if is_erased { Ok(()) } else { progress.suspend(|| self.write(&self.shown(result.clone()))) }
    }

    pub async fn finish(&self, audit_sample: usize) -> anyhow::Result<()> {
        let Some((store, id)) = &self.store else { return Ok(()) };
        Ok(store.sample_for_audit(id, audit_sample).await?)
    }

    pub fn run_id(&self) -> Option<&str> {
        self.store.as_ref().map(|(_, id)| id.as_str())
    }

    pub fn with_way_to_resume(&self, error: anyhow::Error) -> anyhow::Error {
        let name =
            self.run_id().map(Into::into).or(self.path.as_ref().map(|path| path.display().to_string()));
        match name.filter(|_| !error.is::<PipeClosed>()) {
            Some(name) => {
                anyhow!("{error:#}\nTo go on with the same agent, repeat the command with --resume {name}")
            }
            None => error,
        }
    }

    fn shown(&self, result: TrialResult) -> TrialResult {
        // The reads that had no result stay, as the fixtures to fill.
        if self.transcripts { result } else { TrialResult { messages: Vec::new(), state: None, ..result } }
    }

    fn write(&self, result: &TrialResult) -> anyhow::Result<()> {
        let line = serde_json::to_string(result)?;
        match self.file.as_ref() {
            Some(mut file) => file.write_all((line + "\n").as_bytes()).context("cannot write the results"),
            None => print(line),
        }
    }

    /// Trials of two different agents would make one misleading run.
    fn check_versions(&self, earlier: &BTreeMap<String, String>) -> anyhow::Result<()> {
        match earlier
            .keys()
            .chain(self.versions.keys())
            .find(|key| earlier.get(*key) != self.versions.get(*key))
        {
            Some(key) => {
                bail!("the run began with another `{key}`; resume it with the same agent and labels")
            }
            None => Ok(()),
        }
    }
}
