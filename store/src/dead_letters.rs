//! Kafka records that were rejected: where they are and why, never what they held.

use std::collections::{BTreeSet, HashSet};

use chrono::Utc;
use serde::Serialize;

use crate::query::query;
use crate::{Result, Store};

/// Where a record is in Kafka.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, sqlx::FromRow)]
pub struct Coordinates {
    pub topic: String,
    #[sqlx(rename = "partition_id")]
    pub partition: i64,
    #[sqlx(rename = "offset_id")]
    pub offset: i64,
}

#[derive(Debug, Clone, PartialEq, Serialize, sqlx::FromRow)]
pub struct DeadLetter {
    #[serde(flatten)]
    #[sqlx(flatten)]
    pub at: Coordinates,
    pub cause: String,
}

impl Store {
    /// Of the records just `read`, leaves a dead letter for exactly those `rejected`: one that is rejected twice
    /// keeps one letter, and one that is accepted at last loses it.
    pub async fn settle_dead_letters(&self, read: &[Coordinates], rejected: &[DeadLetter]) -> Result<()> {
        let mut accepted: HashSet<&Coordinates> = read.iter().collect();
        rejected.iter().for_each(|letter| _ = accepted.remove(&letter.at));
        let offsets = || read.iter().map(|at| at.offset);
        let topics: BTreeSet<&String> = read.iter().map(|at| &at.topic).collect();
        let earlier = query(
            "SELECT topic, partition_id, offset_id FROM dead_letters WHERE topic = ANY($1) AND offset_id BETWEEN $2 AND $3",
        );
        let earlier = earlier
            .bind(Vec::from_iter(topics.into_iter().cloned()))
            .bind(offsets().min())
            .bind(offsets().max());
        let mut mended: Vec<Coordinates> = earlier.all(self).await?;
        mended.retain(|at| accepted.contains(at));
        if rejected.is_empty() && mended.is_empty() {
            return Ok(());
        }

        let mut transaction = self.begin().await?;
        // During a rebalance two workers can hold the same records.
        transaction.lock("dead letters").await?;
        for at in mended {
            let delete =
                query("DELETE FROM dead_letters WHERE topic = $1 AND partition_id = $2 AND offset_id = $3");
            delete.bind(at.topic).bind(at.partition).bind(at.offset).run(&mut transaction).await?;
        }
        // A batch can hold a record twice, when its partition was taken away and given back.
        let mut seen = HashSet::new();
        let rows =
            rejected.iter().filter(|letter| seen.insert(&letter.at)).map(|DeadLetter { at, cause }| {
                [(&at.topic).into(), at.partition.into(), at.offset.into(), cause.into(), Utc::now().into()]
            });
        let head = "INSERT INTO dead_letters (topic, partition_id, offset_id, cause, rejected_at)";
        let tail = "ON CONFLICT (topic, offset_id, partition_id) DO UPDATE SET cause = excluded.cause";
        transaction.insert::<(), 5>(head, rows.collect(), tail).await?;
        transaction.commit().await
    }

    pub async fn dead_letters(&self) -> Result<Vec<DeadLetter>> {
        query("SELECT topic, partition_id, offset_id, cause FROM dead_letters ORDER BY 1, 2, 3")
            .all(self)
            .await
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::TestDatabase;

    crate::on_both_engines! {
        async fn a_letter_lasts_until_its_record_is_accepted(db: TestDatabase) {
            let at = |partition, offset| Coordinates { topic: "t".into(), partition, offset };
            let letter = |at, cause: &str| DeadLetter { at, cause: cause.into() };
            let first = [letter(at(0, 5), "old"), letter(at(0, 5), "old"), letter(at(0, 6), "old"), letter(at(1, 5), "old")];
            db.settle_dead_letters(&[at(0, 5), at(0, 6), at(1, 5)], &first).await.unwrap();
            db.settle_dead_letters(&[at(0, 5), at(0, 6)], &[letter(at(0, 6), "new")]).await.unwrap();
            db.settle_dead_letters(&[], &[]).await.unwrap();
            assert_eq!(db.dead_letters().await.unwrap(), [letter(at(0, 6), "new"), letter(at(1, 5), "old")]);
        }
    }
}
