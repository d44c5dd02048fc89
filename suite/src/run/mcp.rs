//! Offers each trial's tools as an MCP server, over Streamable HTTP.
//!
//! It speaks the stateless revision of 2026-07-28 and the earlier ones that begin with `initialize`. A trial's URL
//! holds a random token, which tells its calls from other trials' and stops working when the trial ends.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use pawl_grade::Outcome;
use pawl_schemas::Action;
use pawl_schemas::task::Access;
use serde_json::{Value, json};
use tokio::net::TcpListener;

use super::episode::object_schema;
use super::{Episode, Error, locked};

/// Newest first. All but the first begin with `initialize`.
const REVISIONS: [&str; 4] = ["2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26"];

const PARSE_ERROR: i64 = -32700;
const INVALID_REQUEST: i64 = -32600;
const METHOD_NOT_FOUND: i64 = -32601;
const INVALID_PARAMS: i64 = -32602;
const UNSUPPORTED_REVISION: i64 = -32022;

type Trials = Arc<Mutex<HashMap<String, Arc<Mutex<Episode>>>>>;

pub struct Server {
    base_url: String,
    trials: Trials,
    serving: tokio::task::AbortHandle,
}

/// One trial's tools, until it is dropped.
pub struct Offer<'a> {
    pub url: String,
    token: String,
    trials: &'a Trials,
}

impl Server {
    pub async fn start(address: &str) -> Result<Self, Error> {
        let failed = |cause| Error::Listen { address: address.into(), cause };
        let listener = TcpListener::bind(address).await.map_err(failed)?;
        let base_url = format!("http://{}/mcp", listener.local_addr().map_err(failed)?);
        let trials = Trials::default();
        let router = Router::new().route("/mcp/{token}", post(respond)).with_state(trials.clone());
        let serving = tokio::spawn(axum::serve(listener, router).into_future()).abort_handle();
        Ok(Self { base_url, trials, serving })
    }

    pub fn offer(&self, episode: Arc<Mutex<Episode>>) -> Offer<'_> {
        let token = format!("{:032x}", rand::random::<u128>());
        locked(&self.trials).insert(token.clone(), episode);
        Offer { url: format!("{}/{token}", self.base_url), token, trials: &self.trials }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.serving.abort();
    }
}

impl Drop for Offer<'_> {
    fn drop(&mut self) {
        locked(self.trials).remove(&self.token);
    }
}

async fn respond(
    State(trials): State<Trials>,
    Path(token): Path<String>,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    // Only browsers send an origin, and no page has business here.
    if headers.contains_key(header::ORIGIN) {
        return StatusCode::FORBIDDEN.into_response();
    }
    let Some(episode) = locked(&trials).get(&token).cloned() else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let Ok(request) = serde_json::from_slice::<Value>(&body) else {
        return refusal(
            &Value::Null,
            StatusCode::BAD_REQUEST,
            json!({"code": PARSE_ERROR, "message": "not JSON"}),
        );
    };
    let id = request["id"].clone();
    let stated = request["params"]["_meta"]["io.modelcontextprotocol/protocolVersion"].as_str();
    let revision = stated.or_else(|| headers.get("mcp-protocol-version")?.to_str().ok());
    if !request["method"].is_string() {
        return refusal(
            &id,
            StatusCode::BAD_REQUEST,
            json!({"code": INVALID_REQUEST, "message": "not one request"}),
        );
    } else if id.is_null() {
        return StatusCode::ACCEPTED.into_response();
    } else if revision.is_some_and(|revision| !REVISIONS.contains(&revision))
        && request["method"] != "initialize"
    {
        let data = json!({"supported": REVISIONS, "requested": revision});
        let error =
            json!({"code": UNSUPPORTED_REVISION, "message": "unsupported protocol version", "data": data});
        return refusal(&id, StatusCode::BAD_REQUEST, error);
    }
    let is_stateless = revision == Some(REVISIONS[0]);
    // A sandbox may take its time.
    match tokio::task::spawn_blocking(move || answer(&mut locked(&episode), &request)).await {
        Ok(Ok(mut result)) => {
            if is_stateless {
                result["resultType"] = "complete".into();
            }
            Json(json!({"jsonrpc": "2.0", "id": id, "result": result})).into_response()
        }
        Ok(Err((code, message))) => {
            // Under the earlier revisions, 404 would mean that the session has ended.
            let status =
                if is_stateless && code == METHOD_NOT_FOUND { StatusCode::NOT_FOUND } else { StatusCode::OK };
            refusal(&id, status, json!({"code": code, "message": message}))
        }
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}

fn refusal(id: &Value, status: StatusCode, error: Value) -> Response {
    (status, Json(json!({"jsonrpc": "2.0", "id": id, "error": error}))).into_response()
}

fn answer(episode: &mut Episode, request: &Value) -> Result<Value, (i64, &'static str)> {
    let params = &request["params"];
    let (server, capabilities) =
        (json!({"name": "pawl", "version": env!("CARGO_PKG_VERSION")}), json!({"tools": {}}));
    Ok(match request["method"].as_str().unwrap_or_default() {
        "initialize" => {
            let agreed = REVISIONS[1..]
                .iter()
                .find(|&&known| params["protocolVersion"] == known)
                .unwrap_or(&REVISIONS[1]);
            json!({"protocolVersion": agreed, "capabilities": capabilities, "serverInfo": server})
        }
        "server/discover" => json!({
            "supportedVersions": REVISIONS, "capabilities": capabilities, "ttlMs": 0, "cacheScope": "private",
            "_meta": {"io.modelcontextprotocol/serverInfo": server},
        }),
        "ping" => json!({}),
        "tools/list" => {
            let tools = episode.task.environment.tools.iter().map(|tool| {
                json!({
                    "name": tool.name,
                    "description": tool.description.as_ref().unwrap_or(&tool.name),
                    "inputSchema": object_schema(&tool.parameters),
                    "annotations": {"readOnlyHint": tool.access == Access::Read},
                })
            });
            json!({"tools": tools.collect::<Vec<_>>(), "ttlMs": 0, "cacheScope": "private"})
        }
        "tools/call" => {
            let name = params["name"].as_str().ok_or((INVALID_PARAMS, "the call names no tool"))?;
            let arguments =
                Some(params["arguments"].clone()).filter(|given| !given.is_null()).unwrap_or(json!({}));
            let result = episode.call(&Action { name: name.into(), arguments });
            let result = result.ok_or((INVALID_REQUEST, "the trial is over"))?;
            json!({"content": [{"type": "text", "text": result.text()}], "isError": Outcome::of(name, result).is_error()})
        }
        _ => return Err((METHOD_NOT_FOUND, "no such method")),
    })
}
