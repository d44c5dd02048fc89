//! The suites: their tasks, runs, gate results, proposals and audits.

use pawl_schemas::run::{Audit, Class, Proposal, Run, Summary, TrialResult};
use pawl_store::accounts::Role::{Reviewer, Viewer};
use pawl_store::queue::SuiteTasks;
use pawl_store::runs::{AuditSample, Export, KeptGate, RunRow};
use pawl_suite::{health, results};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Nothing;
use crate::routes::{Call, Route};
use crate::view::marked::StandIn;
use crate::{Error, Result};

pub fn routes() -> Vec<Route> {
    vec![
        Route::api(
            "GET /api/v1/suites",
            Viewer,
            "The suites, with proposals, audits, runs, gate results and exports",
            overview,
        ),
        Route::api(
            "POST /api/v1/proposals/{id}/accept",
            Reviewer,
            "Accept a proposal, and carry it out",
            accept,
        ),
        Route::api("POST /api/v1/proposals/{id}/dismiss", Reviewer, "Dismiss a proposal", dismiss),
        Route::api("GET /api/v1/runs/{id}", Viewer, "A run's summary, and how each trial came out", run),
        Route::api("GET /api/v1/runs/{id}/trial", Viewer, "One trial of a run, with its transcript", trial),
        Route::api(
            "POST /api/v1/runs/{id}/audits",
            Reviewer,
            "Say whether a passing trial deserved its pass",
            audit,
        ),
        Route::api("GET /api/v1/gates/{id}", Viewer, "A result of the release gate", gate),
    ]
}

#[derive(Serialize, JsonSchema)]
pub struct Suites {
    pub suites: Vec<SuiteTasks>,
    pub proposals: Vec<Proposal>,
    /// Passing trials that were sampled for a person to read.
    pub audits: Vec<AuditSample>,
    pub runs: Vec<RunRow>,
    pub gates: Vec<KeptGate>,
    pub exports: Vec<Export>,
}

#[derive(Serialize, JsonSchema)]
pub struct RunView {
    pub run: Run,
    pub summary: Summary,
    /// Those with the fewest passes first.
    pub tasks: Vec<TaskTrials>,
}

#[derive(Serialize, JsonSchema)]
pub struct TaskTrials {
    pub task_id: String,
    pub request_type: Option<String>,
    /// Each trial's number, and how it came out.
    pub trials: Vec<(u64, Class)>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WhichTrial {
    task_id: String,
    trial: u64,
}

#[derive(Serialize, JsonSchema)]
pub struct TrialView {
    pub result: TrialResult,
    pub audit: Option<AuditSample>,
    pub case_id: String,
    pub stand_ins: Vec<StandIn>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct TrialAudit {
    task_id: String,
    trial: u64,
    audit: Audit,
}

pub async fn overview(call: Call, _: Nothing) -> Result<Suites> {
    let store = &call.app.store;
    let (suites, proposals, audits, runs, gates, exports) = tokio::try_join!(
        store.suite_tasks(),
        store.proposals(),
        store.audit_samples(),
        store.runs(),
        store.gates(),
        store.exports()
    )?;
    Ok(Suites { suites, proposals, audits, runs, gates, exports })
}

async fn accept(Call { app, user, id }: Call, _: Nothing) -> Result<Nothing> {
    health::accept(&app.builder, &app.review, &id, &user.name).await?;
    Ok(Nothing {})
}

async fn dismiss(Call { app, user, id }: Call, _: Nothing) -> Result<Nothing> {
    health::dismiss(&app.store, &id, &user.name).await?;
    Ok(Nothing {})
}

pub async fn run(Call { app, id, .. }: Call, _: Nothing) -> Result<RunView> {
    let run = app.store.run(&id).await?.ok_or(Error::NotFound("run"))?;
    let trials = app.store.trial_results(&id).await?;
    let of_task = |trials: &[TrialResult]| TaskTrials {
        task_id: trials[0].graded.task_id.clone(),
        request_type: trials[0].request_type.clone(),
        trials: trials.iter().map(|result| (result.graded.trial, result.class())).collect(),
    };
    let mut tasks: Vec<_> =
        trials.chunk_by(|a, b| a.graded.task_id == b.graded.task_id).map(of_task).collect();
    tasks.sort_by_key(|task| task.trials.iter().filter(|(_, class)| *class == Class::Pass).count());
    Ok(RunView { run, summary: results::summarize(&trials), tasks })
}

pub async fn trial(call: Call, WhichTrial { task_id, trial }: WhichTrial) -> Result<TrialView> {
    let store = &call.app.store;
    let result = store.trial_result(&call.id, &task_id, trial).await?.ok_or(Error::NotFound("trial"))?;
    let is_this =
        |sample: &AuditSample| (&sample.run_id, &sample.task_id, sample.trial) == (&call.id, &task_id, trial);
    let audit = store.audit_samples().await?.into_iter().find(is_this);
    let case_id = pawl_review::tasks::find(store, &task_id).await?.summary.case_id;
    let stand_ins = super::cases::one(call.about(&case_id), Nothing {}).await?.stand_ins;
    Ok(TrialView { result, audit, case_id, stand_ins })
}

async fn audit(Call { app, user, id }: Call, said: TrialAudit) -> Result<Nothing> {
    app.store.record_audit(&id, &said.task_id, said.trial, said.audit, &user.name).await?;
    Ok(Nothing {})
}

pub async fn gate(call: Call, _: Nothing) -> Result<KeptGate> {
    let gates = call.app.store.gates().await?;
    gates.into_iter().find(|gate| gate.id.to_string() == call.id).ok_or(Error::NotFound("gate result"))
}
