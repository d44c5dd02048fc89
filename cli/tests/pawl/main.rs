//! End-to-end tests, which drive the real executable.

mod binary;
mod broker;
mod faults;
mod findings;
mod formats;
mod ingest;
mod kafka;
mod operations;
mod postgres;
mod redaction;
mod reports;
mod request_types;
mod server;
mod suite;
mod tasks;
mod web;
