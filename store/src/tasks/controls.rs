//! Pairing failures with controls.

use chrono::{DateTime, Utc};
use pawl_schemas::task::{Split, Suite};

use super::word;
use crate::query::query;
use crate::{Result, Store};

/// A proven failure task that has no control.
#[derive(Debug, Clone, PartialEq)]
pub struct Unpaired {
    pub id: String,
    pub case_id: String,
    pub suite: Suite,
    pub split: Split,
}

impl Store {
    /// Those whose turn to be tried comes by `due`, after the task `after` in order of id.
    pub async fn unpaired_failures(
        &self,
        after: &str,
        due: DateTime<Utc>,
        limit: usize,
    ) -> Result<Vec<Unpaired>> {
        // `id || ''` keeps the planner on the small index of due tasks, and off the primary key.
        let select = query(
            "SELECT id, case_id, suite, split FROM tasks
             WHERE role = 'failure' AND control_id IS NULL AND status IN ('awaiting_review', 'approved')
               AND pair_at <= $1 AND id || '' > $2
             ORDER BY id || '' LIMIT $3",
        );
        let rows: Vec<(String, String, String, String)> =
            select.bind(due).bind(after).bind(limit as i64).all(self).await?;
        rows.into_iter()
            .map(|(id, case_id, suite, split)| {
                Ok(Unpaired { id, case_id, suite: word(&suite)?, split: word(&split)? })
            })
            .collect()
    }

    /// The least used of the newest sound controls of the failure's type and split, with the number of failures
    /// that it serves. Older ones are full, since a control is drafted only when the others are.
    pub async fn existing_control(&self, failure: &Unpaired) -> Result<Option<(String, i64)>> {
        let select = query(
            "SELECT id, (SELECT COUNT(*) FROM tasks f WHERE f.control_id = newest.id) AS served FROM (
                 SELECT t.id FROM tasks t
                 WHERE t.agent = (SELECT agent FROM cases WHERE id = $1) AND t.role = 'control' AND t.case_id <> $1
                   AND t.split = $2 AND t.status || '' IN ('awaiting_review', 'approved')
                   AND ((SELECT type_id FROM case_types WHERE case_id = t.case_id) = (SELECT type_id FROM case_types WHERE case_id = $1)
                        OR (SELECT request_type FROM cases WHERE id = t.case_id) = (SELECT request_type FROM cases WHERE id = $1))
                 ORDER BY t.queued_at DESC LIMIT 8
             ) AS newest
             ORDER BY served, id LIMIT 1",
        );
        select.bind(&failure.case_id).bind(<&str>::from(failure.split)).optional(self).await
    }

    /// The latest successes that carry the same label from the producer as this case.
    pub async fn successes_labelled_like(&self, case_id: &str, limit: usize) -> Result<Vec<String>> {
        let select = query(
            "SELECT c.id FROM cases own JOIN cases c ON c.agent = own.agent AND c.request_type = own.request_type
             WHERE own.id = $1 AND own.request_type IS NOT NULL AND c.kind = 'success' AND c.has_transcript
             ORDER BY c.occurred_at DESC LIMIT $2",
        );
        Ok(select.bind(case_id).bind(limit as i64).all(self).await?.into_iter().map(|(id,)| id).collect())
    }

    /// Links a failure to its control, or with none says when to look again.
    pub async fn pair(
        &self,
        failure_id: &str,
        control_id: Option<&str>,
        again_at: DateTime<Utc>,
    ) -> Result<()> {
        let update = query(
            "UPDATE tasks SET control_id = (SELECT id FROM tasks WHERE id = $1), pair_at = $2 WHERE id = $3",
        );
        update.bind(control_id).bind(again_at).bind(failure_id).run(self).await.map(drop)
    }
}
