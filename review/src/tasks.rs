//! Edits of tasks. Each names the version that the person saw, and is refused if there is a newer one.

use pawl_builder::Builder;
use pawl_grade::arguments::satisfies;
use pawl_grade::calls::Call;
use pawl_schemas::task::{Access, Edits, Effect, Task, TaskRole};
use pawl_schemas::{Action, Case, Event};
use pawl_store::Store;
use pawl_store::audit::{Act, Deed};
use pawl_store::tasks::StoredTask;

use crate::{Error, Result};

/// The newest version.
pub async fn find(store: &Store, id: &str) -> Result<StoredTask> {
    store.task(id).await?.ok_or_else(|| Error::NotFound("task", id.into()))
}

/// Makes a new version and proves it. An approved version stays in the exports until the new one is approved.
pub async fn edit(builder: &Builder, id: &str, version: i64, edits: Edits, by: &str) -> Result<StoredTask> {
    let store = builder.store();
    find(store, id).await?;
    builder.edit(id, version, edits, by).await?;
    store.audit([Deed::new(by, Act::EditedTask, id).with(format!("version {}", version + 1))]).await?;
    find(store, id).await
}

/// Says once for all how one of an agent's tools acts. Its undecided drafts are rebuilt in the builder's next round.
pub async fn set_tool_access(store: &Store, agent: &str, tool: &str, access: Access, by: &str) -> Result<()> {
    if !store.agents().await?.iter().any(|known| known == agent) {
        return Err(Error::NotFound("agent", agent.into()));
    }
    store.set_tool_access(agent, tool, access).await?;
    Ok(store.audit([Deed::new(by, Act::SetToolAccess, tool).with(format!("{access}, for {agent}"))]).await?)
}

/// The nearest case of the same type that went well: a guide for whoever writes a missing reference.
pub async fn guide(builder: &Builder, task: &Task) -> Result<Option<Case>> {
    if task.reference.is_some() || task.role == TaskRole::Control {
        return Ok(None);
    }
    match builder.successes_like(&task.source.case_id).await?.first() {
        Some(nearest) => Ok(builder.store().case(nearest).await?),
        None => Ok(None),
    }
}

/// Changes to a task's right calls, put in terms of the production run's steps.
#[derive(Debug, Clone, Default)]
pub struct ActionChanges {
    /// Start from none.
    pub clear: bool,
    /// Steps whose calls were right.
    pub keep: Vec<usize>,
    /// Steps whose calls were wrong.
    pub drop: Vec<usize>,
    pub add: Vec<Action>,
}

impl ActionChanges {
    /// The new value of [`Edits::actions`], or `None` when there is no change. Where the task has no actions yet,
    /// dropping starts from all the recorded effects, and keeping or adding from none.
    pub fn apply(self, task: &Task, production: &Event) -> Result<Option<Vec<Effect>>> {
        if !self.clear && self.keep.is_empty() && self.drop.is_empty() && self.add.is_empty() {
            return Ok(None);
        }
        let calls = Call::in_environment(&production.messages, &task.environment);
        if let Some(step) =
            self.keep.iter().chain(&self.drop).find(|&&step| !calls.iter().any(|call| call.step == step))
        {
            return Err(Error::Invalid(format!("step {step} makes no tool call")));
        }
        let plain = |Action { name, arguments }| Effect {
            name,
            arguments,
            free: vec![],
            unset: vec![],
            ordered: false,
        };
        let mut actions = match &task.success.effects {
            _ if self.clear => Vec::new(),
            Some(effects) => effects.clone(),
            None if self.drop.is_empty() => Vec::new(),
            None => {
                calls.iter().filter(|call| call.is_effect).map(|call| plain(call.action.clone())).collect()
            }
        };
        for call in calls.iter().filter(|call| self.drop.contains(&call.step)) {
            if let Some(dropped) = actions.iter().position(|action| satisfies(action, &call.action)) {
                actions.remove(dropped);
            }
        }
        let mut kept: Vec<Action> =
            calls.into_iter().filter(|call| self.keep.contains(&call.step)).map(|call| call.action).collect();
        kept.retain(|call| !actions.iter().any(|action| satisfies(action, call)));
        actions.extend(kept.into_iter().chain(self.add).map(plain));
        Ok(Some(actions))
    }
}
