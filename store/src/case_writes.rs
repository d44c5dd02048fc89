//! Writing cases.
//!
//! Redaction is the slow part, so no lock is held during it: a writer reads a case, redacts, and writes back
//! on condition that the revision has not moved. Whoever loses that race starts again.

use std::collections::{BTreeSet, HashMap, HashSet};

use chrono::Utc;
use pawl_redact::{Ledger, Redacted};
use pawl_schemas::CaseHistory;

use crate::erasure::{CASES_LOCK, buried};
use crate::query::{Param, Target, Transaction, from_json, query, to_json};
use crate::{Result, Store, sampling};

/// A case as it is kept, for changing.
pub struct CaseRecord {
    pub history: CaseHistory,
    pub ledger: Ledger,
    base: Base,
}

impl CaseRecord {
    pub fn base(&self) -> Base {
        self.base
    }
}

/// The stored state that a write was made from.
#[derive(Debug, Clone, Copy)]
pub struct Base {
    revision: i64,
    ledger: blake3::Hash,
}

/// A case ready to be written. Making one does the serialising, so that it can be done in parallel.
pub struct CaseWrite {
    id: String,
    summary: [Param; 16],
    history: [Param; 3],
    /// Distinct. The first is in the summary.
    subjects: Vec<String>,
    /// Set when the case has learnt a value that its drafts may still hold.
    grown_ledger: Option<Ledger>,
}

impl CaseWrite {
    /// `base` is `None` for a case that was not stored when it was read.
    pub fn new(history: Redacted<CaseHistory>, ledger: Ledger, base: Option<Base>) -> Self {
        let id = history.id().to_owned();
        let ledger_text = to_json(&ledger);
        let has_learnt = base.is_some_and(|base| base.ledger != blake3::hash(ledger_text.as_bytes()));
        let history_row = [(&id).into(), ledger_text.into(), to_json(&history).into()];
        let subjects: BTreeSet<_> = history.events().filter_map(|event| event.subject_id.clone()).collect();
        let subjects = Vec::from_iter(subjects);
        let failed_at = history.failed_at();
        let event = history.into_inner().merged();
        let summary = [
            (&id).into(),
            base.map_or(1, |base| base.revision + 1).into(),
            event.agent().into(),
            <&str>::from(event.kind).into(),
            event.occurred_at.into(),
            failed_at.into(),
            Utc::now().into(),
            event.sample_rate().into(),
            (!event.messages.is_empty()).into(),
            subjects.first().into(),
            event.request_type.into(),
            to_json(&event.versions).into(),
            to_json(&event.segments).into(),
            (event.confirmed && event.kind.is_failure()).into(),
            sampling::week_start(event.occurred_at).into(),
            sampling::draw(&id).into(),
        ];
        let grown_ledger = has_learnt.then_some(ledger);
        Self { id, summary, history: history_row, subjects, grown_ledger }
    }
}

impl Store {
    /// Those of `ids` that are stored.
    pub async fn case_records(&self, ids: Vec<String>) -> Result<HashMap<String, CaseRecord>> {
        records(self, ids).await
    }

    /// Writes distinct cases in one transaction. Gives the ids of those that it left out because they were
    /// changed or erased since they were read.
    pub async fn write_cases(&self, writes: Vec<CaseWrite>) -> Result<HashSet<String>> {
        if writes.is_empty() {
            return Ok(HashSet::new());
        }
        let mut transaction = self.begin().await?;
        transaction.share_lock(CASES_LOCK).await?;
        let refused = self.write_cases_in(&mut transaction, writes).await?;
        transaction.commit().await?;
        Ok(refused)
    }

    /// The caller holds [`CASES_LOCK`].
    pub(crate) async fn write_cases_in(
        &self,
        transaction: &mut Transaction,
        mut writes: Vec<CaseWrite>,
    ) -> Result<HashSet<String>> {
        // Two writers that lock rows in the same order cannot deadlock.
        writes.sort_by(|a, b| a.id.cmp(&b.id));
        let mut refused: HashSet<String> = writes.iter().map(|write| write.id.clone()).collect();
        let marks =
            |write: &CaseWrite| [write.subjects.clone(), vec![self.case_tombstone(&write.id)]].concat();

        let erased = buried(&mut *transaction, writes.iter().flat_map(marks).collect()).await?;
        if !erased.is_empty() {
            writes.retain(|write| !marks(write).iter().any(|mark| erased.contains(mark)));
        }

        let (summaries, rest): (Vec<_>, Vec<_>) =
            writes.into_iter().map(|w| (w.summary, (w.id, w.history, w.subjects, w.grown_ledger))).unzip();
        for (written,) in transaction.insert::<(String,), _>(INSERT_CASES, summaries, UNLESS_CHANGED).await? {
            refused.remove(&written);
        }

        let (mut ids, mut histories, mut links) = (Vec::new(), Vec::new(), Vec::new());
        for (id, history, subjects, grown_ledger) in
            rest.into_iter().filter(|rest| !refused.contains(&rest.0))
        {
            histories.push(history);
            links.extend(subjects.into_iter().skip(1).map(|subject| [subject.into(), (&id).into()]));
            if let Some(ledger) = grown_ledger {
                self.rescan_derived(transaction, &id, ledger).await?;
            }
            ids.push(id);
        }
        let replace =
            "ON CONFLICT (case_id) DO UPDATE SET ledger = excluded.ledger, history = excluded.history";
        transaction
            .insert::<(), _>("INSERT INTO case_histories (case_id, ledger, history)", histories, replace)
            .await?;
        transaction
            .insert::<(), _>(
                "INSERT INTO further_subjects (subject, case_id)",
                links,
                "ON CONFLICT DO NOTHING",
            )
            .await?;
        sampling::admit(transaction, ids).await?;
        Ok(refused)
    }
}

pub(crate) async fn records<'a>(
    on: impl Into<Target<'a>>,
    ids: Vec<String>,
) -> Result<HashMap<String, CaseRecord>> {
    let select = query(
        "SELECT c.id, c.revision, h.history, h.ledger
             FROM cases c JOIN case_histories h ON h.case_id = c.id WHERE c.id = ANY($1)",
    );
    let rows: Vec<(String, i64, String, String)> = select.bind(ids).all(on).await?;
    rows.into_iter()
        .map(|(id, revision, history, ledger)| {
            let base = Base { revision, ledger: blake3::hash(ledger.as_bytes()) };
            let (history, ledger) = (from_json(&history, "case")?, from_json(&ledger, "ledger")?);
            Ok((id, CaseRecord { history, ledger, base }))
        })
        .collect()
}

const INSERT_CASES: &str = "
    INSERT INTO cases (id, revision, agent, kind, occurred_at, failed_at, stored_at, sample_rate,
                       has_transcript, subject, request_type, versions, segments, confirmed, sample_week, draw)";

const UNLESS_CHANGED: &str = "
    ON CONFLICT (id) DO UPDATE SET
        revision = excluded.revision, agent = excluded.agent, kind = excluded.kind,
        occurred_at = excluded.occurred_at, failed_at = excluded.failed_at, sample_rate = excluded.sample_rate,
        has_transcript = excluded.has_transcript, subject = excluded.subject, request_type = excluded.request_type,
        versions = excluded.versions, segments = excluded.segments, confirmed = excluded.confirmed,
        sample_week = excluded.sample_week, expired = cases.expired AND NOT excluded.has_transcript
    WHERE cases.revision = excluded.revision - 1
    RETURNING id";

#[cfg(test)]
mod tests {
    use pawl_schemas::{Event, Judgement, Kind, Message, Role};

    use super::*;
    use crate::testing::TestDatabase;

    fn event(id: &str, kind: Kind) -> Event {
        let messages = vec![Message::new(Role::User, "The fridge hums\0loudly.")];
        Event { messages, ..Event::new(id, "2026-11-24T09:14:00Z".parse().unwrap(), kind) }
    }

    fn write(store: &Store, event: Event, base: Option<Base>) -> CaseWrite {
        let mut ledger = Ledger::default();
        let history = store.redactor().add_event(None, &mut ledger, "f".into(), event).unwrap();
        CaseWrite::new(history, ledger, base)
    }

    crate::on_both_engines! {
        async fn a_stale_write_is_refused_and_the_rest_is_kept(db: TestDatabase) {
            db.add(event("a", Kind::Success)).await;
            let base = db.case_records(vec!["a".into()]).await.unwrap()["a"].base();
            db.add(Event { confirmed: true, ..event("a", Kind::Rework) }).await;

            for stale in [None, Some(base)] {
                let id = format!("new-{}", stale.is_some());
                let writes = vec![write(&db, event("a", Kind::Failure), stale), write(&db, event(&id, Kind::Failure), None)];
                assert_eq!(db.write_cases(writes).await.unwrap(), HashSet::from(["a".to_owned()]));
                assert!(db.case(&id).await.unwrap().is_some());
            }
            let case = db.case("a").await.unwrap().unwrap();
            assert_eq!((case.event.kind, case.judgement, case.revision), (Kind::Rework, Judgement::Confirmed, 2));
        }

        async fn pages_give_every_case_once_in_byte_order(db: TestDatabase) {
            let mut ids: Vec<_> = (0..600).map(|i| format!("{}-{i}", ["a", "B", "单"][i % 3])).collect();
            let writes = ids.iter().map(|id| write(&db, event(id, Kind::Failure), None)).collect();
            assert!(db.write_cases(writes).await.unwrap().is_empty());

            let mut read: Vec<String> = Vec::new();
            loop {
                let page = db.cases_after(read.last().map_or("", String::as_str)).await.unwrap();
                if page.is_empty() {
                    break;
                }
                assert_eq!(page[0].event.messages[0].text(), "The fridge hums\0loudly.");
                read.extend(page.into_iter().map(|case| case.event.id));
            }
            ids.sort();
            assert_eq!(read, ids);
        }

        async fn agents_are_listed_with_their_spans(db: TestDatabase) {
            assert!(db.agents().await.unwrap().is_empty());
            db.add(event("a", Kind::Success)).await;
            db.add(Event { agent: Some("billing".into()), messages: vec![], ..event("b", Kind::Rework) }).await;

            assert_eq!(db.agents().await.unwrap(), ["billing", "default"]);
            let time = event("a", Kind::Success).occurred_at;
            assert_eq!(db.case_span("billing").await.unwrap(), Some((time, time)));
            assert_eq!(db.case_span("other").await.unwrap(), None);
            let counts = db.case_counts().await.unwrap();
            assert_eq!((counts.cases, counts.failures, counts.without_transcript), (2, 1, 1));
        }
    }
}
