//! Reading cases.

use chrono::{DateTime, Utc};
use pawl_redact::Ledger;
use pawl_schemas::{Case, CaseHistory};
use serde::Serialize;

use crate::query::{Query, from_json, query, time};
use crate::{Error, Result, Store};

/// Whole transcripts are large, so they are read a page at a time.
const PAGE: i64 = 256;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, sqlx::FromRow)]
pub struct CaseCounts {
    pub cases: i64,
    pub failures: i64,
    /// Cases whose transcript has not come yet; they are neither analysed nor drafted.
    pub without_transcript: i64,
}

impl Store {
    pub async fn case(&self, id: &str) -> Result<Option<Case>> {
        Ok(self.cases(vec![id.into()]).await?.pop())
    }

    /// Those of `ids` that exist, in order of id.
    pub async fn cases(&self, ids: Vec<String>) -> Result<Vec<Case>> {
        self.read_cases(select_cases().push("c.id = ANY($1) ORDER BY c.id").bind(ids)).await
    }

    /// The next page of all cases in order of id: start with `""`, and stop at an empty page.
    pub async fn cases_after(&self, id: &str) -> Result<Vec<Case>> {
        self.read_cases(select_cases().push("c.id > $1 ORDER BY c.id LIMIT $2").bind(id).bind(PAGE)).await
    }

    pub async fn ledger(&self, case_id: &str) -> Result<Ledger> {
        let select = query("SELECT ledger FROM case_histories WHERE case_id = $1").bind(case_id);
        let (ledger,): (String,) = select.optional(self).await?.ok_or(Error::NotFound("case"))?;
        from_json(&ledger, "ledger")
    }

    /// The agents that have cases, by name.
    pub async fn agents(&self) -> Result<Vec<String>> {
        // Hops along the index from agent to agent, where DISTINCT would read every case.
        let select = query(
            "WITH RECURSIVE agents (name) AS (
                 SELECT MIN(agent) FROM cases
                 UNION ALL
                 SELECT (SELECT MIN(agent) FROM cases WHERE agent > name) FROM agents WHERE name IS NOT NULL
             )
             SELECT name FROM agents WHERE name IS NOT NULL",
        );
        Ok(select.all(self).await?.into_iter().map(|(name,)| name).collect())
    }

    /// The times of an agent's first and last case.
    pub async fn case_span(&self, agent: &str) -> Result<Option<(DateTime<Utc>, DateTime<Utc>)>> {
        let select = query(
            "SELECT (SELECT MIN(occurred_at) FROM cases WHERE agent = $1),
                    (SELECT MAX(occurred_at) FROM cases WHERE agent = $1)",
        );
        let (first, last): (Option<i64>, Option<i64>) = select.bind(agent).one(self).await?;
        first.zip(last).map(|(first, last)| Ok((time(first)?, time(last)?))).transpose()
    }

    pub async fn case_counts(&self) -> Result<CaseCounts> {
        query(
            "SELECT COUNT(*) AS cases,
                    COUNT(*) FILTER (WHERE kind <> 'success') AS failures,
                    COUNT(*) FILTER (WHERE NOT has_transcript) AS without_transcript
             FROM cases WHERE NOT expired",
        )
        .one(self)
        .await
    }

    /// Runs a query that began with [`select_cases`].
    pub(crate) async fn read_cases(&self, select: Query) -> Result<Vec<Case>> {
        let rows: Vec<(String, String, i64)> = select.all(self).await?;
        rows.into_iter()
            .map(|(history, judgement, revision)| {
                let history: CaseHistory = from_json(&history, "case")?;
                let judgement = judgement.parse().map_err(|_| Error::Corrupt("judgement"))?;
                Ok(Case { failed_at: history.failed_at(), event: history.merged(), judgement, revision })
            })
            .collect()
    }
}

/// To be followed by a condition on `c`, the `cases` table.
pub(crate) fn select_cases() -> Query {
    query(
        "SELECT h.history, c.judgement, c.revision FROM cases c JOIN case_histories h ON h.case_id = c.id WHERE ",
    )
}
