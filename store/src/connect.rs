//! Opening a database: connecting, migrating, and checking the key.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use pawl_redact::Redactor;
use sqlx::migrate::{MigrateError, Migrator};
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions};
use sqlx::{ConnectOptions, Connection};

use crate::query::{Pool, query};
use crate::{Error, Result, Store};

static SQLITE_MIGRATIONS: Migrator = sqlx::migrate!("../migrations/sqlite");
static POSTGRES_MIGRATIONS: Migrator = sqlx::migrate!("../migrations/postgres");

/// Not `Debug`: a URL may hold a password.
#[derive(Clone)]
pub enum Location {
    Sqlite(PathBuf),
    Postgres(String),
}

impl Store {
    /// Creates or upgrades the schema. Refuses a database that was made with another key.
    pub async fn open(location: &Location, redactor: Arc<Redactor>) -> Result<Self> {
        let pool = match location {
            Location::Sqlite(path) => open_sqlite(path).await?,
            Location::Postgres(url) => open_postgres(url).await?,
        };
        let store = Self { pool, redactor };
        store.check_key().await?;
        Ok(store)
    }

    /// Succeeds when the database answers.
    pub async fn ping(&self) -> Result<()> {
        query("SELECT 1").run(self).await.map(drop)
    }

    /// Waits for the connections to end, which lets SQLite fold its log into the one database file.
    pub async fn close(&self) {
        let closing = async {
            match &self.pool {
                Pool::Sqlite(pool) => pool.close().await,
                Pool::Postgres(pool) => pool.close().await,
            }
        };
        // All that was committed is safe already.
        let _ = tokio::time::timeout(Duration::from_secs(5), closing).await;
    }

    async fn check_key(&self) -> Result<()> {
        let ours = self.redactor.key().id();
        let stored = || query("SELECT value FROM settings WHERE name = 'key_id'").optional::<(String,)>(self);
        if stored().await?.is_none() {
            let claim =
                query("INSERT INTO settings (name, value) VALUES ('key_id', $1) ON CONFLICT DO NOTHING");
            claim.bind(&ours).run(self).await?;
        }
        if stored().await? == Some((ours,)) { Ok(()) } else { Err(Error::WrongKey) }
    }
}

async fn open_sqlite(path: &Path) -> Result<Pool> {
    // sqlx's migration lock does nothing on SQLite, and switching to WAL does not wait for other openers.
    let lock_path = path.with_extension("lock");
    let _opening = File::create(&lock_path)
        .and_then(|file| file.lock().map(|()| file))
        .map_err(|cause| Error::Lock { path: lock_path.display().to_string(), cause })?;

    let options = SqliteConnectOptions::new()
        .filename(path)
        .create_if_missing(true)
        .journal_mode(SqliteJournalMode::Wal)
        .busy_timeout(Duration::from_secs(60))
        // Erased and re-redacted text must not linger in free pages.
        .pragma("secure_delete", "ON")
        .disable_statement_logging();
    let pool = SqlitePoolOptions::new().test_before_acquire(false).connect_with(options).await?;
    SQLITE_MIGRATIONS.run(&pool).await.map_err(migration_error)?;
    Ok(Pool::Sqlite(pool))
}

async fn open_postgres(url: &str) -> Result<Pool> {
    let options = url.parse::<PgConnectOptions>()?.disable_statement_logging();
    // A pool retries a refused connection until it times out, and then no longer says why.
    let mut first = options.connect().await?;
    POSTGRES_MIGRATIONS.run(&mut first).await.map_err(migration_error)?;
    first.close().await?;
    // A worker that freezes or drops off the network must not keep its locks.
    let limit = "SET idle_in_transaction_session_timeout = '2min'";
    let pool = PgPoolOptions::new().after_connect(move |connection, _| {
        Box::pin(async move { sqlx::query(limit).execute(connection).await.map(drop) })
    });
    Ok(Pool::Postgres(pool.connect_lazy_with(options)))
}

fn migration_error(error: MigrateError) -> Error {
    match error {
        MigrateError::VersionMissing(version) => Error::NewerSchema(version),
        other => Error::Migration(other),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{TestDatabase, redactor};

    crate::on_both_engines! {
        async fn refuses_another_key(db: TestDatabase) {
            assert!(matches!(Store::open(&db.location, redactor()).await, Err(Error::WrongKey)));
            Store::open(&db.location, db.redactor().clone()).await.unwrap();
        }

        async fn refuses_a_newer_schema(db: TestDatabase) {
            query(
                "INSERT INTO _sqlx_migrations (version, description, success, checksum, execution_time)
                 VALUES (9999, 'later', TRUE, $1, 0)",
            )
            .bind(vec![0u8])
            .run(&db.store)
            .await
            .unwrap();
            let opened = Store::open(&db.location, db.redactor().clone()).await;
            assert!(matches!(opened, Err(Error::NewerSchema(9999))));
        }
    }

    #[test]
    fn both_engines_have_the_same_migrations() {
        let names =
            |all: &Migrator| all.iter().map(|m| (m.version, m.description.to_string())).collect::<Vec<_>>();
        assert_eq!(names(&SQLITE_MIGRATIONS), names(&POSTGRES_MIGRATIONS));
    }
}
