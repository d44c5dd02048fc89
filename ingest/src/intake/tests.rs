use pawl_schemas::{Case, Judgement, Kind};
use pawl_store::testing::TestDatabase;
use serde_json::{Value, json};

use super::*;
use crate::formats::testing::{self, log, script, span, trace_id};

async fn take(store: &Store, records: Vec<Record>) -> Receipt {
    Intake::new(store.clone(), &Settings::default()).ingest(records).await.unwrap()
}

async fn send(store: &Store, events: &[&Value]) -> Counts {
    take(store, events.iter().map(|event| Record::new(event.to_string())).collect()).await.counts
}

/// Two turns in two traces. Only each run, which ends last, names the conversation; the verdict names only a
/// response; and the name in the first request is known to be one only from the second turn's tool.
fn spans() -> Vec<Record> {
    let chat = |input: Value, reply: &str, response: &str| {
        json!({"gen_ai.operation.name": "chat", "gen_ai.response.id": response,
               "gen_ai.input.messages": input.to_string(), "gen_ai.output.messages": reply})
    };
    let first = json!([{"role": "user", "content": "it is for quillfeather, q.f@postbox-mail.com"}]);
    let second = json!([first[0], {"role": "assistant", "content": "Which day?"}, {"role": "user", "content": "Friday"}]);
    let tool =
        json!({"gen_ai.tool.name": "book", "gen_ai.tool.call.result": r#"{"last_name": "Quillfeather"}"#});
    let verdict = json!({"gen_ai.evaluation.name": "task", "gen_ai.evaluation.score.label": "fail", "gen_ai.response.id": "r2"});
    vec![
        span(1, 1..5, chat(first, "Which day?", "r1")),
        span(1, 0..9, json!({"gen_ai.operation.name": "invoke_agent", "gen_ai.conversation.id": "chat"})),
        span(2, 21..22, tool),
        span(2, 23..25, chat(second, "It is booked.", "r2")),
        span(2, 20..29, json!({"gen_ai.conversation.id": "chat", "user.id": "owner"})),
        log(0, 0, 99, "gen_ai.evaluation.result", verdict),
    ]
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

async fn assert_is_the_conversation(store: &Store) {
    let [Case { event, .. }] = &store.cases_after("").await.unwrap()[..] else { panic!("not one case") };
    assert_eq!((event.id.as_str(), event.kind), ("chat", Kind::Failure));
    let said = script(&event.messages);
    let name = serde_json::from_str::<Value>(&event.messages[4].text()).unwrap()["last_name"].take();
    let name = name.as_str().unwrap();
    let rest = [
        "assistant: Which day?",
        "user: Friday",
        "call book {}",
        &format!(r#"book: {{"last_name":"{name}"}}"#),
        "assistant: It is booked.",
    ];
    assert_eq!(said[1..], rest);
    assert!(
        said[0].to_lowercase().starts_with(&format!("user: it is for {}, ", name.to_lowercase())),
        "{said:?}"
    );
    let record = store.case_records(vec!["chat".into()]).await.unwrap().remove("chat").unwrap();
    let stored = json!(record.history).to_string().to_lowercase();
    assert!(!stored.contains("quillfeather") && !stored.contains("q.f@"), "{stored}");
}

#[tokio::test]
async fn calls_that_repeat_the_conversation_are_redacted_alike_together_and_apart() {
    let said = [
        "hello, this is about quillfeather",
        "What is your date of birth?",
        "3 May 1984",
        "And your name?",
        "ottoline quillfeather",
        "Thank you, Ottoline.",
        "mail q.f@postbox-mail.com",
        "Done.",
    ];
    let message = |at: usize| json!({"role": if at.is_multiple_of(2) { "user" } else { "assistant" }, "content": said[at]});
    let call = |reply: usize| {
        let input = Value::from_iter((0..reply).map(message)).to_string();
        let attributes = json!({"gen_ai.input.messages": input, "gen_ai.output.messages": said[reply]});
        span(1, reply as u64..reply as u64 + 1, attributes)
    };
    let (calls, db) = ([1, 3, 5, 7].map(call), TestDatabase::sqlite().await);
    take(&db, calls.to_vec()).await;
    let stored = db.case_records(vec![trace_id(1)]).await.unwrap().remove(&trace_id(1)).unwrap().history;
    let text = serde_json::to_string(&stored).unwrap().to_lowercase();
    assert_eq!(
        ["quillfeather", "ottoline", "3 may", "q.f@"].iter().find(|value| text.contains(*value)),
        None
    );

    let folder = tempfile::tempdir().unwrap();
    let location = pawl_store::Location::Sqlite(folder.path().join("apart.db"));
    let apart = Store::open(&location, db.redactor().clone()).await.unwrap();
    for call in calls {
        take(&apart, vec![call]).await;
    }
    let together = stored.merged();
    assert_eq!(together.messages.len(), said.len());
    assert_eq!(case(&apart, &trace_id(1)).await.event, together);
}

#[tokio::test]
async fn spans_make_the_same_case_in_any_order_of_arrival() {
    for order in
        [[0, 1, 2, 3, 4, 5], [5, 4, 3, 2, 1, 0], [5, 3, 0, 2, 1, 4], [2, 4, 0, 5, 1, 3], [3, 5, 2, 0, 4, 1]]
    {
        for batch_size in [1, 2, 6] {
            let db = TestDatabase::sqlite().await;
            for batch in order.map(|index| spans().remove(index)).chunks(batch_size) {
                take(&db, batch.into()).await;
            }
            assert_is_the_conversation(&db).await;
        }
    }
}

pawl_store::on_both_engines! {
    async fn a_bad_record_costs_only_itself(db: TestDatabase) {
        let (first, bad) = (conversation("a"), json!({"id": "b"}));
        let records = [&first, &bad, &first, &json!([rework("a"), bad, conversation("c"), 7])];
        let receipt = take(&db, records.map(|record| Record::new(record.to_string())).into()).await;
        assert_eq!(receipt.counts, Counts { stored: 2, updated: 1, duplicate: 1, rejected: 3, ..Counts::default() });
        let causes: Vec<_> = receipt.rejections.iter().map(|rejection| (rejection.record, rejection.cause.as_str())).collect();
        let missing = "missing field `occurred_at`";
        assert_eq!(causes, [(1, missing), (3, &format!("item 2: {missing} (and 1 more in this record)"))]);
        assert!(receipt.replacements.values().sum::<u64>() > 0);
        assert_eq!(db.case_counts().await.unwrap().cases, 2);
    }

    async fn sending_again_changes_nothing(db: TestDatabase) {
        let events = [&conversation("a"), &rework("a")];
        send(&db, &events).await;
        let before = case(&db, "a").await;

        let mut reordered = conversation("a");
        reordered.sort_all_objects();
        assert_eq!(send(&db, &[events[1], events[0], &reordered]).await.duplicate, 3);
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
            counts += writer.await.unwrap();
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
        let counts = send(&db, &[&conversation("a"), &rework("b"), &rework("c")]).await;
        assert_eq!(counts, Counts { erased: 2, updated: 1, ..Counts::default() });
        assert_eq!(send(&db, &[&conversation("b")]).await.erased, 1);
        assert_eq!(db.case_counts().await.unwrap().cases, 1);
    }

    async fn spans_that_race_in_from_everywhere_make_one_case(db: TestDatabase) {
        let writers: Vec<_> = spans().into_iter().map(|record| {
            let store = db.store.clone();
            tokio::spawn(async move { take(&store, vec![record]).await })
        }).collect();
        for writer in writers {
            assert!(writer.await.unwrap().rejections.is_empty());
        }
        assert_is_the_conversation(&db).await;
        assert_eq!(take(&db, spans()).await.counts.duplicate, 6);
    }

    async fn an_erased_conversation_stays_out_under_all_its_names(db: TestDatabase) {
        take(&db, spans()).await;
        db.erase_subject("owner").await.unwrap();
        let mut late = rework(&trace_id(2));
        late["subject_id"] = Value::Null;
        for record in spans().into_iter().chain([Record::new(late.to_string())]) {
            assert_eq!(take(&db, vec![record]).await.counts.erased, 1);
        }
        // A new trace is stored until it turns out to be theirs.
        take(&db, vec![span(3, 41..42, json!({"gen_ai.tool.name": "book"}))]).await;
        take(&db, vec![span(3, 40..49, json!({"gen_ai.conversation.id": "chat"}))]).await;
        assert_eq!(db.case_counts().await.unwrap().cases, 0);
    }

    async fn a_web_request_counts_only_around_an_agents_work(db: TestDatabase) {
        let request = |trace| span(trace, 0..9, json!({"http.route": "/chat", "user.id": "owner"}));
        take(&db, vec![span(1, 1..2, json!({"gen_ai.tool.name": "book"}))]).await;
        let counts = take(&db, vec![request(1), request(2), span(1, 3..4, json!({"db.system": "redis"}))]).await.counts;
        assert_eq!(counts, Counts { updated: 1, skipped: 2, ..Counts::default() });
        assert_eq!(db.case_counts().await.unwrap().cases, 1);
        assert!(case(&db, &trace_id(1)).await.event.subject_id.is_some());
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
        let (redactor, formats) = (redactor(), testing::formats(json!({})));
        let merged = |events: &[Value]| {
            let mut ledger = pawl_redact::Ledger::default();
            let history = events.iter().fold(None, |history, event| {
                let raw = testing::events(&formats, &Record::new(event.to_string())).remove(0).unwrap();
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
