//! The language model's cache and budget, which all workers share.

use chrono::Utc;
use pawl_redact::Redacted;
use serde_json::Value;

use crate::query::{from_json, query, to_json};
use crate::{Result, Store};

impl Store {
    /// `question` is a keyed hash of all that was sent.
    pub async fn model_answer(&self, case_id: &str, question: &str) -> Result<Option<Value>> {
        let select = query("SELECT answer FROM model_answers WHERE case_id = $1 AND question = $2");
        let row: Option<(String,)> = select.bind(case_id).bind(question).optional(self).await?;
        row.map(|(answer,)| from_json(&answer, "model answer")).transpose()
    }

    /// The answer goes when its case is erased or learns a personal value.
    pub async fn keep_model_answer(
        &self,
        case_id: &str,
        question: &str,
        answer: &Redacted<Value>,
    ) -> Result<()> {
        let insert = query(
            "INSERT INTO model_answers (case_id, question, answer) SELECT id, $2, $3 FROM cases WHERE id = $1
             ON CONFLICT DO NOTHING",
        );
        insert.bind(case_id).bind(question).bind(to_json(answer)).run(self).await.map(drop)
    }

    /// Takes one call from today's budget (UTC). False when `daily_limit` calls have been taken.
    pub async fn spend_model_call(&self, daily_limit: u32) -> Result<bool> {
        let spend = query(
            "INSERT INTO model_calls (day, calls) VALUES ($1, 1)
             ON CONFLICT (day) DO UPDATE SET calls = model_calls.calls + 1 WHERE model_calls.calls < $2",
        );
        let spend = spend.bind(Utc::now().date_naive().to_string()).bind(i64::from(daily_limit));
        Ok(daily_limit > 0 && spend.run(self).await? == 1)
    }
}
