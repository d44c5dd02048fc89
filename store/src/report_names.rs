//! Kept reports hold the names of request types, and those are made of their cases' words. When cases are
//! erased, the words that no remaining case uses go from the reports too.

use std::collections::HashMap;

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

/// Called once the cases are deleted, with their requests.
pub(crate) async fn forget_words(transaction: &mut Transaction, erased_requests: &[String]) -> Result<()> {
    if erased_requests.is_empty() {
        return Ok(());
    }
    let erased = erased_requests.join("\n").to_lowercase();
    let mut is_gone: HashMap<String, bool> = HashMap::new();
    for (select, update) in TABLES {
        for (key, body) in query(select).all::<(String, String)>(&mut *transaction).await? {
            let mut tree: Value = from_json(&body, "report")?;
            let mut has_changed = false;
            for name in names(&mut tree) {
                let words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
                for word in words.map(String::from).collect::<Vec<_>>() {
                    let lower = word.to_lowercase();
                    if !is_gone.contains_key(&lower) {
                        let gone = erased.contains(&lower) && !is_used(transaction, &lower).await?;
                        is_gone.insert(lower.clone(), gone);
                    }
                    if is_gone[&lower] {
                        *name = name.replace(&word, "…");
                        has_changed = true;
                    }
                }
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
