//! All of Pawl's SQL, on SQLite and PostgreSQL.
