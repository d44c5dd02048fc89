//! One query text for both engines.
//!
//! Parameters are `$1`, `$2`, …; a list is matched with `= ANY($n)`. Integers are read as `i64` (PostgreSQL
//! needs `CAST(SUM(x) AS BIGINT)`), and times and JSON through [`time`] and [`from_json`].

use std::fmt::Write;

use chrono::{DateTime, Utc};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sqlx::postgres::PgRow;
use sqlx::sqlite::SqliteRow;
use sqlx::{AssertSqlSafe, FromRow, PgPool, Postgres, Sqlite, SqlitePool};

use crate::{Error, Result, Store};

/// Few enough for statements of every length to be prepared quickly.
const ROWS_PER_STATEMENT: usize = 64;

#[derive(Clone)]
pub(crate) enum Pool {
    Sqlite(SqlitePool),
    Postgres(PgPool),
}

/// A write transaction; dropping it rolls back.
pub(crate) enum Transaction {
    Sqlite(sqlx::Transaction<'static, Sqlite>),
    Postgres(sqlx::Transaction<'static, Postgres>),
}

impl Store {
    pub(crate) async fn begin(&self) -> Result<Transaction> {
        Ok(match &self.pool {
            // A deferred transaction that reads and then writes fails at once instead of waiting its turn.
            Pool::Sqlite(pool) => Transaction::Sqlite(pool.begin_with("BEGIN IMMEDIATE").await?),
            Pool::Postgres(pool) => Transaction::Postgres(pool.begin().await?),
        })
    }
}

impl Transaction {
    pub(crate) async fn commit(self) -> Result<()> {
        match self {
            Self::Sqlite(transaction) => transaction.commit().await?,
            Self::Postgres(transaction) => transaction.commit().await?,
        }
        Ok(())
    }

    /// Holds the lock `name` alone until the transaction ends.
    pub(crate) async fn lock(&mut self, name: &str) -> Result<()> {
        self.advisory("SELECT pg_advisory_xact_lock(hashtext($1))", name).await
    }

    /// Holds the lock `name` with other sharers until the transaction ends.
    pub(crate) async fn share_lock(&mut self, name: &str) -> Result<()> {
        self.advisory("SELECT pg_advisory_xact_lock_shared(hashtext($1))", name).await
    }

    async fn advisory(&mut self, sql: &'static str, name: &str) -> Result<()> {
        // SQLite's one writer excludes all others already.
        if matches!(self, Self::Postgres(_)) {
            query(sql).bind(name).run(self).await?;
        }
        Ok(())
    }

    /// Runs `{head} VALUES (…), (…) {tail}` over any number of rows, and gives what `tail` returns.
    pub(crate) async fn insert<T: Row, const N: usize>(
        &mut self,
        head: &'static str,
        rows: Vec<[Param; N]>,
        tail: &'static str,
    ) -> Result<Vec<T>> {
        let mut returned = Vec::new();
        let mut rows = rows.into_iter();
        while rows.len() > 0 {
            let mut statement = query(head).push(" VALUES ");
            for (i, row) in rows.by_ref().take(ROWS_PER_STATEMENT).enumerate() {
                for (column, value) in row.into_iter().enumerate() {
                    let separator = if column > 0 {
                        ", "
                    } else if i > 0 {
                        "), ("
                    } else {
                        "("
                    };
                    statement = match self {
                        // SQLite finds each `$n` by a linear search, and takes a `?` in its turn.
                        Self::Sqlite(_) => statement.push(separator).push("?").bind(value),
                        Self::Postgres(_) => statement.push(separator).push_bind(value),
                    };
                }
            }
            returned.extend(statement.push(") ").push(tail).all(&mut *self).await?);
        }
        Ok(returned)
    }
}

/// Where a query runs: `&Store` or `&mut Transaction`.
pub(crate) enum Target<'a> {
    Pool(&'a Pool),
    Transaction(&'a mut Transaction),
}

impl<'a> From<&'a Store> for Target<'a> {
    fn from(store: &'a Store) -> Self {
        Self::Pool(&store.pool)
    }
}

impl<'a> From<&'a mut Transaction> for Target<'a> {
    fn from(transaction: &'a mut Transaction) -> Self {
        Self::Transaction(transaction)
    }
}

/// A tuple, or a struct that derives `sqlx::FromRow`.
pub(crate) trait Row:
    for<'r> FromRow<'r, SqliteRow> + for<'r> FromRow<'r, PgRow> + Send + Unpin
{
}

impl<T> Row for T where T: for<'r> FromRow<'r, SqliteRow> + for<'r> FromRow<'r, PgRow> + Send + Unpin {}

pub(crate) enum Param {
    Text(Option<String>),
    Integer(Option<i64>),
    Real(Option<f64>),
    Boolean(Option<bool>),
    Bytes(Option<Vec<u8>>),
    List(Option<Vec<String>>),
}

macro_rules! params_from {
    ($($type:ty => $variant:ident($convert:expr)),* $(,)?) => {$(
        impl From<Option<$type>> for Param {
            fn from(value: Option<$type>) -> Self {
                Self::$variant(value.map($convert))
            }
        }

        impl From<$type> for Param {
            fn from(value: $type) -> Self {
                Some(value).into()
            }
        }
    )*};
}

params_from! {
    String => Text(without_nul),
    &str => Text(|text| without_nul(text.into())),
    &String => Text(|text| without_nul(text.clone())),
    i64 => Integer(i64::from),
    DateTime<Utc> => Integer(|time| time.timestamp_micros()),
    f64 => Real(f64::from),
    bool => Boolean(bool::from),
    Vec<u8> => Bytes(Vec::from),
    Vec<String> => List(|texts| texts.into_iter().map(without_nul).collect()),
}

/// PostgreSQL refuses NUL in text, which would fail the same batch for ever. JSON escapes it and is unaffected.
fn without_nul(text: String) -> String {
    if text.contains('\0') { text.replace('\0', "\u{fffd}") } else { text }
}

/// SQL is only ever built from `&'static str`, so no value can reach it except as a parameter.
pub(crate) struct Query {
    sql: String,
    params: Vec<Param>,
}

pub(crate) fn query(sql: &'static str) -> Query {
    Query { sql: sql.into(), params: Vec::new() }
}

macro_rules! on_either_engine {
    ($query:expr, $target:expr, |$statement:ident, $executor:ident| $body:expr) => {
        match $target {
            Target::Pool(Pool::Sqlite($executor)) => {
                let $statement = $query.for_sqlite();
                $body
            }
            Target::Pool(Pool::Postgres($executor)) => {
                let $statement = $query.for_postgres();
                $body
            }
            Target::Transaction(Transaction::Sqlite(transaction)) => {
                let ($statement, $executor) = ($query.for_sqlite(), &mut **transaction);
                $body
            }
            Target::Transaction(Transaction::Postgres(transaction)) => {
                let ($statement, $executor) = ($query.for_postgres(), &mut **transaction);
                $body
            }
        }
    };
}

macro_rules! bind_all {
    ($sql:expr, $params:expr, $list:expr) => {
        $params.into_iter().fold(sqlx::query(AssertSqlSafe($sql)), |statement, param| match param {
            Param::Text(value) => statement.bind(value),
            Param::Integer(value) => statement.bind(value),
            Param::Real(value) => statement.bind(value),
            Param::Boolean(value) => statement.bind(value),
            Param::Bytes(value) => statement.bind(value),
            Param::List(value) => statement.bind(value.map($list)),
        })
    };
}

type Statement<Engine> = sqlx::query::Query<'static, Engine, <Engine as sqlx::Database>::Arguments>;

impl Query {
    pub(crate) fn bind(mut self, value: impl Into<Param>) -> Self {
        self.params.push(value.into());
        self
    }

    pub(crate) fn push(mut self, sql: &'static str) -> Self {
        self.sql.push_str(sql);
        self
    }

    /// Appends the next `$n`, and binds it.
    pub(crate) fn push_bind(mut self, value: impl Into<Param>) -> Self {
        write!(self.sql, "${}", self.params.len() + 1).expect("a string accepts any write");
        self.bind(value)
    }

    /// Gives the number of rows changed.
    pub(crate) async fn run<'a>(self, on: impl Into<Target<'a>>) -> Result<u64> {
        on_either_engine!(self, on.into(), |statement, on| Ok(statement.execute(on).await?.rows_affected()))
    }

    pub(crate) async fn all<'a, T: Row>(self, on: impl Into<Target<'a>>) -> Result<Vec<T>> {
        on_either_engine!(self, on.into(), |statement, on| {
            Ok(statement.try_map(|row| T::from_row(&row)).fetch_all(on).await?)
        })
    }

    pub(crate) async fn optional<'a, T: Row>(self, on: impl Into<Target<'a>>) -> Result<Option<T>> {
        Ok(self.all(on).await?.pop())
    }

    pub(crate) async fn one<'a, T: Row>(self, on: impl Into<Target<'a>>) -> Result<T> {
        Ok(self.optional(on).await?.ok_or(sqlx::Error::RowNotFound)?)
    }

    fn for_sqlite(mut self) -> Statement<Sqlite> {
        for (n, _) in (1..).zip(&self.params).filter(|(_, param)| matches!(param, Param::List(_))) {
            let members = format!("IN (SELECT value FROM json_each(${n}))");
            self.sql = self.sql.replace(&format!("= ANY(${n})"), &members);
        }
        bind_all!(self.sql, self.params, |list| to_json(&list))
    }

    fn for_postgres(self) -> Statement<Postgres> {
        bind_all!(self.sql, self.params, Vec::from)
    }
}

pub(crate) fn time(micros: i64) -> Result<DateTime<Utc>> {
    DateTime::from_timestamp_micros(micros).ok_or(Error::Corrupt("time"))
}

pub(crate) fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("stored types have string keys")
}

/// `what` names the value in the error; serde's own message could quote case text.
pub(crate) fn from_json<T: DeserializeOwned>(text: &str, what: &'static str) -> Result<T> {
    serde_json::from_str(text).map_err(|_| Error::Corrupt(what))
}
