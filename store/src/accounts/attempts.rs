//! Counts of sign-in attempts, kept here so that they hold across processes and restarts.

use std::time::Duration;

use chrono::Utc;

use crate::query::query;
use crate::{Result, Store};

impl Store {
    /// Counts one more attempt from `source`, and gives how many it has made in its current `window`.
    pub async fn count_attempt(&self, source: &str, window: Duration) -> Result<i64> {
        query("DELETE FROM sign_in_attempts WHERE until <= $1").bind(Utc::now()).run(self).await?;
        let count = query(
            "INSERT INTO sign_in_attempts (source, attempts, until) VALUES ($1, 1, $2)
             ON CONFLICT (source) DO UPDATE SET attempts = sign_in_attempts.attempts + 1
             RETURNING attempts",
        );
        // Hashed, since people type their password into the name field now and then.
        Ok(count.bind(self.secret_hash(source)).bind(Utc::now() + window).one::<(i64,)>(self).await?.0)
    }

    /// Takes back an attempt that proved right.
    pub async fn forgive_attempt(&self, source: &str) -> Result<()> {
        let update =
            query("UPDATE sign_in_attempts SET attempts = attempts - 1 WHERE source = $1 AND attempts > 0");
        update.bind(self.secret_hash(source)).run(self).await.map(drop)
    }
}
