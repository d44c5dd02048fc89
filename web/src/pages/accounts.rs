//! Accounts, tokens and the audit log.

use std::borrow::Borrow;

use askama::Template;
use pawl_store::accounts::{Account, Role, Token};
use pawl_store::audit::{Act, AuditEntry, AuditFilter};
use strum::VariantNames;

use super::{Page, link};
use crate::Result;
use crate::access::identity::User;
use crate::api::Nothing;
use crate::api::accounts::{self as api, AUDIT_PAGE};
use crate::routes::{Call, Route};
use crate::view::format;

const PEOPLE: [Role; 3] = [Role::Viewer, Role::Reviewer, Role::Admin];

pub fn routes() -> Vec<Route> {
    vec![
        Route::page("/tokens", Role::Viewer, tokens),
        Route::page("/accounts", Role::Admin, accounts),
        Route::page("/audit", Role::Admin, audit),
    ]
}

#[derive(Template)]
#[template(path = "pages/tokens.html")]
struct Tokens {
    user: User,
    tokens: Vec<Token>,
}

impl Tokens {
    fn roles(&self) -> Vec<Role> {
        PEOPLE.into_iter().filter(|&role| self.user.role.covers(role)).collect()
    }
}

#[derive(Template)]
#[template(path = "pages/accounts.html")]
struct Accounts {
    accounts: Vec<Account>,
}

#[derive(Template)]
#[template(path = "pages/audit.html")]
struct Audit {
    filter: AuditFilter,
    entries: Vec<AuditEntry>,
}

impl Audit {
    fn action(&self) -> &'static str {
        self.filter.action.map_or("", Into::into)
    }

    fn older(&self) -> Option<String> {
        let before = Some(self.entries.get(AUDIT_PAGE - 1)?.id);
        Some(link("/audit", AuditFilter { before, ..self.filter.clone() }))
    }
}

async fn tokens(call: Call, input: Nothing) -> Result<Page> {
    Page::new("", "API tokens", Tokens { user: call.user.clone(), tokens: api::tokens(call, input).await? })
}

async fn accounts(call: Call, input: Nothing) -> Result<Page> {
    Page::new("", "Accounts", Accounts { accounts: api::list(call, input).await? })
}

async fn audit(call: Call, filter: AuditFilter) -> Result<Page> {
    Page::new("", "Audit log", Audit { entries: api::audit(call, filter.clone()).await?, filter })
}

/// Where the target of such an action has its page.
fn section_of(action: impl Borrow<Act>) -> Option<&'static str> {
    use Act::*;
    match action.borrow() {
        DecidedCase | TaggedCase | MarkedPersonal => Some("cases"),
        ConfirmedFinding | DismissedFinding => Some("findings"),
        RenamedType | MergedTypes | SplitType => Some("types"),
        EditedTask | ApprovedTask | RejectedTask | AskedForChanges | CheckedJudge => Some("tasks"),
        _ => None,
    }
}
