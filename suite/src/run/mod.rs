//! Replays tasks against an agent.
//!
//! An [`Episode`] is one trial's conversation, and answers the agent's calls however they arrive: in its messages,
//! over MCP, or from a harness through `pawl replay`. Trials wait on processes and servers, so each has a thread.

mod agent;
mod cast;
mod command;
mod endpoint;
mod episode;
mod mcp;
mod sandbox;
mod settings;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use agent::{Agent, Failure, Step};
pub use cast::Cast;
pub use episode::{Episode, Turn};
use pawl_schemas::run::{Breakdown, TrialResult};
use pawl_schemas::task::Task;
use pawl_schemas::trial::Trial;
use sandbox::Sandbox;
pub use settings::Settings;
use tokio::sync::mpsc;

use crate::catalogue::Catalogue;

/// What keeps a whole run from going on. One trial's trouble is in its result instead.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Settings(&'static str),
    #[error("cannot serve MCP at {address}: {cause}")]
    Listen { address: String, cause: std::io::Error },
    #[error("cannot run the agent: {0}")]
    Agent(String),
    #[error("the run was stopped")]
    Stopped,
}

pub struct Runner {
    agent: Agent,
    cast: Cast,
    sandbox: Option<Sandbox>,
    mcp: mcp::Server,
    settings: Settings,
    versions: BTreeMap<String, String>,
    stopped: AtomicBool,
}

/// What the agent has used up in one trial.
#[derive(Default)]
struct Spent {
    time: Duration,
    cost: Option<f64>,
}

impl Runner {
    /// `versions` are the user's labels for what is tested.
    pub async fn new(
        settings: Settings,
        mut versions: BTreeMap<String, String>,
        cast: Cast,
    ) -> Result<Self, Error> {
        settings.check().map_err(Error::Settings)?;
        let agent = Agent::new(&settings)?;
        // A command or a URL can hold a secret.
        let fingerprint = |text: &String| blake3::hash(text.as_bytes()).to_hex()[..12].to_owned();
        let known = [
            ("pawl", Some(env!("CARGO_PKG_VERSION").into())),
            ("agent", settings.command.as_ref().or(settings.endpoint.as_ref()).map(fingerprint)),
            ("model", settings.model.clone()),
            ("system_prompt", settings.system_prompt.as_ref().map(fingerprint)),
            ("sandbox", settings.sandbox.as_ref().map(fingerprint)),
            ("customer_and_judge", cast.version()),
        ];
        for (name, version) in known.into_iter().filter_map(|(name, version)| Some((name, version?))) {
            versions.entry(name.into()).or_insert(version);
        }
        Ok(Self {
            agent,
            cast,
            sandbox: settings.sandbox.as_deref().map(Sandbox::new).transpose()?,
            mcp: mcp::Server::start(&settings.mcp_listen).await?,
            settings,
            versions,
            stopped: AtomicBool::new(false),
        })
    }

    pub fn versions(&self) -> &BTreeMap<String, String> {
        &self.versions
    }

    /// Plays the trials, each a task's index and a trial number, and sends each result as it comes.
    pub fn start(
        self: &Arc<Self>,
        catalogue: Catalogue,
        trials: Vec<(usize, u64)>,
    ) -> mpsc::Receiver<Result<TrialResult, Error>> {
        let jobs = self.settings.jobs.min(trials.len());
        let (sender, receiver) = mpsc::channel(jobs.max(1));
        let work = Arc::new((catalogue, trials, AtomicUsize::new(0)));
        for _ in 0..jobs {
            let (runner, work, sender) = (self.clone(), work.clone(), sender.clone());
            std::thread::spawn(move || {
                let (catalogue, trials, next) = &*work;
                while let Some(&(task, number)) = trials.get(next.fetch_add(1, Ordering::Relaxed)) {
                    let task = &catalogue.tasks[task];
                    let request_type = catalogue.request_types.get(&task.id).cloned();
                    let result =
                        runner.play(task, number).map(|result| TrialResult { request_type, ..result });
                    if sender.blocking_send(result).is_err() || runner.stopped.load(Ordering::Relaxed) {
                        break;
                    }
                }
            });
        }
        receiver
    }

    /// Ends the agent's processes. Trials under way give [`Error::Stopped`].
    pub fn stop(&self) {
        self.stopped.store(true, Ordering::Relaxed);
    }

    fn play(&self, task: &Task, number: u64) -> Result<TrialResult, Error> {
        let episode = Episode::new(Arc::new(task.clone()), self.settings.system_prompt.as_deref());
        let episode = Arc::new(Mutex::new(episode));
        let mut spent = Spent::default();
        let ended = self.converse(&episode, task, number, &mut spent);

        let mut episode = locked(&episode);
        let state = episode.leave_sandbox();
        let (breakdown, error) = match (episode.sandbox_fault.take(), ended) {
            (_, Err(Failure::Fatal(error))) => return Err(error),
            (Some(cause), _) | (_, Err(Failure::Outside(cause))) => (None, Some(cause)),
            // An agent that ran past its steps has failed, however it took being refused.
            _ if episode.is_out_of_steps() => (None, None),
            (_, Err(Failure::Timeout)) => {
                (Some(Breakdown::Timeout), Some("The agent ran out of time.".into()))
            }
            (_, Err(Failure::Crash(cause))) => (Some(Breakdown::Crash), Some(format!("The agent {cause}."))),
            (_, Ok(())) => (None, None),
        };
        let trial = Trial { state, error, ..Trial::new(&task.id, number, episode.messages.clone()) };
        let mut graded = self.cast.grade(task, &trial);
        graded.unrecorded_reads = episode.unrecorded.len();
        Ok(TrialResult {
            breakdown,
            cost: spent.cost,
            seconds: Some(spent.time.as_millis() as f64 / 1e3),
            versions: self.versions.clone(),
            unrecorded: std::mem::take(&mut episode.unrecorded),
            messages: trial.messages,
            state: trial.state,
            ..graded.into()
        })
    }

    fn converse(
        &self,
        episode: &Arc<Mutex<Episode>>,
        task: &Task,
        trial: u64,
        spent: &mut Spent,
    ) -> Result<(), Failure> {
        let scratch = tempfile::Builder::new().prefix("pawl-trial-").tempdir();
        let scratch = scratch.map_err(|cause| Failure::fatal(format!("no temporary folder: {cause}")))?;
        let offer = self.mcp.offer(episode.clone());
        if let Some(sandbox) = &self.sandbox {
            locked(episode).enter_sandbox(sandbox.start(task, trial).map_err(Failure::Outside)?);
        }
        let allowed =
            Duration::from_secs(self.settings.timeout_seconds.unwrap_or(task.environment.limits.max_seconds));
        loop {
            let (messages, tools) = locked(episode).for_agent();
            let is_untouched = || locked(episode).messages.len() == messages.len();
            let step = Step {
                task,
                trial,
                messages: &messages,
                tools: &tools,
                mcp_url: &offer.url,
                scratch: scratch.path(),
                time_left: allowed.checked_sub(spent.time).ok_or(Failure::Timeout)?,
                may_repeat: &is_untouched,
                stopped: &self.stopped,
            };
            let started = Instant::now();
            let reply = self.agent.step(&step);
            spent.time += started.elapsed();
            let reply = reply?;
            spent.cost = spent.cost.into_iter().chain(reply.cost(&self.settings)).reduce(|a, b| a + b);
            if locked(episode).take(reply.message, &self.cast).map_err(Failure::Outside)? == Turn::Over {
                return Ok(());
            }
        }
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
