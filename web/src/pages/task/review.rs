//! The one screen that holds all that is needed to decide a task.

use askama::Template;
use pawl_schemas::task::{HandOff, Status, TaskRole};
use pawl_schemas::trial::{Grade, Graded, Grader, Verdict};
use pawl_store::queue::{Review, Ruling, Transcript};

use crate::Result;
use crate::access::identity::User;
use crate::api::tasks::{self as api, TaskView, WhichVersion};
use crate::pages::Page;
use crate::routes::Call;
use crate::view::differences::Comparison;
use crate::view::format;
use crate::view::marked::Marker;

const REJECTIONS: [&str; 5] = [
    "The agent was not wrong",
    "The reference is not right",
    "A good agent could not pass it",
    "Another task covers it",
    "It is not worth testing",
];

#[derive(Template)]
#[template(path = "task/review.html")]
struct ReviewPage<'a> {
    user: &'a User,
    reviews: bool,
    view: &'a TaskView,
    marker: &'a Marker,
    comparison: Comparison,
}

pub async fn page(call: Call, version: WhichVersion) -> Result<Page> {
    let view = &api::one(call.clone(), version).await?;
    let marker = &Marker::new(&view.stand_ins);
    let comparison = Comparison::new(&view.task, &view.case.messages, marker);
    Page::new(
        "/queue",
        &call.id,
        ReviewPage { user: &call.user, reviews: call.user.reviews(), view, marker, comparison },
    )
}

impl ReviewPage<'_> {
    /// To a blind reviewer, every task looks undecided.
    fn status(&self) -> Status {
        self.view.standing.as_ref().map_or(Status::AwaitingReview, |standing| standing.status)
    }

    fn is_open(&self) -> bool {
        matches!(self.status(), Status::AwaitingReview | Status::NeedsWork)
    }

    fn needs_work(&self) -> bool {
        self.status() == Status::NeedsWork || (self.is_open() && self.objector().is_some())
    }

    fn can_approve(&self) -> bool {
        self.status() == Status::AwaitingReview && self.objector().is_none() && !self.has_approved()
    }

    fn has_approved(&self) -> bool {
        self.verdicts(Ruling::Approve).any(|review| review.reviewer == self.user.name)
    }

    fn objector(&self) -> Option<&Review> {
        self.verdicts(Ruling::Changes).find(|review| review.reviewer != self.user.name)
    }

    fn verdicts(&self, verdict: Ruling) -> impl Iterator<Item = &Review> {
        self.view
            .reviews
            .iter()
            .filter(move |review| review.version == self.view.task.version && review.verdict == verdict)
    }

    fn advice(&self) -> String {
        let Some(standing) = &self.view.standing else {
            return "Someone has given a verdict on this task. Give yours without seeing theirs.".into();
        };
        let (approvals, quorum) = (self.verdicts(Ruling::Approve).count(), self.view.quorum);
        match (standing.status, standing.approved_version) {
            (Status::Approved, _) => {
                "An edit makes a new version; a rejection takes the task out of the exports.".into()
            }
            (_, Some(approved)) => {
                format!("Version {approved} stays in the exports until a later one is approved.")
            }
            (Status::Rejected, _) => "An edit makes a new version to decide on.".into(),
            (Status::NeedsWork, _) => "It can be approved once its proof holds.".into(),
            _ if self.objector().is_some() => "It can be approved once it is edited.".into(),
            (Status::AwaitingReview, _) if quorum > 1 => {
                format!(
                    "It has {approvals} of {quorum} approvals{}.",
                    if self.has_approved() { ", yours among them" } else { "" }
                )
            }
            _ => String::new(),
        }
    }

    /// What a candidate must do, in a sentence.
    fn conditions(&self) -> String {
        let success = &self.view.task.success;
        let Some(effects) = &success.effects else { return "Not known until there is a reference.".into() };
        let names: Vec<&str> = effects.iter().map(|effect| effect.name.as_str()).collect();
        let facts: Vec<String> = success.must_tell.iter().map(|fact| format!("“{fact}”")).collect();
        let parts = [
            Some(if names.is_empty() {
                "Change nothing".into()
            } else {
                format!("Call {}, and change nothing else", names.join(", "))
            }),
            (!facts.is_empty()).then(|| format!("tell the customer {}", facts.join(", "))),
            success.sourced_figures.then(|| "state only figures that have a source".into()),
            (success.hand_off == HandOff::Required).then(|| "hand off to a person".into()),
            (success.hand_off == HandOff::Forbidden).then(|| "do not hand off".into()),
            (!success.forbidden_tools.is_empty())
                .then(|| format!("never call {}", success.forbidden_tools.join(", "))),
            (!success.process.is_empty()).then(|| "keep to the process rules".into()),
            success.rubric.as_ref().map(|_| "meet the rubric".into()),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join("; ") + "."
    }

    /// Each grader, with what it says of production and of the reference.
    fn grades(&self) -> Vec<(Grader, Option<&Grade>, Option<&Grade>)> {
        let (production, reference) = (Some(&self.view.production), self.view.reference.as_ref());
        let all = production.into_iter().chain(reference).flat_map(|graded| &graded.graders);
        let graders: std::collections::BTreeSet<Grader> = all.map(|grade| grade.grader).collect();
        graders
            .into_iter()
            .map(|grader| (grader, grade(production, grader), grade(reference, grader)))
            .collect()
    }

    /// The judge's verdicts, each with what this reviewer has said of it.
    fn judged(&self) -> Vec<(Transcript, &Grade, Option<bool>)> {
        let sides = [
            (Transcript::Production, Some(&self.view.production)),
            (Transcript::Reference, self.view.reference.as_ref()),
        ];
        let judged = sides.into_iter().filter_map(|(side, graded)| {
            let grade = grade(graded, Grader::Rubric)
                .filter(|grade| matches!(grade.verdict, Verdict::Pass | Verdict::Fail))?;
            let said = self.view.judge_checks.iter().find(|check| check.transcript == side);
            Some((side, grade, said.map(|check| check.reviewer_passes)))
        });
        judged.collect()
    }
}

fn grade(graded: Option<&Graded>, grader: Grader) -> Option<&Grade> {
    graded?.graders.iter().find(|grade| grade.grader == grader)
}
