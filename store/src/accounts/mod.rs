//! Accounts, and the secrets that stand for them: sessions, one-time links and API tokens.
//!
//! A secret is shown once, when it is made; the database keeps its keyed hash.

mod attempts;
mod invitations;
mod sessions;
#[cfg(test)]
mod tests;
mod tokens;

use chrono::{DateTime, Utc};
pub use invitations::Invitee;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use tokens::{NewToken, Token};

use crate::audit::{Act, Deed};
use crate::query::{Query, Target, Transaction, query, time};
use crate::{Error, Result, Store};

/// Held by whatever depends on how many admins there are.
const ADMINS_LOCK: &str = "admins";

pawl_schemas::word_enum! {
    #[schemars(rename = "AccessRole")]
    pub enum Role {
        /// Reads everything but accounts and the audit log.
        Viewer,
        /// Also decides on cases, findings, request types and tasks.
        Reviewer,
        /// Also manages accounts and tokens, and reads the audit log.
        Admin,
        /// Sends events, and nothing else. For tokens only.
        Ingest,
    }
}

impl Role {
    /// Whether this role may do all that `other` may.
    pub fn covers(self, other: Self) -> bool {
        use Role::{Admin, Reviewer, Viewer};
        self == other || matches!((self, other), (Admin, Reviewer | Viewer) | (Reviewer, Viewer))
    }

    fn read(text: &str) -> Result<Self> {
        text.parse().map_err(|_| Error::Corrupt("role"))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Account {
    pub name: String,
    pub role: Role,
    pub disabled: bool,
    /// False for someone who has not used their link yet, or who comes through single sign-on.
    pub has_password: bool,
    pub created_at: DateTime<Utc>,
}

/// What to change in an account; what is left out stays.
#[derive(Debug, Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AccountChange {
    pub role: Option<Role>,
    /// A disabled account's sessions, links and tokens stop working at once.
    pub disabled: Option<bool>,
}

impl Store {
    pub async fn accounts(&self) -> Result<Vec<Account>> {
        read_accounts(select_accounts().push("ORDER BY name"), self).await
    }

    pub async fn account(&self, name: &str) -> Result<Option<Account>> {
        Ok(read_accounts(select_accounts().push("WHERE name = $1").bind(name), self).await?.pop())
    }

    /// False when the name is taken.
    pub async fn add_account(&self, name: &str, role: Role, by: &str) -> Result<bool> {
        let mut transaction = self.begin().await?;
        let added = insert_account(&mut transaction, name, role, by).await?;
        transaction.commit().await?;
        Ok(added)
    }

    /// False, with nothing changed, when it would take away the last admin.
    pub async fn change_account(&self, name: &str, change: AccountChange, by: &str) -> Result<bool> {
        let mut transaction = self.begin().await?;
        transaction.lock(ADMINS_LOCK).await?;
        let had_admin = has_admin(&mut transaction).await?;
        let update = query(
            "UPDATE accounts SET role = COALESCE($2, role), disabled = COALESCE($3, disabled)
             WHERE name = $1 RETURNING role, disabled",
        );
        let update = update.bind(name).bind(change.role.map(<&str>::from)).bind(change.disabled);
        let (role, disabled): (String, bool) =
            update.optional(&mut transaction).await?.ok_or(Error::NotFound("account"))?;
        if had_admin && !has_admin(&mut transaction).await? {
            return Ok(false);
        }
        if disabled {
            withdraw_access(&mut transaction, name).await?;
        }
        let state = if disabled { format!("{role}, disabled") } else { role };
        Deed::new(by, Act::ChangedAccount, name).with(state).record(&mut transaction).await?;
        transaction.commit().await?;
        Ok(true)
    }

    /// `None` for an account that cannot sign in with a password.
    pub async fn password_hash(&self, name: &str) -> Result<Option<String>> {
        let select = query("SELECT password_hash FROM accounts WHERE name = $1 AND NOT disabled").bind(name);
        Ok(select.optional::<(Option<String>,)>(self).await?.and_then(|(hash,)| hash))
    }

    /// A new secret, and the hash under which it is kept.
    fn new_secret(&self, prefix: &str) -> (String, String) {
        let secret = format!("{prefix}{:032x}{:032x}", rand::random::<u128>(), rand::random::<u128>());
        let hash = self.secret_hash(&secret);
        (secret, hash)
    }

    fn secret_hash(&self, secret: &str) -> String {
        self.redactor.key().hash("access secret", secret.as_bytes())
    }
}

fn select_accounts() -> Query {
    query("SELECT name, role, disabled, password_hash IS NOT NULL, created_at FROM accounts ")
}

async fn read_accounts(select: Query, store: &Store) -> Result<Vec<Account>> {
    let rows: Vec<(String, String, bool, bool, i64)> = select.all(store).await?;
    rows.into_iter()
        .map(|(name, role, disabled, has_password, created_at)| {
            Ok(Account {
                name,
                role: Role::read(&role)?,
                disabled,
                has_password,
                created_at: time(created_at)?,
            })
        })
        .collect()
}

async fn insert_account(transaction: &mut Transaction, name: &str, role: Role, by: &str) -> Result<bool> {
    let insert =
        query("INSERT INTO accounts (name, role, created_at) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING");
    let added =
        insert.bind(name).bind(<&str>::from(role)).bind(Utc::now()).run(&mut *transaction).await? == 1;
    if added {
        Deed::new(by, Act::AddedAccount, name).with(role).record(transaction).await?;
    }
    Ok(added)
}

async fn has_admin<'a>(on: impl Into<Target<'a>>) -> Result<bool> {
    let select = query("SELECT EXISTS (SELECT 1 FROM accounts WHERE role = 'admin' AND NOT disabled)");
    Ok(select.one::<(bool,)>(on).await?.0)
}

/// Ends an account's sessions and unused links.
async fn withdraw_access(transaction: &mut Transaction, name: &str) -> Result<()> {
    query("DELETE FROM sessions WHERE account = $1").bind(name).run(&mut *transaction).await?;
    query("DELETE FROM invitations WHERE account = $1").bind(name).run(transaction).await.map(drop)
}
