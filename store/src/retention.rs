//! How long cases are kept, and the counts that outlast them.

use std::num::NonZeroU32;

use chrono::{DateTime, TimeDelta, Utc};
use pawl_schemas::Event;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::case_writes::CaseWrite;
use crate::erasure::CASES_LOCK;
use crate::query::{Query, Transaction, query};
use crate::tasks::{HAS_APPROVED_TASK, delete_unapproved};
use crate::{Result, Store};

/// Writers wait while a page is removed.
const PAGE: i64 = 500;

/// How long cases are kept. `pawl serve` applies it every hour.
#[derive(Debug, Clone, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// A case goes this many days after it was stored. Weekly counts and approved tasks stay.
    pub days: NonZeroU32,
    /// Every success is kept this many days after it was stored, in case a rework comes for it.
    pub rework_window_days: u32,
    /// The most successes of an agent's week that are embedded, and that are kept after the rework window.
    pub successes_per_week: NonZeroU32,
}

impl Default for Settings {
    fn default() -> Self {
        let count = |count| NonZeroU32::new(count).expect("it is not zero");
        Self { days: count(180), rework_window_days: 14, successes_per_week: count(20_000) }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Removed {
    /// Successes outside the sample.
    pub thinned: usize,
    pub expired: usize,
}

impl Store {
    /// Safe to run on several workers at once.
    pub async fn apply_retention(&self, settings: &Settings, now: DateTime<Utc>) -> Result<Removed> {
        let ago =
            |days: u32| now.checked_sub_signed(TimeDelta::days(days.into())).unwrap_or(DateTime::UNIX_EPOCH);
        self.sample_successes(settings.successes_per_week.get()).await?;
        // A success that a person has judged, or that a task was made from, is no longer just a statistic.
        let outside_sample = || {
            query(
                "SELECT c.id FROM success_shares s
                 JOIN cases c ON c.agent = s.agent AND c.sample_week = s.sample_week AND c.draw >= s.share
                 WHERE c.kind = 'success' AND c.stored_at < $1 AND c.decision IS NULL AND NOT c.expired
                   AND NOT EXISTS (SELECT 1 FROM tasks t WHERE t.case_id = c.id)",
            )
            .bind(ago(settings.rework_window_days))
        };
        let too_old = || {
            query("SELECT id FROM cases WHERE NOT expired AND stored_at < $1").bind(ago(settings.days.get()))
        };
        let removed =
            Removed { thinned: self.remove(outside_sample).await?, expired: self.remove(too_old).await? };
        // Such a case may have lost its task since.
        let unneeded = query("DELETE FROM cases WHERE id IN (SELECT id FROM cases c WHERE expired AND NOT ");
        unneeded.push(HAS_APPROVED_TASK).push(")").run(self).await?;
        if removed != Removed::default() {
            self.clear_log().await?;
        }
        Ok(removed)
    }

    async fn remove(&self, select_ids: impl Fn() -> Query) -> Result<usize> {
        let mut removed = 0;
        loop {
            let mut transaction = self.begin().await?;
            transaction.lock(CASES_LOCK).await?;
            let page = select_ids().push(" LIMIT ").push_bind(PAGE).all(&mut transaction).await?;
            let ids: Vec<String> = page.into_iter().map(|(id,)| id).collect();
            if ids.is_empty() {
                return Ok(removed);
            }
            removed += ids.len();
            let count = query(
                "INSERT INTO past_counts (agent, sample_week, kind, cases, conversations)
                 SELECT agent, sample_week, kind, COUNT(*), SUM(1 / sample_rate) FROM cases WHERE id = ANY($1)
                 GROUP BY 1, 2, 3
                 ON CONFLICT (agent, sample_week, kind) DO UPDATE SET
                     cases = past_counts.cases + excluded.cases,
                     conversations = past_counts.conversations + excluded.conversations",
            );
            count.bind(ids.clone()).run(&mut transaction).await?;
            let delete =
                query("DELETE FROM cases WHERE id IN (SELECT id FROM cases c WHERE id = ANY($1) AND NOT ");
            delete.push(HAS_APPROVED_TASK).push(")").bind(ids.clone()).run(&mut transaction).await?;
            self.empty(&mut transaction, ids).await?;
            transaction.commit().await?;
        }
    }

    /// Leaves of a case what its approved task needs: the ledger, and the subject by which to erase it.
    async fn empty(&self, transaction: &mut Transaction, ids: Vec<String>) -> Result<()> {
        let records = crate::case_writes::records(&mut *transaction, ids).await?;
        let ids: Vec<String> = records.keys().cloned().collect();
        delete_unapproved(transaction, ids.clone()).await?;
        let mut writes = Vec::new();
        for (id, mut record) in records {
            for event in record.history.events_mut() {
                let (agent, subject_id) = (event.agent.take(), event.subject_id.take());
                *event = Event { agent, subject_id, ..Event::new(&id, event.occurred_at, event.kind) };
            }
            let base = record.base();
            let history = self.redactor.rescan_history(record.history, &mut record.ledger)?;
            writes.push(CaseWrite::new(history, record.ledger, Some(base)));
            crate::request_types::forget_request(transaction, &id).await?;
        }
        self.write_cases_in(transaction, writes).await?;
        query("UPDATE cases SET expired = TRUE WHERE id = ANY($1)").bind(ids).run(transaction).await.map(drop)
    }
}
