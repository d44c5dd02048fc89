//! How the pipeline is doing.

use chrono::{TimeDelta, Utc};
use pawl_schemas::{Kind, Week};
use schemars::JsonSchema;
use serde::Serialize;

use crate::query::{query, time};
use crate::{Error, Result, Store};

/// How long a transcript may trail its failure before it counts as missing.
const TRANSCRIPT_GRACE: TimeDelta = TimeDelta::hours(24);

#[derive(Debug, Clone, Default, PartialEq, Serialize, JsonSchema, sqlx::FromRow)]
pub struct Status {
    pub cases: i64,
    pub failures: i64,
    /// Failures reported over a day ago whose transcript never came. They are neither analysed nor drafted.
    pub missing_transcripts: i64,
    /// Cases waiting to be embedded and given a type.
    pub analysis_backlog: i64,
    /// Confirmed cases waiting for a draft.
    pub drafting_backlog: i64,
    /// Tasks awaiting review.
    pub review_queue: i64,
    /// Null when the queue is empty.
    pub review_queue_age_seconds: Option<i64>,
    /// Kafka records that were rejected.
    pub dead_letters: i64,
    /// Null when there is no case.
    pub seconds_since_last_case: Option<i64>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct WeeklyCount {
    pub agent: String,
    /// In UTC.
    pub week: Week,
    pub kind: Kind,
    pub cases: i64,
    /// What the cases stand for, going by their sample rates.
    pub conversations: f64,
}

impl Store {
    /// Every week's cases by kind, whether they are still stored or not. Erased cases are not counted.
    pub async fn weekly_counts(&self) -> Result<Vec<WeeklyCount>> {
        let select = query(
            "SELECT agent, sample_week, kind, CAST(SUM(cases) AS BIGINT), SUM(conversations) FROM (
                 SELECT agent, sample_week, kind, cases, conversations FROM past_counts
                 UNION ALL
                 SELECT agent, sample_week, kind, 1, 1 / sample_rate FROM cases WHERE NOT expired
             ) AS counts GROUP BY 1, 2, 3 ORDER BY 1, 2, 3",
        );
        let rows: Vec<(String, i64, String, i64, f64)> = select.all(self).await?;
        rows.into_iter()
            .map(|(agent, start, kind, cases, conversations)| {
                let (week, kind) = (Week::containing(time(start)?.date_naive()), kind.parse());
                Ok(WeeklyCount {
                    agent,
                    week,
                    kind: kind.map_err(|_| Error::Corrupt("kind"))?,
                    cases,
                    conversations,
                })
            })
            .collect()
    }

    pub async fn status(&self) -> Result<Status> {
        let (now, queue) = (Utc::now(), self.task_queue().await?);
        query(
            "SELECT COUNT(*) AS cases,
                    COUNT(*) FILTER (WHERE kind <> 'success') AS failures,
                    COUNT(*) FILTER (WHERE kind <> 'success' AND NOT has_transcript AND stored_at < $1)
                        AS missing_transcripts,
                    COUNT(*) FILTER (WHERE has_transcript AND analysed_revision < revision) AS analysis_backlog,
                    COUNT(*) FILTER (WHERE has_transcript AND judgement IN ('confirmed', 'right')
                                       AND drafted_revision < revision) AS drafting_backlog,
                    CAST($3 AS BIGINT) AS review_queue,
                    CAST($4 AS BIGINT) AS review_queue_age_seconds,
                    (SELECT COUNT(*) FROM dead_letters) AS dead_letters,
                    ($2 - MAX(stored_at)) / 1000000 AS seconds_since_last_case
             FROM cases WHERE NOT expired",
        )
        .bind(now - TRANSCRIPT_GRACE)
        .bind(now)
        .bind(queue.size)
        .bind(queue.oldest.map(|oldest| (now - oldest).num_seconds()))
        .one(self)
        .await
    }
}

impl Status {
    /// Each figure under its field's name. A null one is 0, so that a gauge does not keep its last value.
    pub fn figures(&self) -> impl Iterator<Item = (String, i64)> + use<> {
        let serde_json::Value::Object(fields) = serde_json::json!(self) else {
            unreachable!("it is a struct")
        };
        fields.into_iter().map(|(name, figure)| (name, figure.as_i64().unwrap_or(0)))
    }
}
