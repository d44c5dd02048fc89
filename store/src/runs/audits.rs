//! Passing trials that a person checks, since nobody reads a pass otherwise.

use std::collections::HashSet;

use pawl_schemas::run::Audit;
use schemars::JsonSchema;
use serde::Serialize;

use crate::audit::{Act, Deed};
use crate::query::query;
use crate::{Error, Result, Store};

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct AuditSample {
    pub run_id: String,
    pub task_id: String,
    pub trial: u64,
    pub audit: Audit,
    pub audited_by: Option<String>,
}

impl Store {
    /// Draws passing trials of different tasks at random, until the run has `size` of them.
    pub async fn sample_for_audit(&self, run_id: &str, size: usize) -> Result<()> {
        let mut transaction = self.begin().await?;
        let select = query(
            "SELECT task_id, trial, audit FROM trials WHERE run_id = $1 AND class = 'pass' ORDER BY RANDOM()",
        );
        let passing: Vec<(String, i64, Option<String>)> = select.bind(run_id).all(&mut transaction).await?;
        let mut drawn: HashSet<&String> =
            passing.iter().filter(|row| row.2.is_some()).map(|row| &row.0).collect();
        for (task_id, trial, _) in &passing {
            if drawn.len() < size && drawn.insert(task_id) {
                let update = query(
                    "UPDATE trials SET audit = 'pending' WHERE run_id = $1 AND task_id = $2 AND trial = $3",
                );
                update.bind(run_id).bind(task_id).bind(*trial).run(&mut transaction).await?;
            }
        }
        transaction.commit().await
    }

    /// Those of the newest run first.
    pub async fn audit_samples(&self) -> Result<Vec<AuditSample>> {
        let select = query(
            "SELECT run_id, task_id, trial, audit, audited_by FROM trials JOIN runs r ON r.id = run_id
             WHERE audit IS NOT NULL ORDER BY r.started_at DESC, task_id",
        );
        let sample = |(run_id, task_id, trial, audit, audited_by): (_, _, i64, String, _)| {
            let audit = audit.parse().map_err(|_| Error::Corrupt("trial"))?;
            Ok(AuditSample { run_id, task_id, trial: trial as u64, audit, audited_by })
        };
        select.all(self).await?.into_iter().map(sample).collect()
    }

    /// Any passing trial can be audited, sampled or not.
    pub async fn record_audit(
        &self,
        run_id: &str,
        task_id: &str,
        trial: u64,
        audit: Audit,
        who: &str,
    ) -> Result<()> {
        let update = query(
            "UPDATE trials SET audit = $1, audited_by = $2
             WHERE run_id = $3 AND task_id = $4 AND trial = $5 AND class = 'pass'",
        );
        let update = update.bind(<&str>::from(audit)).bind(who).bind(run_id).bind(task_id).bind(trial as i64);
        if update.run(self).await? == 0 {
            return Err(Error::NotFound("passing trial"));
        }
        self.audit([
            Deed::new(who, Act::AuditedTrial, task_id).with(format!("{audit}: trial {trial} of {run_id}"))
        ])
        .await
    }
}
