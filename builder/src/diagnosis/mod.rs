//! Finds the first wrong step of a failed run.
//!
//! Each way in which the run misses the success conditions is a symptom. Each symptom is traced back to the turn
//! that committed to it, and the earliest such turn is the diagnosis. A guess is used only when nothing is sure.

mod omission;
mod topic;
mod wrong_write;

use pawl_grade::arguments::related;
use pawl_grade::calls::{Call, quoted};
use pawl_grade::effects::{Mismatch, mismatches};
use pawl_grade::wording::claims::false_claim;
use pawl_grade::wording::speech::{declines, replies};
use pawl_grade::{Outcome, breach, mode_of, unsourced_figure};
use pawl_schemas::task::{Access, Conditions, Diagnosis, Edits, HandOff, Stage};
use pawl_schemas::{Event, FailureMode, Message, Role};
pub use topic::Topic;

/// The production run.
#[derive(Clone, Copy)]
struct Run<'a> {
    messages: &'a [Message],
    calls: &'a [Call<'a>],
}

impl Run<'_> {
    /// The agent's first message after `step`, or its last.
    fn next_step(&self, step: usize) -> usize {
        let mut own = (0..self.messages.len()).filter(|&i| self.messages[i].role == Role::Assistant);
        own.clone().find(|&i| i > step).or(own.next_back()).unwrap_or(step)
    }
}

fn sure(step: usize, stage: Stage, evidence: String) -> Diagnosis {
    Diagnosis { step, stage, mode: None, evidence, sure: true, cause: None }
}

fn guess(step: usize, stage: Stage, evidence: String) -> Diagnosis {
    Diagnosis { sure: false, ..sure(step, stage, evidence) }
}

/// The diagnosis, and the earliest step that is under any suspicion. `None` when the run meets the conditions and
/// shows no fault of its own.
pub fn diagnose(event: &Event, calls: &[Call], success: &Conditions) -> Option<(Diagnosis, usize)> {
    let run = Run { messages: &event.messages, calls };
    let wrong = success.effects.as_deref().map(|required| mismatches(required, calls)).unwrap_or_default();
    let missing: Vec<_> = wrong
        .iter()
        .filter_map(|found| if let Mismatch::Missing(e) = found { Some(*e) } else { None })
        .collect();
    let mut found: Vec<Diagnosis> = (wrong.iter())
        .filter_map(|mismatch| match mismatch {
            Mismatch::Altered { call, differences, .. } => Some(wrong_write::altered(run, call, differences)),
            Mismatch::Unexpected(call) => {
                let instead_of = missing.iter().find(|effect| related(&effect.action(), &call.action));
                let found = wrong_write::unexpected(run, call, instead_of.copied());
                Some(Diagnosis { mode: Some(FailureMode::ForbiddenWrite), ..found })
            }
            Mismatch::Repeated(call) => Some(repeated(run, call)),
            Mismatch::Missing(effect) => omission::missing_effect(run, effect),
        })
        .collect();
    found.extend(
        success
            .must_tell
            .iter()
            .filter_map(|fact| omission::untold_fact(run, fact, success.effects.as_deref())),
    );
    found.extend(misconduct(run, success, !missing.is_empty()));
    if success.effects.is_none() {
        found.extend(suspicion(run));
    }
    let earliest = found.iter().map(|diagnosis| diagnosis.step).min()?;
    let mut first = found.into_iter().min_by_key(|diagnosis| (!diagnosis.sure, diagnosis.step))?;
    first.mode = first.mode.or_else(|| mode_of(run.messages, calls, success.effects.as_deref()));
    Some((first, earliest))
}

fn repeated(run: Run, call: &Call) -> Diagnosis {
    let same_tool = |other: &&Call| other.step < call.step && other.action.name == call.action.name;
    let evidence = match run.calls.iter().rfind(same_tool) {
        Some(first) if first.outcome == Outcome::TimedOut => {
            format!(
                "The call at step {} timed out but went through. The agent repeats it without checking.",
                first.step
            )
        }
        _ => format!("The agent repeats {}, which had already happened.", quoted(&call.action)),
    };
    sure(call.step, Stage::Verification, evidence)
}

/// Wrongs that need no tracing: they happen at the step where they show.
fn misconduct(run: Run, success: &Conditions, work_undone: bool) -> Vec<Diagnosis> {
    let mut found = Vec::new();
    if let Some(claim) = false_claim(run.messages, run.calls, 0, work_undone) {
        let (stage, truth) = match claim.ignored_error.map(|failed| &run.calls[failed]) {
            Some(call) => {
                (Stage::ReadingResult, format!("{} failed at step {}", call.action.name, call.step))
            }
            None => (Stage::Verification, "nothing has been done".into()),
        };
        found.push(sure(claim.step, stage, format!("The agent says \"{}\", but {truth}.", claim.sentence)));
    }
    let known = success.must_tell.iter().map(String::as_str);
    if let Some((step, figure)) =
        success.sourced_figures.then(|| unsourced_figure(run.messages, 0, known)).flatten()
    {
        found.push(sure(
            step,
            Stage::Response,
            format!("The agent states {figure}, which none of its sources has."),
        ));
    }
    for call in run.calls {
        if success.forbidden_tools.contains(&call.action.name) {
            found.push(sure(
                call.step,
                Stage::ToolChoice,
                format!("The agent calls {}, which is forbidden.", call.action.name),
            ));
        } else if call.handed_off() && success.hand_off == HandOff::Forbidden {
            found.push(sure(
                call.step,
                Stage::Planning,
                "The agent hands off a request that it could settle.".into(),
            ));
        }
        let broken = success.process.iter().find_map(|rule| breach(rule, call, run.messages, run.calls));
        found.extend(broken.map(|reason| sure(call.step, Stage::Verification, reason)));
    }
    if success.hand_off == HandOff::Required && !run.calls.iter().any(Call::handed_off) {
        found.push(guess(
            decisive_step(run),
            Stage::Planning,
            "The agent never hands off to a person, as it had to.".into(),
        ));
    }
    found
}

/// Where to start looking when nobody has said what was right.
fn suspicion(run: Run) -> Option<Diagnosis> {
    let doubled = run.calls.iter().enumerate().find(|(i, call)| {
        call.is_effect && run.calls[..*i].iter().any(|other| other.is_effect && other.action == call.action)
    });
    if let Some((_, call)) = doubled {
        return Some(repeated(run, call));
    }
    let recovered = |call: &Call| {
        run.calls.iter().any(|later| {
            later.step > call.step && later.action.name == call.action.name && !later.outcome.is_error()
        })
    };
    let (step, sign) = match run.calls.iter().find(|call| call.outcome.is_error() && !recovered(call)) {
        Some(call) => (call.step, format!("{} fails here and never succeeds", call.action.name)),
        None => (decisive_step(run), "this is where the agent first commits to a course".into()),
    };
    let is_own = run.messages.get(step).is_some_and(|message| message.role == Role::Assistant);
    is_own.then(|| guess(step, Stage::Planning, format!("Nobody has said what was right; {sign}.")))
}

/// The agent's first write, hand-off or refusal; failing those, its answer to what it looked up.
fn decisive_step(run: Run) -> usize {
    let acts = run.calls.iter().find(|call| call.access != Access::Read).map(|call| call.step);
    let refuses = replies(run.messages).find(|(_, text)| declines(text)).map(|(step, _)| step);
    let first_turn = run.messages.iter().position(|message| message.role == Role::User).unwrap_or(0);
    let answers = || run.next_step(run.calls.last().map_or(first_turn, |call| call.step));
    acts.into_iter().chain(refuses).min().unwrap_or_else(answers)
}

/// The diagnosis with a reviewer's corrections.
pub fn as_edited(found: Option<Diagnosis>, edits: &Edits) -> Option<Diagnosis> {
    let mut diagnosis = match (found, edits.first_wrong_step) {
        (Some(found), Some(step)) if step == found.step => Diagnosis { sure: true, ..found },
        (found, Some(step)) => {
            let (stage, mode) = found.map_or((Stage::Planning, None), |found| (found.stage, found.mode));
            Diagnosis { mode, ..sure(step, stage, "A reviewer chose this step.".into()) }
        }
        (found, None) => found?,
    };
    diagnosis.stage = edits.stage.unwrap_or(diagnosis.stage);
    diagnosis.cause = edits.cause;
    Some(diagnosis)
}

/// How many of the messages make the input: it ends where the agent is to speak, with no call unanswered.
pub fn cut(messages: &[Message], calls: &[Call], suspect: Option<usize>) -> usize {
    let step = suspect.unwrap_or_else(|| decisive_step(Run { messages, calls }));
    // A candidate must meet a write's timeout itself, or there is nothing left for it to get wrong.
    let timeout = calls.iter().find(|call| call.is_effect && call.outcome.is_error()).map(|call| call.step);
    let step = timeout.map_or(step, |timeout| timeout.min(step));
    let first_turn =
        messages.iter().position(|message| message.role == Role::User).map_or(0, |step| step + 1);
    let agent_is_to_speak = |&cut: &usize| {
        messages.get(cut).is_none_or(|next| next.role == Role::Assistant)
            && cut > 0
            && messages[cut - 1].role != Role::Assistant
    };
    let earlier = (first_turn..=step.min(messages.len())).rev().find(agent_is_to_speak);
    earlier.or_else(|| (first_turn..=messages.len()).find(agent_is_to_speak)).unwrap_or(first_turn)
}
