//! Carries out what a person decides of a proposal.

use pawl_builder::Builder;
use pawl_review::{Error, Result, Settings, tasks, verdicts};
use pawl_schemas::run::ProposalKind;
use pawl_schemas::task::{Edits, Status, Suite, Task};
use pawl_store::Store;

/// Does what [`ProposalKind::action`] says. A task that goes back to review stays in the exports meanwhile.
/// Accepting a graduation counts as one approval, so under a quorum the others must follow.
pub async fn accept(builder: &Builder, review: &Settings, key: &str, who: &str) -> Result<()> {
    let store = builder.store();
    let proposal = store.proposals().await?.into_iter().find(|proposal| proposal.key == key);
    let proposal = proposal.ok_or_else(|| Error::NotFound("open proposal", key.into()))?;
    if let Some((id, version)) = proposal.task_id.as_ref().zip(proposal.task_version) {
        let newest = tasks::find(store, id).await?.summary;
        if newest.approved_version != Some(version)
            || (newest.version != version && newest.status != Status::Rejected)
        {
            return Err(Error::Changed(newest.version));
        }
        match proposal.kind {
            ProposalKind::TypeVanished => verdicts::retire(store, id, &proposal.reason, who).await?,
            ProposalKind::Graduate => graduate(builder, review, id, version, newest.version, who).await?,
            _ => drop(tasks::edit(builder, id, newest.version, Edits::default(), who).await?),
        }
    }
    Ok(store.decide_proposal(key, true, who).await?)
}

/// It is not proposed again until the task, or the cause, changes.
pub async fn dismiss(store: &Store, key: &str, who: &str) -> Result<()> {
    Ok(store.decide_proposal(key, false, who).await?)
}

async fn graduate(
    builder: &Builder,
    review: &Settings,
    id: &str,
    approved: i64,
    newest: i64,
    who: &str,
) -> Result<()> {
    let before = builder.store().task_version(id, approved).await?.map(|stored| stored.task);
    let edits = Edits { suite: Some(Suite::Regression), ..Edits::default() };
    let after = tasks::edit(builder, id, newest, edits, who).await?.task;
    // An edit builds the task afresh. If more than its suite came out different, someone must read it first.
    let substance = |task: &Task| (task.input.clone(), task.environment.clone(), task.success.clone());
    if before.as_ref().map(substance) == Some(substance(&after)) {
        verdicts::approve(builder, review, id, after.version, who).await?;
    }
    Ok(())
}
