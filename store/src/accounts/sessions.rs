//! Browser sessions.

use std::time::Duration;

use chrono::Utc;

use super::{Account, read_accounts, select_accounts};
use crate::audit::{Act, Deed};
use crate::query::query;
use crate::{Result, Store};

impl Store {
    /// Gives the secret for the cookie. `address` is where the person signed in from.
    pub async fn open_session(&self, name: &str, term: Duration, address: &str) -> Result<String> {
        let (secret, hash) = self.new_secret("");
        let mut transaction = self.begin().await?;
        query("DELETE FROM sessions WHERE expires_at <= $1").bind(Utc::now()).run(&mut transaction).await?;
        let insert = query("INSERT INTO sessions (secret_hash, account, expires_at) VALUES ($1, $2, $3)");
        insert.bind(hash).bind(name).bind(Utc::now() + term).run(&mut transaction).await?;
        Deed::new(name, Act::SignedIn, name).with(address).record(&mut transaction).await?;
        transaction.commit().await?;
        Ok(secret)
    }

    pub async fn session_account(&self, secret: &str) -> Result<Option<Account>> {
        let select = select_accounts().push(
            "WHERE NOT disabled
               AND name = (SELECT account FROM sessions WHERE secret_hash = $1 AND expires_at > $2)",
        );
        Ok(read_accounts(select.bind(self.secret_hash(secret)).bind(Utc::now()), self).await?.pop())
    }

    pub async fn close_session(&self, secret: &str) -> Result<()> {
        let mut transaction = self.begin().await?;
        let delete = query("DELETE FROM sessions WHERE secret_hash = $1 RETURNING account");
        let closed = delete.bind(self.secret_hash(secret)).optional::<(String,)>(&mut transaction).await?;
        if let Some((name,)) = closed {
            Deed::new(&name, Act::SignedOut, &name).record(&mut transaction).await?;
        }
        transaction.commit().await
    }
}
