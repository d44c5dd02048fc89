//! The queue of cases to analyse, and what analysis makes of each.

use std::collections::HashMap;
use std::time::Duration;

use chrono::{DateTime, Utc};
use pawl_redact::Ledger;
use pawl_schemas::{CaseHistory, Embedding, Event, FailureMode};

use super::{MODEL_SETTING, Standing};
use crate::query::{Target, Transaction, from_json, query};
use crate::{Result, Store};

/// A case that is new, or has changed since it was analysed.
pub struct Unanalysed {
    pub event: Event,
    pub ledger: Ledger,
    pub revision: i64,
    /// Its request as last analysed.
    pub request: Option<String>,
    /// That request's vector, if the current model made it.
    pub embedding: Option<Embedding>,
}

pub struct Analysis {
    pub case_id: String,
    pub revision: i64,
    pub agent: String,
    pub label: Option<String>,
    /// Cut from the redacted transcript; nothing is added to it.
    pub request: String,
    pub embedding: Embedding,
    pub mode: Option<FailureMode>,
    /// False when the request is as it was, so that the case can keep its type.
    pub request_changed: bool,
}

impl Store {
    /// The id of the model whose vectors are current.
    pub async fn embedding_model(&self) -> Result<Option<String>> {
        current_model(self).await
    }

    /// Makes `model` current. If it was not, every case is queued to be embedded again, and keeps its type.
    pub async fn adopt_embedding_model(&self, model: &str) -> Result<()> {
        let mut transaction = self.begin_alone().await?;
        let set = query(
            "INSERT INTO settings (name, value) VALUES ($1, $2)
             ON CONFLICT (name) DO UPDATE SET value = excluded.value WHERE settings.value <> excluded.value",
        );
        if set.bind(MODEL_SETTING).bind(model).run(&mut transaction).await? > 0 {
            for statement in [
                "UPDATE cases SET analysed_revision = 0
                 WHERE analysed_revision > 0 AND id IN (SELECT id FROM sampled_cases)",
                "DELETE FROM case_types WHERE NOT EXISTS (SELECT 1 FROM sampled_cases WHERE id = case_id)",
            ] {
                query(statement).run(&mut transaction).await?;
            }
        }
        transaction.commit().await
    }

    /// Whether any of the agent's cases still waits to be embedded again, with `model`.
    pub async fn has_vectors_not_of(&self, agent: &str, model: &str) -> Result<bool> {
        let select = query(
            "SELECT c.id FROM cases c JOIN case_requests r ON r.case_id = c.id
             WHERE c.has_transcript AND c.analysed_revision < c.revision AND c.agent = $1 AND r.model <> $2
             LIMIT 1",
        );
        Ok(select.bind(agent).bind(model).optional::<(String,)>(self).await?.is_some())
    }

    /// Up to `limit` cases to analyse, of those first stored by `until`, whether claimed or not.
    pub async fn unanalysed_ids(&self, until: DateTime<Utc>, limit: usize) -> Result<Vec<String>> {
        let select = query(
            "SELECT id FROM cases WHERE has_transcript AND analysed_revision < revision AND stored_at <= $1
             ORDER BY stored_at LIMIT $2",
        );
        Ok(select.bind(until).bind(limit as i64).all(self).await?.into_iter().map(|(id,)| id).collect())
    }

    /// The like, but of cases that no other worker has claimed; they are this worker's for `term`.
    /// A claim only saves work: analysing a case twice does no harm.
    pub async fn claim_unanalysed(
        &self,
        until: DateTime<Utc>,
        limit: usize,
        term: Duration,
    ) -> Result<Vec<String>> {
        let (mut transaction, now) = (self.begin_alone().await?, Utc::now());
        let claim = query(
            "INSERT INTO analysis_claims (case_id, expires_at)
             SELECT id, $1 FROM cases
             WHERE has_transcript AND analysed_revision < revision AND stored_at <= $2
               AND NOT EXISTS (SELECT 1 FROM analysis_claims WHERE case_id = id AND expires_at > $3)
             ORDER BY stored_at LIMIT $4
             ON CONFLICT (case_id) DO UPDATE SET expires_at = excluded.expires_at
             RETURNING case_id",
        );
        let claimed =
            claim.bind(now + term).bind(until).bind(now).bind(limit as i64).all(&mut transaction).await?;
        transaction.commit().await?;
        Ok(claimed.into_iter().map(|(id,)| id).collect())
    }

    /// Those of `ids` that still wait for analysis.
    pub async fn unanalysed(&self, ids: Vec<String>, model: &str) -> Result<Vec<Unanalysed>> {
        let select = query(
            "SELECT h.history, h.ledger, c.revision, r.request, CASE WHEN r.model = $2 THEN r.vector END
             FROM cases c JOIN case_histories h ON h.case_id = c.id LEFT JOIN case_requests r ON r.case_id = c.id
             WHERE c.id = ANY($1) AND c.analysed_revision < c.revision",
        );
        type Row = (String, String, i64, Option<String>, Option<Vec<u8>>);
        let rows: Vec<Row> = select.bind(ids).bind(model).all(self).await?;
        rows.into_iter()
            .map(|(history, ledger, revision, request, vector)| {
                let event = from_json::<CaseHistory>(&history, "case")?.merged();
                let (ledger, embedding) = (from_json(&ledger, "ledger")?, vector.map(Embedding));
                Ok(Unanalysed { event, ledger, revision, request, embedding })
            })
            .collect()
    }

    /// Gives how many were saved. It leaves out cases that changed, were erased or were analysed by another
    /// worker meanwhile, and all of them if `model` is no longer current.
    pub async fn save_analyses(&self, model: &str, mut analyses: Vec<Analysis>) -> Result<usize> {
        let ids = |analyses: &[Analysis]| analyses.iter().map(|a| a.case_id.clone()).collect::<Vec<_>>();
        let mut transaction = self.begin_alone().await?;
        query("DELETE FROM analysis_claims WHERE case_id = ANY($1)")
            .bind(ids(&analyses))
            .run(&mut transaction)
            .await?;
        let is_current = current_model(&mut transaction).await?.as_deref() == Some(model);
        let select =
            query("SELECT id, revision FROM cases WHERE id = ANY($1) AND analysed_revision < revision");
        let waiting: HashMap<String, i64> =
            select.bind(ids(&analyses)).all(&mut transaction).await?.into_iter().collect();
        analyses.retain(|analysis| is_current && waiting.get(&analysis.case_id) == Some(&analysis.revision));

        let saved = ids(&analyses);
        let changed =
            analyses.iter().filter(|a| a.request_changed).map(|a| a.case_id.clone()).collect::<Vec<_>>();
        query("DELETE FROM case_types WHERE case_id = ANY($1)").bind(changed).run(&mut transaction).await?;
        let (mut requests, mut types) = (Vec::new(), Vec::new());
        for Analysis { case_id, agent, label, request, embedding, mode, .. } in analyses {
            let (vector, mode) = (embedding.0, mode.map(<&str>::from));
            requests.push([(&case_id).into(), request.into(), model.into(), vector.into(), mode.into()]);
            let draw = draw(&case_id);
            types.push([case_id.into(), agent.into(), label.into(), draw.into(), Standing::New.into()]);
        }
        transaction.insert::<(), _>(INSERT_REQUESTS, requests, REPLACE_REQUEST).await?;
        transaction.insert::<(), _>(INSERT_TYPES, types, RETYPE_IF_RELABELLED).await?;
        let finish = query("UPDATE cases SET analysed_revision = revision WHERE id = ANY($1)");
        let saved = finish.bind(saved).run(&mut transaction).await?;
        transaction.commit().await?;
        Ok(saved as usize)
    }

    /// The requests of those of `ids` that have been analysed.
    pub async fn requests(&self, ids: Vec<String>) -> Result<HashMap<String, String>> {
        let select = query("SELECT case_id, request FROM case_requests WHERE case_id = ANY($1)");
        Ok(select.bind(ids).all(self).await?.into_iter().collect())
    }
}

const INSERT_REQUESTS: &str = "INSERT INTO case_requests (case_id, request, model, vector, mode)";
const REPLACE_REQUEST: &str = "
    ON CONFLICT (case_id) DO UPDATE SET
        request = excluded.request, model = excluded.model, vector = excluded.vector, mode = excluded.mode";
const INSERT_TYPES: &str = "INSERT INTO case_types (case_id, agent, label, draw, standing)";
const RETYPE_IF_RELABELLED: &str = "
    ON CONFLICT (case_id) DO UPDATE SET
        agent = excluded.agent, label = excluded.label, type_id = NULL, standing = excluded.standing
    WHERE case_types.agent <> excluded.agent OR case_types.label IS DISTINCT FROM excluded.label";

/// Drops the request of a case that has learnt a personal value. Its revision rises with that, so it will be
/// analysed again.
pub(crate) async fn forget_request(transaction: &mut Transaction, case_id: &str) -> Result<()> {
    for delete in [
        "DELETE FROM case_requests WHERE case_id = $1",
        "DELETE FROM case_types WHERE case_id = $1",
        "DELETE FROM type_examples WHERE case_id = $1",
    ] {
        query(delete).bind(case_id).run(&mut *transaction).await?;
    }
    Ok(())
}

pub(super) async fn current_model<'a>(on: impl Into<Target<'a>>) -> Result<Option<String>> {
    let select = query("SELECT value FROM settings WHERE name = $1").bind(MODEL_SETTING);
    Ok(select.optional(on).await?.map(|(model,)| model))
}

/// Not keyed, so that the same events give the same types in any database.
fn draw(case_id: &str) -> i64 {
    let hash = blake3::hash(case_id.as_bytes());
    i64::from_le_bytes(*hash.as_bytes().first_chunk().expect("a hash has 32 bytes"))
}
