//! Erasing a subject or a case, and keeping it out afterwards.

use std::collections::HashSet;

use crate::query::{Pool, Target, query};
use crate::{Result, Store};

/// Writers of cases share it. Erasure holds it alone, so that no case slips in between tombstone and deletion.
pub(crate) const CASES_LOCK: &str = "cases";

impl Store {
    /// Removes every case of a subject, named as its events named it, and gives their ids.
    pub async fn erase_subject(&self, subject_id: &str) -> Result<Vec<String>> {
        self.erase(vec![self.redactor.subject(subject_id)], Vec::new()).await
    }

    /// Removes cases by their stored ids, and gives those that existed.
    pub async fn erase_cases(&self, ids: Vec<String>) -> Result<Vec<String>> {
        self.erase(Vec::new(), ids).await
    }

    /// Those of `hashes` that were erased: subjects' hashes, or [`Store::case_tombstone`]s.
    pub async fn erased(&self, hashes: Vec<String>) -> Result<HashSet<String>> {
        buried(self, hashes).await
    }

    pub fn case_tombstone(&self, case_id: &str) -> String {
        self.redactor.key().hash("erased case", case_id.as_bytes())
    }

    async fn erase(&self, subjects: Vec<String>, mut ids: Vec<String>) -> Result<Vec<String>> {
        let mut transaction = self.begin().await?;
        transaction.lock(CASES_LOCK).await?;
        let theirs =
            query("SELECT case_id FROM case_subjects WHERE subject = ANY($1)").bind(subjects.clone());
        ids.extend(theirs.all(&mut transaction).await?.into_iter().map(|(id,)| id));

        // Cases get tombstones too, since not every event of a case names its subject.
        let hashes = subjects.into_iter().chain(ids.iter().map(|id| self.case_tombstone(id)));
        let rows = hashes.map(|hash| [hash.into()]).collect();
        transaction.insert::<(), 1>("INSERT INTO tombstones (hash)", rows, "ON CONFLICT DO NOTHING").await?;
        let delete = query("DELETE FROM cases WHERE id = ANY($1) RETURNING id").bind(ids);
        let mut removed: Vec<String> =
            delete.all(&mut transaction).await?.into_iter().map(|(id,)| id).collect();
        transaction.commit().await?;

        if matches!(self.pool, Pool::Sqlite(_)) && !removed.is_empty() {
            // The write-ahead log still holds the pages as they were.
            query("PRAGMA wal_checkpoint(TRUNCATE)").run(self).await?;
        }
        removed.sort();
        Ok(removed)
    }
}

pub(crate) async fn buried<'a>(on: impl Into<Target<'a>>, hashes: Vec<String>) -> Result<HashSet<String>> {
    let select = query("SELECT hash FROM tombstones WHERE hash = ANY($1)").bind(hashes);
    Ok(select.all(on).await?.into_iter().map(|(hash,)| hash).collect())
}
