//! The records from which agreement is worked out: between reviewers, and between them and a model judge.

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::Serialize;

use super::condition::DRAWN;
use super::{Ruling, word};
use crate::query::{query, time};
use crate::{Result, Store};

/// Two reviewers' verdicts on one version, the second given without sight of the first.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct SecondReview {
    pub task_id: String,
    pub version: i64,
    pub first_reviewer: String,
    pub first_verdict: Ruling,
    pub second_reviewer: String,
    pub second_verdict: Ruling,
    pub at: DateTime<Utc>,
}

pawl_schemas::word_enum! {
    pub enum Transcript {
        Production,
        Reference,
    }
}

/// Whether one of a task's transcripts meets its rubric.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, JsonSchema)]
pub struct JudgeCheck {
    pub transcript: Transcript,
    pub judge_passes: bool,
    pub reviewer_passes: bool,
}

/// All the checks of the judge, counted.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, JsonSchema, sqlx::FromRow)]
pub struct JudgeRecord {
    /// Transcripts that reviewers fail.
    pub reviewers_fail: i64,
    /// Those of them that the judge passes.
    pub false_passes: i64,
    /// Transcripts that reviewers pass.
    pub reviewers_pass: i64,
    /// Those of them that the judge fails.
    pub false_fails: i64,
}

impl Store {
    /// Those that were given, newest first.
    pub async fn second_reviews(&self) -> Result<Vec<SecondReview>> {
        let select = query(
            "SELECT task_id, version, first_reviewer, first_verdict, second_reviewer, second_verdict, at
             FROM second_reviews WHERE second_verdict IS NOT NULL ORDER BY at DESC",
        );
        let rows: Vec<(String, i64, String, String, String, String, i64)> = select.all(self).await?;
        rows.into_iter()
            .map(|(task_id, version, first_reviewer, first, second_reviewer, second, at)| {
                let (first_verdict, second_verdict, at) = (word(&first)?, word(&second)?, time(at)?);
                Ok(SecondReview {
                    task_id,
                    version,
                    first_reviewer,
                    first_verdict,
                    second_reviewer,
                    second_verdict,
                    at,
                })
            })
            .collect()
    }

    pub async fn second_reviews_due(&self) -> Result<i64> {
        let select =
            query("SELECT COUNT(*) FROM tasks t WHERE t.id IN (SELECT task_id FROM second_reviews) AND ")
                .push(DRAWN);
        Ok(select.one::<(i64,)>(self).await?.0)
    }

    pub async fn record_judge_check(
        &self,
        task_id: &str,
        version: i64,
        reviewer: &str,
        check: JudgeCheck,
    ) -> Result<()> {
        let upsert = query(
            "INSERT INTO judge_checks (task_id, version, reviewer, transcript, judge_passes, reviewer_passes)
             VALUES ($1, $2, $3, $4, $5, $6)
             ON CONFLICT (task_id, version, transcript, reviewer) DO UPDATE SET judge_passes = $5, reviewer_passes = $6",
        );
        let upsert = upsert.bind(task_id).bind(version).bind(reviewer).bind(<&str>::from(check.transcript));
        upsert.bind(check.judge_passes).bind(check.reviewer_passes).run(self).await.map(drop)
    }

    pub async fn judge_checks(&self, task_id: &str, version: i64, reviewer: &str) -> Result<Vec<JudgeCheck>> {
        let select = query(
            "SELECT transcript, judge_passes, reviewer_passes FROM judge_checks
             WHERE task_id = $1 AND version = $2 AND reviewer = $3",
        );
        let rows: Vec<(String, bool, bool)> =
            select.bind(task_id).bind(version).bind(reviewer).all(self).await?;
        rows.into_iter()
            .map(|(transcript, judge_passes, reviewer_passes)| {
                Ok(JudgeCheck { transcript: word(&transcript)?, judge_passes, reviewer_passes })
            })
            .collect()
    }

    pub async fn judge_record(&self) -> Result<JudgeRecord> {
        query(
            "SELECT COUNT(*) FILTER (WHERE NOT reviewer_passes) AS reviewers_fail,
                    COUNT(*) FILTER (WHERE NOT reviewer_passes AND judge_passes) AS false_passes,
                    COUNT(*) FILTER (WHERE reviewer_passes) AS reviewers_pass,
                    COUNT(*) FILTER (WHERE reviewer_passes AND NOT judge_passes) AS false_fails
             FROM judge_checks",
        )
        .one(self)
        .await
    }
}
