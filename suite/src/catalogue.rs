//! Choosing tasks, from the store or from an exported folder.

use std::collections::BTreeMap;

use pawl_schemas::task::{Split, Status, Suite, Task};
use pawl_store::Store;
use pawl_store::tasks::TaskFilter;

/// Tasks in order of id, with the names of their request types.
#[derive(Debug, Clone, Default)]
pub struct Catalogue {
    pub tasks: Vec<Task>,
    /// By task id.
    pub request_types: BTreeMap<String, String>,
}

/// Each field that is set narrows the choice. The default is every approved task outside the holdout.
#[derive(Debug, Clone, Default)]
pub struct Selection {
    pub suite: Option<Suite>,
    pub agent: Option<String>,
    pub ids: Vec<String>,
    pub holdout: Holdout,
    /// Leaves out the tasks that need a language model to play their customer.
    pub no_customer: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Holdout {
    #[default]
    Without,
    With,
    Only,
}

impl Selection {
    pub fn takes(&self, task: &Task) -> bool {
        let refused_split = match self.holdout {
            Holdout::Without => Some(Split::Holdout),
            Holdout::With => None,
            Holdout::Only => Some(Split::Dev),
        };
        Some(task.split) != refused_split
            && !(self.no_customer && task.input.needs_customer)
            && self.suite.is_none_or(|suite| suite == task.suite)
            && self.agent.as_ref().is_none_or(|agent| *agent == task.source.agent)
            && (self.ids.is_empty() || self.ids.contains(&task.id))
    }
}

impl Catalogue {
    pub async fn approved(store: &Store, selection: &Selection) -> pawl_store::Result<Self> {
        let mut tasks = Vec::new();
        let mut page = store.approved_tasks_after("").await?;
        while let Some(last) = page.last().map(|task| task.id.clone()) {
            tasks.extend(page.into_iter().filter(|task| selection.takes(task)));
            page = store.approved_tasks_after(&last).await?;
        }
        Self::named(store, tasks).await
    }

    /// The drafts that await review, to try them before they are approved.
    pub async fn drafts(store: &Store, selection: &Selection) -> pawl_store::Result<Self> {
        let filter = TaskFilter { status: Some(Status::AwaitingReview), ..TaskFilter::default() };
        let mut tasks = Vec::new();
        for summary in store.task_summaries(&filter).await? {
            tasks.extend(
                store.task(&summary.id).await?.map(|stored| stored.task).filter(|task| selection.takes(task)),
            );
        }
        Self::named(store, tasks).await
    }

    /// Tasks at given versions, whatever has become of them since. Those that were erased are left out.
    pub async fn at_versions(store: &Store, versions: &BTreeMap<String, i64>) -> pawl_store::Result<Self> {
        let mut tasks = Vec::new();
        for (id, &version) in versions {
            tasks.extend(store.task_version(id, version).await?.map(|stored| stored.task));
        }
        Self::named(store, tasks).await
    }

    pub fn task(&self, id: &str) -> Option<&Task> {
        self.tasks.binary_search_by(|task| task.id.as_str().cmp(id)).ok().map(|found| &self.tasks[found])
    }

    pub fn has_holdout(&self) -> bool {
        self.tasks.iter().any(|task| task.split == Split::Holdout)
    }

    /// Each task's version, by id.
    pub fn versions(&self) -> BTreeMap<String, i64> {
        self.tasks.iter().map(|task| (task.id.clone(), task.version)).collect()
    }

    async fn named(store: &Store, mut tasks: Vec<Task>) -> pawl_store::Result<Self> {
        // PostgreSQL's order depends on its locale.
        tasks.sort_by(|a, b| a.id.cmp(&b.id));
        let request_types = store.task_type_names(tasks.iter().map(|task| task.id.clone()).collect()).await?;
        Ok(Self { tasks, request_types })
    }
}
