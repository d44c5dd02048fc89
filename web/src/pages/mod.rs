//! The pages. Each shows what an API handler returns; its forms are sent to the API by `assets/forms.js`.

use askama::Template;
use axum::http::Uri;
use axum::response::{Html, IntoResponse, Redirect, Response};
use pawl_store::accounts::Role;

use crate::api::Nothing;
use crate::routes::{Call, Route};
use crate::{Error, Result};

pub fn routes() -> Vec<Route> {
    vec![Route::page("/", Role::Viewer, home)]
}

async fn home(call: Call, _: Nothing) -> Result<Page> {
    Ok(Page(format!("Signed in as {}.", call.user.name)))
}

#[derive(Template)]
#[template(source = "{{ self.0 }}", ext = "html")]
pub struct Page(String);

impl Page {
    pub async fn respond(self, _: &Call) -> Result<Response> {
        Ok(Html(self.render()?).into_response())
    }
}

pub async fn error(error: &Error, uri: &Uri, _: Option<Call>) -> Response {
    if let Error::NotSignedIn = error {
        let next: String = form_urlencoded::byte_serialize(uri.to_string().as_bytes()).collect();
        return Redirect::to(&format!("/sign-in?next={next}")).into_response();
    }
    (error.status(), error.disclose()).into_response()
}
