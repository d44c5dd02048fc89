//! Other names of a case: the ids of a conversation's traces and model responses.
//!
//! Spans that arrive before the one that names their conversation are stored under their trace's id. Such a
//! case is a *stray* once that id becomes an alias. Whoever writes a case or an alias looks for strays after
//! committing, so of two writers that race, at least one finds it.

use std::collections::HashMap;

use crate::erasure::CASES_LOCK;
use crate::query::{Target, query};
use crate::{Result, Store};

const ALIASES_LOCK: &str = "aliases";

/// A case stored under another case's alias.
#[derive(Debug, Clone, PartialEq, sqlx::FromRow)]
pub struct Stray {
    pub id: String,
    pub home: String,
    revision: i64,
}

impl Store {
    /// For those of `names` that are aliases, their case.
    pub async fn aliased_cases(&self, names: Vec<String>) -> Result<HashMap<String, String>> {
        aliased(self, names).await
    }

    /// Those of `ids` that are stored.
    pub async fn stored_case_ids(&self, ids: Vec<String>) -> Result<Vec<String>> {
        stored(self, ids).await
    }

    /// Takes (alias, case id) pairs. An alias keeps its first case, and never names another alias.
    pub async fn add_aliases(&self, pairs: Vec<(String, String)>) -> Result<()> {
        if pairs.is_empty() {
            return Ok(());
        }
        let names: Vec<String> = pairs.iter().flat_map(|(alias, id)| [alias.clone(), id.clone()]).collect();
        let mut transaction = self.begin().await?;
        transaction.share_lock(CASES_LOCK).await?;
        transaction.lock(ALIASES_LOCK).await?;
        let mut homes = aliased(&mut transaction, names.clone()).await?;
        let ids = names.into_iter().chain(homes.values().cloned()).collect();
        let mut cases = stored(&mut transaction, ids).await?;
        cases.sort();
        let is_case = |id: &String| cases.binary_search(id).is_ok();

        let mut added = Vec::new();
        for (alias, id) in pairs {
            let home = final_home(&homes, &id).clone();
            if home != alias && is_case(&home) && !homes.contains_key(&alias) {
                homes.insert(alias.clone(), home);
                added.push(alias);
            }
        }
        for alias in added.iter().filter(|alias| is_case(alias)) {
            let repoint = query("UPDATE case_aliases SET case_id = $1 WHERE case_id = $2");
            repoint.bind(final_home(&homes, alias)).bind(alias).run(&mut transaction).await?;
        }
        let rows = added.iter().map(|alias| [alias.into(), final_home(&homes, alias).into()]).collect();
        transaction.insert::<(), 2>("INSERT INTO case_aliases (alias, case_id)", rows, "").await?;
        transaction.commit().await
    }

    /// The strays among `ids`. A case that someone has judged, or that has tasks, stays where it is.
    pub async fn strays(&self, ids: Vec<String>) -> Result<Vec<Stray>> {
        let select = query(
            "SELECT c.id, a.case_id AS home, c.revision FROM case_aliases a JOIN cases c ON c.id = a.alias
             WHERE a.alias = ANY($1) AND c.decision IS NULL AND c.drafted_revision = 0 ORDER BY c.id",
        );
        select.bind(ids).all(self).await
    }

    /// Removes strays whose content has been added to their homes, unless they have changed since.
    pub async fn remove_strays(&self, strays: Vec<Stray>) -> Result<()> {
        let mut transaction = self.begin().await?;
        // Alone, since writers of cases lock their rows in an order of their own.
        transaction.lock(CASES_LOCK).await?;
        for Stray { id, revision, .. } in strays {
            let delete = query("DELETE FROM cases WHERE id = $1 AND revision = $2 AND decision IS NULL");
            delete.bind(id).bind(revision).run(&mut transaction).await?;
        }
        transaction.commit().await
    }
}

fn final_home<'a>(homes: &'a HashMap<String, String>, name: &'a String) -> &'a String {
    std::iter::successors(Some(name), |name| homes.get(*name)).last().unwrap_or(name)
}

async fn aliased<'a>(on: impl Into<Target<'a>>, names: Vec<String>) -> Result<HashMap<String, String>> {
    let select = query("SELECT alias, case_id FROM case_aliases WHERE alias = ANY($1)").bind(names);
    Ok(select.all::<(String, String)>(on).await?.into_iter().collect())
}

async fn stored<'a>(on: impl Into<Target<'a>>, ids: Vec<String>) -> Result<Vec<String>> {
    let select = query("SELECT id FROM cases WHERE id = ANY($1)").bind(ids);
    Ok(select.all(on).await?.into_iter().map(|(id,)| id).collect())
}
