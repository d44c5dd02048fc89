//! Kept reports hold the names of request types, and those are made of their cases' words. When cases are
//! erased or expire, the words that no remaining case uses go from the reports too.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::Result;
use crate::query::{Transaction, from_json, query, to_json};

/// For each table that holds reports or findings: how to read it, and how to write a row back.
const TABLES: [(&str, &str); 3] = [
    (
        "SELECT week || '/' || revision, body FROM reports",
        "UPDATE reports SET body = $2 WHERE week || '/' || revision = $1",
    ),
    ("SELECT week, body FROM week_checks", "UPDATE week_checks SET body = $2 WHERE week = $1"),
    ("SELECT key, body FROM findings", "UPDATE findings SET body = $2 WHERE key = $1"),
];

/// The words of all kept names. Reading them takes a pass over every report, so one reading serves many removals.
pub(crate) struct NameWords(BTreeSet<String>);

impl NameWords {
    pub(crate) async fn read(transaction: &mut Transaction) -> Result<Self> {
        let mut words = BTreeSet::new();
        edit_names(transaction, |name| words.extend(words_of(name).map(String::from))).await?;
        Ok(Self(words))
    }

    /// Called with the text of cases once it is deleted.
    pub(crate) async fn forget(&mut self, transaction: &mut Transaction, deleted: &[String]) -> Result<()> {
        let (deleted, mut gone) = (deleted.join("\n").to_lowercase(), BTreeSet::new());
        for word in &self.0 {
            let lower = word.to_lowercase();
            if deleted.contains(&lower) && !is_used(transaction, &lower).await? {
                gone.insert(word.clone());
            }
        }
        if gone.is_empty() {
            return Ok(());
        }
        self.0.retain(|word| !gone.contains(word));
        let strike = |name: &mut String| {
            let struck = words_of(name).filter(|word| gone.contains(*word));
            *name = struck.fold(name.clone(), |name, word| name.replace(word, "…"));
        };
        edit_names(transaction, strike).await
    }
}

fn words_of(name: &str) -> impl Iterator<Item = &str> {
    name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

async fn edit_names(transaction: &mut Transaction, mut edit: impl FnMut(&mut String)) -> Result<()> {
    for (select, update) in TABLES {
        for (key, body) in query(select).all::<(String, String)>(&mut *transaction).await? {
            let mut tree: Value = from_json(&body, "report")?;
            let mut has_changed = false;
            for name in names(&mut tree) {
                let before = name.clone();
                edit(name);
                has_changed |= *name != before;
            }
            if has_changed {
                query(update).bind(key).bind(to_json(&tree)).run(&mut *transaction).await?;
            }
        }
    }
    Ok(())
}

/// `word` is letters and digits, so it holds no wildcard.
async fn is_used(transaction: &mut Transaction, word: &str) -> Result<bool> {
    let select = query("SELECT case_id FROM case_requests WHERE LOWER(request) LIKE $1 LIMIT 1");
    Ok(select.bind(format!("%{word}%")).optional::<(String,)>(transaction).await?.is_some())
}

fn names(tree: &mut Value) -> Vec<&mut String> {
    match tree {
        Value::Array(items) => items.iter_mut().flat_map(names).collect(),
        // A concentration's name is a version's or a segment's.
        Value::Object(fields) if !fields.contains_key("dimension") => fields
            .iter_mut()
            .flat_map(|(key, value)| match value {
                Value::String(name) => Vec::from_iter((key == "name" || key == "title").then_some(name)),
                other => names(other),
            })
            .collect(),
        _ => Vec::new(),
    }
}
