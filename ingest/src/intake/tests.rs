use pawl_schemas::{Case, Judgement, Kind};
use pawl_store::testing::TestDatabase;
use serde_json::{Value, json};

use super::Outcome::{Duplicate, Erased, Rejected, Stored, Updated};
use super::*;

async fn send(store: &Store, events: &[&Value]) -> Vec<Outcome> {
    let records = events.iter().map(|event| Ok(event.to_string().into_bytes())).collect();
    ingest(store, records, Defaults::default()).await.unwrap()
}

fn conversation(id: &str) -> Value {
    json!({
        "id": id, "occurred_at": "2026-11-20T10:00:00Z", "kind": "success", "sample_rate": 0.05,
        "versions": {"prompt": "v17"},
        "messages": [
            {"role": "user", "content": "Please move the delivery for the Quillfeather flat."},
            {"role": "assistant", "content": "Moved."},
        ],
    })
}

fn rework(id: &str) -> Value {
    json!({
        "id": id, "occurred_at": "2026-11-24T09:00:00Z", "kind": "rework", "subject_id": format!("owner-of-{id}"),
        "versions": {"prompt": "v18"}, "personal_values": ["Quillfeather"], "resolution": {"note": "Nothing was moved."},
    })
}

fn confirmation(id: &str) -> Value {
    json!({
        "id": id, "occurred_at": "2026-11-25T09:00:00Z", "kind": "rework", "confirmed": true,
        "resolution": {"actions": []},
    })
}

async fn case(store: &Store, id: &str) -> Case {
    store.case(id).await.unwrap().unwrap()
}

pawl_store::on_both_engines! {
    async fn a_bad_record_costs_only_itself(db: TestDatabase) {
        let (first, bad) = (conversation("a"), json!({"id": "b"}));
        let outcomes = send(&db, &[&first, &bad, &first, &rework("a"), &conversation("c")]).await;
        assert_eq!(outcomes, [Stored, Rejected("missing field `occurred_at`".into()), Duplicate, Updated, Stored]);
        assert_eq!(db.case_counts().await.unwrap().cases, 2);
    }

    async fn sending_again_changes_nothing(db: TestDatabase) {
        let events = [&conversation("a"), &rework("a")];
        send(&db, &events).await;
        let before = case(&db, "a").await;

        let mut reordered = conversation("a");
        reordered.sort_all_objects();
        assert_eq!(send(&db, &[events[1], events[0], &reordered]).await, [Duplicate, Duplicate, Duplicate]);
        assert_eq!(case(&db, "a").await, before);
    }

    async fn a_later_rework_completes_its_case(db: TestDatabase) {
        for event in [conversation("a"), rework("a"), confirmation("a")] {
            send(&db, &[&event]).await;
        }
        let Case { event, failed_at, judgement, .. } = case(&db, "a").await;
        assert_eq!((event.kind, event.sample_rate(), judgement), (Kind::Rework, 1.0, Judgement::Confirmed));
        assert_eq!(event.occurred_at.to_rfc3339(), "2026-11-20T10:00:00+00:00");
        assert_eq!(failed_at.unwrap().to_rfc3339(), "2026-11-24T09:00:00+00:00");
        assert_eq!(event.versions["prompt"], "v17");
        let resolution = event.resolution.as_ref().unwrap();
        assert_eq!((resolution.note.as_deref(), &resolution.actions), (Some("Nothing was moved."), &Some(vec![])));
        let stored = serde_json::to_string(&event).unwrap();
        assert!(!stored.contains("Quillfeather") && !stored.contains("owner-of"), "{stored}");
    }

    async fn racing_writers_lose_no_event(db: TestDatabase) {
        let writers = [conversation, rework, confirmation].map(|event| {
            let store = db.store.clone();
            let events: Vec<_> = (0..150).map(|i| event(&format!("case-{i}"))).collect();
            tokio::spawn(async move { send(&store, &events.iter().collect::<Vec<_>>()).await })
        });
        let mut counts = Counts::default();
        for writer in writers {
            writer.await.unwrap().iter().for_each(|outcome| counts.add(outcome));
        }
        assert_eq!(counts, Counts { stored: 150, updated: 300, ..Counts::default() });
        for case in db.cases_after("").await.unwrap() {
            assert!(case.event.confirmed && case.event.subject_id.is_some() && case.event.messages.len() == 2);
        }
    }

    async fn an_erased_subject_stays_out(db: TestDatabase) {
        send(&db, &[&conversation("a"), &rework("a"), &conversation("b"), &conversation("c")]).await;
        assert_eq!(db.erase_subject("owner-of-a").await.unwrap(), ["a"]);
        assert!(db.erase_subject("owner-of-b").await.unwrap().is_empty());

        // The first names no subject; the second is the first to say whose case "b" is.
        assert_eq!(send(&db, &[&conversation("a"), &rework("b"), &rework("c")]).await, [Erased, Erased, Updated]);
        assert_eq!(send(&db, &[&conversation("b")]).await, [Erased]);
        assert_eq!(db.case_counts().await.unwrap().cases, 1);
    }
}

mod any_order {
    use pawl_store::testing::redactor;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn event() -> impl Strategy<Value = Value> {
        let kind = prop::sample::select(vec!["success", "failure", "escalation", "rework"]);
        let word = || prop::option::of(prop::sample::select(vec!["red", "green", "blue"]));
        (kind, 0..3_i64, 0..3_usize, word(), word(), word(), any::<bool>()).prop_map(
            |(kind, day, length, reason, note, prompt, confirmed)| {
                json!({
                    "id": "a", "occurred_at": 1_795_000_000 + day * 86_400, "kind": kind, "reason": reason,
                    "messages": vec![json!({"role": "user", "content": reason}); length], "confirmed": confirmed,
                    "resolution": {"note": note}, "versions": {"prompt": prompt}, "sample_rate": note.map(|n| 1.0 / n.len() as f64),
                })
            },
        )
    }

    #[test]
    fn of_arrival_gives_the_same_case() {
        let redactor = redactor();
        let merged = |events: &[Value]| {
            let mut ledger = pawl_redact::Ledger::default();
            let history = events.iter().fold(None, |history, event| {
                let raw = decode(event.to_string().as_bytes(), Defaults::default()).unwrap();
                Some(redactor.add_event(history, &mut ledger, event.to_string(), raw).unwrap().into_inner())
            });
            history.unwrap().merged()
        };
        let orders =
            prop::collection::vec(event(), 2..6).prop_flat_map(|e| (Just(e.clone()), Just(e).prop_shuffle()));
        let config = Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
        proptest!(config, |((events, shuffled) in orders)| prop_assert_eq!(merged(&events), merged(&shuffled)));
    }
}
