//! What the suites' health is worked out from, and the proposals that come of it.

use std::collections::BTreeMap;
use std::ops::Range;

use chrono::{DateTime, Utc};
use pawl_schemas::run::Proposal;
use pawl_schemas::task::Suite;

use crate::audit::{Act, Deed};
use crate::query::{from_json, query, time, to_json};
use crate::{Error, Result, Store};

/// A task's approved version, without its text.
#[derive(Debug, Clone, PartialEq)]
pub struct ApprovedTask {
    pub id: String,
    pub version: i64,
    pub agent: String,
    pub suite: Suite,
    pub is_control: bool,
    /// A newer version is in review.
    pub reopened: bool,
    /// These are its case's.
    pub occurred_at: DateTime<Utc>,
    pub versions: BTreeMap<String, String>,
    pub type_id: Option<String>,
    /// The runs with a graded trial of this version, oldest first.
    pub runs: Vec<TaskRun>,
}

/// One task's trials in one run.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct TaskRun {
    pub started_at: DateTime<Utc>,
    pub trials: i64,
    pub passed: i64,
    pub wrong: i64,
    pub after_unknown_read: i64,
    /// Passes that an auditor would have failed.
    pub disputed: i64,
}

/// Cases of one kind and period, weighed by their sample rates.
#[derive(Debug, Clone, Copy, Default, PartialEq, sqlx::FromRow)]
pub struct Traffic {
    pub weight: f64,
    /// The sum of the squared weights, which is the variance of `weight`.
    pub variance: f64,
}

#[derive(sqlx::FromRow)]
struct TaskRow {
    id: String,
    version: i64,
    agent: String,
    suite: String,
    is_control: bool,
    reopened: bool,
    occurred_at: i64,
    versions: String,
    type_id: Option<String>,
}

impl Store {
    /// In order of id.
    pub async fn approved_task_histories(&self) -> Result<Vec<ApprovedTask>> {
        let select = query(
            "SELECT task_id, r.started_at, COUNT(*), COUNT(*) FILTER (WHERE class = 'pass'),
                    COUNT(*) FILTER (WHERE class = 'wrong_answer'), COUNT(*) FILTER (WHERE class = 'after_unknown_read'),
                    COUNT(*) FILTER (WHERE audit = 'disagree')
             FROM run_tasks p JOIN trials USING (run_id, task_id) JOIN runs r ON r.id = run_id
             JOIN tasks t ON t.id = task_id AND t.approved_version = p.task_version
             GROUP BY task_id, r.id, r.started_at ORDER BY r.started_at",
        );
        let mut runs = BTreeMap::<String, Vec<TaskRun>>::new();
        for (task_id, at, trials, passed, wrong, after_unknown_read, disputed) in select.all(self).await? {
            let run = TaskRun { started_at: time(at)?, trials, passed, wrong, after_unknown_read, disputed };
            runs.entry(task_id).or_default().extend(Some(run).filter(|run| run.graded() > 0));
        }
        let select = query(
            "SELECT t.id, v.version, t.agent, v.suite, t.role = 'control' AS is_control,
                    t.version <> v.version AND t.status <> 'rejected' AS reopened,
                    c.occurred_at, c.versions, y.type_id
             FROM tasks t JOIN task_versions v ON v.task_id = t.id AND v.version = t.approved_version
             JOIN cases c ON c.id = t.case_id LEFT JOIN case_types y ON y.case_id = t.case_id ORDER BY t.id",
        );
        let task = |row: TaskRow| {
            Ok(ApprovedTask {
                runs: runs.remove(&row.id).unwrap_or_default(),
                id: row.id,
                version: row.version,
                agent: row.agent,
                suite: row.suite.parse().map_err(|_| Error::Corrupt("task"))?,
                is_control: row.is_control,
                reopened: row.reopened,
                occurred_at: time(row.occurred_at)?,
                versions: from_json(&row.versions, "case")?,
                type_id: row.type_id,
            })
        };
        select.all(self).await?.into_iter().map(task).collect()
    }

    /// How many of an agent's cases of a period each request type has.
    pub async fn type_counts(
        &self,
        agent: &str,
        period: Range<DateTime<Utc>>,
    ) -> Result<BTreeMap<String, i64>> {
        let select = query(
            "SELECT y.type_id, COUNT(*) FROM cases c JOIN case_types y ON y.case_id = c.id
             WHERE c.agent = $1 AND occurred_at >= $2 AND occurred_at < $3 AND y.type_id IS NOT NULL GROUP BY 1",
        );
        Ok(select.bind(agent).bind(period.start).bind(period.end).all(self).await?.into_iter().collect())
    }

    /// The times and versions of an agent's last cases before `until`, newest first.
    pub async fn latest_versions(
        &self,
        agent: &str,
        until: DateTime<Utc>,
        limit: i64,
    ) -> Result<Vec<(DateTime<Utc>, BTreeMap<String, String>)>> {
        let select = query(
            "SELECT occurred_at, versions FROM cases WHERE agent = $1 AND occurred_at < $2
             ORDER BY occurred_at DESC, id LIMIT $3",
        );
        let rows: Vec<(i64, String)> = select.bind(agent).bind(until).bind(limit).all(self).await?;
        rows.iter().map(|(at, versions)| Ok((time(*at)?, from_json(versions, "case")?))).collect()
    }

    /// The failures and the successes of one request type in a period.
    pub async fn type_traffic(
        &self,
        agent: &str,
        type_id: &str,
        period: Range<DateTime<Utc>>,
    ) -> Result<[Traffic; 2]> {
        let select = query(
            "SELECT c.kind = 'success', SUM(1.0 / c.chance), SUM(1.0 / c.chance / c.chance)
             FROM sampled_cases c JOIN case_types y ON y.case_id = c.id
             WHERE c.agent = $1 AND y.type_id = $2 AND occurred_at >= $3 AND occurred_at < $4 GROUP BY 1",
        );
        let mut traffic = [Traffic::default(); 2];
        let select = select.bind(agent).bind(type_id).bind(period.start).bind(period.end);
        for (is_success, weight, variance) in select.all::<(bool, f64, f64)>(self).await? {
            traffic[usize::from(is_success)] = Traffic { weight, variance };
        }
        Ok(traffic)
    }

    /// Makes these the open proposals, except for any that a person has decided already.
    pub async fn replace_proposals(&self, proposals: &[Proposal]) -> Result<()> {
        let mut transaction = self.begin().await?;
        transaction.lock("proposals").await?;
        query("DELETE FROM proposals WHERE accepted IS NULL").run(&mut transaction).await?;
        let row = |p: &Proposal| [(&p.key).into(), p.task_id.clone().into(), to_json(p).into()];
        let (insert, rows) =
            ("INSERT INTO proposals (key, task_id, body)", proposals.iter().map(row).collect());
        transaction.insert::<(), 3>(insert, rows, "ON CONFLICT DO NOTHING").await?;
        transaction.commit().await
    }

    /// Those that nobody has decided, by kind.
    pub async fn proposals(&self) -> Result<Vec<Proposal>> {
        let rows: Vec<(String,)> =
            query("SELECT body FROM proposals WHERE accepted IS NULL").all(self).await?;
        let mut proposals: Vec<Proposal> =
            rows.iter().map(|row| from_json(&row.0, "proposal")).collect::<Result<_>>()?;
        proposals.sort_by(|a, b| (a.kind, &a.key).cmp(&(b.kind, &b.key)));
        Ok(proposals)
    }

    /// Only records the decision. `pawl_suite::health::accept` carries it out.
    pub async fn decide_proposal(&self, key: &str, accepted: bool, who: &str) -> Result<()> {
        let update = query(
            "UPDATE proposals SET accepted = $1, decided_by = $2, decided_at = $3 WHERE key = $4 AND accepted IS NULL",
        );
        let decided = update.bind(accepted).bind(who).bind(Utc::now()).bind(key).run(self).await?;
        if decided == 0 {
            return Err(Error::NotFound("open proposal"));
        }
        self.audit([Deed::new(
            who,
            if accepted { Act::AcceptedProposal } else { Act::DeclinedProposal },
            key,
        )])
        .await
    }
}

impl TaskRun {
    pub fn graded(&self) -> i64 {
        self.passed + self.wrong + self.after_unknown_read
    }
}

#[cfg(feature = "testing")]
impl Store {
    /// Gives a case a request type without the embedding model.
    pub async fn set_case_type_for_test(&self, case_id: &str, type_id: &str) {
        let insert = query(
            "INSERT INTO case_types (case_id, agent, draw, type_id, standing)
             SELECT id, agent, 0, $2, 'settled' FROM cases WHERE id = $1",
        );
        assert_eq!(insert.bind(case_id).bind(type_id).run(self).await.unwrap(), 1);
    }
}
