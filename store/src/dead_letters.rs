//! Kafka records that were rejected: where they are and why, never what they held.

use chrono::Utc;
use serde::Serialize;

use crate::query::query;
use crate::{Result, Store};

#[derive(Debug, Clone, PartialEq, Serialize, sqlx::FromRow)]
pub struct DeadLetter {
    pub topic: String,
    #[sqlx(rename = "partition_id")]
    pub partition: i64,
    #[sqlx(rename = "offset_id")]
    pub offset: i64,
    pub cause: String,
}

impl Store {
    /// A record that is read again keeps one dead letter.
    pub async fn add_dead_letters(&self, letters: &[DeadLetter]) -> Result<()> {
        if letters.is_empty() {
            return Ok(());
        }
        let row = |l: &DeadLetter| {
            [(&l.topic).into(), l.partition.into(), l.offset.into(), (&l.cause).into(), Utc::now().into()]
        };
        let head = "INSERT INTO dead_letters (topic, partition_id, offset_id, cause, rejected_at)";
        let mut transaction = self.begin().await?;
        transaction
            .insert::<(), 5>(head, letters.iter().map(row).collect(), "ON CONFLICT DO NOTHING")
            .await?;
        transaction.commit().await
    }

    pub async fn dead_letters(&self) -> Result<Vec<DeadLetter>> {
        query("SELECT topic, partition_id, offset_id, cause FROM dead_letters ORDER BY 1, 2, 3")
            .all(self)
            .await
    }
}
