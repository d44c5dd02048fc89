//! Cases.

use std::borrow::Borrow;

use askama::Template;
use pawl_schemas::{FailureMode, Judgement};
use pawl_store::accounts::Role::Viewer;
use pawl_store::search::{CaseFilter, CaseLine, CasePage, Cursor, Kinds};

use super::{Page, link};
use crate::Result;
use crate::api::Nothing;
use crate::api::cases::{self as api, CaseView, PAGE};
use crate::routes::{Call, Route};
use crate::view::format;
use crate::view::marked::{Marked, Marker};
use crate::view::transcript::{ShownCall, Steps};

const KINDS: [(Kinds, &str); 6] = [
    (Kinds::Failed, "All that failed"),
    (Kinds::Escalation, "Escalations"),
    (Kinds::Rework, "Reworks"),
    (Kinds::Failure, "Reported failures"),
    (Kinds::Success, "Successes"),
    (Kinds::All, "Everything"),
];
const JUDGEMENTS: [Judgement; 4] =
    [Judgement::Unreviewed, Judgement::Confirmed, Judgement::Right, Judgement::Dismissed];
const MODES: &[&str] = <FailureMode as strum::VariantNames>::VARIANTS;

pub fn routes() -> Vec<Route> {
    vec![Route::page("/cases", Viewer, list), Route::page("/cases/{id}", Viewer, one)]
}

#[derive(Template)]
#[template(path = "pages/cases.html")]
struct Cases {
    reviews: bool,
    filter: CaseFilter,
    page: CasePage,
    agents: Vec<String>,
    /// Ids and names, by name.
    types: Vec<(String, String)>,
}

impl Cases {
    fn is_filtered(&self) -> bool {
        self.filter != CaseFilter::default()
    }

    /// Pawl's own, and the reviewers' tags that are in view.
    fn modes(&self) -> std::collections::BTreeSet<String> {
        let tags =
            self.page.cases.iter().filter_map(|case| case.mode.clone()).chain(self.filter.mode.clone());
        MODES.iter().map(ToString::to_string).chain(tags).collect()
    }

    fn type_of(&self, case: &CaseLine) -> Option<&(String, String)> {
        self.types.iter().find(|(id, _)| Some(id) == case.type_id.as_ref())
    }

    fn everywhere(&self) -> String {
        link("/cases", CaseFilter { everywhere: true, after: None, ..self.filter.clone() })
    }

    fn older(&self, next: &Cursor) -> String {
        link("/cases", CaseFilter { after: Some(next.clone()), ..self.filter.clone() })
    }
}

#[derive(Template)]
#[template(path = "pages/case.html")]
struct CasePageView<'a> {
    reviews: bool,
    view: &'a CaseView,
    marker: &'a Marker,
}

impl CasePageView<'_> {
    fn has_report(&self) -> bool {
        self.view.event.reason.is_some() || self.view.event.resolution.is_some()
    }

    fn records(&self) -> Vec<(&'static str, Marked)> {
        let event = &self.view.event;
        let corrected = event.resolution.as_ref().and_then(|resolution| resolution.state.as_ref());
        [
            ("The records as the agent left them", event.state.as_ref()),
            ("The records as they should be", corrected),
        ]
        .into_iter()
        .filter_map(|(title, records)| Some((title, self.marker.mark(&format!("{:#}", records?)))))
        .collect()
    }
}

async fn list(call: Call, filter: CaseFilter) -> Result<Page> {
    let store = &call.app.store;
    let page = api::search(call.clone(), filter.clone()).await?;
    let (agents, mut types) = (store.agents().await?, Vec::new());
    for agent in agents.iter().filter(|agent| filter.agent.as_ref().is_none_or(|chosen| chosen == *agent)) {
        types.extend(store.request_types(agent).await?.types.into_iter().map(|found| (found.id, found.name)));
    }
    types.sort_by_cached_key(|(_, name)| name.to_lowercase());
    Page::new("/cases", "Cases", Cases { reviews: call.user.reviews(), filter, page, agents, types })
}

async fn one(call: Call, input: Nothing) -> Result<Page> {
    let view = &api::one(call.clone(), input).await?;
    let marker = &Marker::new(&view.stand_ins);
    Page::new(
        "/cases",
        format!("Case {}", call.id),
        CasePageView { reviews: call.user.reviews(), view, marker },
    )
}

fn judged(judgement: impl Borrow<Judgement>) -> &'static str {
    match judgement.borrow() {
        Judgement::Unreviewed => "Unreviewed",
        Judgement::Confirmed => "Confirmed",
        Judgement::Right => "Right behaviour",
        Judgement::Dismissed => "Dismissed",
    }
}
