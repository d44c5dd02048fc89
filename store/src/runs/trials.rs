//! Trials. Their text is kept apart from their verdicts, and is redacted with the stand-ins of the task's case.

use std::mem::take;

use pawl_redact::Ledger;
use pawl_schemas::run::TrialResult;
use pawl_schemas::{Action, Message};
use serde::{Deserialize, Serialize};

use crate::query::{Transaction, from_json, query, to_json};
use crate::{Error, Result, Store};

/// How many of a task's latest trials [`Store::unrecorded_reads`] looks at.
const RECENT_TRIALS: i64 = 50;

/// All of a result that could hold case text.
#[derive(Clone, Serialize, Deserialize)]
struct Evidence {
    reasons: Vec<String>,
    error: Option<String>,
    unrecorded: Vec<Action>,
    messages: Vec<Message>,
    state: Option<serde_json::Value>,
}

impl Evidence {
    fn take_from(result: &mut TrialResult) -> Self {
        Self {
            reasons: result.graded.graders.iter_mut().map(|grade| take(&mut grade.reason)).collect(),
            error: result.graded.error.take(),
            unrecorded: take(&mut result.unrecorded),
            messages: take(&mut result.messages),
            state: result.state.take(),
        }
    }

    fn put_into(self, result: &mut TrialResult) {
        result.graded.graders.iter_mut().zip(self.reasons).for_each(|(grade, reason)| grade.reason = reason);
        (result.graded.error, result.unrecorded) = (self.error, self.unrecorded);
        (result.messages, result.state) = (self.messages, self.state);
    }
}

impl Store {
    /// Redacts and keeps a trial, in place of any with its number. False when its task is not one of the run's,
    /// as after an erasure.
    pub async fn keep_trial(&self, run_id: &str, mut result: TrialResult) -> Result<bool> {
        let evidence = Evidence::take_from(&mut result);
        // The run has the versions, and the type is looked up when the trial is read.
        (result.versions, result.request_type) = Default::default();
        let task_id = &result.graded.task_id;
        let case = |lock: &'static str| {
            let select = query(
                "SELECT id, revision FROM cases WHERE id =
                 (SELECT case_id FROM run_tasks JOIN tasks ON id = task_id WHERE run_id = $1 AND task_id = $2)",
            );
            select.push(lock).bind(run_id).bind(task_id)
        };
        loop {
            let Some(before) = case("").optional::<(String, i64)>(self).await? else { return Ok(false) };
            let redacted = match self.redact_for_case(&before.0, evidence.clone()).await {
                Err(Error::NotFound(_)) => return Ok(false),
                redacted => redacted?,
            };
            let mut transaction = self.begin().await?;
            let lock = if matches!(transaction, Transaction::Postgres(_)) { " FOR SHARE" } else { "" };
            // A value that the case learnt meanwhile would be in neither this scan nor the case's rescan.
            if case(lock).optional(&mut transaction).await? != Some(before) {
                continue;
            }
            let insert = query(
                "INSERT INTO trials (run_id, task_id, trial, class, result, evidence) VALUES ($1, $2, $3, $4, $5, $6)
                 ON CONFLICT (run_id, task_id, trial) DO UPDATE
                 SET class = $4, result = $5, evidence = $6, audit = NULL, audited_by = NULL",
            );
            let insert = insert.bind(run_id).bind(task_id).bind(result.graded.trial as i64);
            let insert = insert.bind(<&str>::from(result.class())).bind(to_json(&result));
            insert.bind(to_json(&redacted)).run(&mut transaction).await?;
            return transaction.commit().await.map(|()| true);
        }
    }

    /// A run's verdicts and figures, without reasons or transcripts, in order of task and trial.
    pub async fn trial_results(&self, run_id: &str) -> Result<Vec<TrialResult>> {
        let names = self.task_type_names(self.run_tasks(run_id).await?.into_keys().collect()).await?;
        let named = |(body,): (String,)| {
            let result: TrialResult = from_json(&body, "trial")?;
            Ok(TrialResult { request_type: names.get(&result.graded.task_id).cloned(), ..result })
        };
        let select =
            query("SELECT result FROM trials WHERE run_id = $1 ORDER BY task_id, trial").bind(run_id);
        select.all(self).await?.into_iter().map(named).collect()
    }

    /// One trial, with its reasons and transcript.
    pub async fn trial_result(&self, run_id: &str, task_id: &str, trial: u64) -> Result<Option<TrialResult>> {
        let select =
            query("SELECT result, evidence FROM trials WHERE run_id = $1 AND task_id = $2 AND trial = $3");
        let whole = |(result, evidence): (String, String)| {
            let mut result = from_json(&result, "trial")?;
            from_json::<Evidence>(&evidence, "trial")?.put_into(&mut result);
            Ok(result)
        };
        select.bind(run_id).bind(task_id).bind(trial as i64).optional(self).await?.map(whole).transpose()
    }

    /// The reads that recent trials of a task made and that it had no result for, most frequent first. They are
    /// fixtures to fill, unless an edit has filled them since.
    pub async fn unrecorded_reads(&self, task_id: &str) -> Result<Vec<(Action, usize)>> {
        let select = query(
            "SELECT evidence FROM run_tasks JOIN trials USING (run_id, task_id) JOIN runs r ON r.id = run_id
             WHERE task_id = $1 ORDER BY r.started_at DESC, trial LIMIT $2",
        );
        let filled =
            self.task(task_id).await?.map(|stored| stored.task.environment.fixtures).unwrap_or_default();
        let mut reads: Vec<(Action, usize)> = Vec::new();
        for (evidence,) in select.bind(task_id).bind(RECENT_TRIALS).all::<(String,)>(self).await? {
            for read in from_json::<Evidence>(&evidence, "trial")?.unrecorded {
                match reads.iter_mut().find(|(known, _)| *known == read) {
                    Some((_, count)) => *count += 1,
                    None => reads.push((read, 1)),
                }
            }
        }
        reads.retain(|(read, _)| filled.iter().all(|fixture| fixture.call != *read));
        reads.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        Ok(reads)
    }

    /// Replaces the values of `ledger` in every trial of a case's tasks.
    pub(crate) async fn rescan_trials(
        &self,
        transaction: &mut Transaction,
        case_id: &str,
        mut ledger: Ledger,
    ) -> Result<()> {
        let select = query(
            "SELECT run_id, task_id, trial, evidence FROM run_tasks JOIN trials USING (run_id, task_id)
             WHERE task_id IN (SELECT id FROM tasks WHERE case_id = $1)",
        );
        let rows: Vec<(String, String, i64, String)> = select.bind(case_id).all(&mut *transaction).await?;
        for (run_id, task_id, trial, stored) in rows {
            let evidence =
                self.redactor.rescan(case_id, &mut ledger, from_json::<Evidence>(&stored, "trial")?)?;
            let update =
                query("UPDATE trials SET evidence = $1 WHERE run_id = $2 AND task_id = $3 AND trial = $4");
            update
                .bind(to_json(&evidence))
                .bind(run_id)
                .bind(task_id)
                .bind(trial)
                .run(&mut *transaction)
                .await?;
        }
        Ok(())
    }
}
