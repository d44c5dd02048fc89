//! The routes that take events and OTLP. Each answers only after the commit, so a producer that has no answer
//! sends again, and what was stored the first time is a duplicate.

use std::io::Read;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, to_bytes};
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use pawl_ingest::files::{self, Place};
use pawl_ingest::{Batch, Counts, Defaults, Intake, MAX_BATCH_BYTES, Notes, Receipt, Record, otlp_reply};
use serde::Serialize;
use serde_json::json;
use tokio::sync::Semaphore;
use tracing::warn;

pub const PATHS: &[&str] = &["/v1/events", "/v1/traces", "/v1/logs"];

const MAX_RECORDS: usize = 100_000;
/// Further requests wait with their bodies unread, which bounds memory.
const REQUESTS_AT_ONCE: usize = 8;
const LONGEST_UPLOAD: Duration = Duration::from_secs(60);
const PROTOBUF: &str = "application/x-protobuf";

#[derive(Clone)]
struct Door {
    intake: Intake,
    places: Arc<Semaphore>,
}

pub fn router(intake: Intake) -> Router {
    Router::new()
        .route(PATHS[0], post(events))
        .route(PATHS[1], post(|door, headers, body| otlp(door, headers, body, "rejectedSpans")))
        .route(PATHS[2], post(|door, headers, body| otlp(door, headers, body, "rejectedLogRecords")))
        .with_state(Door { intake, places: Semaphore::new(REQUESTS_AT_ONCE).into() })
}

/// Why a whole request was not taken. No variant holds any of its text.
#[derive(Debug, thiserror::Error)]
enum Refusal {
    #[error("the body is over the limit of {} MiB unpacked, or of {MAX_RECORDS} records", MAX_BATCH_BYTES >> 20)]
    TooLarge,
    #[error("the body did not arrive whole within {} seconds", LONGEST_UPLOAD.as_secs())]
    TooSlow,
    #[error("the body must be plain or gzip")]
    Encoding,
    #[error("{0}")]
    Invalid(String),
    #[error("the events cannot be stored just now; send them again")]
    Unavailable,
}

impl Refusal {
    fn status(&self) -> StatusCode {
        match self {
            Self::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Self::TooSlow => StatusCode::REQUEST_TIMEOUT,
            Self::Encoding => StatusCode::UNSUPPORTED_MEDIA_TYPE,
            Self::Invalid(_) => StatusCode::BAD_REQUEST,
            Self::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
        }
    }

    fn answer(&self, body: impl IntoResponse) -> Response {
        let retry = matches!(self, Self::Unavailable).then_some([(header::RETRY_AFTER, "5")]);
        (self.status(), retry, body).into_response()
    }
}

#[derive(Default, Serialize)]
struct Answer {
    #[serde(flatten)]
    counts: Counts,
    rejections: Vec<Rejected>,
    notes: Notes,
}

#[derive(Serialize)]
struct Rejected {
    position: String,
    cause: String,
}

async fn events(
    State(door): State<Door>,
    defaults: Result<Query<Defaults>, QueryRejection>,
    headers: HeaderMap,
    body: Body,
) -> Response {
    match take_events(door, defaults, headers, body).await {
        // Not a 2xx, which a producer that reads only the status would take for "all stored".
        Ok(answer) if answer.counts.rejected > 0 => {
            (StatusCode::UNPROCESSABLE_ENTITY, Json(answer)).into_response()
        }
        Ok(answer) => Json(answer).into_response(),
        Err(refusal) => refusal.answer(Json(json!({"error": refusal.to_string()}))),
    }
}

async fn take_events(
    door: Door,
    defaults: Result<Query<Defaults>, QueryRejection>,
    headers: HeaderMap,
    body: Body,
) -> Result<Answer, Refusal> {
    let wrong_query = "the query takes `kind` (success, failure, escalation or rework) and `mapping`";
    let Query(defaults) = defaults.map_err(|_| Refusal::Invalid(wrong_query.into()))?;
    let intake = door.intake.with_defaults(defaults).map_err(|error| Refusal::Invalid(error.to_string()))?;
    let _place = door.places.acquire().await;
    let body = whole_body(&headers, body).await?;
    let splitter = intake.clone();
    let (batches, notes) = blocking(move || batches(&splitter, &headers, &body)).await?;

    let mut answer = Answer { notes, ..Answer::default() };
    for Batch { positions, records, .. } in batches {
        let receipt = store(&intake, records).await?;
        answer.counts += receipt.counts;
        answer.notes.extend(receipt.notes);
        let placed =
            receipt.rejections.into_iter().map(|rejection| (positions[rejection.record], rejection.cause));
        answer
            .rejections
            .extend(placed.map(|(place, cause)| Rejected { position: place.to_string(), cause }));
    }
    if answer.counts.total() == 0 {
        Err(Refusal::Invalid("the body holds no records".into()))
    } else {
        Ok(answer)
    }
}

fn batches(intake: &Intake, headers: &HeaderMap, body: &[u8]) -> Result<(Vec<Batch<Place>>, Notes), Refusal> {
    let attributes: Vec<_> = headers.iter().filter(|(name, _)| name.as_str().starts_with("ce-")).collect();
    // A CloudEvent in binary mode is one record, whatever its body looks like.
    if !attributes.is_empty() {
        let with_attribute = |record: Record, (name, value): (&header::HeaderName, &header::HeaderValue)| {
            record.with_header(name.as_str(), value.as_bytes())
        };
        let mut batch = Batch::default();
        batch.push(Place::Item(1), attributes.into_iter().fold(Record::new(body), with_attribute));
        return Ok((vec![batch], Notes::new()));
    }
    let (mut batches, mut batch, mut count) = (Vec::new(), Batch::default(), 0);
    let notes = intake.split(body, |place, record| {
        batch.push(place, record);
        if batch.is_full() {
            batches.push(std::mem::take(&mut batch));
        }
        count += 1;
        if count > MAX_RECORDS { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    batches.push(batch);
    let notes = notes.map_err(|_| Refusal::Invalid("the body cannot be read".into()))?;
    if count > MAX_RECORDS { Err(Refusal::TooLarge) } else { Ok((batches, notes)) }
}

/// `rejected_field` is what this signal's JSON answer calls its count.
async fn otlp(State(door): State<Door>, headers: HeaderMap, body: Body, rejected_field: &str) -> Response {
    let content_type = headers.get(header::CONTENT_TYPE).map(|value| value.as_bytes());
    let is_json = content_type.is_some_and(|name| name.starts_with(b"application/json"));
    let protobuf = |bytes: Vec<u8>| ([(header::CONTENT_TYPE, PROTOBUF)], bytes);
    match (take_otlp(door, &headers, body).await, is_json) {
        (Ok(None), true) => Json(json!({})).into_response(),
        (Ok(Some((count, cause))), true) => {
            Json(json!({"partialSuccess": {rejected_field: count.to_string(), "errorMessage": cause}}))
                .into_response()
        }
        (Ok(rejected), false) => protobuf(otlp_reply::success(rejected)).into_response(),
        (Err(refusal), true) => refusal.answer(Json(json!({"message": refusal.to_string()}))),
        (Err(refusal), false) => refusal.answer(protobuf(otlp_reply::failure(refusal.to_string()))),
    }
}

/// Gives how many spans were rejected and why, if some were.
async fn take_otlp(door: Door, headers: &HeaderMap, body: Body) -> Result<Option<(u64, String)>, Refusal> {
    let _place = door.places.acquire().await;
    let body = whole_body(headers, body).await?;
    if body.is_empty() || body == b"{}" {
        return Ok(None);
    }
    let Receipt { counts, mut rejections, .. } = store(&door.intake, vec![Record::new(body)]).await?;
    let Some(rejection) = rejections.pop() else { return Ok(None) };
    // Few exporters show what they are told.
    warn!("OTLP rejected: {}", rejection.cause);
    if counts.rejected == counts.total() {
        Err(Refusal::Invalid(rejection.cause))
    } else {
        Ok(Some((counts.rejected, rejection.cause)))
    }
}

async fn whole_body(headers: &HeaderMap, body: Body) -> Result<Vec<u8>, Refusal> {
    if headers.get(header::CONTENT_ENCODING).is_some_and(|name| name != "gzip" && name != "identity") {
        return Err(Refusal::Encoding);
    }
    let arriving = tokio::time::timeout(LONGEST_UPLOAD, to_bytes(body, MAX_BATCH_BYTES));
    let sent = arriving.await.map_err(|_| Refusal::TooSlow)?.map_err(|_| Refusal::TooLarge)?;
    blocking(move || {
        let mut body = Vec::new();
        let unpacking = files::unpacked(&*sent).take(MAX_BATCH_BYTES as u64 + 1).read_to_end(&mut body);
        match unpacking {
            Ok(length) if length > MAX_BATCH_BYTES => Err(Refusal::TooLarge),
            // Packed twice, it would pass the limit unseen.
            Ok(_) if !files::is_gzip(&body) => Ok(body),
            _ => Err(Refusal::Invalid("the body is not valid gzip, or is packed twice".into())),
        }
    })
    .await
}

async fn store(intake: &Intake, records: Vec<Record>) -> Result<Receipt, Refusal> {
    intake.ingest(records).await.map_err(|error| {
        warn!("cannot store events: {error}");
        Refusal::Unavailable
    })
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Refusal> + Send + 'static,
) -> Result<T, Refusal> {
    tokio::task::spawn_blocking(work).await.unwrap_or(Err(Refusal::Unavailable))
}
