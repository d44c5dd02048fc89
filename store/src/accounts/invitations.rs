//! One-time links, which are the only way in which a password is set.

use std::time::Duration;

use chrono::Utc;

use super::{ADMINS_LOCK, Role, has_admin, insert_account, withdraw_access};
use crate::audit::{Act, Deed};
use crate::query::{Transaction, query};
use crate::{Result, Store};

/// Whom a link is for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Invitee {
    /// Whoever opens it chooses a name.
    FirstAdmin,
    Account(String),
}

impl Store {
    /// The secret of a link that makes the first admin; `None` when there is an admin.
    pub async fn invite_first_admin(&self, term: Duration) -> Result<Option<String>> {
        let mut transaction = self.begin().await?;
        if has_admin(&mut transaction).await? {
            return Ok(None);
        }
        self.commit_invitation(transaction, None, term).await.map(Some)
    }

    /// The secret of a link that sets an account's password. Its earlier links stop working.
    pub async fn invite(&self, name: &str, term: Duration, by: &str) -> Result<String> {
        let mut transaction = self.begin().await?;
        query("DELETE FROM invitations WHERE account = $1").bind(name).run(&mut transaction).await?;
        Deed::new(by, Act::InvitedAccount, name).record(&mut transaction).await?;
        self.commit_invitation(transaction, Some(name), term).await
    }

    /// `None` for a link that is unknown, used or too old.
    pub async fn invitee(&self, secret: &str) -> Result<Option<Invitee>> {
        let select = query("SELECT account FROM invitations WHERE secret_hash = $1 AND expires_at > $2");
        Ok(match select.bind(self.secret_hash(secret)).bind(Utc::now()).optional(self).await? {
            Some((Some(name),)) => Some(Invitee::Account(name)),
            Some((None,)) if !has_admin(self).await? => Some(Invitee::FirstAdmin),
            _ => None,
        })
    }

    /// Uses up a link, sets the password and ends the account's sessions. False, with nothing changed, when
    /// the link does not work for `name`.
    pub async fn accept_invitation(&self, secret: &str, name: &str, password_hash: &str) -> Result<bool> {
        let mut transaction = self.begin().await?;
        transaction.lock(ADMINS_LOCK).await?;
        let spend =
            query("DELETE FROM invitations WHERE secret_hash = $1 AND expires_at > $2 RETURNING account");
        let spend = spend.bind(self.secret_hash(secret)).bind(Utc::now());
        let entitled = match spend.optional::<(Option<String>,)>(&mut transaction).await? {
            Some((Some(invited),)) => invited == name,
            Some((None,)) => {
                !has_admin(&mut transaction).await?
                    && insert_account(&mut transaction, name, Role::Admin, name).await?
            }
            None => false,
        };
        if !entitled {
            return Ok(false);
        }
        let update = query("UPDATE accounts SET password_hash = $2 WHERE name = $1");
        update.bind(name).bind(password_hash).run(&mut transaction).await?;
        withdraw_access(&mut transaction, name).await?;
        Deed::new(name, Act::SetPassword, name).record(&mut transaction).await?;
        transaction.commit().await?;
        Ok(true)
    }

    async fn commit_invitation(
        &self,
        mut transaction: Transaction,
        account: Option<&str>,
        term: Duration,
    ) -> Result<String> {
        let (secret, hash) = self.new_secret("");
        query("DELETE FROM invitations WHERE expires_at <= $1")
            .bind(Utc::now())
            .run(&mut transaction)
            .await?;
        let insert = query("INSERT INTO invitations (secret_hash, account, expires_at) VALUES ($1, $2, $3)");
        insert.bind(hash).bind(account).bind(Utc::now() + term).run(&mut transaction).await?;
        transaction.commit().await?;
        Ok(secret)
    }
}
