//! Request types.

use askama::Template;
use pawl_report::{charts, wording};
use pawl_schemas::request_type::NameSource;
use pawl_store::accounts::Role::Viewer;

use super::Page;
use crate::Result;
use crate::api::Nothing;
use crate::api::types::{self as api, TypeList, TypeView};
use crate::routes::{Call, Route};
use crate::view::format;

pub fn routes() -> Vec<Route> {
    vec![Route::page("/types", Viewer, list), Route::page("/types/{id}", Viewer, one)]
}

#[derive(Template)]
#[template(path = "pages/types.html")]
struct Types {
    reviews: bool,
    list: TypeList,
}

#[derive(Template)]
#[template(path = "pages/type.html")]
struct TypePage {
    reviews: bool,
    view: TypeView,
}

impl TypePage {
    fn name_source(&self) -> String {
        match &self.view.line.request_type.named_by {
            NameSource::KeyPhrases => "named by its key phrases".into(),
            NameSource::Producer => "named by the producer".into(),
            NameSource::Person => "named by a person".into(),
            NameSource::LanguageModel { model, .. } => format!("named by {model}"),
            NameSource::Pawl => "built in".into(),
        }
    }
}

async fn list(call: Call, input: Nothing) -> Result<Page> {
    Page::new(
        "/types",
        "Request types",
        Types { reviews: call.user.reviews(), list: api::list(call, input).await? },
    )
}

async fn one(call: Call, input: Nothing) -> Result<Page> {
    let title = format!("Request type {}", call.id);
    Page::new("/types", title, TypePage { reviews: call.user.reviews(), view: api::one(call, input).await? })
}
