//! Managing accounts and tokens. The API and the command line both call these.

use std::time::Duration;

use chrono::{TimeDelta, Utc};
use pawl_store::Store;
use pawl_store::accounts::{AccountChange, NewToken, Role};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Error, Result, Settings};

const LINK_TERM: Duration = Duration::from_hours(72);
const LONGEST_NAME: usize = 100;

#[derive(Serialize, JsonSchema)]
pub struct Invitation {
    /// Sets the account's password. It works once, within three days.
    pub link: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TokenRequest {
    /// What it is for.
    pub name: String,
    pub role: Role,
    /// The account that it acts as. Leave it out for a service, which may only view or ingest.
    pub owner: Option<String>,
    /// How long it works. Left out, it works until it is revoked.
    pub days: Option<u16>,
}

#[derive(Serialize, JsonSchema)]
pub struct IssuedToken {
    pub id: String,
    /// Shown only this once.
    pub token: String,
}

/// The one-time link that makes the first admin; `None` once there is an admin.
pub async fn first_start_link(store: &Store, settings: &Settings) -> Result<Option<String>> {
    Ok(store.invite_first_admin(LINK_TERM).await?.map(|secret| link(settings, &secret)))
}

pub async fn add(store: &Store, settings: &Settings, name: &str, role: Role, by: &str) -> Result<Invitation> {
    let name = account_name(name)?;
    if !store.add_account(&name, person_role(role)?, by).await? {
        return Err(Error::Conflict(format!("there is an account named {name} already")));
    }
    invite(store, settings, &name, by).await
}

/// A new link for someone who has lost their password or their first link.
pub async fn invite(store: &Store, settings: &Settings, name: &str, by: &str) -> Result<Invitation> {
    let account = store.account(&account_name(name)?).await?.ok_or(Error::NotFound("account"))?;
    if account.disabled {
        return Err(Error::Conflict("the account is disabled; enable it first".into()));
    }
    Ok(Invitation { link: link(settings, &store.invite(&account.name, LINK_TERM, by).await?) })
}

pub async fn change(store: &Store, name: &str, change: AccountChange, by: &str) -> Result<()> {
    change.role.map(person_role).transpose()?;
    if store.change_account(&account_name(name)?, change, by).await? {
        Ok(())
    } else {
        Err(Error::Conflict("that would leave no admin; make someone else an admin first".into()))
    }
}

pub async fn create_token(store: &Store, request: &TokenRequest, by: &str) -> Result<IssuedToken> {
    let name = request.name.trim();
    if name.is_empty() || name.chars().count() > LONGEST_NAME || name.contains(char::is_control) {
        return Err(Error::Invalid(format!(
            "a token needs a name of one line and at most {LONGEST_NAME} characters"
        )));
    }
    if request.days == Some(0) {
        return Err(Error::invalid("a token must last at least one day"));
    }
    let owner = request.owner.as_deref().map(account_name).transpose()?;
    match &owner {
        Some(owner) => {
            let held = store.account(owner).await?.ok_or(Error::NotFound("account"))?.role;
            if !held.covers(request.role) {
                return Err(Error::Invalid(format!(
                    "{owner} is a {held}, so cannot own a token with the {} role",
                    request.role
                )));
            }
        }
        // Otherwise one person could fill a quorum with tokens.
        None if request.role.covers(Role::Reviewer) => {
            return Err(Error::invalid("only a person decides, so a reviewer or admin token needs an owner"));
        }
        None => {}
    }
    let expires_at = request.days.map(|days| Utc::now() + TimeDelta::days(days.into()));
    let token = NewToken { name, role: request.role, owner: owner.as_deref(), expires_at };
    let (id, token) = store.add_token(token, by).await?;
    Ok(IssuedToken { id, token })
}

/// A name as it is kept. With no spaces or colons, it cannot pass for the audit log's other actors.
pub fn account_name(typed: &str) -> Result<String> {
    let name = typed.trim().to_lowercase();
    let plain = name.chars().all(|c| c.is_alphanumeric() || "._-+@'".contains(c));
    if plain && name.starts_with(char::is_alphanumeric) && name.chars().count() <= LONGEST_NAME {
        return Ok(name);
    }
    Err(Error::Invalid(format!(
        "a name starts with a letter or digit and has at most {LONGEST_NAME} letters, digits and . _ - + @ '"
    )))
}

fn person_role(role: Role) -> Result<Role> {
    if role == Role::Ingest { Err(Error::invalid("the ingest role is for tokens only")) } else { Ok(role) }
}

fn link(settings: &Settings, secret: &str) -> String {
    format!("{}/welcome?code={secret}", settings.base_url())
}
