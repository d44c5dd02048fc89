//! The record of what was exported, and where to. Erasure cannot reach those folders, so it names them.

use chrono::{DateTime, Utc};
use pawl_schemas::run::Harness;
use schemars::JsonSchema;
use serde::Serialize;

use crate::query::{Query, query, time};
use crate::{Error, Result, Store};

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Export {
    pub made_at: DateTime<Utc>,
    pub made_by: String,
    pub folder: String,
    pub harness: Harness,
    /// The version in the folder's manifest.
    pub version: String,
    /// It has holdout tasks.
    pub holdout: bool,
}

const SELECT: &str = "SELECT made_at, made_by, folder, harness, version, holdout FROM exports ";

impl Store {
    pub async fn record_export(&self, export: &Export, task_ids: Vec<String>) -> Result<()> {
        let mut transaction = self.begin().await?;
        let insert = query(
            "INSERT INTO exports (made_at, made_by, folder, harness, version, holdout)
             VALUES ($1, $2, $3, $4, $5, $6) RETURNING id",
        );
        let insert = insert.bind(export.made_at).bind(&export.made_by).bind(&export.folder);
        let insert = insert.bind(<&str>::from(export.harness)).bind(&export.version).bind(export.holdout);
        let (id,): (i64,) = insert.one(&mut transaction).await?;
        let rows = task_ids.into_iter().map(|task_id| [task_id.into(), id.into()]).collect();
        transaction.insert::<(), 2>("INSERT INTO export_tasks (task_id, export_id)", rows, "").await?;
        transaction.commit().await
    }

    /// Newest first.
    pub async fn exports(&self) -> Result<Vec<Export>> {
        self.read_exports(query(SELECT)).await
    }

    /// The exports that held a task of any of these cases. Erasing the cases erases that link, so ask first.
    pub async fn exports_of_cases(&self, case_ids: Vec<String>) -> Result<Vec<Export>> {
        let select = query(SELECT).push(
            "WHERE id IN (SELECT export_id FROM export_tasks JOIN tasks t ON t.id = task_id WHERE t.case_id = ANY($1))",
        );
        self.read_exports(select.bind(case_ids)).await
    }

    async fn read_exports(&self, select: Query) -> Result<Vec<Export>> {
        let export = |(at, made_by, folder, harness, version, holdout): (_, _, _, String, _, _)| {
            let harness = harness.parse().map_err(|_| Error::Corrupt("export"))?;
            Ok(Export { made_at: time(at)?, made_by, folder, harness, version, holdout })
        };
        select.push(" ORDER BY id DESC").all(self).await?.into_iter().map(export).collect()
    }
}
