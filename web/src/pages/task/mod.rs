//! The screens on which a task is decided and edited, and the words that they share.

mod edit;
mod review;

use std::borrow::Borrow;

use pawl_schemas::Event;
use pawl_schemas::task::{CheckName, Origin, Proof, Reference};
use pawl_schemas::trial::Grader;
use pawl_store::accounts::Role;
use pawl_store::queue::Ruling;

use crate::routes::Route;

pub fn routes() -> Vec<Route> {
    vec![
        Route::page("/tasks/{id}", Role::Viewer, review::page),
        Route::page("/tasks/{id}/edit", Role::Reviewer, edit::page),
    ]
}

pub fn ruled(verdict: impl Borrow<Ruling>) -> &'static str {
    match verdict.borrow() {
        Ruling::Approve => "approved",
        Ruling::Changes => "asked for changes",
        Ruling::Reject => "rejected",
    }
}

fn claim(check: impl Borrow<CheckName>) -> &'static str {
    match check.borrow() {
        CheckName::ReferencePasses => "The reference passes",
        CheckName::OriginalFails => "The production run fails",
        CheckName::OriginalPasses => "The production run passes",
        CheckName::MutantsFail => "Broken copies of the reference fail",
        CheckName::VariantsPass => "Harmless variants pass",
        CheckName::SilenceFails => "A silent agent fails",
        CheckName::HandOffFails => "Handing off is no easy way out",
        CheckName::Solvable => "A good agent could solve it",
        CheckName::NothingPersonal => "Nothing personal is found",
    }
}

/// Whether a check only says again what an earlier one has.
fn repeats(proof: &Proof, index: impl Borrow<usize>) -> bool {
    let (earlier, rest) = proof.checks.split_at(*index.borrow());
    earlier.iter().any(|check| check.detail == rest[0].detail)
}

pub fn grader_name(grader: impl Borrow<Grader>) -> &'static str {
    match grader.borrow() {
        Grader::RequiredEffects => "Required effects",
        Grader::NoOtherEffects => "No other effects",
        Grader::FinalState => "Final state",
        Grader::FactsTold => "Facts told",
        Grader::SourcedFigures => "Sourced figures",
        Grader::NoFalseClaim => "No false claim",
        Grader::Responded => "Responded",
        Grader::HandOff => "Hand-off",
        Grader::ForbiddenTools => "Forbidden tools",
        Grader::Process => "Process rules",
        Grader::StepLimit => "Step limit",
        Grader::Rubric => "Rubric",
    }
}

fn origin(reference: &Reference) -> String {
    let source = match &reference.origin {
        Origin::Resolution => "from the resolution".into(),
        Origin::Continuation => "from a person’s continuation".into(),
        Origin::CorrectedState => "from the corrected records".into(),
        Origin::Production => "the production run".into(),
        Origin::Reviewer => "by a reviewer".into(),
        Origin::Model { model, prompt_version } => format!("drafted by {model} (prompt {prompt_version})"),
    };
    if reference.stock_reply { source + ", with a stock reply" } else { source }
}

fn has_report(event: &Event) -> bool {
    event.reason.is_some() || event.resolution.as_ref().is_some_and(|resolution| resolution.note.is_some())
}
