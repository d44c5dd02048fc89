//! Erasing a subject or a case, and keeping it out afterwards.

use std::collections::HashSet;

use serde::Serialize;

use crate::query::{Pool, Target, query};
use crate::report_names::NameWords;
use crate::runs::Export;
use crate::{Error, Result, Store};

/// Writers of cases share it. Erasure holds it alone, so that no case slips in between tombstone and deletion.
pub(crate) const CASES_LOCK: &str = "cases";

/// What an erasure removed.
#[derive(Debug, Serialize)]
pub struct Receipt {
    pub cases: Vec<String>,
    pub tasks: Vec<String>,
    /// The exports that held those tasks, which Pawl cannot reach.
    pub exports: Vec<Export>,
}

/// What to erase, named as its events named it.
#[derive(Debug, Clone, Copy)]
pub enum Erasure<'a> {
    Subject(&'a str),
    /// An alias, such as a trace's id, will do.
    Case(&'a str),
}

impl Store {
    pub async fn erase(&self, what: Erasure<'_>) -> Result<Receipt> {
        let receipt = match what {
            Erasure::Subject(id) => self.bury(vec![self.redactor.subject(id)], Vec::new()).await?,
            Erasure::Case(id) => self.bury(Vec::new(), vec![self.redactor.case_id(id)]).await?,
        };
        self.clear_log().await?;
        Ok(receipt)
    }

    /// Removes cases by their stored ids, and gives those that existed.
    pub async fn erase_cases(&self, ids: Vec<String>) -> Result<Vec<String>> {
        let removed = self.bury(Vec::new(), ids).await?.cases;
        if !removed.is_empty() {
            self.clear_log().await?;
        }
        Ok(removed)
    }

    /// Those of `hashes` that were erased: subjects' hashes, or [`Store::case_tombstone`]s.
    pub async fn erased(&self, hashes: Vec<String>) -> Result<HashSet<String>> {
        buried(self, hashes).await
    }

    pub fn case_tombstone(&self, case_id: &str) -> String {
        self.redactor.key().hash("erased case", case_id.as_bytes())
    }

    async fn bury(&self, subjects: Vec<String>, mut ids: Vec<String>) -> Result<Receipt> {
        let mut transaction = self.begin().await?;
        transaction.lock(CASES_LOCK).await?;
        let theirs = query(
            "SELECT id FROM cases WHERE subject = ANY($1) AND subject IS NOT NULL
             UNION SELECT case_id FROM further_subjects WHERE subject = ANY($1)",
        );
        ids.extend(theirs.bind(subjects.clone()).all(&mut transaction).await?.into_iter().map(|(id,)| id));
        // From an alias to its case, and then from each case to all its aliases.
        for names in [
            "SELECT case_id FROM case_aliases WHERE alias = ANY($1)",
            "SELECT alias FROM case_aliases WHERE case_id = ANY($1)",
        ] {
            let more = query(names).bind(ids.clone()).all(&mut transaction).await?;
            ids.extend(more.into_iter().map(|(id,)| id));
        }
        let tasks = self.task_ids_of_cases(ids.clone()).await?;
        let exports = self.exports_of_cases(ids.clone()).await?;
        let requests: Vec<String> = self.requests(ids.clone()).await?.into_values().collect();

        // Cases get tombstones too, since not every event of a case names its subject.
        let hashes = subjects.into_iter().chain(ids.iter().map(|id| self.case_tombstone(id)));
        let rows = hashes.map(|hash| [hash.into()]).collect();
        transaction.insert::<(), 1>("INSERT INTO tombstones (hash)", rows, "ON CONFLICT DO NOTHING").await?;
        let delete = query("DELETE FROM cases WHERE id = ANY($1) RETURNING id").bind(ids);
        let mut removed: Vec<String> =
            delete.all(&mut transaction).await?.into_iter().map(|(id,)| id).collect();
        if !requests.is_empty() {
            NameWords::read(&mut transaction).await?.forget(&mut transaction, &requests).await?;
        }
        transaction.commit().await?;

        removed.sort();
        Ok(Receipt { cases: removed, tasks, exports })
    }

    /// SQLite's write-ahead log still holds deleted pages as they were.
    pub(crate) async fn clear_log(&self) -> Result<()> {
        if matches!(self.pool, Pool::Sqlite(_)) {
            let (busy, _, _): (i64, i64, i64) = query("PRAGMA wal_checkpoint(TRUNCATE)").one(self).await?;
            if busy != 0 {
                return Err(Error::Refused(
                    "the cases are deleted, but a long read keeps their pages in the log; try again",
                ));
            }
        }
        Ok(())
    }
}

pub(crate) async fn buried<'a>(on: impl Into<Target<'a>>, hashes: Vec<String>) -> Result<HashSet<String>> {
    let select = query("SELECT hash FROM tombstones WHERE hash = ANY($1)").bind(hashes);
    Ok(select.all(on).await?.into_iter().map(|(hash,)| hash).collect())
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use pawl_schemas::{Event, Kind};

    use super::*;
    use crate::testing::TestDatabase;

    /// The tables that erasure does not reach, and why they may stay.
    const KEPT: [(&str, &str); 6] = [
        ("bookkeeping", "_sqlx_migrations settings leases model_calls success_shares weeks_to_sample"),
        ("counts, coordinates and keyed hashes", "past_counts traffic_counts dead_letters tombstones"),
        ("the team's own people", "accounts invitations sessions sign_in_attempts tokens"),
        ("decisions, which name ids only", "audit_log finding_decisions tool_access exports runs gates"),
        (
            "ids, counts and the names of types, which lose the erased cases' words",
            "findings reports week_checks",
        ),
        ("named again by the next analysis", "catalogues"),
    ];

    crate::on_both_engines! {
        async fn a_case_goes_with_any_of_its_subjects(db: TestDatabase) {
            let subjects = ["customer-1", "customer-2", "customer-3"];
            for (id, subject) in subjects.iter().flat_map(|id| subjects.map(|subject| (id, subject))) {
                let event = Event::new(format!("case-of-{id}"), chrono::Utc::now(), Kind::Failure);
                db.add(Event { subject_id: Some(format!("{id}/{subject}")), ..event }).await;
            }
            for id in subjects {
                let receipt = db.erase(Erasure::Subject(&format!("{id}/{id}"))).await.unwrap();
                assert_eq!(receipt.cases, [format!("case-of-{id}")]);
            }
        }
    }

    #[tokio::test]
    async fn every_table_is_reached_by_erasure_or_known_to_hold_no_case_text() {
        let db = TestDatabase::sqlite().await;
        let unreached = query(
            "WITH RECURSIVE reached (name) AS (
                 SELECT 'cases'
                 UNION
                 SELECT t.name FROM reached, sqlite_schema t, pragma_foreign_key_list(t.name) k
                 WHERE k.\"table\" = reached.name AND k.on_delete = 'CASCADE'
             )
             SELECT name FROM sqlite_schema
             WHERE type = 'table' AND name NOT LIKE 'sqlite_%' AND name NOT IN reached",
        );
        let unreached: BTreeSet<String> =
            unreached.all(&db.store).await.unwrap().into_iter().map(|(n,)| n).collect();
        assert_eq!(
            unreached,
            KEPT.iter().flat_map(|(_, names)| names.split(' ')).map(String::from).collect()
        );
    }

    #[tokio::test]
    async fn both_engines_cascade_alike() {
        let cascades = async |db: TestDatabase, select| {
            BTreeSet::from_iter(query(select).all::<(String, String)>(&db.store).await.unwrap())
        };
        let sqlite = "SELECT t.name, k.\"table\" FROM sqlite_schema t, pragma_foreign_key_list(t.name) k WHERE k.on_delete = 'CASCADE'";
        let postgres = "SELECT conrelid::regclass::text, confrelid::regclass::text FROM pg_constraint
                        WHERE confdeltype = 'c' AND connamespace = current_schema()::regnamespace";
        assert_eq!(
            cascades(TestDatabase::sqlite().await, sqlite).await,
            cascades(TestDatabase::postgres().await, postgres).await
        );
    }
}
