//! The review application: sign-in, pages, the JSON API, and the routes that take events over HTTP.
//!
//! Pages are rendered on the server from what the API's handlers return, and their forms are sent to that API,
//! so there is one way to do each thing. Decisions themselves live in `pawl_review`. Case text is hostile: it
//! reaches a page only through the templates' escaping, and the content security policy runs no inline script.

mod access;
mod api;
mod assets;
mod error;
mod ingest;
mod pages;
pub mod routes;
mod settings;
mod view;

use std::net::SocketAddr;
use std::sync::Arc;

pub use access::accounts::{self, first_start_link};
use access::identity::Gate;
pub use api::openapi::document as openapi;
use axum::Router;
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
pub use error::{Error, Result};
pub use ingest::PATHS as INGEST_PATHS;
use pawl_builder::Builder;
use pawl_ingest::Intake;
use pawl_store::Store;
use pawl_store::accounts::Role;
pub use settings::{InvalidSettings, Settings};
use tokio::net::TcpListener;

pub(crate) struct App {
    store: Store,
    builder: Builder,
    review: pawl_review::Settings,
    gate: Gate,
}

/// The pages and the API. Links use `settings.listen`, so give it the address that was really bound.
pub fn router(
    builder: Builder,
    review: &pawl_review::Settings,
    settings: &Settings,
) -> Result<Router, InvalidSettings> {
    settings.check()?;
    let store = builder.store().clone();
    let gate = Gate { store: store.clone(), settings: settings.clone() };
    let app = Arc::new(App { store, builder, review: review.clone(), gate });
    Ok(routes::router(&app).layer(middleware::map_response(access::headers::harden)))
}

/// The routes that take events, for tokens with the ingest role.
pub fn ingest_router(intake: Intake, settings: &Settings) -> Router {
    let gate = Arc::new(Gate { store: intake.store().clone(), settings: settings.clone() });
    ingest::router(intake)
        .route_layer(middleware::from_fn_with_state(gate, admit_producer))
        .layer(middleware::map_response(access::headers::harden))
}

/// Serves until `stop`, then lets the requests in hand finish.
pub async fn serve(
    listener: TcpListener,
    router: Router,
    stop: impl Future<Output = ()> + Send + 'static,
) -> std::io::Result<()> {
    let service = router.into_make_service_with_connect_info::<SocketAddr>();
    axum::serve(listener, service).with_graceful_shutdown(stop).await
}

async fn admit_producer(State(gate): State<Arc<Gate>>, request: Request, next: Next) -> Response {
    let (request, body) = request.into_parts();
    match gate.admit(&request, Role::Ingest).await {
        Ok(_) => next.run(Request::from_parts(request, body)).await,
        // Exporters send again after a 503, but drop their batch after a 500.
        Err(error @ Error::Internal(_)) => {
            (StatusCode::SERVICE_UNAVAILABLE, [(header::RETRY_AFTER, "5")], routes::json_error(&error))
                .into_response()
        }
        Err(error) => routes::json_error(&error),
    }
}
