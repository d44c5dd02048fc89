//! How long cases are kept, and the counts that outlast them.

use std::num::NonZeroU32;

use chrono::{DateTime, TimeDelta, Utc};
use pawl_schemas::Event;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::case_writes::CaseWrite;
use crate::erasure::CASES_LOCK;
use crate::query::{Query, Transaction, query};
use crate::report_names::NameWords;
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
        // CROSS JOIN keeps SQLite from walking every old case for each page.
        let outside_sample = || {
            query(
                "SELECT c.id FROM success_shares s CROSS JOIN cases c
                 WHERE c.agent = s.agent AND c.sample_week = s.sample_week AND c.draw >= s.share
                   AND c.kind = 'success' AND c.stored_at < $1 AND c.decision IS NULL AND NOT c.expired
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
        let (mut removed, mut words) = (0, None);
        loop {
            let mut transaction = self.begin().await?;
            transaction.lock(CASES_LOCK).await?;
            let page = select_ids().push(" LIMIT ").push_bind(PAGE).all(&mut transaction).await?;
            let ids: Vec<String> = page.into_iter().map(|(id,)| id).collect();
            if ids.is_empty() {
                return Ok(removed);
            }
            removed += ids.len();
            let requests: Vec<String> = self.requests(ids.clone()).await?.into_values().collect();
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
            let words = match &mut words {
                Some(words) => words,
                None => words.insert(NameWords::read(&mut transaction).await?),
            };
            words.forget(&mut transaction, &requests).await?;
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

#[cfg(test)]
mod tests {
    use pawl_schemas::{Kind, Message, Role};

    use super::*;
    use crate::testing::TestDatabase;

    fn event(id: String, kind: Kind) -> Event {
        let messages = vec![Message::new(Role::User, "Please collect the fridge.")];
        let sample_rate = (kind == Kind::Success).then_some(0.5);
        Event { messages, sample_rate, ..Event::new(id, "2026-11-24T09:14:00Z".parse().unwrap(), kind) }
    }

    fn in_days(days: i64) -> DateTime<Utc> {
        Utc::now() + TimeDelta::days(days)
    }

    /// How many successes are analysed, and how many conversations they stand for.
    async fn sample(db: &Store) -> (i64, f64) {
        query("SELECT COUNT(*), SUM(1 / chance) FROM sampled_cases WHERE kind = 'success'")
            .one(db)
            .await
            .unwrap()
    }

    crate::on_both_engines! {
        async fn successes_are_sampled_at_once_and_thinned_after_the_window(db: TestDatabase) {
            let settings = Settings { successes_per_week: NonZeroU32::new(100).unwrap(), ..Settings::default() };
            for number in 0..400 {
                db.add(event(format!("case-{number}"), Kind::Success)).await;
                if number == 250 {
                    db.sample_successes(100).await.unwrap();
                }
            }
            assert!(db.status().await.unwrap().analysis_backlog < 200, "later ones are left out as they are written");
            assert_eq!(db.apply_retention(&settings, in_days(13)).await.unwrap(), Removed::default());
            let (size, conversations) = sample(&db).await;
            assert_eq!((size, db.status().await.unwrap().analysis_backlog), (100, 100));
            assert!((640.0..960.0).contains(&conversations), "{conversations}");

            let left_out = query("SELECT id FROM cases WHERE id NOT IN (SELECT id FROM sampled_cases) LIMIT 2");
            let [(reworked,), (too_late,)]: [(String,); 2] = left_out.all(&db.store).await.unwrap().try_into().unwrap();
            let rework = |id: &String| Event { messages: vec![], ..event(id.clone(), Kind::Rework) };
            db.add(rework(&reworked)).await;
            assert_eq!(db.status().await.unwrap().analysis_backlog, 101);

            let counts = db.weekly_counts().await.unwrap();
            assert_eq!(db.apply_retention(&settings, in_days(15)).await.unwrap(), Removed { thinned: 299, expired: 0 });
            assert_eq!(db.weekly_counts().await.unwrap(), counts);
            assert_eq!(sample(&db).await.0, 100);
            assert!(!db.case(&reworked).await.unwrap().unwrap().event.messages.is_empty());

            db.add(rework(&too_late)).await;
            assert_eq!(db.status().await.unwrap().missing_transcripts, 0);
            query("UPDATE cases SET stored_at = $1").bind(in_days(-2)).run(&db.store).await.unwrap();
            assert_eq!(db.status().await.unwrap().missing_transcripts, 1);
        }

        async fn old_cases_go_and_their_counts_stay(db: TestDatabase) {
            db.add(event("a".into(), Kind::Success)).await;
            db.add(event("b".into(), Kind::Rework)).await;
            let counts = db.weekly_counts().await.unwrap();
            assert_eq!(counts.iter().map(|count| count.conversations).collect::<Vec<_>>(), [1.0, 2.0]);

            assert_eq!(db.apply_retention(&Settings::default(), in_days(179)).await.unwrap().expired, 0);
            assert_eq!(db.apply_retention(&Settings::default(), in_days(181)).await.unwrap().expired, 2);
            assert!(db.cases_after("").await.unwrap().is_empty());
            assert_eq!(db.weekly_counts().await.unwrap(), counts);
        }
    }
}
