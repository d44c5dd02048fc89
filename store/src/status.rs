//! How the pipeline is doing.

use chrono::{TimeDelta, Utc};
use schemars::JsonSchema;
use serde::Serialize;

use crate::query::query;
use crate::{Result, Store};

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
    /// Kafka records that were rejected.
    pub dead_letters: i64,
    /// Null when there is no case.
    pub seconds_since_last_case: Option<i64>,
}

impl Store {
    pub async fn status(&self) -> Result<Status> {
        let now = Utc::now();
        query(
            "SELECT COUNT(*) AS cases,
                    COUNT(*) FILTER (WHERE kind <> 'success') AS failures,
                    COUNT(*) FILTER (WHERE kind <> 'success' AND NOT has_transcript AND stored_at < $1)
                        AS missing_transcripts,
                    COUNT(*) FILTER (WHERE has_transcript AND analysed_revision < revision) AS analysis_backlog,
                    COUNT(*) FILTER (WHERE has_transcript AND judgement IN ('confirmed', 'right')
                                       AND drafted_revision < revision) AS drafting_backlog,
                    (SELECT COUNT(*) FROM dead_letters) AS dead_letters,
                    ($2 - MAX(stored_at)) / 1000000 AS seconds_since_last_case
             FROM cases WHERE NOT expired",
        )
        .bind(now - TRANSCRIPT_GRACE)
        .bind(now)
        .one(self)
        .await
    }
}

impl Status {
    /// Each figure that has a value, under its field's name.
    pub fn figures(&self) -> impl Iterator<Item = (String, i64)> + use<> {
        let serde_json::Value::Object(fields) = serde_json::json!(self) else {
            unreachable!("it is a struct")
        };
        fields.into_iter().filter_map(|(name, figure)| Some((name, figure.as_i64()?)))
    }
}
