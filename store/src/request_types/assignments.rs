//! Which type each case has, and how firmly.

use std::collections::{BTreeMap, HashMap};

use chrono::{DateTime, Utc};
use pawl_schemas::Embedding;

use super::catalogue::current_version;
use crate::query::{Param, query, time};
use crate::{Error, Result, Store};

/// A case goes from `New` to `Provisional` as it streams in. The next version of the types takes it into
/// account, and it goes by `Reconsider` to `Settled`. From then on it moves only with its type.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Standing {
    New,
    Provisional,
    /// Waits for any type of the new version.
    Reconsider,
    /// Its type was split, and it waits for one of the parts.
    Subdivide,
    Settled,
}

impl From<Standing> for Param {
    fn from(standing: Standing) -> Self {
        <&str>::from(standing).into()
    }
}

/// An analysed case, as typing sees it.
#[derive(Debug, Clone, PartialEq)]
pub struct Member {
    pub case_id: String,
    pub occurred_at: DateTime<Utc>,
    pub label: Option<String>,
    pub type_id: Option<String>,
    pub standing: Standing,
    pub request: String,
    /// Empty when the user asked for nothing.
    pub vector: Vec<f32>,
    /// Its place in the fixed random order that members are read in.
    pub draw: i64,
}

/// Which of an agent's cases to read.
#[derive(Debug, Clone, Copy)]
pub enum Members<'a> {
    All,
    OfType(&'a str),
    /// Of any standing but `Settled`; from this `draw` on.
    Standing(Standing, i64),
    Cases(&'a [String]),
}

impl Store {
    /// The first `limit` in a fixed random order, of those whose vectors are `model`'s.
    pub async fn members(
        &self,
        agent: &str,
        model: &str,
        which: Members<'_>,
        limit: usize,
    ) -> Result<Vec<Member>> {
        let select = query(
            "SELECT t.case_id, c.occurred_at, t.label, t.type_id, t.standing, r.request, r.vector, t.draw
             FROM case_types t CROSS JOIN case_requests r CROSS JOIN cases c
             WHERE r.case_id = t.case_id AND c.id = t.case_id AND r.model = $1 AND ",
        );
        let select = select.bind(model);
        let select = match which {
            Members::All => select.push("t.agent = $2").bind(agent),
            Members::OfType(id) => select.push("t.type_id = $2").bind(id),
            Members::Standing(standing, from) => select
                .push("t.agent = $2 AND t.standing <> 'settled' AND t.standing = $3 AND t.draw >= $4")
                .bind(agent)
                .bind(standing)
                .bind(from),
            Members::Cases(ids) => select.push("t.case_id = ANY($2)").bind(ids.to_vec()),
        };
        type Row = (String, i64, Option<String>, Option<String>, String, String, Vec<u8>, i64);
        let rows: Vec<Row> = select.push(" ORDER BY t.draw LIMIT ").push_bind(limit as i64).all(self).await?;
        rows.into_iter()
            .map(|(case_id, occurred_at, label, type_id, standing, request, vector, draw)| {
                let standing = standing.parse().map_err(|_| Error::Corrupt("standing"))?;
                Ok(Member {
                    case_id,
                    occurred_at: time(occurred_at)?,
                    label,
                    type_id,
                    standing,
                    request,
                    vector: Embedding(vector).to_vec(),
                    draw,
                })
            })
            .collect()
    }

    /// Gives each case its type, provided that the case still stands at `standing`. False, with nothing
    /// changed, when `version` is no longer the agent's current one.
    pub async fn assign_types(
        &self,
        agent: &str,
        version: i64,
        standing: Standing,
        cases_by_type: BTreeMap<&str, Vec<String>>,
    ) -> Result<bool> {
        let next = if standing == Standing::New { Standing::Provisional } else { Standing::Settled };
        let mut transaction = self.begin_alone().await?;
        if current_version(&mut transaction, agent).await? != version {
            return Ok(false);
        }
        for (type_id, cases) in cases_by_type {
            // `|| ''` keeps the planner on the primary key.
            let update = query(
                "UPDATE case_types SET type_id = $1, standing = $2
                 WHERE case_id = ANY($3) AND standing = $4 AND agent || '' = $5",
            );
            update
                .bind(type_id)
                .bind(next)
                .bind(cases)
                .bind(standing)
                .bind(agent)
                .run(&mut transaction)
                .await?;
        }
        transaction.commit().await?;
        Ok(true)
    }

    /// The labels of the agent's unsettled cases, the most used first.
    pub async fn unsettled_labels(&self, agent: &str, limit: usize) -> Result<Vec<String>> {
        let select = query(
            "SELECT label FROM case_types WHERE agent = $1 AND standing <> 'settled' AND label IS NOT NULL
             GROUP BY label ORDER BY COUNT(*) DESC, label LIMIT $2",
        );
        Ok(select.bind(agent).bind(limit as i64).all(self).await?.into_iter().map(|(label,)| label).collect())
    }

    /// The id of a case's request type, once it has one. Ids are unique across agents.
    pub async fn case_type(&self, case_id: &str) -> Result<Option<String>> {
        let select = query("SELECT type_id FROM case_types WHERE case_id = $1").bind(case_id);
        Ok(select.optional(self).await?.and_then(|(type_id,)| type_id))
    }

    /// The number of cases of each of the agent's types.
    pub async fn type_sizes(&self, agent: &str) -> Result<HashMap<String, i64>> {
        let ids: Vec<String> = self.catalogue(agent).await?.types.into_iter().map(|entry| entry.id).collect();
        let select =
            query("SELECT type_id, COUNT(*) FROM case_types WHERE type_id = ANY($1) GROUP BY type_id");
        Ok(select.bind(ids).all(self).await?.into_iter().collect())
    }
}
