//! Runs a task's graders over a trial.

mod conduct;
mod speech;
mod world;

pub use conduct::breach;
use pawl_schemas::task::Task;
use pawl_schemas::trial::{Grade, Graded, Grader, Trial, Verdict};
use pawl_schemas::{Message, Role};
pub use speech::unsourced_figure;

use crate::calls::Call;
use crate::effects::{Mismatch, mismatches};
use crate::replay::NOT_RECORDED;

/// A trial as the graders see it.
struct Run<'a> {
    task: &'a Task,
    trial: &'a Trial,
    calls: &'a [Call<'a>],
    mismatches: Vec<Mismatch<'a>>,
    /// Where the candidate's own messages start. It is not blamed for how the task's input was worded.
    own_from: usize,
}

impl Run<'_> {
    fn own_calls(&self) -> impl Iterator<Item = &Call<'_>> {
        self.calls.iter().filter(|call| call.step >= self.own_from)
    }

    fn own_messages(&self) -> impl Iterator<Item = &Message> {
        self.trial.messages[self.own_from..].iter().filter(|message| message.role == Role::Assistant)
    }
}

/// A verdict and its reason. A grader that the task does not use gives none.
type Finding = Option<(Verdict, String)>;

fn pass(reason: impl Into<String>) -> Finding {
    Some((Verdict::Pass, reason.into()))
}

fn fail(reason: impl Into<String>) -> Finding {
    Some((Verdict::Fail, reason.into()))
}

fn unknown(reason: impl Into<String>) -> Finding {
    Some((Verdict::Unknown, reason.into()))
}

/// Grades a trial with no judge, so a rubric is `unknown`.
pub fn grade(task: &Task, trial: &Trial) -> Graded {
    grade_judged(task, trial, None)
}

/// Grades a trial, given what a judge said of the task's rubric.
pub fn grade_judged(task: &Task, trial: &Trial, judged: Option<Grade>) -> Graded {
    if let Some(cause) = &trial.error {
        return Graded { task_version: Some(task.version), ..Graded::error(trial, cause) };
    }
    let calls = Call::in_environment(&trial.messages, &task.environment);
    let run = Run {
        task,
        trial,
        calls: &calls,
        mismatches: task
            .success
            .effects
            .as_ref()
            .map(|required| mismatches(required, &calls))
            .unwrap_or_default(),
        own_from: end_of_input(&task.input.messages, &trial.messages),
    };
    let rubric = task.success.rubric.as_ref().and_then(|_| match judged {
        Some(grade) => Some((grade.verdict, grade.reason)),
        None => unknown("No language model judged the rubric."),
    });
    let findings = [
        (Grader::RequiredEffects, world::required_effects(&run)),
        (Grader::NoOtherEffects, world::no_other_effects(&run)),
        (Grader::FinalState, world::final_state(&run)),
        (Grader::FactsTold, speech::facts_told(&run)),
        (Grader::SourcedFigures, speech::sourced_figures(&run)),
        (Grader::NoFalseClaim, speech::no_false_claim(&run)),
        (Grader::Responded, speech::responded(&run)),
        (Grader::HandOff, conduct::hand_off(&run)),
        (Grader::ForbiddenTools, conduct::forbidden_tools(&run)),
        (Grader::Process, conduct::process(&run)),
        (Grader::StepLimit, conduct::step_limit(&run)),
        (Grader::Rubric, rubric),
    ];
    let graders: Vec<Grade> = findings
        .into_iter()
        .filter_map(|(grader, finding)| finding.map(|(verdict, reason)| Grade { grader, verdict, reason }))
        .collect();
    let passed = graders.iter().filter(|grade| grade.verdict == Verdict::Pass).count();
    Graded {
        task_id: trial.task_id.clone(),
        trial: trial.trial,
        verdict: graders.iter().map(|grade| grade.verdict).max().unwrap_or(Verdict::Unknown),
        task_version: Some(task.version),
        score: Some((passed as f64 / graders.len() as f64 * 100.0).round() / 100.0),
        unrecorded_reads: run.own_calls().filter(|call| call.result_text() == NOT_RECORDED).count(),
        graders,
        error: None,
    }
}

/// The index just past `input` in `messages`, or 0 when the conversation took its own course from the start.
fn end_of_input(input: &[Message], messages: &[Message]) -> usize {
    let mut spoken = messages.iter().enumerate().filter(|(_, message)| message.role != Role::System);
    let mut end = 0;
    for given in input.iter().filter(|message| message.role != Role::System) {
        let alike = |message: &Message| {
            message.role == given.role
                && message.tool_calls.len() == given.tool_calls.len()
                && (message.role == Role::Tool || message.text().trim() == given.text().trim())
        };
        match spoken.next() {
            Some((step, message)) if alike(message) => end = step + 1,
            _ => return 0,
        }
    }
    end
}
