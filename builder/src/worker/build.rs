//! Builds one case's task from what is stored, and writes it back.

use chrono::Utc;
use pawl_schemas::task::{Check, CheckName, Edits, Split, Status, Suite, Task, TaskRole};
use pawl_schemas::{Case, Judgement, Role};
use pawl_store::tasks::Draft;

use super::Builder;
use super::model::{RETRY_AFTER, Reading};
use crate::likeness::{self, Likeness};
use crate::{Error, Material, ModelDraft, Result, draft, prove, task_id};

/// How often a task is built again because scanning it taught its case a personal value.
const RESCANS: usize = 2;
/// Calls are compared in pairs, so the time to build grows with their square.
const MOST_CALLS: usize = 1000;

/// Why a task is being built.
pub enum Order {
    /// Its case is new or has changed.
    Routine,
    /// As the control of a failure in this suite and split. It is kept only if it is sound and new.
    Control(Suite, Split),
    Edit {
        role: TaskRole,
        version: i64,
        edits: Box<Edits>,
        author: String,
    },
}

pub enum Step {
    /// The case calls for no new version.
    Skip(Box<Case>),
    Write {
        draft: Box<Draft>,
        likeness: Likeness,
        is_new_version: bool,
    },
}

/// The role of the task that a case can have.
pub fn wanted_role(case: &Case) -> Option<TaskRole> {
    match case.judgement {
        Judgement::Confirmed => Some(TaskRole::Failure),
        Judgement::Right => Some(TaskRole::Control),
        Judgement::Unreviewed if !case.event.kind.is_failure() => Some(TaskRole::Control),
        Judgement::Unreviewed | Judgement::Dismissed => None,
    }
}

impl Builder {
    pub(super) async fn build(&self, case_id: &str, order: &Order) -> Result<Step> {
        let store = &self.store;
        let mut rescans = 0;
        loop {
            let case = store.case(case_id).await?.ok_or(pawl_store::Error::NotFound("case"))?;
            let role = wanted_role(&case).filter(|_| !case.event.messages.is_empty());
            let id = role.map(|role| task_id(case_id, role)).unwrap_or_default();
            // Read first: if the task moves before the next read, the write is refused.
            let base = store.task_standing(&id).await?;
            let stored = store.task(&id).await?;
            let mut edits = stored.as_ref().map(|stored| stored.edits.clone()).unwrap_or_default();
            let is_decided = base
                .as_ref()
                .is_some_and(|b| matches!(b.status, Status::Approved | Status::Rejected) && !b.withdrawn);
            let role = match (order, role) {
                (Order::Edit { role: edited, version, edits: later, .. }, Some(role)) if *edited == role => {
                    let newest = base.as_ref().map_or(0, |base| base.version);
                    if newest != *version {
                        return Err(Error::Changed(newest));
                    }
                    edits = edits.then((**later).clone());
                    check_edits(&edits, &case)?;
                    role
                }
                (Order::Edit { .. }, _) => {
                    return Err(Error::Invalid(
                        "the task's case has been judged otherwise or has expired, so it cannot be edited"
                            .into(),
                    ));
                }
                (Order::Control(..), Some(TaskRole::Control)) if base.is_none() => TaskRole::Control,
                (Order::Routine, Some(role))
                    if !is_decided && (base.is_some() || case.judgement != Judgement::Unreviewed) =>
                {
                    role
                }
                _ => return Ok(Step::Skip(Box::new(case))),
            };

            check_size(&case, &edits)?;
            let (mut task, must_retry) = self.proven(&case, role, &edits).await?;
            let inherited = match order {
                Order::Control(suite, split) => Some((*suite, *split)),
                _ => stored.as_ref().map(|stored| (stored.task.suite, stored.summary.split)),
            };
            task.suite = edits
                .suite
                .or(store.case_suite(case_id).await?)
                .or(inherited.map(|(suite, _)| suite))
                .unwrap_or_default();
            task.split = inherited.map_or_else(
                || likeness::split(&case.event, self.settings.holdout_percent),
                |(_, split)| split,
            );
            task.source.request_type = store.case_type(case_id).await?;

            task.proof.checks.push(nothing_personal(true));
            let mut text = store.redact_for_case(case_id, task.text()).await?;
            if *text != task.text() {
                let has_learnt = store.case(case_id).await?.is_some_and(|now| now.revision != case.revision);
                if has_learnt && rescans < RESCANS {
                    // The case is now stored without the value: build from that.
                    rescans += 1;
                    continue;
                }
                task = task.with_text(text.into_inner());
                let is_settled = *store.redact_for_case(case_id, task.text()).await? == task.text();
                task.proof.checks.pop();
                task.proof.checks.push(nothing_personal(is_settled));
                text = store.redact_for_case(case_id, task.text()).await?;
            }
            let edits = store.redact_for_case(case_id, edits).await?;

            let is_new_version = stored.as_ref().is_none_or(|stored| {
                task.version = stored.task.version;
                // A type that arrives late is noted on approval, and is no reason to pull a task from under a reviewer.
                let as_before = Task {
                    source: pawl_schemas::task::Source {
                        request_type: stored.task.source.request_type.clone(),
                        ..task.source.clone()
                    },
                    ..task.clone()
                };
                matches!(order, Order::Edit { .. }) || as_before != stored.task
            });
            task.version = base.as_ref().map_or(1, |base| base.version + i64::from(is_new_version));
            let likeness = Likeness::of(&task, &case.event, &store.ledger(case_id).await?);
            let draft = Draft {
                task,
                text,
                edits,
                author: if let Order::Edit { author, .. } = order { Some(author.clone()) } else { None },
                case: (case.revision, case.judgement),
                base,
                signature: likeness.signature.clone(),
                sketch: likeness.sketch.clone(),
                duplicate_of: None,
                retry_at: must_retry.then(|| Utc::now() + RETRY_AFTER),
            };
            return Ok(Step::Write { draft: Box::new(draft), likeness, is_new_version });
        }
    }

    /// The task with its proof, and whether a language model that it needs was down.
    async fn proven(&self, case: &Case, role: TaskRole, edits: &Edits) -> Result<(Task, bool)> {
        let corrections = self.store.tool_access(case.event.agent()).await?;
        let inputs =
            std::sync::Arc::new((case.event.clone(), edits.clone(), corrections, self.settings.clone()));
        let drafting = |model_draft: Option<ModelDraft>| {
            let inputs = inputs.clone();
            compute(move || {
                let (event, edits, corrections, settings) = &*inputs;
                draft(Material {
                    event,
                    role,
                    edits,
                    corrections,
                    settings,
                    model_draft: model_draft.as_ref(),
                })
            })
        };
        let mut task = drafting(None).await?;
        let reading = if task.reference.is_none() {
            self.read_note(&case.event, &task).await?
        } else {
            Reading::Nothing
        };
        if let Reading::Drafted(model_draft) = &reading {
            task = drafting(Some(model_draft.clone())).await?;
        }
        let (judged, judge_was_down) = self.judge_proof(&task, &case.event).await?;
        let mut task = compute(move || Task { proof: prove(&task, &inputs.0, judged), ..task }).await?;
        if let Reading::Failed(error) = &reading {
            let again = if error.is_passing() { " It will be asked again." } else { "" };
            let unproven = task.proof.checks.iter_mut().filter(|check| !check.holds);
            unproven
                .for_each(|check| check.detail += &format!(" No draft came from the note: {error}.{again}"));
        }
        Ok((task, judge_was_down || matches!(reading, Reading::Failed(error) if error.is_passing())))
    }

    /// `None` when the case or the task changed meanwhile; else the status of the new version, if there is one.
    pub(super) async fn save(&self, step: Step, order: &Order) -> Result<Option<Option<Status>>> {
        let (mut draft, likeness, is_new_version) = match step {
            Step::Write { draft, likeness, is_new_version } => (draft, likeness, is_new_version),
            Step::Skip(case) => {
                if matches!(order, Order::Routine) {
                    self.store.skip_draft(&case, wanted_role(&case)).await?;
                }
                return Ok(Some(None));
            }
        };
        // A task that stands by itself, or that a person has worked on, stays in the queue.
        let stands = draft.base.as_ref().is_some_and(|base| {
            base.status != Status::Duplicate && !base.withdrawn && base.signature == likeness.signature
        });
        if !stands && draft.author.is_none() && *draft.edits == Edits::default() {
            let representatives = self.store.representatives(&likeness.signature).await?;
            if let Some(like) = representatives
                .into_iter()
                .rev()
                .find(|other| other.id != draft.task.id && likeness.is_near(&other.sketch))
            {
                if draft.base.is_none() {
                    draft.task.split = like.split;
                }
                draft.duplicate_of = Some(like.id);
            }
        }
        let status = draft.status();
        if matches!(order, Order::Control(..)) && status != Status::AwaitingReview {
            return Ok(Some(None));
        }
        let has_moved = draft.base.as_ref().is_none_or(|base| base.status != status);
        Ok(self.store.save_draft(*draft).await?.then_some((is_new_version || has_moved).then_some(status)))
    }
}

/// Runs pure work off the async threads.
pub async fn compute<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(|_| Error::Panicked)
}

fn nothing_personal(holds: bool) -> Check {
    let detail = match holds {
        true => "A fresh scan of the task finds nothing personal.",
        false => "Each scan of the task finds more personal data. Mark it as personal, or edit it out.",
    };
    Check { name: CheckName::NothingPersonal, holds, detail: detail.into() }
}

fn check_size(case: &Case, edits: &Edits) -> Result<()> {
    let resolution = case.event.resolution.as_ref();
    let transcripts = [
        Some(&case.event.messages),
        resolution.map(|found| &found.messages),
        edits.input.as_ref(),
        edits.reference.as_ref(),
    ];
    let calls: usize =
        transcripts.into_iter().flatten().flatten().map(|message| message.tool_calls.len()).sum();
    let actions = edits
        .actions
        .as_ref()
        .map(Vec::len)
        .or(resolution.and_then(|found| found.actions.as_ref().map(Vec::len)));
    if calls.max(actions.unwrap_or(0)) > MOST_CALLS {
        return Err(Error::Invalid(format!("a task is built from at most {MOST_CALLS} tool calls")));
    }
    Ok(())
}

fn check_edits(edits: &Edits, case: &Case) -> Result<()> {
    let is_agents =
        |step: usize| case.event.messages.get(step).is_some_and(|message| message.role == Role::Assistant);
    let fault = if let Some(step) = edits.first_wrong_step.filter(|&step| !is_agents(step)) {
        format!("step {step} is not one of the agent's messages")
    } else if edits
        .actions
        .iter()
        .flatten()
        .any(|action| action.name.is_empty() || !action.arguments.is_object())
    {
        "each action needs a tool's name, and a JSON object of arguments".into()
    } else if edits.max_steps == Some(0) {
        "the step limit must be at least 1".into()
    } else {
        return Ok(());
    };
    Err(Error::Invalid(fault))
}
