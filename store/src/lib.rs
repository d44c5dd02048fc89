//! All of Pawl's SQL, on SQLite and PostgreSQL.
//!
//! Each query is written once, through [`query`]; only the schema, connecting and locking differ by engine.
//! Case text is written only as [`pawl_redact::Redacted`]. Whatever derives from a case references it with
//! `ON DELETE CASCADE`, so erasing the case reaches all of it.

pub mod accounts;
pub mod aliases;
pub mod audit;
pub mod case_writes;
pub mod cases;
mod connect;
mod copy;
pub mod dead_letters;
pub mod erasure;
pub mod leases;
mod query;
pub mod queue;
mod report_names;
pub mod reports;
pub mod request_types;
mod rescan;
pub mod retention;
pub mod runs;
mod sampling;
pub mod search;
pub mod status;
pub mod tasks;
#[cfg(any(test, feature = "testing"))]
pub mod testing;
pub mod traffic;

use std::sync::Arc;

pub use connect::Location;
use pawl_redact::Redactor;

/// A handle to the database; clones share one pool.
#[derive(Clone)]
pub struct Store {
    pool: query::Pool,
    redactor: Arc<Redactor>,
}

impl Store {
    /// The redactor whose key this database was made with.
    pub fn redactor(&self) -> &Arc<Redactor> {
        &self.redactor
    }
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// No variant holds case text.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("database: {0}")]
    Database(sqlx::Error),
    #[error("cannot bring the database's schema up to date: {0}")]
    Migration(sqlx::migrate::MigrateError),
    #[error("this database was upgraded by a newer Pawl (schema version {0}); upgrade this one too")]
    NewerSchema(i64),
    #[error("cannot lock {path}: {cause}")]
    Lock { path: String, cause: std::io::Error },
    #[error(
        "this database was made with another redaction key; supply that key in PAWL_KEY or as `key` in the data folder"
    )]
    WrongKey,
    #[error("the database holds a {0} that cannot be read")]
    Corrupt(&'static str),
    #[error("there is no {0} with that id")]
    NotFound(&'static str),
    #[error("{0}")]
    Refused(&'static str),
    #[error(transparent)]
    Redaction(#[from] pawl_redact::Error),
}

// Not a `source`: sqlx's messages already include their causes, which would print twice.
impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        Self::Database(error)
    }
}
