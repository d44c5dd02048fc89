//! The table of routes. A route cannot be declared without the role that it needs, and the router, the
//! OpenAPI document and the test of every route are all made from this one table.

use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::{FromRequestParts, RawPathParams, Request};
use axum::http::request::Parts;
use axum::http::{Method, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodFilter, MethodRouter};
use axum::{Json, Router};
use pawl_store::accounts::Role;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::access::identity::User;
use crate::api::openapi::Operation;
use crate::pages::{self, Page};
use crate::{App, Error, Result, access, api, assets};

/// Room for an edit that holds a whole transcript.
const LARGEST_BODY: usize = 16 << 20;
/// What someone who has not signed in may send.
const LARGEST_OPEN_BODY: usize = 1 << 20;
const LONGEST_UPLOAD: Duration = Duration::from_secs(60);

type Answer = Pin<Box<dyn Future<Output = Result<Response>> + Send>>;

pub struct Route {
    pub method: Method,
    pub path: &'static str,
    /// `None` for the few that need no sign-in.
    pub role: Option<Role>,
    pub(crate) operation: Option<Operation>,
    handler: Box<dyn Fn(Visit) -> Answer + Send + Sync>,
}

/// Every route but those that take events.
pub fn all() -> Vec<Route> {
    [assets::routes(), access::sign_in::routes(), pages::routes(), api::routes()]
        .into_iter()
        .flatten()
        .collect()
}

/// A request that has passed its route's guard.
pub(crate) struct Visit {
    pub app: Arc<App>,
    pub request: Parts,
    pub body: Bytes,
    /// The path's `{id}`, if it has one.
    pub id: String,
    user: Option<User>,
}

/// A signed-in request, as handlers see it.
#[derive(Clone)]
pub(crate) struct Call {
    pub app: Arc<App>,
    pub user: User,
    /// The path's `{id}`, if it has one.
    pub id: String,
}

impl Call {
    /// The same caller, asking about another thing.
    pub fn about(&self, id: &str) -> Self {
        Self { id: id.into(), ..self.clone() }
    }
}

impl Visit {
    pub fn query(&self) -> &[u8] {
        self.request.uri.query().unwrap_or_default().as_bytes()
    }

    fn call(&self) -> Result<Call> {
        Ok(Call {
            app: self.app.clone(),
            user: self.user.clone().ok_or(Error::NotSignedIn)?,
            id: self.id.clone(),
        })
    }

    fn input<I: DeserializeOwned>(&self) -> Result<I> {
        if self.request.method.is_safe() {
            return from_form(self.query());
        }
        pawl_ingest::json::parse(if self.body.is_empty() { b"{}" } else { &self.body })
            .map_err(Error::Invalid)
    }
}

impl Route {
    pub(crate) fn open<F>(method: Method, path: &'static str, handler: fn(Visit) -> F) -> Self
    where
        F: Future<Output = Result<Response>> + Send + 'static,
    {
        Self {
            method,
            path,
            role: None,
            operation: None,
            handler: Box::new(move |visit| Box::pin(handler(visit))),
        }
    }

    pub(crate) fn page<I, F>(path: &'static str, role: Role, handler: fn(Call, I) -> F) -> Self
    where
        I: DeserializeOwned + Send + 'static,
        F: Future<Output = Result<Page>> + Send + 'static,
    {
        let handler = Box::new(move |visit: Visit| -> Answer {
            Box::pin(async move {
                let call = visit.call()?;
                handler(call.clone(), visit.input()?).await?.respond(&call)
            })
        });
        Self { method: Method::GET, path, role: Some(role), operation: None, handler }
    }

    /// `line` is a method and a path. The input is the query of a GET, and the JSON body of the others.
    pub(crate) fn api<I, O, F>(
        line: &'static str,
        role: Role,
        summary: &'static str,
        handler: fn(Call, I) -> F,
    ) -> Self
    where
        I: DeserializeOwned + JsonSchema + Send + 'static,
        O: Serialize + JsonSchema,
        F: Future<Output = Result<O>> + Send + 'static,
    {
        let (method, path) = line.split_once(' ').expect("a method and a path");
        let handler = Box::new(move |visit: Visit| -> Answer {
            Box::pin(async move { Ok(Json(handler(visit.call()?, visit.input()?).await?).into_response()) })
        });
        let operation = Some(Operation::of::<I, O>(summary));
        Self { method: method.parse().expect("a method"), path, role: Some(role), operation, handler }
    }

    async fn serve(&self, app: Arc<App>, request: Request) -> Response {
        let (mut request, body) = request.into_parts();
        let (uri, mut user) = (request.uri.clone(), None);
        let answer = async {
            match self.role {
                Some(role) => user = Some(app.gate.admit(&request, role).await?),
                None if !request.method.is_safe() => app.gate.refuse_other_sites(&request)?,
                None => {}
            }
            let params = RawPathParams::from_request_parts(&mut request, &()).await;
            let id = params.map_err(|_| Error::NotFound("page"))?.iter().map(|(_, value)| value).collect();
            let limit = if user.is_some() { LARGEST_BODY } else { LARGEST_OPEN_BODY };
            let body = tokio::time::timeout(LONGEST_UPLOAD, axum::body::to_bytes(body, limit)).await;
            let body = body.map_err(|_| Error::invalid("the request did not arrive whole in time"))?;
            let body = body.map_err(|_| Error::TooLarge(limit))?;
            let answer = (self.handler)(Visit { app, request, body, id, user });
            // On a task of its own, so that hanging up cannot come between a decision and its audit entry.
            tokio::spawn(answer).await.map_err(|_| Error::internal("a handler panicked"))?
        };
        match answer.await {
            Ok(response) => response,
            Err(error) if self.operation.is_some() => json_error(&error),
            Err(error) => pages::error(&error, &uri),
        }
    }
}

pub(crate) fn router(app: &Arc<App>) -> Router {
    let router = all().into_iter().fold(Router::new(), |router, route| {
        let (path, method) =
            (route.path, MethodFilter::try_from(route.method.clone()).expect("a usual method"));
        let (app, route) = (app.clone(), Arc::new(route));
        router
            .route(path, MethodRouter::new().on(method, async move |request| route.serve(app, request).await))
    });
    router.fallback(async |request: Request| {
        let (error, uri) = (Error::NotFound("page"), request.uri().clone());
        if uri.path().starts_with("/api/") { json_error(&error) } else { pages::error(&error, &uri) }
    })
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Problem {
    error: String,
}

pub(crate) fn json_error(error: &Error) -> Response {
    let challenge = matches!(error, Error::NotSignedIn).then_some([(header::WWW_AUTHENTICATE, "Bearer")]);
    (error.status(), challenge, Json(Problem { error: error.disclose() })).into_response()
}

/// Reads a query or a form. A field that was left blank counts as left out.
pub(crate) fn from_form<T: DeserializeOwned>(encoded: &[u8]) -> Result<T> {
    let filled = form_urlencoded::parse(encoded).filter(|(_, value)| !value.is_empty());
    let filled = form_urlencoded::Serializer::new(String::new()).extend_pairs(filled).finish();
    let fields = serde_urlencoded::Deserializer::new(form_urlencoded::parse(filled.as_bytes()));
    serde_path_to_error::deserialize(fields).map_err(Error::invalid)
}
