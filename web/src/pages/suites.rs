//! Suites, runs, trials and gate results.

use std::borrow::Borrow;

use askama::Template;
use pawl_report::wording;
use pawl_schemas::report::Estimate;
use pawl_schemas::run::{Audit, Change, Class, Decision, Layer};
use pawl_store::accounts::Role::Viewer;
use pawl_store::runs::{AuditSample, KeptGate};

use super::Page;
use crate::Result;
use crate::api::Nothing;
use crate::api::suites::{self as api, RunView, Suites, TrialView, WhichTrial};
use crate::routes::{Call, Route};
use crate::view::format;
use crate::view::marked::Marker;
use crate::view::transcript::Steps;

/// How many rows of each kind the overview shows; the API gives more.
const LATEST: usize = 15;

pub fn routes() -> Vec<Route> {
    vec![
        Route::page("/suites", Viewer, overview),
        Route::page("/runs/{id}", Viewer, run),
        Route::page("/runs/{id}/trial", Viewer, trial),
        Route::page("/gates/{id}", Viewer, gate),
    ]
}

#[derive(Template)]
#[template(path = "pages/suites.html")]
struct SuitesPage {
    reviews: bool,
    view: Suites,
}

impl SuitesPage {
    fn pending(&self) -> impl Iterator<Item = &AuditSample> {
        self.view.audits.iter().filter(|sample| sample.audit == Audit::Pending).take(LATEST)
    }

    fn audits(&self, outcome: Audit) -> usize {
        self.view.audits.iter().filter(|sample| sample.audit == outcome).count()
    }
}

#[derive(Template)]
#[template(path = "pages/run.html")]
struct RunPage {
    view: RunView,
}

impl RunPage {
    /// The most trials that a task had, if more than one, with pass^k and pass@k for that many.
    fn repeated(&self) -> Option<(u64, String, String)> {
        let summary = &self.view.summary;
        let (&k, all) = summary.pass_hat_k.last_key_value().filter(|(k, _)| **k > 1)?;
        Some((k, wording::percent(all), wording::percent(summary.pass_at_k.get(&k)?)))
    }
}

#[derive(Template)]
#[template(path = "pages/trial.html")]
struct TrialPage<'a> {
    reviews: bool,
    run_id: &'a str,
    view: &'a TrialView,
    marker: &'a Marker,
}

#[derive(Template)]
#[template(path = "pages/gate.html")]
struct GatePage {
    gate: KeptGate,
}

async fn overview(call: Call, input: Nothing) -> Result<Page> {
    Page::new(
        "/suites",
        "Suites",
        SuitesPage { reviews: call.user.reviews(), view: api::overview(call, input).await? },
    )
}

async fn run(call: Call, input: Nothing) -> Result<Page> {
    Page::new("/suites", format!("Run {}", call.id), RunPage { view: api::run(call, input).await? })
}

async fn trial(call: Call, which: WhichTrial) -> Result<Page> {
    let view = &api::trial(call.clone(), which).await?;
    let marker = &Marker::new(&view.stand_ins);
    Page::new("/suites", "Trial", TrialPage { reviews: call.user.reviews(), run_id: &call.id, view, marker })
}

async fn gate(call: Call, input: Nothing) -> Result<Page> {
    Page::new("/suites", "Gate result", GatePage { gate: api::gate(call, input).await? })
}

fn decision_tone(decision: impl Borrow<Decision>) -> &'static str {
    match decision.borrow() {
        Decision::Pass => "good",
        Decision::NotEnoughEvidence => "warn",
        Decision::MustPassBroken | Decision::Regression | Decision::OverLimit => "bad",
    }
}

fn class_tone(class: impl Borrow<Class>) -> &'static str {
    match class.borrow() {
        Class::Pass => "good",
        Class::WrongAnswer => "bad",
        _ => "warn",
    }
}

fn layer_name(layer: impl Borrow<Layer>) -> &'static str {
    match layer.borrow() {
        Layer::MustPass => "No must-pass check is broken",
        Layer::Regressions => "Nothing regressed beyond chance",
        Layer::Limits => "Cost and latency are within their limits",
        Layer::Evidence => "There is enough evidence",
    }
}

fn interval(estimate: &Estimate) -> String {
    format!("{} to {}", wording::percent(&estimate.low), wording::percent(&estimate.high))
}
