//! A throwaway database for each test, on either engine.

use std::ops::Deref;
use std::sync::Arc;

use pawl_redact::{Key, Ledger, Redactor, Settings};
use pawl_schemas::Event;
use sqlx::{AssertSqlSafe, Connection, PgConnection};
use tempfile::TempDir;

use crate::case_writes::CaseWrite;
use crate::erasure::Erasure;
use crate::query::to_json;
use crate::{Location, Result, Store};

/// Turns each `async fn name(db: TestDatabase) { … }` into the tests `name::sqlite` and `name::postgres`.
#[macro_export]
macro_rules! on_both_engines {
    ($(async fn $name:ident($db:ident: $type:ty) $body:block)*) => {$(
        async fn $name($db: $type) $body

        mod $name {
            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            async fn sqlite() {
                super::$name($crate::testing::TestDatabase::sqlite().await).await;
            }

            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            async fn postgres() {
                super::$name($crate::testing::TestDatabase::postgres().await).await;
            }
        }
    )*};
}

pub struct TestDatabase {
    pub store: Store,
    pub location: Location,
    _folder: Option<TempDir>,
}

impl TestDatabase {
    pub async fn sqlite() -> Self {
        let folder = TempDir::new().unwrap();
        Self::open(Location::Sqlite(folder.path().join("pawl.db")), Some(folder)).await
    }

    pub async fn postgres() -> Self {
        Self::open(Location::Postgres(new_postgres_url().await), None).await
    }

    async fn open(location: Location, folder: Option<TempDir>) -> Self {
        Self { store: Store::open(&location, redactor()).await.unwrap(), location, _folder: folder }
    }

    /// Gives the ids of the erased cases.
    pub async fn erase_subject(&self, id: &str) -> Result<Vec<String>> {
        Ok(self.erase(Erasure::Subject(id)).await?.cases)
    }

    /// Redacts and stores one event.
    pub async fn add(&self, event: Event) {
        let redactor = self.redactor();
        let id = redactor.case_id(&event.id);
        let stored = self.case_records(vec![id.clone()]).await.unwrap().remove(&id);
        let base = stored.as_ref().map(|stored| stored.base());
        let (history, mut ledger) = stored.map_or((None, Ledger::default()), |s| (Some(s.history), s.ledger));
        let fingerprint = redactor.key().hash("test", to_json(&event).as_bytes());
        let history = redactor.add_event(history, &mut ledger, fingerprint, event).unwrap();
        let refused = self.write_cases(vec![CaseWrite::new(history, ledger, base)]).await.unwrap();
        assert!(refused.is_empty(), "the case was erased or changed meanwhile");
    }
}

impl Deref for TestDatabase {
    type Target = Store;

    fn deref(&self) -> &Store {
        &self.store
    }
}

/// A redactor with the default rules and a key of its own.
pub fn redactor() -> Arc<Redactor> {
    Arc::new(Redactor::new(Key::generate(), &Settings::default()).unwrap())
}

/// The URL of an empty schema on the test server.
pub async fn new_postgres_url() -> String {
    let server = std::env::var("PAWL_TEST_POSTGRES_URL")
        .expect("run the tests with scripts/test, or set PAWL_TEST_POSTGRES_URL to a throwaway server");
    let schema = format!("test_{:016x}", rand::random::<u64>());
    let mut connection = PgConnection::connect(&server).await.unwrap();
    sqlx::query(AssertSqlSafe(format!("CREATE SCHEMA {schema}"))).execute(&mut connection).await.unwrap();
    let separator = if server.contains('?') { '&' } else { '?' };
    format!("{server}{separator}options=-csearch_path%3D{schema}")
}
