//! The JSON API. Pages get their data from these handlers and send their forms to them, so the API does all
//! that the pages do.

pub mod accounts;
pub mod cases;
pub mod findings;
pub mod openapi;
pub mod queue;
pub mod suites;
pub mod tasks;
pub mod types;

use pawl_store::accounts::Role;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Result;
use crate::routes::{Call, Route};

/// No input, or no output.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Nothing {}

pub fn routes() -> Vec<Route> {
    let own = vec![Route::api("GET /api/v1/openapi.json", Role::Viewer, "This document", describe)];
    [
        findings::routes(),
        types::routes(),
        cases::routes(),
        queue::routes(),
        tasks::routes(),
        suites::routes(),
        accounts::routes(),
        own,
    ]
    .into_iter()
    .flatten()
    .collect()
}

async fn describe(_: Call, _: Nothing) -> Result<Value> {
    Ok(openapi::document())
}
