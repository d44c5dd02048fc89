//! Accounts, tokens and the audit log.

use pawl_store::accounts::Role::{Admin, Viewer};
use pawl_store::accounts::{Account, AccountChange, Role, Token};
use pawl_store::audit::{AuditEntry, AuditFilter};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Nothing;
use crate::access::identity::Credential;
use crate::accounts::{self, Invitation, IssuedToken, TokenRequest};
use crate::routes::{Call, Route};
use crate::{Error, Result};

pub const AUDIT_PAGE: usize = 100;

pub fn routes() -> Vec<Route> {
    vec![
        Route::api("GET /api/v1/session", Viewer, "Who is asking", session),
        Route::api("DELETE /api/v1/session", Viewer, "Sign out", sign_out),
        Route::api("GET /api/v1/accounts", Admin, "List the accounts", list),
        Route::api("POST /api/v1/accounts", Admin, "Add an account, and get its one-time link", add),
        Route::api("PATCH /api/v1/accounts/{id}", Admin, "Change an account's role, or disable it", change),
        Route::api("POST /api/v1/accounts/{id}/link", Admin, "Get a new link that sets the password", invite),
        Route::api("GET /api/v1/tokens", Viewer, "List your tokens; an admin sees all", tokens),
        Route::api("POST /api/v1/tokens", Viewer, "Make a token; not with a token", create_token),
        Route::api(
            "DELETE /api/v1/tokens/{id}",
            Viewer,
            "Revoke a token of yours; an admin, any",
            revoke_token,
        ),
        Route::api(
            "GET /api/v1/audit",
            Admin,
            "Read the audit log, newest first, 100 entries at a time",
            audit,
        ),
    ]
}

#[derive(Serialize, JsonSchema)]
struct Session {
    name: String,
    role: Role,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NewAccount {
    name: String,
    role: Role,
}

async fn session(call: Call, _: Nothing) -> Result<Session> {
    Ok(Session { name: call.user.name, role: call.user.role })
}

async fn sign_out(call: Call, _: Nothing) -> Result<Nothing> {
    if let Credential::Session(secret) = &call.user.credential {
        call.app.store.close_session(secret).await?;
    }
    Ok(Nothing {})
}

pub async fn list(call: Call, _: Nothing) -> Result<Vec<Account>> {
    Ok(call.app.store.accounts().await?)
}

async fn add(Call { app, user, .. }: Call, account: NewAccount) -> Result<Invitation> {
    accounts::add(&app.store, &app.gate.settings, &account.name, account.role, &user.name).await
}

async fn change(Call { app, user, id }: Call, change: AccountChange) -> Result<Nothing> {
    accounts::change(&app.store, &id, change, &user.name).await?;
    Ok(Nothing {})
}

async fn invite(Call { app, user, id }: Call, _: Nothing) -> Result<Invitation> {
    accounts::invite(&app.store, &app.gate.settings, &id, &user.name).await
}

pub async fn tokens(Call { app, user, .. }: Call, _: Nothing) -> Result<Vec<Token>> {
    let mut tokens = app.store.tokens().await?;
    tokens.retain(|token| user.is_admin() || token.owner.as_ref() == Some(&user.name));
    Ok(tokens)
}

async fn create_token(Call { app, user, .. }: Call, request: TokenRequest) -> Result<IssuedToken> {
    match &request.owner {
        // Its offspring would outlive its revocation.
        _ if user.credential == Credential::Token => Err(Error::Forbidden("a token cannot make tokens")),
        Some(owner) if *owner != user.name => Err(Error::Forbidden("a token can act only as its maker")),
        None if !user.is_admin() => Err(Error::Forbidden("only an admin makes a token with no owner")),
        _ => accounts::create_token(&app.store, &request, &user.name).await,
    }
}

async fn revoke_token(Call { app, user, id }: Call, _: Nothing) -> Result<Nothing> {
    app.store.revoke_token(&id, (!user.is_admin()).then_some(&user.name), &user.name).await?;
    Ok(Nothing {})
}

pub async fn audit(call: Call, filter: AuditFilter) -> Result<Vec<AuditEntry>> {
    Ok(call.app.store.audit_entries(&filter, AUDIT_PAGE as i64).await?)
}
