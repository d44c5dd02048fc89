//! API tokens.

use chrono::{DateTime, TimeDelta, Utc};
use schemars::JsonSchema;
use serde::Serialize;

use super::Role;
use crate::audit::{Act, Deed};
use crate::query::{Query, query, time};
use crate::{Error, Result, Store};

/// Noting every use would turn each read into a write.
const USE_PRECISION: TimeDelta = TimeDelta::minutes(5);

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Token {
    pub id: String,
    /// What it is for.
    pub name: String,
    pub role: Role,
    /// The account that it acts as. A service's token has none.
    pub owner: Option<String>,
    pub created_at: DateTime<Utc>,
    pub expires_at: Option<DateTime<Utc>>,
    pub last_used_at: Option<DateTime<Utc>>,
}

pub struct NewToken<'a> {
    pub name: &'a str,
    pub role: Role,
    pub owner: Option<&'a str>,
    pub expires_at: Option<DateTime<Utc>>,
}

impl Store {
    /// Gives the token's id and its secret.
    pub async fn add_token(&self, token: NewToken<'_>, by: &str) -> Result<(String, String)> {
        let id = format!("{:012x}", rand::random::<u64>() >> 16);
        let (secret, hash) = self.new_secret("pawl_");
        let mut transaction = self.begin().await?;
        let insert = query(
            "INSERT INTO tokens (id, secret_hash, name, role, owner, created_at, expires_at)
             VALUES ($1, $2, $3, $4, $5, $6, $7)",
        );
        let insert = insert.bind(&id).bind(hash).bind(token.name).bind(<&str>::from(token.role));
        insert.bind(token.owner).bind(Utc::now()).bind(token.expires_at).run(&mut transaction).await?;
        let detail = format!("{}, {}", token.role, token.owner.unwrap_or("service"));
        Deed::new(by, Act::CreatedToken, &id).with(detail).record(&mut transaction).await?;
        transaction.commit().await?;
        Ok((id, secret))
    }

    /// Newest first.
    pub async fn tokens(&self) -> Result<Vec<Token>> {
        self.read_tokens(select_tokens().push("ORDER BY created_at DESC")).await
    }

    /// The unexpired token with this secret, noting that it was used.
    pub async fn use_token(&self, secret: &str) -> Result<Option<Token>> {
        let now = Utc::now();
        let select =
            select_tokens().push("WHERE secret_hash = $1 AND (expires_at IS NULL OR expires_at > $2)");
        let token = self.read_tokens(select.bind(self.secret_hash(secret)).bind(now)).await?.pop();
        if let Some(token) = &token
            && token.last_used_at.is_none_or(|used| now - used > USE_PRECISION)
        {
            query("UPDATE tokens SET last_used_at = $2 WHERE id = $1")
                .bind(&token.id)
                .bind(now)
                .run(self)
                .await?;
        }
        Ok(token)
    }

    /// With `owner`, only a token of that account is revoked.
    pub async fn revoke_token(&self, id: &str, owner: Option<&str>, by: &str) -> Result<()> {
        let mut transaction = self.begin().await?;
        let delete = query("DELETE FROM tokens WHERE id = $1 AND ($2 IS NULL OR owner = $2)");
        if delete.bind(id).bind(owner).run(&mut transaction).await? == 0 {
            return Err(Error::NotFound("token"));
        }
        Deed::new(by, Act::RevokedToken, id).record(&mut transaction).await?;
        transaction.commit().await
    }

    async fn read_tokens(&self, select: Query) -> Result<Vec<Token>> {
        type Row = (String, String, String, Option<String>, i64, Option<i64>, Option<i64>);
        let rows: Vec<Row> = select.all(self).await?;
        rows.into_iter()
            .map(|(id, name, role, owner, created_at, expires_at, last_used_at)| {
                Ok(Token {
                    id,
                    name,
                    role: Role::read(&role)?,
                    owner,
                    created_at: time(created_at)?,
                    expires_at: expires_at.map(time).transpose()?,
                    last_used_at: last_used_at.map(time).transpose()?,
                })
            })
            .collect()
    }
}

fn select_tokens() -> Query {
    query("SELECT id, name, role, owner, created_at, expires_at, last_used_at FROM tokens ")
}
