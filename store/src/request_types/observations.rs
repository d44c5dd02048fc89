//! Analysed cases, as findings and drafts read them.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use chrono::{DateTime, Utc};
use pawl_schemas::Embedding;
use pawl_schemas::request_type::Observation;

use super::analyses::current_model;
use crate::query::{from_json, query, time};
use crate::{Error, Result, Store};

/// Rows are converted a page at a time, so that they are not all in memory twice.
const PAGE: usize = 16_384;

/// The most cases of each sort that a search for near cases compares.
const CANDIDATES: i64 = 1000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Among {
    Successes,
    Failures,
    All,
}

#[derive(Debug, Clone, PartialEq)]
pub struct NearCase {
    pub case_id: String,
    /// The cosine of the two requests' vectors.
    pub similarity: f32,
    pub same_type: bool,
}

#[derive(sqlx::FromRow)]
struct Row {
    id: String,
    occurred_at: i64,
    failed_at: Option<i64>,
    stored_at: i64,
    kind: String,
    sample_rate: f64,
    judgement: String,
    label: Option<String>,
    type_id: Option<String>,
    mode: Option<String>,
    versions: String,
    segments: String,
    request: String,
    vector: Vec<u8>,
}

impl Store {
    /// The agent's analysed cases with `from <= occurred_at < to`, in order of time. All of their vectors are
    /// the current model's.
    pub async fn observations(
        &self,
        agent: &str,
        from: DateTime<Utc>,
        to: DateTime<Utc>,
    ) -> Result<Vec<Observation>> {
        let model = current_model(self).await?;
        let mut observations: Vec<Observation> = Vec::new();
        let mut label_sets = LabelSets::new();
        loop {
            let last = observations.last();
            let select = query(
                "SELECT c.id, c.occurred_at, c.failed_at, c.stored_at, c.kind, c.chance AS sample_rate, c.judgement,
                        t.label, t.type_id, COALESCE(c.mode_tag, r.mode) AS mode, c.versions, c.segments, r.request,
                        r.vector
                 FROM sampled_cases c
                 JOIN case_requests r ON r.case_id = c.id JOIN case_types t ON t.case_id = c.id
                 WHERE c.agent = $1 AND c.occurred_at >= $2 AND (c.occurred_at > $2 OR c.id > $3)
                   AND c.occurred_at < $4 AND r.model = $5
                 ORDER BY c.occurred_at, c.id LIMIT $6",
            );
            let select = select.bind(agent).bind(last.map_or(from, |last| last.occurred_at));
            let select = select.bind(last.map_or("", |last| &last.case_id)).bind(to).bind(model.clone());
            let rows: Vec<Row> = select.bind(PAGE as i64).all(self).await?;
            let is_last_page = rows.len() < PAGE;
            for row in rows {
                observations.push(row.into_observation(&mut label_sets)?);
            }
            if is_last_page {
                return Ok(observations);
            }
        }
    }

    /// The same agent's cases whose requests are nearest to a case's: those of its type first, then the nearest.
    /// Of a large type it compares a sample. Empty until the case has been analysed.
    pub async fn nearest_cases(&self, case_id: &str, among: Among, limit: usize) -> Result<Vec<NearCase>> {
        let select = query(
            "SELECT t.agent, t.type_id, r.model, r.vector
             FROM case_types t JOIN case_requests r ON r.case_id = t.case_id WHERE t.case_id = $1",
        );
        let own: Option<(String, Option<String>, String, Vec<u8>)> =
            select.bind(case_id).optional(self).await?;
        let Some((agent, type_id, model, vector)) = own else { return Ok(Vec::new()) };
        let vector = Embedding(vector);

        let mut nearest = Vec::new();
        for same_type in [true, false] {
            if nearest.len() >= limit {
                break;
            }
            let select = query(
                "SELECT t.case_id, r.vector FROM case_types t CROSS JOIN cases c CROSS JOIN case_requests r
                 WHERE c.id = t.case_id AND r.case_id = t.case_id AND t.case_id <> $1 AND r.model = $2",
            );
            let select = select.bind(case_id).bind(&model).bind(type_id.clone()).push(match among {
                Among::Successes => " AND c.kind = 'success'",
                Among::Failures => " AND c.kind <> 'success'",
                Among::All => "",
            });
            let select = if same_type {
                select.push(" AND t.type_id = $3")
            } else {
                select.push(" AND NOT COALESCE(t.type_id = $3, FALSE) AND t.agent = $4").bind(&agent)
            };
            let rows: Vec<(String, Vec<u8>)> =
                select.push(" ORDER BY t.draw LIMIT ").push_bind(CANDIDATES).all(self).await?;
            nearest.extend(rows.into_iter().map(|(case_id, other)| {
                let similarity = vector.cosine(&Embedding(other));
                NearCase { case_id, similarity, same_type }
            }));
        }
        nearest.sort_by(|a, b| b.same_type.cmp(&a.same_type).then(b.similarity.total_cmp(&a.similarity)));
        nearest.truncate(limit);
        Ok(nearest)
    }
}

/// Versions and segments, by their JSON.
type LabelSets = HashMap<String, Arc<BTreeMap<String, String>>>;

impl Row {
    fn into_observation(self, label_sets: &mut LabelSets) -> Result<Observation> {
        let mut shared = |json: String| match label_sets.entry(json) {
            Entry::Occupied(known) => Ok(known.get().clone()),
            Entry::Vacant(new) => {
                from_json(new.key(), "list of labels").map(|labels| new.insert(Arc::new(labels)).clone())
            }
        };
        Ok(Observation {
            case_id: self.id,
            occurred_at: time(self.occurred_at)?,
            failed_at: self.failed_at.map(time).transpose()?,
            stored_at: time(self.stored_at)?,
            kind: self.kind.parse().map_err(|_| Error::Corrupt("kind"))?,
            sample_rate: self.sample_rate,
            judgement: self.judgement.parse().map_err(|_| Error::Corrupt("judgement"))?,
            label: self.label,
            type_id: self.type_id,
            mode: self.mode,
            versions: shared(self.versions)?,
            segments: shared(self.segments)?,
            request: self.request,
            embedding: Embedding(self.vector),
        })
    }
}
