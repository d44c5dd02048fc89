//! End-to-end tests, which drive the real executable.

mod binary;
mod findings;
mod formats;
mod ingest;
mod redaction;
mod request_types;
mod suite;
mod tasks;
mod web;
