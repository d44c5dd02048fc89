//! Finding cases, newest first, and counting them by week.

#[cfg(test)]
mod tests;
mod trends;
mod words;

use std::collections::HashMap;
use std::time::{Duration, Instant};

use chrono::{DateTime, NaiveDate, NaiveTime, TimeDelta, Utc};
use pawl_schemas::{Case, Event, Judgement, Kind, Message, Role};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use trends::TypeTrend;
use words::Words;

use crate::query::{Query, query, time};
use crate::{Error, Result, Store};

/// How many transcripts one query reads.
const SLICE: usize = 2000;
/// A search of whole transcripts stops after this long, and says where to go on.
const PATIENCE: Duration = Duration::from_secs(2);
/// How many characters find a request in its message.
const OPENING: usize = 6;
const LONGEST_EXCERPT: usize = 240;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CaseFilter {
    /// Words that must all occur, or the id of a case.
    pub q: Option<String>,
    /// Look for the words in whole transcripts and ticket notes, which is slower, not only in the request.
    pub everywhere: bool,
    pub agent: Option<String>,
    pub kind: Kinds,
    pub judgement: Option<Judgement>,
    /// The id of a request type.
    pub request_type: Option<String>,
    /// A failure mode, or a reviewer's tag.
    pub mode: Option<String>,
    /// The key of a finding.
    pub finding: Option<String>,
    /// The first day, in UTC.
    pub from: Option<NaiveDate>,
    /// The last day, in UTC.
    pub to: Option<NaiveDate>,
    /// The `next` of the page before.
    #[schemars(with = "Option<String>")]
    pub after: Option<Cursor>,
}

pawl_schemas::word_enum! {
    #[derive(Default)]
    pub enum Kinds {
        /// Every kind but success.
        #[default]
        Failed,
        Escalation,
        Rework,
        Failure,
        Success,
        All,
    }
}

/// A place in the list of cases, which holds while new cases arrive.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, sqlx::FromRow)]
#[serde(try_from = "String", into = "String")]
pub struct Cursor {
    occurred_at: i64,
    id: String,
}

impl TryFrom<String> for Cursor {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let cursor = text
            .split_once('_')
            .and_then(|(at, id)| Some(Self { occurred_at: at.parse().ok()?, id: id.into() }));
        cursor.ok_or("expected the `next` of an earlier page")
    }
}

impl From<Cursor> for String {
    fn from(cursor: Cursor) -> Self {
        format!("{}_{}", cursor.occurred_at, cursor.id)
    }
}

/// A case as lists show it.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct CaseLine {
    pub id: String,
    pub agent: String,
    pub kind: Kind,
    pub occurred_at: DateTime<Utc>,
    pub judgement: Judgement,
    /// What the user asked for, cut short.
    pub request: String,
    /// Why it was escalated or reworked, cut short.
    pub reason: Option<String>,
    pub type_id: Option<String>,
    pub mode: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct CasePage {
    pub cases: Vec<CaseLine>,
    /// Null on the last page. A search of whole transcripts may give a short page that is not the last.
    #[schemars(with = "Option<String>")]
    pub next: Option<Cursor>,
}

impl Store {
    pub async fn search_cases(&self, filter: &CaseFilter, limit: usize) -> Result<CasePage> {
        let text = filter.q.as_deref().unwrap_or_default().trim();
        let named = self.case_lines(vec![self.redactor.case_id(text)]).await?;
        if !named.is_empty() && text.contains(|c: char| !c.is_alphabetic()) {
            return Ok(CasePage { cases: named, next: None });
        }
        let among = match &filter.finding {
            Some(key) => Some(self.finding(key).await?.ok_or(Error::NotFound("finding"))?.case_ids),
            None => None,
        };
        let search = Search { filter, among, words: Words::new(text) };
        let (mut found, mut next) = if filter.everywhere && !search.words.is_empty() {
            self.read_transcripts(&search, limit).await?
        } else {
            (search.select(filter.after.as_ref(), limit + 1).all(self).await?, None)
        };
        if found.len() > limit {
            found.truncate(limit);
            next = found.last().cloned();
        }
        Ok(CasePage {
            cases: self.case_lines(found.into_iter().map(|place| place.id).collect()).await?,
            next,
        })
    }

    /// Those of `ids` that exist, in the order given.
    pub async fn case_lines(&self, ids: Vec<String>) -> Result<Vec<CaseLine>> {
        let select = query(
            "SELECT c.id, r.request, t.type_id, COALESCE(c.mode_tag, r.mode) FROM cases c
             LEFT JOIN case_requests r ON r.case_id = c.id LEFT JOIN case_types t ON t.case_id = c.id
             WHERE c.id = ANY($1)",
        );
        type Analysis = (String, Option<String>, Option<String>, Option<String>);
        let analyses: Vec<Analysis> = select.bind(ids.clone()).all(self).await?;
        let mut analyses: HashMap<_, _> = analyses.into_iter().map(|row| (row.0.clone(), row)).collect();
        let cases = self.cases(ids.clone()).await?;
        let mut cases: HashMap<_, _> = cases.into_iter().map(|case| (case.event.id.clone(), case)).collect();
        let line = |id: &String| {
            let (Case { event, judgement, .. }, (id, request, type_id, mode)) =
                (cases.remove(id)?, analyses.remove(id)?);
            let request = as_said(&event, request.unwrap_or_default());
            let note = event.resolution.as_ref().and_then(|resolution| resolution.note.as_ref());
            Some(CaseLine {
                id,
                agent: event.agent().into(),
                kind: event.kind,
                occurred_at: event.occurred_at,
                judgement,
                request: excerpt(&request),
                reason: event.reason.as_ref().or(note).map(|reason| excerpt(reason)),
                type_id,
                mode,
            })
        };
        Ok(ids.iter().filter_map(line).collect())
    }

    /// Gives more than `limit` matches if there are that many, or else where it stopped if time ran out.
    async fn read_transcripts(
        &self,
        search: &Search<'_>,
        limit: usize,
    ) -> Result<(Vec<Cursor>, Option<Cursor>)> {
        let (started, mut found, mut after) = (Instant::now(), Vec::new(), search.filter.after.clone());
        loop {
            let slice: Vec<Cursor> = search.select(after.as_ref(), SLICE).all(self).await?;
            let select = query(
                "SELECT c.occurred_at, c.id FROM case_histories h JOIN cases c ON c.id = h.case_id WHERE h.case_id = ANY($1)",
            );
            let select = search.words.in_json(select.bind(ids(&slice)), "h.history");
            let likely: Vec<Cursor> =
                select.push(" ORDER BY c.occurred_at DESC, c.id DESC").all(self).await?;
            // The stored JSON also holds keys, the system prompt and the tools' definitions, which match too much.
            for batch in likely.chunks(limit + 1) {
                let mut cases = self.cases(ids(batch)).await?;
                cases.retain(|case| search.words.occur_in(&case.event));
                found.extend(
                    batch.iter().filter(|place| cases.iter().any(|case| case.event.id == place.id)).cloned(),
                );
                if found.len() > limit {
                    return Ok((found, None));
                }
            }
            after = slice.get(SLICE - 1).cloned();
            if after.is_none() || started.elapsed() > PATIENCE {
                return Ok((found, after));
            }
        }
    }
}

struct Search<'a> {
    filter: &'a CaseFilter,
    among: Option<Vec<String>>,
    words: Words,
}

impl Search<'_> {
    /// Walks the index `cases_newest_first`, which holds every column named here. `c.id || ''` keeps the
    /// planner on it: starting from a subquery's ids would mean looking up and sorting them all.
    fn select(&self, after: Option<&Cursor>, limit: usize) -> Query {
        let filter = self.filter;
        let mut select = query("SELECT c.occurred_at, c.id FROM cases c WHERE NOT c.expired");
        if let Some(Cursor { occurred_at, id }) = after {
            select = select
                .push(" AND (c.occurred_at, c.id) < (")
                .push_bind(*occurred_at)
                .push(", ")
                .push_bind(id)
                .push(")");
        }
        select = match filter.kind {
            Kinds::All => select,
            Kinds::Failed => select.push(" AND c.kind <> 'success'"),
            kind => select.push(" AND c.kind = ").push_bind(<&str>::from(kind)),
        };
        let start = |day: NaiveDate| day.and_time(NaiveTime::MIN).and_utc();
        if let Some(day) = filter.from {
            select = select.push(" AND c.occurred_at >= ").push_bind(start(day));
        }
        if let Some(end) = filter.to.and_then(|day| start(day).checked_add_signed(TimeDelta::days(1))) {
            select = select.push(" AND c.occurred_at < ").push_bind(end);
        }
        if let Some(agent) = &filter.agent {
            select = select.push(" AND c.agent || '' = ").push_bind(agent);
        }
        if let Some(judgement) = filter.judgement {
            select = select.push(" AND c.judgement = ").push_bind(<&str>::from(judgement));
        }
        if let Some(ids) = &self.among {
            select = select.push(" AND c.id = ANY(").push_bind(ids.clone()).push(")");
        }
        if let Some(id) = &filter.request_type {
            select = select
                .push(" AND c.id || '' IN (SELECT case_id FROM case_types WHERE type_id = ")
                .push_bind(id)
                .push(")");
        }
        if let Some(mode) = &filter.mode {
            select = select.push(" AND (c.mode_tag = ").push_bind(mode);
            select = select.push(
                " OR c.mode_tag IS NULL AND c.id || '' IN (SELECT case_id FROM case_requests WHERE mode = ",
            );
            select = select.push_bind(mode).push("))");
        }
        if !filter.everywhere && !self.words.is_empty() {
            select = select.push(" AND c.id || '' IN (SELECT case_id FROM case_requests WHERE TRUE");
            select = self.words.in_text(select, "request").push(")");
        }
        select.push(" ORDER BY c.occurred_at DESC, c.id DESC LIMIT ").push_bind(limit as i64)
    }
}

impl Cursor {
    pub fn time(&self) -> Option<DateTime<Utc>> {
        time(self.occurred_at).ok()
    }
}

fn ids(places: &[Cursor]) -> Vec<String> {
    places.iter().map(|place| place.id.clone()).collect()
}

/// The user's own words from where the request begins: the analysed request has its dates and names cut out.
fn as_said(event: &Event, request: String) -> String {
    let start: String = request.chars().take(OPENING).collect();
    let mut turns = event.messages.iter().filter(|message| message.role == Role::User).map(Message::text);
    turns.find_map(|turn| Some(turn[turn.find(&start)?..].to_owned())).unwrap_or(request)
}

fn excerpt(text: &str) -> String {
    match text.char_indices().nth(LONGEST_EXCERPT) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}
