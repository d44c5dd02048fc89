//! Cases.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use pawl_redact::{Kind, Ledger, Redactor};
use pawl_review::{cases, personal};
use pawl_schemas::request_type::RequestType;
use pawl_schemas::task::Status;
use pawl_schemas::{Event, Judgement, Message, Role};
use pawl_store::accounts::Role::{Reviewer, Viewer};
use pawl_store::search::{CaseFilter, CaseLine, CasePage};
use pawl_store::tasks::TaskFilter;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Nothing;
use crate::routes::{Call, Route};
use crate::view::marked::StandIn;
use crate::{App, Error, Result};

pub const PAGE: usize = 50;
const MOST_DECIDED: usize = 1000;
/// Up to this many cases are drafted while the reviewer waits; the worker drafts the rest in its next round.
const DRAFTED_AT_ONCE: usize = 5;
const DRAFTING_PATIENCE: Duration = Duration::from_secs(3);

pub fn routes() -> Vec<Route> {
    vec![
        Route::api("GET /api/v1/cases", Viewer, "Search the cases, newest first, 50 at a time", search),
        Route::api("GET /api/v1/cases/{id}", Viewer, "A case, redacted", one),
        Route::api(
            "POST /api/v1/case-decisions",
            Reviewer,
            "Confirm or dismiss cases, or mark them as right",
            decide,
        ),
        Route::api("PUT /api/v1/cases/{id}/mode", Reviewer, "Say how a case failed", tag),
        Route::api(
            "POST /api/v1/cases/{id}/personal-values",
            Reviewer,
            "Replace personal data that was missed",
            mark_personal,
        ),
    ]
}

#[derive(Serialize, JsonSchema)]
pub struct CaseView {
    #[serde(flatten)]
    pub line: CaseLine,
    /// Its events, merged.
    pub event: Event,
    pub request_type: Option<RequestType>,
    pub stand_ins: Vec<StandIn>,
    pub task_id: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CaseDecision {
    /// At most 1000. If one is unknown, none is decided.
    case_ids: Vec<String>,
    judgement: Judgement,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Tag {
    /// Left out, the failure mode that Pawl found comes back.
    mode: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct PersonalValue {
    text: String,
    /// Left out, Pawl works it out.
    kind: Option<Kind>,
}

pub async fn search(call: Call, filter: CaseFilter) -> Result<CasePage> {
    Ok(call.app.store.search_cases(&filter, PAGE).await?)
}

pub async fn one(Call { app, id, .. }: Call, _: Nothing) -> Result<CaseView> {
    let store = &app.store;
    let (line, case) = tokio::try_join!(store.case_lines(vec![id.clone()]), store.case(&id))?;
    let (line, case) = line.into_iter().zip(case).next().ok_or(Error::NotFound("case"))?;
    let ledger = store.ledger(&id).await?;
    // A case that was judged one way and then another has a task of each role, and one of them is withdrawn.
    let tasks = store.task_summaries(&TaskFilter { case_id: Some(id), ..Default::default() }).await?;
    Ok(CaseView {
        request_type: super::types::of_case(store, &line).await?,
        line,
        stand_ins: stand_ins(store.redactor(), &ledger, &case.event)?,
        event: case.event,
        task_id: tasks.into_iter().min_by_key(|task| task.status == Status::Rejected).map(|task| task.id),
    })
}

/// The ledger has each stand-in as it was first written, but the case may spell a number or a date in other ways.
fn stand_ins(redactor: &Redactor, ledger: &Ledger, event: &Event) -> Result<Vec<StandIn>> {
    let mut all: BTreeMap<String, Kind> =
        ledger.stand_ins().map(|(text, kind)| (text.into(), kind)).collect();
    let said = event.messages.iter().filter(|message| message.role != Role::System).map(Message::text);
    let said = said.collect::<Vec<_>>().join("\n");
    let letters: Vec<char> = said.chars().collect();
    for span in redactor.replacements(&event.id, ledger, &said).map_err(Error::internal)? {
        all.extend(
            letters.get(span.start..span.end).map(|spelling| (String::from_iter(spelling), span.kind)),
        );
    }
    Ok(all.into_iter().map(|(text, kind)| StandIn { text, kind }).collect())
}

async fn decide(
    Call { app, user, .. }: Call,
    CaseDecision { case_ids, judgement }: CaseDecision,
) -> Result<Nothing> {
    if !(1..=MOST_DECIDED).contains(&case_ids.len()) {
        return Err(Error::Invalid(format!("name 1 to {MOST_DECIDED} cases")));
    }
    cases::decide(&app.store, case_ids.clone(), judgement, &user.name).await?;
    draft_now(&app, &case_ids).await;
    Ok(Nothing {})
}

/// Drafts the first few of these cases, so that their tasks are there on the next page.
pub async fn draft_now(app: &Arc<App>, case_ids: &[String]) {
    let (app, case_ids) = (app.clone(), Vec::from_iter(case_ids.iter().take(DRAFTED_AT_ONCE).cloned()));
    let drafting = tokio::spawn(async move {
        for id in case_ids {
            if let Err(error) = app.builder.draft_case(&id).await {
                tracing::warn!(case_id = id, "a draft is left to the worker: {error}");
            }
        }
    });
    // A slow language model goes on without the reviewer.
    let _ = tokio::time::timeout(DRAFTING_PATIENCE, drafting).await;
}

async fn tag(Call { app, user, id }: Call, Tag { mode }: Tag) -> Result<Nothing> {
    cases::tag(&app.store, vec![id], mode.as_deref(), &user.name).await?;
    Ok(Nothing {})
}

async fn mark_personal(
    Call { app, user, id }: Call,
    PersonalValue { text, kind }: PersonalValue,
) -> Result<Nothing> {
    personal::mark(&app.builder, &id, &text, kind.unwrap_or(Kind::Other), &user.name).await?;
    Ok(Nothing {})
}
