//! The stylesheets, scripts and icons, compiled into the binary.

use std::sync::LazyLock;

use axum::http::{Method, header};
use axum::response::{IntoResponse, Response};

use crate::routes::{Route, Visit};
use crate::{Error, Result};

macro_rules! embed {
    ($name:literal) => {
        ($name, include_str!(concat!("../assets/", $name)))
    };
}

static STYLES: LazyLock<String> = LazyLock::new(|| {
    let own = [embed!("styles/frame.css"), embed!("styles/forms.css"), embed!("styles/transcript.css")];
    own.iter().fold(pawl_report::STYLES.to_owned(), |all, (_, css)| all + css)
});

static FILES: LazyLock<Vec<(&str, &str)>> = LazyLock::new(|| {
    vec![
        ("app.css", &STYLES),
        embed!("icon.svg"),
        embed!("scripts/api.js"),
        embed!("scripts/arguments.js"),
        embed!("scripts/dom.js"),
        embed!("scripts/forms.js"),
        embed!("scripts/json.js"),
        embed!("scripts/keys.js"),
        embed!("scripts/main.js"),
        embed!("scripts/personal.js"),
        embed!("scripts/theme.js"),
        embed!("scripts/values.js"),
    ]
});

/// Part of every asset's path, so that browsers may keep them for good.
static VERSION: LazyLock<String> = LazyLock::new(|| {
    let mut hasher = blake3::Hasher::new();
    for (_, content) in FILES.iter() {
        hasher.update(content.as_bytes());
    }
    hasher.finalize().to_hex()[..10].to_owned()
});

pub fn url(name: &str) -> String {
    format!("/assets/{}/{name}", *VERSION)
}

pub fn routes() -> Vec<Route> {
    vec![Route::open(Method::GET, "/assets/{*id}", serve)]
}

async fn serve(visit: Visit) -> Result<Response> {
    let (version, name) = visit.id.split_once('/').unwrap_or_default();
    let (_, content) = FILES.iter().find(|file| file.0 == name).ok_or(Error::NotFound("file"))?;
    let kind = match name.rsplit('.').next() {
        Some("css") => "text/css; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        _ => "image/svg+xml",
    };
    // During an upgrade, a page from one version may ask a process of the other.
    let keep = if version == *VERSION { "public, max-age=31536000, immutable" } else { "no-store" };
    Ok(([(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, keep)], *content).into_response())
}
