//! Decisions on cases.

use pawl_redact::Ledger;
use pawl_schemas::Judgement;
use pawl_store::Store;
use pawl_store::audit::{Act, Deed};

use crate::{Error, Result};

pub const MAX_TAG_CHARS: usize = 40;

/// Judges all of these cases, or none if one is unknown. A confirmed case gets a task and a right one a control, in
/// the builder's next round; drafts that no longer apply are withdrawn at once.
pub async fn decide(store: &Store, ids: Vec<String>, judgement: Judgement, by: &str) -> Result<()> {
    all_known(store.judge_cases(ids.clone(), judgement).await?)?;
    Ok(store.audit(ids.iter().map(|id| Deed::new(by, Act::DecidedCase, id).with(judgement))).await?)
}

/// Names how these cases failed, in place of the failure mode that Pawl found. `None` restores that.
pub async fn tag(store: &Store, ids: Vec<String>, tag: Option<&str>, by: &str) -> Result<()> {
    let checked = tag.map(str::trim).map(|tag| {
        if tag.is_empty() || tag.chars().count() > MAX_TAG_CHARS || tag.contains(char::is_control) {
            return Err(Error::Invalid(format!("a tag is one line of 1 to {MAX_TAG_CHARS} characters")));
        }
        let redacted = store.redactor().redact("tag", &mut Ledger::default(), tag.to_owned());
        // A tag is shared by many cases and outlives each, so it must hold nothing of one.
        Some(redacted.map_err(pawl_store::Error::from)?)
            .filter(|redacted| **redacted == tag)
            .ok_or(Error::Invalid("a tag must not hold personal data".into()))
    });
    all_known(store.tag_cases(ids.clone(), checked.transpose()?).await?)?;
    Ok(store.audit(ids.iter().map(|id| Deed::new(by, Act::TaggedCase, id))).await?)
}

fn all_known(unknown: Vec<String>) -> Result<()> {
    if unknown.is_empty() { Ok(()) } else { Err(Error::NotFound("case", unknown.join(", "))) }
}
