//! One task: the evidence, edits and verdicts.

use std::time::Duration;

use pawl_grade::arguments::same_call;
use pawl_review::verdicts::{self, Outcome};
use pawl_review::{agreement, tasks};
use pawl_schemas::request_type::RequestType;
use pawl_schemas::task::{Access, Edits, Proof, Status, Task, TaskSummary};
use pawl_schemas::trial::{Graded, Trial};
use pawl_schemas::{Action, Event, Message};
use pawl_store::accounts::Role::{Reviewer, Viewer};
use pawl_store::queue::{JudgeCheck, Review, TaskVersion, Transcript};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Nothing;
use super::cases::CaseView;
use crate::routes::{Call, Route};
use crate::view::marked::StandIn;
use crate::view::passage;
use crate::{App, Error, Result};

/// The judge's answers are cached by the proof. Without them, the page does not wait long.
const JUDGE_PATIENCE: Duration = Duration::from_secs(2);

pub fn routes() -> Vec<Route> {
    vec![
        Route::api("GET /api/v1/tasks/{id}", Viewer, "A task, with all the evidence for deciding it", one),
        Route::api(
            "PATCH /api/v1/tasks/{id}",
            Reviewer,
            "Edit a task, which makes a new version and proves it",
            edit,
        ),
        Route::api("POST /api/v1/tasks/{id}/approve", Reviewer, "Approve the version that you saw", approve),
        Route::api("POST /api/v1/tasks/{id}/reject", Reviewer, "Reject the version that you saw", reject),
        Route::api(
            "POST /api/v1/tasks/{id}/ask-for-changes",
            Reviewer,
            "Hold a version back until it is edited",
            ask_for_changes,
        ),
        Route::api(
            "POST /api/v1/tasks/{id}/judge-checks",
            Reviewer,
            "Say whether a transcript meets the rubric",
            check_judge,
        ),
        Route::api(
            "PUT /api/v1/tasks/{id}/tool-access",
            Reviewer,
            "Say what a tool does, for every draft of this agent",
            set_tool_access,
        ),
    ]
}

#[derive(Default, Deserialize, JsonSchema)]
pub struct WhichVersion {
    /// Left out, it is the newest.
    version: Option<i64>,
}

#[derive(Serialize, JsonSchema)]
pub struct TaskView {
    pub task: Task,
    /// What people have changed, up to this version.
    pub edits: Edits,
    pub newest_version: i64,
    /// Null during your blind second review, when `reviews` is empty too.
    pub standing: Option<TaskSummary>,
    pub reviews: Vec<Review>,
    pub versions: Vec<TaskVersion>,
    pub quorum: usize,
    /// Someone else who has it on their screen.
    pub claimed_by: Option<String>,
    /// How many near-duplicates it stands for.
    pub duplicates: i64,
    pub case: Event,
    pub request: String,
    pub request_type: Option<RequestType>,
    pub stand_ins: Vec<StandIn>,
    /// The graders' verdicts on the production run.
    pub production: Graded,
    pub reference: Option<Graded>,
    /// What you have said of the judge's verdicts.
    pub judge_checks: Vec<JudgeCheck>,
    /// The parts of the system prompt that seem to bear on the failure.
    pub prompt_passages: Vec<String>,
    /// Reads that have no recorded result: fixtures to fill.
    pub unrecorded: Vec<Action>,
    /// For a task with no reference: a like case that went well.
    pub guide_case_id: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Edit {
    /// The version that you saw. If there is a newer one, the answer is 409 and nothing changes.
    version: i64,
    edits: Edits,
}

#[derive(Serialize, JsonSchema)]
struct Edited {
    version: i64,
    status: Status,
    proof: Proof,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Approval {
    /// The version that you saw. If there is a newer one, the answer is 409 and nothing changes.
    version: i64,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Objection {
    /// The version that you saw. If there is a newer one, the answer is 409 and nothing changes.
    version: i64,
    reason: String,
    /// Added to the reason.
    note: Option<String>,
}

impl Objection {
    fn text(&self) -> String {
        self.note.as_ref().map_or_else(|| self.reason.clone(), |note| format!("{}. {note}", self.reason))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RubricVerdict {
    version: i64,
    transcript: Transcript,
    passes: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ToolAccess {
    tool: String,
    access: Access,
}

pub async fn one(call: Call, WhichVersion { version }: WhichVersion) -> Result<TaskView> {
    let Call { app, user, id } = &call;
    let store = &app.store;
    let stored = match version {
        Some(version) => store.task_version(id, version).await?.ok_or(Error::NotFound("version"))?,
        None => tasks::find(store, id).await?,
    };
    let (task, summary) = (stored.task, stored.summary);
    let CaseView { line, event, request_type, stand_ins, .. } =
        super::cases::one(call.about(&summary.case_id), Nothing {}).await?;
    let claim = store.task_claim(id, &user.name).await?;
    let reference = match &task.reference {
        Some(reference) => Some(graded(app, &task, &reference.messages).await?),
        None => None,
    };
    Ok(TaskView {
        edits: stored.edits,
        newest_version: summary.version,
        duplicates: summary.duplicates,
        standing: (!claim.blind).then_some(summary),
        reviews: if claim.blind { Vec::new() } else { store.task_reviews(id).await? },
        versions: store.task_versions(id).await?,
        quorum: app.review.quorum.get(),
        claimed_by: claim.other,
        request: line.request,
        request_type,
        stand_ins,
        production: graded(app, &task, &event.messages).await?,
        reference,
        judge_checks: store.judge_checks(id, task.version, &user.name).await?,
        prompt_passages: passage::of(&task, &event),
        unrecorded: unrecorded(app, &task).await?,
        guide_case_id: tasks::guide(&app.builder, &task).await?.map(|case| case.event.id),
        case: event,
        task,
    })
}

/// The reads that the reference or recent trials made, and that no fixture answers yet.
async fn unrecorded(app: &App, task: &Task) -> Result<Vec<Action>> {
    let mut reads = task.environment.unrecorded.clone();
    for (read, _) in app.store.unrecorded_reads(&task.id).await? {
        let answered = task.environment.fixtures.iter().map(|fixture| &fixture.call);
        if !answered.chain(&reads).any(|known| same_call(known, &read)) {
            reads.push(read);
        }
    }
    Ok(reads)
}

async fn graded(app: &App, task: &Task, messages: &[Message]) -> Result<Graded> {
    let trial = Trial::new(&task.id, 1, messages.to_vec());
    match tokio::time::timeout(JUDGE_PATIENCE, app.builder.grade(task, &trial)).await {
        Ok(graded) => Ok(graded?),
        Err(_) => Ok(pawl_grade::grade(task, &trial)),
    }
}

async fn edit(Call { app, user, id }: Call, Edit { version, edits }: Edit) -> Result<Edited> {
    let stored = tasks::edit(&app.builder, &id, version, edits, &user.name).await?;
    Ok(Edited { version: stored.task.version, status: stored.summary.status, proof: stored.task.proof })
}

async fn approve(Call { app, user, id }: Call, Approval { version }: Approval) -> Result<Outcome> {
    Ok(verdicts::approve(&app.builder, &app.review, &id, version, &user.name).await?)
}

async fn reject(Call { app, user, id }: Call, objection: Objection) -> Result<Outcome> {
    Ok(verdicts::reject(&app.store, &app.review, &id, objection.version, &objection.text(), &user.name)
        .await?)
}

async fn ask_for_changes(Call { app, user, id }: Call, objection: Objection) -> Result<Outcome> {
    Ok(verdicts::ask_for_changes(
        &app.store,
        &app.review,
        &id,
        objection.version,
        &objection.text(),
        &user.name,
    )
    .await?)
}

async fn check_judge(Call { app, user, id }: Call, said: RubricVerdict) -> Result<Nothing> {
    agreement::check_judge(&app.builder, &id, said.version, said.transcript, said.passes, &user.name).await?;
    Ok(Nothing {})
}

async fn set_tool_access(
    Call { app, user, id }: Call,
    ToolAccess { tool, access }: ToolAccess,
) -> Result<Nothing> {
    let task = tasks::find(&app.store, &id).await?.task;
    // The name goes into the audit log, which must hold no free text.
    task.environment.tool(&tool).ok_or(Error::NotFound("tool"))?;
    tasks::set_tool_access(&app.store, &task.source.agent, &tool, access, &user.name).await?;
    super::cases::draft_now(&app, &[task.source.case_id]).await;
    Ok(Nothing {})
}
