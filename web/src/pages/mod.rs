//! The pages. Each shows what an API handler returns; its forms are sent to the API by `assets/scripts/forms.js`.

mod accounts;
mod cases;
mod findings;
mod queue;
mod suites;
mod task;
mod types;

use askama::Template;
use axum::http::{StatusCode, Uri};
use axum::response::{Html, IntoResponse, Redirect, Response};
use serde::Serialize;

use crate::access::identity::User;
use crate::routes::{Call, Route};
use crate::{Error, Result};

/// The top bar: a path, a name, and the key that follows `g`.
const SECTIONS: [(&str, &str, char); 6] = [
    ("/", "Home", 'h'),
    ("/queue", "Queue", 'q'),
    ("/cases", "Cases", 'c'),
    ("/types", "Request types", 't'),
    ("/suites", "Suites", 's'),
    ("/reports", "Reports", 'r'),
];

pub fn routes() -> Vec<Route> {
    [
        findings::routes(),
        queue::routes(),
        task::routes(),
        cases::routes(),
        types::routes(),
        suites::routes(),
        accounts::routes(),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// A page without its frame.
pub struct Page {
    section: &'static str,
    /// Never case text: titles stay in the browser's history, which erasure cannot reach.
    title: String,
    body: String,
}

#[derive(Template)]
#[template(path = "frame.html")]
struct Frame<'a> {
    page: Page,
    user: &'a User,
    csrf: String,
}

#[derive(Template)]
#[template(path = "pages/error.html")]
struct ErrorPage {
    title: &'static str,
    cause: String,
}

impl Page {
    fn new(section: &'static str, title: impl Into<String>, body: impl Template) -> Result<Self> {
        Ok(Self { section, title: title.into(), body: body.render()? })
    }

    pub fn respond(self, call: &Call) -> Result<Response> {
        let frame = Frame { page: self, user: &call.user, csrf: call.app.gate.csrf_token(&call.user) };
        Ok(Html(frame.render()?).into_response())
    }
}

pub fn error(error: &Error, uri: &Uri) -> Response {
    let title = match error.status() {
        StatusCode::UNAUTHORIZED => {
            return Redirect::to(&link("/sign-in", [("next", uri.to_string())])).into_response();
        }
        StatusCode::FORBIDDEN => "Not allowed",
        StatusCode::NOT_FOUND => "Not found",
        StatusCode::INTERNAL_SERVER_ERROR => "Something broke",
        _ => "That did not work",
    };
    (error.status(), Html(ErrorPage { title, cause: error.disclose() }.to_string())).into_response()
}

fn link(path: &str, query: impl Serialize) -> String {
    format!("{path}?{}", serde_urlencoded::to_string(query).expect("a query's fields are flat"))
}
