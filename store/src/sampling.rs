//! Pawl's own sample of successes, for teams that send every conversation.
//!
//! Each case has a fixed random `draw`. A week's sample is its successes with the lowest draws, and the first
//! draw left out is the chance of being in it (priority sampling). That share only ever falls, so a success
//! that is outside the sample stays outside, and need never be embedded.

use chrono::{DateTime, NaiveTime, Utc};
use pawl_schemas::Week;

use crate::query::{Transaction, query};
use crate::{Result, Store};

pub(crate) fn week_start(time: DateTime<Utc>) -> DateTime<Utc> {
    Week::containing(time.date_naive()).monday().and_time(NaiveTime::MIN).and_utc()
}

pub(crate) fn draw(case_id: &str) -> f64 {
    let hash = blake3::Hasher::new_derive_key("pawl success sample").update(case_id.as_bytes()).finalize();
    let bits = u64::from_le_bytes(*hash.as_bytes().first_chunk().expect("a hash has 32 bytes"));
    (bits >> 11) as f64 / (1_u64 << 53) as f64
}

const SKIP_ANALYSIS: &str = "
    UPDATE cases SET analysed_revision = revision
    WHERE kind = 'success' AND analysed_revision < revision
      AND draw >= (SELECT share FROM success_shares s WHERE s.agent = cases.agent AND s.sample_week = cases.sample_week)";

/// Called for cases as they are written.
pub(crate) async fn admit(transaction: &mut Transaction, ids: Vec<String>) -> Result<()> {
    query(SKIP_ANALYSIS).push(" AND id = ANY($1)").bind(ids.clone()).run(&mut *transaction).await?;
    let mark = query(
        "INSERT INTO weeks_to_sample (agent, sample_week)
         SELECT DISTINCT agent, sample_week FROM cases WHERE kind = 'success' AND id = ANY($1) ORDER BY 1, 2
         ON CONFLICT DO NOTHING",
    );
    mark.bind(ids).run(transaction).await.map(drop)
}

impl Store {
    /// Lowers the share of each week whose sample has outgrown `size`. Cheap when no success is new.
    pub async fn sample_successes(&self, size: u32) -> Result<()> {
        let weeks: Vec<(String, i64)> =
            query("SELECT agent, sample_week FROM weeks_to_sample").all(self).await?;
        for (agent, week) in weeks {
            let of_week = |sql| query(sql).bind(&agent).bind(week);
            let mut transaction = self.begin().await?;
            // Apart from writers, which lock the same rows in another order.
            transaction.lock(crate::erasure::CASES_LOCK).await?;
            of_week("DELETE FROM weeks_to_sample WHERE agent = $1 AND sample_week = $2")
                .run(&mut transaction)
                .await?;
            let lowered = of_week(
                "INSERT INTO success_shares (agent, sample_week, share)
                 SELECT agent, sample_week, draw FROM cases WHERE kind = 'success' AND agent = $1 AND sample_week = $2
                 ORDER BY draw LIMIT 1 OFFSET $3
                 ON CONFLICT (agent, sample_week) DO UPDATE SET share = excluded.share
                 WHERE excluded.share < success_shares.share",
            );
            if lowered.bind(i64::from(size)).run(&mut transaction).await? > 0 {
                of_week(SKIP_ANALYSIS)
                    .push(" AND has_transcript AND agent = $1 AND sample_week = $2")
                    .run(&mut transaction)
                    .await?;
            }
            transaction.commit().await?;
        }
        Ok(())
    }
}
