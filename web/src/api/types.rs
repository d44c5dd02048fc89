//! Request types.

use std::cmp::Reverse;

use pawl_review::request_types::{self, Split};
use pawl_schemas::Week;
use pawl_schemas::report::{Report, TypeFigures, Verdict};
use pawl_schemas::request_type::{NameSource, RequestType};
use pawl_store::Store;
use pawl_store::accounts::Role::{Reviewer, Viewer};
use pawl_store::request_types::Members;
use pawl_store::search::{CaseLine, TypeTrend};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Nothing;
use crate::routes::{Call, Route};
use crate::{Error, Result};

const SAMPLE: usize = 15;

pub fn routes() -> Vec<Route> {
    vec![
        Route::api("GET /api/v1/types", Viewer, "List each agent's request types, largest first", list),
        Route::api(
            "GET /api/v1/types/{id}",
            Viewer,
            "A request type, with its trend, failure modes and examples",
            one,
        ),
        Route::api("PATCH /api/v1/types/{id}", Reviewer, "Rename a request type", rename),
        Route::api("POST /api/v1/types/{id}/split", Reviewer, "Split a request type", split),
        Route::api("POST /api/v1/type-merges", Reviewer, "Merge request types into the first of them", merge),
    ]
}

#[derive(Serialize, JsonSchema)]
pub struct TypeList {
    /// The week that the figures are of: the latest that was checked.
    pub week: Option<Week>,
    pub agents: Vec<AgentTypes>,
}

#[derive(Serialize, JsonSchema)]
pub struct AgentTypes {
    pub agent: String,
    pub types: Vec<TypeLine>,
}

#[derive(Serialize, JsonSchema)]
pub struct TypeLine {
    #[serde(flatten)]
    pub request_type: RequestType,
    pub cases: i64,
    /// Its most typical request.
    pub example: Option<String>,
    pub figures: Option<TypeFigures>,
    /// The key and verdict of each of the week's alarms that lies mostly in it.
    pub findings: Vec<(String, Verdict)>,
}

impl TypeLine {
    pub fn is_built_in(&self) -> bool {
        self.request_type.named_by == NameSource::Pawl
    }
}

#[derive(Serialize, JsonSchema)]
pub struct TypeView {
    pub agent: String,
    pub week: Option<Week>,
    #[serde(flatten)]
    pub line: TypeLine,
    pub trend: TypeTrend,
    /// The most typical cases, then a sample of the others.
    pub examples: Vec<CaseLine>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Renaming {
    name: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Merging {
    type_ids: Vec<String>,
    /// Left out, the first type's name stays.
    name: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Splitting {
    /// The number of parts, divided where the requests differ most.
    into: Option<usize>,
    /// Or: the cases to split off, with those like them.
    #[serde(default)]
    like: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct Parts {
    type_ids: Vec<String>,
}

pub async fn list(call: Call, _: Nothing) -> Result<TypeList> {
    let store = &call.app.store;
    let report = latest_report(store).await?;
    let mut agents = Vec::new();
    for agent in store.agents().await? {
        let types = lines(store, &agent, report.as_ref()).await?;
        if !types.is_empty() {
            agents.push(AgentTypes { agent, types });
        }
    }
    Ok(TypeList { week: report.map(|report| report.week), agents })
}

pub async fn one(call: Call, _: Nothing) -> Result<TypeView> {
    let (store, id) = (&call.app.store, &call.id);
    let TypeList { week, agents } = list(call.clone(), Nothing {}).await?;
    let (agent, line) = (agents.into_iter())
        .find_map(|of| Some((of.agent, of.types.into_iter().find(|line| line.request_type.id == *id)?)))
        .ok_or(Error::NotFound("request type"))?;
    let model = store.embedding_model().await?.unwrap_or_default();
    let mut ids = line.request_type.example_case_ids.clone();
    ids.extend(
        store
            .members(&agent, &model, Members::OfType(id), SAMPLE)
            .await?
            .into_iter()
            .map(|member| member.case_id),
    );
    let (trend, examples) = tokio::try_join!(store.type_trend(&agent, id), store.case_lines(ids))?;
    Ok(TypeView { agent, week, line, trend, examples })
}

/// The type that a case has, if it has one yet.
pub async fn of_case(store: &Store, case: &CaseLine) -> Result<Option<RequestType>> {
    let Some(id) = &case.type_id else { return Ok(None) };
    Ok(store.request_types(&case.agent).await?.types.into_iter().find(|found| found.id == *id))
}

async fn latest_report(store: &Store) -> Result<Option<Report>> {
    let Some(week) = store.checked_weeks(1).await?.pop() else { return Ok(None) };
    Ok(store.week_check(week).await?.map(|check| check.report))
}

async fn lines(store: &Store, agent: &str, report: Option<&Report>) -> Result<Vec<TypeLine>> {
    let (published, sizes) = tokio::try_join!(store.request_types(agent), store.type_sizes(agent))?;
    let typical = published.types.iter().filter_map(|found| found.example_case_ids.first().cloned());
    let mut requests = store.requests(typical.collect()).await?;
    let line = |request_type: RequestType| {
        let id = &request_type.id;
        let figures = report.iter().flat_map(|report| &report.agents).flat_map(|agent| &agent.types);
        let alarms = report
            .iter()
            .flat_map(|report| &report.findings)
            .filter(|found| found.verdict.is_alarm() && !found.spread);
        let own = alarms.filter(|found| found.types.first().is_some_and(|main| main.id == *id));
        TypeLine {
            cases: sizes.get(id).copied().unwrap_or_default(),
            example: request_type.example_case_ids.first().and_then(|case| requests.remove(case)),
            figures: figures.into_iter().find(|figures| figures.id == *id).cloned(),
            findings: own.map(|found| (found.key.clone(), found.verdict)).collect(),
            request_type,
        }
    };
    let mut lines: Vec<TypeLine> = published.types.into_iter().map(line).collect();
    lines.sort_by_key(|line| Reverse(line.cases));
    Ok(lines)
}

async fn rename(Call { app, user, id }: Call, Renaming { name }: Renaming) -> Result<Nothing> {
    request_types::rename(&app.store, &id, &name, &user.name).await?;
    Ok(Nothing {})
}

async fn merge(Call { app, user, .. }: Call, Merging { type_ids, name }: Merging) -> Result<Nothing> {
    let (kept, others) = type_ids.split_first().ok_or(request_types::Error::NothingToMerge)?;
    request_types::merge(&app.store, kept, others, name.as_deref(), &user.name).await?;
    Ok(Nothing {})
}

async fn split(Call { app, user, id }: Call, Splitting { into, like }: Splitting) -> Result<Parts> {
    let how = match into {
        Some(parts) if like.is_empty() => Split::Into(parts),
        None if !like.is_empty() => Split::Like(like),
        _ => return Err(Error::invalid("give either `into` or `like`")),
    };
    Ok(Parts { type_ids: request_types::split(&app.store, &id, &how, &user.name).await? })
}
