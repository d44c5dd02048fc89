//! Copies of a SQLite database: a backup, or a move to PostgreSQL.

use std::path::Path;

use futures_util::TryStreamExt;
use sqlx::AssertSqlSafe;

use crate::query::{Pool, Transaction, query};
use crate::{Error, Result, Store};

const BYTES_PER_PAGE: usize = 4 << 20;

impl Store {
    /// Writes a consistent copy to a new file, while workers go on. The key is not in it.
    pub async fn backup(&self, to: &Path) -> Result<()> {
        if !matches!(self.pool, Pool::Sqlite(_)) {
            return Err(Error::Refused(
                "only a SQLite database is backed up this way; use pg_dump for PostgreSQL",
            ));
        }
        let path = to.to_str().ok_or(Error::Refused("the backup's path is not UTF-8"))?;
        query("VACUUM INTO $1").bind(path).run(self).await.map(drop)
    }

    /// Copies every table into an empty PostgreSQL database, all or nothing. Gives the number of rows.
    pub async fn copy_to(&self, target: &Store) -> Result<u64> {
        let (Pool::Sqlite(source), Pool::Postgres(_)) = (&self.pool, &target.pool) else {
            return Err(Error::Refused("the copy goes from SQLite to PostgreSQL"));
        };
        // One read transaction, so that all tables are of the same moment.
        let mut from = Transaction::Sqlite(source.begin().await?);
        let mut to = target.begin().await?;
        // The tables come from the schema, so that a new one cannot be forgotten. Each was created after those
        // that it refers to.
        let tables = query(
            "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite_%'
             AND name NOT IN ('_sqlx_migrations', 'leases') ORDER BY rowid",
        );
        let mut rows = 0;
        for (table,) in tables.all::<(String,)>(&mut from).await? {
            rows += copy_table(&table, &mut from, &mut to).await?;
        }
        to.commit().await?;
        Ok(rows)
    }
}

/// Rows travel as JSON, which PostgreSQL converts to its own column types. Names come from Pawl's migrations.
async fn copy_table(table: &str, from: &mut Transaction, to: &mut Transaction) -> Result<u64> {
    // Generated columns are not listed.
    let columns: Vec<(String, String)> =
        query("SELECT name, type FROM pragma_table_info($1)").bind(table).all(&mut *from).await?;
    let serials = query(
        "SELECT CAST(attname AS TEXT) FROM pg_attribute WHERE attrelid = to_regclass($1) AND attnum > 0
         AND NOT attisdropped AND pg_get_serial_sequence($1, attname) IS NOT NULL",
    );
    let serials: Vec<(String,)> = serials.bind(table).all(&mut *to).await?;
    let (Transaction::Sqlite(from), Transaction::Postgres(to)) = (from, to) else {
        unreachable!("checked by the caller")
    };

    if table == "settings" {
        // Opening the target wrote the same key's id there.
        sqlx::query("DELETE FROM settings").execute(&mut **to).await?;
    }
    if sqlx::query(AssertSqlSafe(format!("SELECT 1 FROM {table} LIMIT 1")))
        .fetch_optional(&mut **to)
        .await?
        .is_some()
    {
        return Err(Error::Refused("the PostgreSQL database is not empty"));
    }

    let as_json = |(name, kind): &(String, String)| match kind.as_str() {
        "BLOB" => format!(r#"'{name}', iif("{name}" IS NULL, NULL, '\x' || hex("{name}"))"#),
        "REAL" => format!(r#"'{name}', iif("{name}" IS NULL, NULL, format('%!.20e', "{name}"))"#),
        _ => format!(r#"'{name}', "{name}""#),
    };
    let select = format!(
        "SELECT json_object({}) FROM {table}",
        columns.iter().map(as_json).collect::<Vec<_>>().join(", ")
    );
    let names = columns.iter().map(|(name, _)| format!(r#""{name}""#)).collect::<Vec<_>>().join(", ");

    // Staged, so that one statement inserts all rows: a row may refer to a later one of its own table.
    sqlx::query("CREATE TEMPORARY TABLE staged (page JSON)").execute(&mut **to).await?;
    let mut rows = sqlx::query_scalar::<_, String>(AssertSqlSafe(select)).fetch(&mut **from);
    let mut has_more = true;
    while has_more {
        let (mut page, mut bytes) = (Vec::new(), 0);
        while bytes < BYTES_PER_PAGE
            && let Some(row) = rows.try_next().await?
        {
            bytes += row.len();
            page.push(row);
        }
        has_more = bytes >= BYTES_PER_PAGE;
        sqlx::query("INSERT INTO staged VALUES ($1::json)")
            .bind(format!("[{}]", page.join(",")))
            .execute(&mut **to)
            .await?;
    }
    let insert = format!(
        "INSERT INTO {table} ({names}) OVERRIDING SYSTEM VALUE SELECT {names} FROM (
             SELECT copied.* FROM staged, json_populate_recordset(NULL::{table}, staged.page) AS copied
         ) AS all_pages"
    );
    let copied = sqlx::query(AssertSqlSafe(insert)).execute(&mut **to).await?.rows_affected();
    sqlx::query("DROP TABLE staged").execute(&mut **to).await?;
    for (column,) in serials {
        let advance = format!(
            r#"SELECT setval(pg_get_serial_sequence('{table}', '{column}'), MAX("{column}")) FROM {table}"#
        );
        sqlx::query(AssertSqlSafe(advance)).execute(&mut **to).await?;
    }
    Ok(copied)
}
