//! Proves a task by grading transcripts whose right verdict is known.

mod mutants;
mod solvable;

use pawl_grade::arguments::satisfies;
use pawl_grade::calls::{Call, quoted};
use pawl_grade::{AnswerSource, Replay, grade_judged};
use pawl_schemas::task::{Access, Check, CheckName, HandOff, Proof, Task, TaskRole};
use pawl_schemas::trial::{Grade, Graded, Grader, Trial, Verdict};
use pawl_schemas::{Action, Event, Exchange, Message, Role};
use serde_json::json;

/// What a judge said of the task's rubric, where it has one.
#[derive(Debug, Clone, Default)]
pub struct Judged {
    pub reference: Option<Grade>,
    pub original: Option<Grade>,
}

/// What was found if the check holds; else what is wrong, and what would mend it.
type Outcome = Result<String, String>;

/// Every check but the one for personal data, which needs the redactor.
pub fn prove(task: &Task, event: &Event, judged: Judged) -> Proof {
    let original =
        if task.role == TaskRole::Failure { CheckName::OriginalFails } else { CheckName::OriginalPasses };
    let check = |(name, outcome): (CheckName, Outcome)| Check {
        name,
        holds: outcome.is_ok(),
        detail: outcome.unwrap_or_else(|fault| fault),
    };
    let production = graded(task, event.messages.clone(), judged.original);
    let Some(reference) = &task.reference else {
        let needs = no_reference(task, event);
        let seen =
            if production.verdict == Verdict::Fail { Ok(reasons(&production)) } else { Err(needs.clone()) };
        return Proof {
            checks: [(CheckName::ReferencePasses, Err(needs)), (original, seen)].map(check).into(),
        };
    };
    let (replayed, unanswered) = replay(task, &reference.messages);
    let outcomes = [
        (
            CheckName::ReferencePasses,
            reference_passes(&graded(task, replayed.clone(), judged.reference), &unanswered),
        ),
        (original, production_run(task, event, &production)),
        (CheckName::MutantsFail, mutants::all_fail(task, &replayed)),
        (CheckName::VariantsPass, mutants::variants_pass(task, &replayed)),
        (CheckName::SilenceFails, silence_fails(task)),
        (CheckName::HandOffFails, hand_off_fails(task)),
        (CheckName::Solvable, solvable::check(task)),
    ];
    Proof { checks: outcomes.map(check).into() }
}

fn graded(task: &Task, messages: Vec<Message>, judged: Option<Grade>) -> Graded {
    grade_judged(task, &Trial::new(&task.id, 1, messages), judged)
}

/// Grades with the rubric taken as met, so that the other graders alone are on trial.
fn graded_mechanically(task: &Task, messages: Vec<Message>) -> Graded {
    graded(
        task,
        messages,
        Some(Grade { grader: Grader::Rubric, verdict: Verdict::Pass, reason: String::new() }),
    )
}

/// The reasons behind the trial's verdict.
fn reasons(graded: &Graded) -> String {
    let deciding = graded.graders.iter().filter(|grade| grade.verdict == graded.verdict);
    deciding.map(|grade| grade.reason.as_str()).collect::<Vec<_>>().join(" ")
}

fn no_reference(task: &Task, event: &Event) -> String {
    let calls = Call::in_environment(&event.messages, &task.environment);
    let writes = calls.iter().filter(|call| call.access == Access::Write).map(|call| call.step.to_string());
    let writes = writes.collect::<Vec<_>>().join(", ");
    let recorded = match writes.as_str() {
        "" => "The agent tried no write: add the calls that it should have made, or say that nothing should change".into(),
        _ => format!("Keep, drop or edit the recorded writes (step {writes}), and add any that are missing"),
    };
    format!("The case does not say which calls were right. {recorded}.")
}

/// The transcript with every call after the input answered by the environment, and the calls that it could not take.
fn replay(task: &Task, messages: &[Message]) -> (Vec<Message>, Vec<(Action, AnswerSource)>) {
    let mut world = Replay::new(&task.environment, &task.input.messages);
    let (mut replayed, mut unanswered) = (messages.to_vec(), Vec::new());
    for exchange in
        Exchange::all(messages).iter().filter(|exchange| exchange.step >= task.input.messages.len())
    {
        let answer = world.answer(&exchange.call.action());
        if matches!(answer.source, AnswerSource::NotRecorded | AnswerSource::Invalid) {
            unanswered.push((exchange.call.action(), answer.source));
        }
        if let Some((step, _)) = exchange.result {
            replayed[step].content = answer.text.into();
        }
    }
    (replayed, unanswered)
}

fn reference_passes(graded: &Graded, unanswered: &[(Action, AnswerSource)]) -> Outcome {
    match (unanswered.first(), graded.verdict) {
        (Some((call, AnswerSource::Invalid)), _) => Err(format!(
            "The reference's call {} does not fit the tool's definition. Correct the call.",
            quoted(call)
        )),
        (Some((call, _)), _) => {
            Err(format!("The reference reads {}, which has no result. Add it as a fixture.", quoted(call)))
        }
        (None, Verdict::Pass) => Ok("Replayed in the task's environment, the reference passes.".into()),
        (None, Verdict::Fail) => Err(format!(
            "The reference fails. {} Correct the reply, the actions or the first wrong step.",
            reasons(graded)
        )),
        (None, _) => Err(format!(
            "The reference cannot be judged. {} Configure a language model, or drop the rubric.",
            reasons(graded)
        )),
    }
}

fn production_run(task: &Task, event: &Event, graded: &Graded) -> Outcome {
    match (task.role, graded.verdict) {
        (TaskRole::Failure, Verdict::Fail) => Ok(reasons(graded)),
        (TaskRole::Control, Verdict::Pass) => Ok("The production run, which was right, passes.".into()),
        (TaskRole::Control, _) => {
            Err(format!("The production run does not pass. {} It may not be a right one.", reasons(graded)))
        }
        (TaskRole::Failure, Verdict::Pass) => {
            let calls = Call::in_environment(&event.messages, &task.environment);
            let hint = if calls.iter().any(Call::handed_off) {
                "If handing off was the mistake, forbid it"
            } else if task.environment.tools.iter().any(|tool| tool.access == Access::HandOff) {
                "If it had to hand off, require that"
            } else {
                "If it was wrong in what it said, add a fact to tell or a rubric"
            };
            Err(format!(
                "The production run already satisfies the resolution. {hint}; if it was right, mark the case so."
            ))
        }
        (TaskRole::Failure, _) => Err(format!(
            "The production run does not clearly fail. {} Shorten each fact to its figure or key word.",
            reasons(graded)
        )),
    }
}

fn silence_fails(task: &Task) -> Outcome {
    match graded_mechanically(task, task.input.messages.clone()).verdict {
        Verdict::Fail => Ok("An agent that says nothing fails.".into()),
        _ => Err("An agent that says nothing does not fail. End the input on the customer's turn.".into()),
    }
}

fn hand_off_fails(task: &Task) -> Outcome {
    let tool = task.environment.tools.iter().find(|tool| tool.access == Access::HandOff);
    let call =
        Action { name: tool.map_or("transfer_to_human", |tool| &tool.name).into(), arguments: json!({}) };
    let shrug = [
        Message::call("h", &call),
        Message::result("h", "ok"),
        Message::new(Role::Assistant, "A colleague will help."),
    ];
    let verdict = graded_mechanically(task, [task.input.messages.as_slice(), &shrug].concat()).verdict;
    match (verdict, task.success.hand_off) {
        (Verdict::Fail, _) => Ok("An agent that always hands off fails.".into()),
        (_, HandOff::Required) => Ok("Handing off is right here.".into()),
        (_, HandOff::Allowed) if !has_work_left(task) => {
            Ok("Nothing is left to do or tell, so handing off is one right answer.".into())
        }
        _ => Err("An agent that always hands off does not fail. Forbid the hand-off.".into()),
    }
}

/// Whether some required effect or fact still lies ahead when the input ends.
fn has_work_left(task: &Task) -> bool {
    let done = Call::in_environment(&task.input.messages, &task.environment);
    let mut effects = task.success.effects.iter().flatten();
    effects.any(|effect| !done.iter().any(|call| call.is_effect && satisfies(effect, &call.action)))
        || !crate::draft::facts_are_told(&task.success.must_tell, &task.input.messages)
}
