//! The audit log: who did what. The database refuses to change or remove an entry.
//!
//! It outlives erasure, so an entry holds names, ids and numbers, and never case text.

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::query::{Target, query, time};
use crate::{Error, Result, Store};

pawl_schemas::word_enum! {
    pub enum Act {
        SignedIn,
        FailedSignIn,
        SignedOut,
        SetPassword,
        AddedAccount,
        ChangedAccount,
        InvitedAccount,
        CreatedToken,
        RevokedToken,
        DecidedCase,
        TaggedCase,
        MarkedPersonal,
        ConfirmedFinding,
        DismissedFinding,
        RenamedType,
        MergedTypes,
        SplitType,
        EditedTask,
        ApprovedTask,
        RejectedTask,
        AskedForChanges,
        CheckedJudge,
        SetToolAccess,
        AcceptedProposal,
        DeclinedProposal,
        AuditedTrial,
    }
}

/// One thing that someone did.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Deed {
    pub actor: String,
    pub action: Act,
    /// The id or name of what was acted on.
    pub target: String,
    pub detail: String,
}

impl Deed {
    pub fn new(actor: &str, action: Act, target: &str) -> Self {
        Self { actor: actor.into(), action, target: target.into(), detail: String::new() }
    }

    pub fn with(self, detail: impl ToString) -> Self {
        Self { detail: detail.to_string(), ..self }
    }

    pub(crate) async fn record<'a>(self, on: impl Into<Target<'a>>) -> Result<()> {
        let insert =
            query("INSERT INTO audit_log (at, actor, action, target, detail) VALUES ($1, $2, $3, $4, $5)");
        let insert = insert.bind(Utc::now()).bind(self.actor).bind(<&str>::from(self.action));
        insert.bind(self.target).bind(self.detail).run(on).await.map(drop)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct AuditEntry {
    pub id: i64,
    pub at: DateTime<Utc>,
    #[serde(flatten)]
    pub deed: Deed,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AuditFilter {
    pub actor: Option<String>,
    pub action: Option<Act>,
    pub target: Option<String>,
    /// Only entries with a lower id: give the last id of the page before.
    pub before: Option<i64>,
}

impl Store {
    pub async fn audit(&self, deeds: impl IntoIterator<Item = Deed>) -> Result<()> {
        let mut transaction = self.begin().await?;
        for deed in Vec::from_iter(deeds) {
            deed.record(&mut transaction).await?;
        }
        transaction.commit().await
    }

    /// Newest first.
    pub async fn audit_entries(&self, filter: &AuditFilter, limit: i64) -> Result<Vec<AuditEntry>> {
        let mut select = query("SELECT id, at, actor, action, target, detail FROM audit_log WHERE id < ")
            .push_bind(filter.before.unwrap_or(i64::MAX));
        for (condition, value) in [
            (" AND actor = ", filter.actor.as_deref()),
            (" AND action = ", filter.action.map(<&str>::from)),
            (" AND target = ", filter.target.as_deref()),
        ] {
            if let Some(value) = value {
                select = select.push(condition).push_bind(value);
            }
        }
        let rows: Vec<(i64, i64, String, String, String, String)> =
            select.push(" ORDER BY id DESC LIMIT ").push_bind(limit).all(self).await?;
        rows.into_iter()
            .map(|(id, at, actor, action, target, detail)| {
                let action = action.parse().map_err(|_| Error::Corrupt("audit entry"))?;
                Ok(AuditEntry { id, at: time(at)?, deed: Deed { actor, action, target, detail } })
            })
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::TestDatabase;

    crate::on_both_engines! {
        async fn entries_can_be_added_but_never_changed(db: TestDatabase) {
            let deeds = [Deed::new("a", Act::ApprovedTask, "t1").with("version 2"), Deed::new("b", Act::EditedTask, "t1")];
            db.audit(deeds.clone()).await.unwrap();
            for tampering in ["UPDATE audit_log SET actor = 'c'", "DELETE FROM audit_log"] {
                let refusal = query(tampering).run(&db.store).await.unwrap_err();
                assert!(refusal.to_string().contains("append-only"));
            }

            let all = db.audit_entries(&AuditFilter::default(), 10).await.unwrap();
            assert_eq!([&all[1].deed, &all[0].deed], deeds.each_ref());
            for filter in [
                AuditFilter { actor: Some("a".into()), ..Default::default() },
                AuditFilter { action: Some(Act::ApprovedTask), ..Default::default() },
                AuditFilter { before: Some(all[0].id), ..Default::default() },
            ] {
                assert_eq!(db.audit_entries(&filter, 10).await.unwrap(), all[1..]);
            }
        }
    }
}
