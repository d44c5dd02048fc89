//! The two pages that need no sign-in: signing in, and setting a password through a one-time link.

use std::net::{IpAddr, Ipv6Addr};
use std::time::Duration;

use askama::Template;
use axum::http::{Method, StatusCode, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use pawl_store::accounts::Invitee;
use pawl_store::audit::{Act, Deed};
use serde::Deserialize;

use super::accounts::account_name;
use super::passwords;
use crate::routes::{Route, Visit, from_form};
use crate::{Error, Result};

const ATTEMPT_WINDOW: Duration = Duration::from_mins(15);
const ATTEMPTS_AT_A_NAME_FROM_ONE_ADDRESS: i64 = 5;
const ATTEMPTS_FROM_ONE_ADDRESS: i64 = 30;
/// Well above the first, so that one stranger cannot lock a person out.
const ATTEMPTS_AT_A_NAME: i64 = 50;

pub fn routes() -> Vec<Route> {
    vec![
        Route::open(Method::GET, "/sign-in", show_sign_in),
        Route::open(Method::POST, "/sign-in", sign_in),
        Route::open(Method::GET, "/welcome", show_welcome),
        Route::open(Method::POST, "/welcome", welcome),
    ]
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields {
    name: String,
    password: String,
    /// The page to go to afterwards.
    next: String,
    /// The secret of a one-time link.
    code: String,
}

#[derive(Template)]
#[template(path = "access/sign_in.html")]
struct SignInPage<'a> {
    fields: &'a Fields,
    problem: Option<String>,
}

#[derive(Template)]
#[template(path = "access/welcome.html")]
struct WelcomePage<'a> {
    fields: &'a Fields,
    invitee: Option<Invitee>,
    problem: Option<String>,
}

async fn show_sign_in(visit: Visit) -> Result<Response> {
    Ok(Html(SignInPage { fields: &from_form(visit.query())?, problem: None }.render()?).into_response())
}

async fn sign_in(visit: Visit) -> Result<Response> {
    let fields: Fields = from_form(&visit.body)?;
    match verify(&visit, &fields).await {
        Ok(name) => start_session(&visit, &name, &fields.next).await,
        Err(error) => {
            let page = SignInPage { fields: &fields, problem: Some(error.disclose()) };
            Ok((error.status(), Html(page.render()?)).into_response())
        }
    }
}

async fn verify(visit: &Visit, fields: &Fields) -> Result<String> {
    let store = &visit.app.store;
    let name = account_name(&fields.name).unwrap_or_default();
    let address = address(visit);
    let limits = [
        (format!("from {address}"), ATTEMPTS_FROM_ONE_ADDRESS),
        (format!("at {name} from {address}"), ATTEMPTS_AT_A_NAME_FROM_ONE_ADDRESS),
        (format!("at {name}"), ATTEMPTS_AT_A_NAME),
    ];
    // Counted before the password is tried, so that attempts made at the same moment count too.
    for (source, limit) in &limits {
        if store.count_attempt(source, ATTEMPT_WINDOW).await? > *limit {
            return Err(Error::TooManyAttempts);
        }
    }
    let hash = store.password_hash(&name).await?;
    let actor = if hash.is_some() { &name } else { "unknown name" };
    if !passwords::matches(fields.password.clone(), hash).await? {
        store.audit([Deed::new(actor, Act::FailedSignIn, actor).with(address)]).await?;
        return Err(Error::WrongPassword);
    }
    for (source, _) in &limits {
        store.forgive_attempt(source).await?;
    }
    Ok(name)
}

async fn show_welcome(visit: Visit) -> Result<Response> {
    welcome_page(&visit, &from_form(visit.query())?, None).await
}

async fn welcome(visit: Visit) -> Result<Response> {
    let fields: Fields = from_form(&visit.body)?;
    match set_password(&visit, &fields).await {
        Ok(name) => start_session(&visit, &name, "/").await,
        Err(error) => welcome_page(&visit, &fields, Some(error)).await,
    }
}

async fn set_password(visit: &Visit, fields: &Fields) -> Result<String> {
    let store = &visit.app.store;
    let name = match store.invitee(&fields.code).await?.ok_or(Error::NotFound("link"))? {
        Invitee::FirstAdmin => account_name(&fields.name)?,
        Invitee::Account(name) => name,
    };
    let hash = passwords::hash(fields.password.clone()).await?;
    if store.accept_invitation(&fields.code, &name, &hash).await? {
        Ok(name)
    } else {
        Err(Error::Conflict("that name is taken".into()))
    }
}

async fn welcome_page(visit: &Visit, fields: &Fields, error: Option<Error>) -> Result<Response> {
    let invitee = visit.app.store.invitee(&fields.code).await?;
    let status = match &invitee {
        Some(_) => error.as_ref().map_or(StatusCode::OK, Error::status),
        None => StatusCode::GONE,
    };
    let page = WelcomePage { fields, invitee, problem: error.map(|error| error.disclose()) };
    Ok((status, Html(page.render()?)).into_response())
}

async fn start_session(visit: &Visit, name: &str, next: &str) -> Result<Response> {
    let gate = &visit.app.gate;
    let term = Duration::from_hours(gate.settings.session_hours.into());
    let secret = gate.store.open_session(name, term, &address(visit)).await?;
    let secure = if gate.is_https() { "; Secure" } else { "" };
    let cookie = format!(
        "{}={secret}; Path=/; Max-Age={}; HttpOnly; SameSite=Lax{secure}",
        gate.cookie_name(),
        term.as_secs()
    );
    Ok(([(header::SET_COOKIE, cookie)], Redirect::to(own_page(next))).into_response())
}

fn address(visit: &Visit) -> String {
    match visit.app.gate.client_address(&visit.request) {
        // One IPv6 subscriber has a whole /64.
        Some(IpAddr::V6(address)) => format!("{}/64", Ipv6Addr::from_bits(address.to_bits() >> 64 << 64)),
        Some(address) => address.to_string(),
        None => "unknown address".into(),
    }
}

/// `path` if it stays on this site. Browsers read `//host` and `/\host` as other sites, and skip tabs.
fn own_page(path: &str) -> &str {
    let plain = path.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    if plain && path.starts_with('/') && !path.starts_with("//") { path } else { "/" }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn signing_in_never_leads_to_another_site() {
        assert_eq!(own_page("/cases?q=a%20b"), "/cases?q=a%20b");
        for elsewhere in ["", "https://example.com", "//example.com", "/\\example.com", "/\t/example.com"] {
            assert_eq!(own_page(elsewhere), "/");
        }
    }
}
