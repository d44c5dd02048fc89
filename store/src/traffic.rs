//! What findings read beside cases: traffic counts, the types of approved tasks, and how far the data reaches.

use std::collections::BTreeMap;
use std::ops::Range;

use chrono::{DateTime, NaiveDate, Utc};
use pawl_redact::Ledger;
use pawl_schemas::report::TrafficCount;

use crate::query::{query, time};
use crate::{Error, Result, Store};

#[derive(Debug, Clone, PartialEq, Eq, sqlx::FromRow)]
pub struct ApprovedTask {
    pub case_id: String,
    pub type_id: String,
}

impl Store {
    /// Each count replaces the stored one of its day and request type; `counts` has at most one of each.
    pub async fn save_traffic(&self, agent: &str, counts: Vec<TrafficCount>) -> Result<()> {
        let mut rows = Vec::new();
        for TrafficCount { request_type, day, requests } in counts {
            // Under the keys that they have in an event, so that they are redacted alike and still match.
            let names = BTreeMap::from([
                ("agent".to_owned(), agent.to_owned()),
                ("request_type".to_owned(), request_type),
            ]);
            let names = self.redactor().redact("", &mut Ledger::default(), names)?;
            let [agent, request_type] = ["agent", "request_type"].map(|key| &names[key]);
            rows.push([agent.into(), day.to_string().into(), request_type.into(), requests.into()]);
        }
        let mut transaction = self.begin().await?;
        transaction.lock("traffic").await?;
        let insert = "INSERT INTO traffic_counts (agent, day, request_type, requests)";
        let replace = "ON CONFLICT (agent, day, request_type) DO UPDATE SET requests = excluded.requests";
        transaction.insert::<(), 4>(insert, rows, replace).await?;
        transaction.commit().await
    }

    pub async fn traffic(&self, agent: &str, days: Range<NaiveDate>) -> Result<Vec<TrafficCount>> {
        let select = query(
            "SELECT request_type, day, requests FROM traffic_counts WHERE agent = $1 AND day >= $2 AND day < $3",
        );
        let rows =
            select.bind(agent).bind(days.start.to_string()).bind(days.end.to_string()).all(self).await?;
        let count = |(request_type, day, requests): (String, String, f64)| {
            Ok(TrafficCount { request_type, day: day.parse().map_err(|_| Error::Corrupt("day"))?, requests })
        };
        let mut counts = rows.into_iter().map(count).collect::<Result<Vec<_>>>()?;
        // The engines order text differently.
        counts.sort_by(|a, b| (a.day, &a.request_type).cmp(&(b.day, &b.request_type)));
        Ok(counts)
    }

    /// The agent's failure tasks that have an approved version, in either suite, and whose case has a type.
    pub async fn approved_task_types(&self, agent: &str) -> Result<Vec<ApprovedTask>> {
        let select = query(
            "SELECT t.case_id, c.type_id FROM tasks t JOIN case_types c ON c.case_id = t.case_id
             WHERE t.agent = $1 AND t.role = 'failure' AND t.approved_version IS NOT NULL AND c.type_id IS NOT NULL",
        );
        select.bind(agent).all(self).await
    }

    /// The time of the agent's last case in `period`.
    pub async fn last_case_in(
        &self,
        agent: &str,
        period: Range<DateTime<Utc>>,
    ) -> Result<Option<DateTime<Utc>>> {
        let select = query(
            "SELECT MAX(occurred_at) FROM cases WHERE agent = $1 AND occurred_at >= $2 AND occurred_at < $3",
        );
        let (last,): (Option<i64>,) =
            select.bind(agent).bind(period.start).bind(period.end).one(self).await?;
        last.map(time).transpose()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::TestDatabase;

    crate::on_both_engines! {
        async fn a_count_replaces_that_of_its_own_agent_day_and_type(db: TestDatabase) {
            let day = |day| NaiveDate::from_ymd_opt(2026, 11, day).unwrap();
            let count = |name: &str, on, requests| TrafficCount { request_type: name.into(), day: day(on), requests };
            db.save_traffic("alice", vec![count("refund", 2, 5.0), count("refund", 3, 6.0), count("refund", 4, 1.0)])
                .await
                .unwrap();
            db.save_traffic("b", vec![count("refund", 2, 9.0)]).await.unwrap();
            let period = || day(2).and_time(Default::default()).and_utc()..day(9).and_time(Default::default()).and_utc();
            let stamp = db.data_stamp(period()).await.unwrap();
            db.save_traffic("alice", vec![count("refund", 2, 7.0)]).await.unwrap();
            assert_ne!(db.data_stamp(period()).await.unwrap(), stamp, "the week is due for another check");
            let stored = db.traffic("alice", day(2)..day(4)).await.unwrap();
            assert_eq!(stored, [count("refund", 2, 7.0), count("refund", 3, 6.0)]);
        }
    }
}
