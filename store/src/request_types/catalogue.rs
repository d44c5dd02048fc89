//! The published version of an agent's request types.

use std::collections::{HashMap, HashSet};

use chrono::{DateTime, Utc};
use pawl_schemas::request_type::{NameSource, RequestType, RequestTypes};
use serde::{Deserialize, Serialize};

use super::Standing;
use super::analyses::current_model;
use crate::audit::Deed;
use crate::query::{Target, from_json, query, time, to_json};
use crate::{Error, Result, Store};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Catalogue {
    /// 0 before the first is published.
    pub version: i64,
    /// The id of the embedding model that `centre` and the prototypes belong to.
    pub model: String,
    /// What all of the agent's requests share; subtracted from a vector before it is compared.
    pub centre: Vec<f32>,
    pub types: Vec<Entry>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub id: String,
    pub name: String,
    pub named_by: NameSource,
    pub scope: Scope,
    /// The producer's labels that it stands for: several, after a merge.
    pub labels: Vec<String>,
    /// A person has renamed, merged or split it, so later versions keep it as it is.
    pub edited: bool,
    /// In the version that made it: the types that it takes cases from.
    pub parents: Vec<String>,
    /// A case takes the type of the nearest prototype.
    #[serde(skip)]
    pub prototypes: Vec<Vec<f32>>,
    /// Typical cases, most typical first.
    #[serde(skip)]
    pub examples: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// Requests that are alike, or have the same label.
    #[default]
    Alike,
    /// Requests that are like no type's.
    Strays,
    /// Cases in which the user wrote nothing.
    NoRequest,
}

/// The next version of a catalogue, and what it means for the cases.
#[derive(Debug, Clone, Default)]
pub struct Publication {
    /// With the version that it was made from.
    pub catalogue: Catalogue,
    /// Types that end, each with the type that takes its cases.
    pub merged: Vec<(String, String)>,
    /// Types whose cases are to be shared with the types that name them as parents.
    pub split: Vec<String>,
    /// Set when the types were revised in the light of the newest cases, which are then assigned afresh, and
    /// with them the cases of this catch-all type.
    pub reconsider: Option<String>,
    /// For the audit log, when a person made this version.
    pub deed: Option<Deed>,
}

/// What has happened since a version was published. Reading it costs little when little has.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Freshness {
    pub version: i64,
    pub model: String,
    pub published_at: DateTime<Utc>,
    /// How many cases the version was made from.
    pub cases: i64,
    pub lost_examples: bool,
    pub provisional: i64,
    pub untyped: i64,
    /// Cases that have a type, and wait for one of this version.
    pub to_reassign: i64,
}

impl Store {
    pub async fn catalogue(&self, agent: &str) -> Result<Catalogue> {
        loop {
            let select = query("SELECT version, model, types, vectors FROM catalogues WHERE agent = $1");
            let row: Option<(i64, String, String, Vec<u8>)> = select.bind(agent).optional(self).await?;
            let Some((version, model, types, vectors)) = row else { return Ok(Catalogue::default()) };
            let select = query("SELECT type_id, case_id FROM type_examples WHERE agent = $1 ORDER BY place");
            let mut examples: HashMap<String, Vec<String>> = HashMap::new();
            for (type_id, case_id) in select.bind(agent).all(self).await? {
                examples.entry(type_id).or_default().push(case_id);
            }
            if current_version(self, agent).await? != version {
                continue;
            }

            let counted: Vec<(Entry, usize)> = from_json(&types, "catalogue")?;
            let values: Vec<f32> =
                vectors.as_chunks().0.iter().map(|&four| f32::from_le_bytes(four)).collect();
            let width = values.len() / (1 + counted.iter().map(|(_, count)| count).sum::<usize>());
            let mut vectors = values.chunks(width.max(1)).map(<[f32]>::to_vec);
            let centre = vectors.next().unwrap_or_default();
            let types = counted.into_iter().map(|(entry, count)| Entry {
                prototypes: vectors.by_ref().take(count).collect(),
                examples: examples.remove(&entry.id).unwrap_or_default(),
                ..entry
            });
            return Ok(Catalogue { version, model, centre, types: types.collect() });
        }
    }

    /// The agent's current types, leaving out any that has no case.
    pub async fn request_types(&self, agent: &str) -> Result<RequestTypes> {
        let Catalogue { version, types: entries, .. } = self.catalogue(agent).await?;
        let mut types = Vec::new();
        for Entry { id, name, named_by, labels, examples, .. } in entries {
            let any_case = query("SELECT case_id FROM case_types WHERE type_id = $1 LIMIT 1").bind(&id);
            if any_case.optional::<(String,)>(self).await?.is_some() {
                let label = labels.into_iter().next();
                types.push(RequestType { id, name, named_by, label, example_case_ids: examples });
            }
        }
        Ok(RequestTypes { version, types })
    }

    pub async fn catalogue_freshness(&self, agent: &str) -> Result<Freshness> {
        let mut freshness = Freshness::default();
        let select = query(
            "SELECT standing, COUNT(*) FROM case_types WHERE agent = $1 AND standing <> 'settled' GROUP BY standing",
        );
        for (standing, count) in select.bind(agent).all::<(String, i64)>(self).await? {
            *match standing.parse().map_err(|_| Error::Corrupt("standing"))? {
                Standing::New => &mut freshness.untyped,
                Standing::Provisional => &mut freshness.provisional,
                _ => &mut freshness.to_reassign,
            } += count;
        }
        let select = query(
            "SELECT version, model, published_at, cases,
                    examples > (SELECT COUNT(*) FROM type_examples WHERE agent = $1)
             FROM catalogues WHERE agent = $1",
        );
        Ok(match select.bind(agent).optional(self).await? {
            Some((version, model, published_at, cases, lost_examples)) => Freshness {
                version,
                model,
                published_at: time(published_at)?,
                cases,
                lost_examples,
                ..freshness
            },
            None => freshness,
        })
    }

    /// The agents that have cases or a catalogue; one whose cases were all erased has only the latter.
    pub async fn agents_to_type(&self) -> Result<Vec<String>> {
        let mut agents = self.agents().await?;
        agents
            .extend(query("SELECT agent FROM catalogues").all(self).await?.into_iter().map(|(agent,)| agent));
        agents.sort();
        agents.dedup();
        Ok(agents)
    }

    /// Ids that no type of any agent has had.
    pub async fn new_type_ids(&self, count: usize) -> Result<Vec<String>> {
        let reserve = query(
            "INSERT INTO settings (name, value) VALUES ('request types made', $1) ON CONFLICT (name) DO UPDATE
             SET value = CAST(CAST(settings.value AS BIGINT) + CAST(excluded.value AS BIGINT) AS TEXT)
             RETURNING CAST(value AS BIGINT)",
        );
        let (last,): (i64,) = reserve.bind(count.to_string()).one(self).await?;
        Ok((last + 1 - count as i64..=last).map(|number| format!("type-{number}")).collect())
    }

    /// False, with nothing changed, when another version or another model has become current meanwhile.
    pub async fn publish_catalogue(&self, agent: &str, publication: Publication) -> Result<bool> {
        let Publication { catalogue, merged, split, reconsider, deed } = publication;
        let mut transaction = self.begin_alone().await?;
        if current_version(&mut transaction, agent).await? != catalogue.version
            || current_model(&mut transaction).await?.as_ref() != Some(&catalogue.model)
        {
            return Ok(false);
        }

        if let Some(deed) = deed {
            deed.record(&mut transaction).await?;
        }
        for (from, to) in merged {
            let update = query("UPDATE case_types SET type_id = $1 WHERE type_id = $2");
            update.bind(to).bind(from).run(&mut transaction).await?;
        }
        let subdivide = query("UPDATE case_types SET standing = 'subdivide' WHERE type_id = ANY($1)");
        let is_revision = reconsider.is_some();
        // A person who splits a type means all of its cases; a revision decides afresh on the newest.
        let subdivide = if is_revision { subdivide.push(" AND standing = 'settled'") } else { subdivide };
        subdivide.bind(split).run(&mut transaction).await?;
        if let Some(catch_all) = reconsider {
            let newest = query(
                "UPDATE case_types SET standing = 'reconsider'
                 WHERE agent = $1 AND standing <> 'settled' AND standing IN ('new', 'provisional')",
            );
            newest.bind(agent).run(&mut transaction).await?;
            let strays = query("UPDATE case_types SET standing = 'reconsider' WHERE type_id = $1");
            strays.bind(catch_all).run(&mut transaction).await?;
        }

        // An example that was erased or forgotten meanwhile is counted though left out, so that the next
        // version falls due.
        query("DELETE FROM type_examples WHERE agent = $1").bind(agent).run(&mut transaction).await?;
        let wanted: Vec<String> = catalogue.types.iter().flat_map(|entry| entry.examples.clone()).collect();
        let select = query("SELECT case_id FROM case_requests WHERE case_id = ANY($1)").bind(wanted.clone());
        let present: Vec<(String,)> = select.all(&mut transaction).await?;
        let present: HashSet<_> = present.into_iter().map(|(id,)| id).collect();
        let examples = catalogue.types.iter().flat_map(|entry| {
            let places = (0_i64..).zip(&entry.examples).filter(|(_, case_id)| present.contains(*case_id));
            places.map(|(place, case_id)| [agent.into(), (&entry.id).into(), place.into(), case_id.into()])
        });
        let examples = examples.collect();
        transaction
            .insert::<(), _>("INSERT INTO type_examples (agent, type_id, place, case_id)", examples, "")
            .await?;

        let counted: Vec<_> = catalogue.types.iter().map(|entry| (entry, entry.prototypes.len())).collect();
        let prototypes = catalogue.types.iter().flat_map(|entry| entry.prototypes.iter().flatten());
        let vectors: Vec<u8> =
            catalogue.centre.iter().chain(prototypes).flat_map(|v| v.to_le_bytes()).collect();
        query(SAVE_CATALOGUE)
            .bind(agent)
            .bind(catalogue.version + 1)
            .bind(&catalogue.model)
            .bind(Utc::now())
            .bind(wanted.len() as i64)
            .bind(to_json(&counted))
            .bind(vectors)
            .run(&mut transaction)
            .await?;
        transaction.commit().await?;
        Ok(true)
    }
}

const SAVE_CATALOGUE: &str = "
    INSERT INTO catalogues (agent, version, model, published_at, examples, types, vectors, cases)
    VALUES ($1, $2, $3, $4, $5, $6, $7, (SELECT COUNT(*) FROM case_types WHERE agent = $1))
    ON CONFLICT (agent) DO UPDATE SET
        version = excluded.version, model = excluded.model, published_at = excluded.published_at,
        examples = excluded.examples, types = excluded.types, vectors = excluded.vectors, cases = excluded.cases";

pub(super) async fn current_version<'a>(on: impl Into<Target<'a>>, agent: &str) -> Result<i64> {
    let select = query("SELECT version FROM catalogues WHERE agent = $1").bind(agent);
    Ok(select.optional(on).await?.map_or(0, |(version,)| version))
}
