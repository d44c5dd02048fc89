//! The worker on real databases, with the real model.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc;

use chrono::{DateTime, TimeDelta, Utc};
use pawl_models::embedding::Settings;
use pawl_models::language::{self, Client};
use pawl_schemas::request_type::{NameSource, Observation};
use pawl_schemas::{Event, Kind, Message, Role};
use pawl_store::Store;
use pawl_store::request_types::Among;
use pawl_store::testing::TestDatabase;
use serde_json::{Value, json};

use super::*;

const AGENT: &str = "default";
const OPENINGS: [&str; 4] = ["", "Quick one: ", "For my flat: ", "As discussed, "];
const TOPICS: [(&str, [&str; 5]); 4] = [
    (
        "leak",
        [
            "the washer is leaking water",
            "water is leaking from the washer onto the floor",
            "there is a leak under the washing machine",
            "my washer leaks during every wash",
            "the washing machine is leaking from its door",
        ],
    ),
    (
        "invoice",
        [
            "send me a copy of last month's invoice",
            "I need the invoice for March",
            "where can I download my invoices?",
            "please email the latest invoice again",
            "could I get an invoice for my payments?",
        ],
    ),
    (
        "login",
        [
            "I forgot my password",
            "how do I reset my password?",
            "my password does not work when I log in",
            "I need a new password to sign in",
            "the password reset link has expired",
        ],
    ),
    (
        "holiday",
        [
            "can I pause the rental while I am on holiday?",
            "pause my rental during the summer holiday",
            "I am away on holiday for two months and want to pause",
            "is a holiday pause possible for my rental?",
            "please put the rental on pause over my holiday",
        ],
    ),
];

fn case(id: &str, text: &str) -> Event {
    let messages = vec![Message::new(Role::User, text), Message::new(Role::Assistant, "One moment.")];
    Event { messages, ..Event::new(id, "2026-11-24T09:14:00Z".parse().unwrap(), Kind::Escalation) }
}

/// Twenty cases, with ids such as `leak-w1-7`.
fn topic(name: &str, round: &str) -> Vec<Event> {
    let (_, wordings) = TOPICS.iter().find(|topic| topic.0 == name).unwrap();
    let texts = OPENINGS.iter().flat_map(|opening| wordings.map(|wording| format!("{opening}{wording}")));
    texts.enumerate().map(|(i, text)| case(&format!("{name}-{round}-{i}"), &text)).collect()
}

async fn add(db: &TestDatabase, topics: &[&str], round: &str) {
    for event in topics.iter().flat_map(|name| topic(name, round)) {
        db.add(event).await;
    }
}

fn worker(store: &Store) -> Worker {
    Worker::new(store.clone(), Settings::default())
}

async fn observations(store: &Store) -> Vec<Observation> {
    let year = |year: &str| format!("{year}-01-01T00:00:00Z").parse::<DateTime<Utc>>().unwrap();
    store.observations(AGENT, year("2026"), year("2027")).await.unwrap()
}

/// The one type of all the cases whose ids begin with `prefix`.
async fn type_of(store: &Store, prefix: &str) -> String {
    let cases = observations(store).await.into_iter().filter(|case| case.case_id.starts_with(prefix));
    let mut types: BTreeSet<_> = cases.map(|case| case.type_id.unwrap()).collect();
    assert_eq!(types.len(), 1, "{prefix}: {types:?}");
    types.pop_first().unwrap()
}

async fn names(store: &Store) -> Vec<(String, String)> {
    store.request_types(AGENT).await.unwrap().types.into_iter().map(|found| (found.id, found.name)).collect()
}

async fn name_of(store: &Store, prefix: &str) -> String {
    let id = type_of(store, prefix).await;
    names(store).await.into_iter().find(|found| found.0 == id).unwrap().1
}

/// A language model that gives each of `answers` in turn, and the requests that it was sent.
fn language_model(answers: &'static [&'static str]) -> (Option<Client>, mpsc::Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = Some(format!("http://{}/v1", listener.local_addr().unwrap()));
    let (sender, requests) = mpsc::channel();
    std::thread::spawn(move || {
        for (answer, stream) in answers.iter().zip(listener.incoming()) {
            let mut reader = BufReader::new(stream.unwrap());
            (&mut reader).lines().find(|line| line.as_ref().unwrap().is_empty());
            let request = serde_json::Deserializer::from_reader(&mut reader).into_iter::<Value>().next();
            sender.send(request.unwrap().unwrap().to_string()).unwrap();
            let body = json!({"choices": [{"message": {"content": answer}}]}).to_string();
            let head = format!("HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {}", body.len());
            write!(reader.get_mut(), "{head}\r\n\r\n{body}").unwrap();
        }
    });
    let settings = language::Settings { url, model: Some("local".into()), ..Default::default() };
    (Client::new(&settings).unwrap(), requests)
}

pawl_store::on_both_engines! {
    async fn a_language_models_names_are_marked_checked_and_kept(db: TestDatabase) {
        let (client, requests) = language_model(&[
            "no JSON at all",
            r#"{"names": ["Named by a model", "Write to ann.orlow@example.com"]}"#,
            r#"{"names": ["Named by a model"]}"#,
        ]);
        let worker = worker(&db).with_language_model(client);
        let mut marked = Vec::new();
        for round in ["w1", "w2", "w3", "w4"] {
            add(&db, &["leak", "invoice"], round).await;
            assert_eq!(worker.catch_up().await.unwrap().published, 1);
            let types = db.request_types(AGENT).await.unwrap().types;
            marked.push(types.iter().filter(|found| matches!(&found.named_by, NameSource::LanguageModel { model, .. } if model == "local")).count());
        }
        assert_eq!(marked, [0, 1, 2, 2]);
        let names: Vec<_> = names(&db).await.into_iter().map(|found| found.1).collect();
        assert_eq!(names, ["Named by a model", "Named by a model (2)"]);
        assert_eq!(requests.try_iter().filter(|request| request.contains("key_phrases")).count(), 3);
    }

    async fn new_demand_beside_a_known_type_gets_its_own_when_a_history_is_loaded_at_once(db: TestDatabase) {
        for week in 1..4 {
            for event in ["leak", "invoice", "login"].iter().flat_map(|name| topic(name, &week.to_string())) {
                db.add(Event { occurred_at: event.occurred_at - TimeDelta::weeks(week), ..event }).await;
            }
        }
        add(&db, &["leak", "invoice", "login"], "now").await;
        for event in topic("leak", "now") {
            let text = event.messages[0].text().replace("washing machine", "fridge").replace("washer", "fridge");
            db.add(case(&format!("fridge-{}", event.id), &text.replace("wash", "night"))).await;
        }
        worker(&db).catch_up().await.unwrap();
        assert_ne!(type_of(&db, "fridge").await, type_of(&db, "leak").await);
    }

    async fn types_keep_their_ids_and_names_when_a_new_one_appears(db: TestDatabase) {
        let worker = worker(&db);
        add(&db, &["leak", "invoice", "login"], "w1").await;
        assert_eq!(worker.catch_up().await.unwrap(), Progress { analysed: 60, published: 1 });
        assert_eq!(worker.catch_up().await.unwrap(), Progress::default());
        let first = names(&db).await;
        assert_eq!(first.len(), 3);

        add(&db, &["leak", "invoice", "login", "holiday"], "w2").await;
        worker.catch_up().await.unwrap();
        let second = names(&db).await;
        assert_eq!((&second[..3], second.len()), (&first[..], 4));
        assert_eq!(db.request_types(AGENT).await.unwrap().version, 2);
        for word in ["leak", "invoice", "login", "holiday"] {
            let name = name_of(&db, word).await;
            assert!(name.contains(&word.replace("login", "password")), "{name}");
        }
    }

    async fn a_streaming_case_is_assigned_without_a_new_version(db: TestDatabase) {
        let worker = worker(&db);
        add(&db, &["leak", "invoice"], "w1").await;
        worker.refresh().await.unwrap();
        db.add(case("leak-late", "Hi! Our washer has a leak.")).await;
        db.add(case("odd", "Who won the football cup in 1998?")).await;
        db.add(case("silent", "")).await;
        assert_eq!(worker.refresh().await.unwrap(), Progress { analysed: 3, published: 0 });
        assert!(name_of(&db, "leak").await.contains("leak"));
        assert_eq!(name_of(&db, "odd").await, "Other requests");
        assert_eq!(name_of(&db, "silent").await, "No request");
    }

    async fn labels_decide_and_unlabelled_cases_join_the_label_that_they_are_like(db: TestDatabase) {
        for (i, event) in topic("leak", "w1").into_iter().enumerate() {
            db.add(Event { request_type: (i % 2 == 0).then(|| "repairs".into()), ..event }).await;
        }
        add(&db, &["invoice"], "w1").await;
        let worker = worker(&db);
        worker.refresh().await.unwrap();
        assert_eq!(name_of(&db, "leak").await, "repairs");

        db.add(Event { request_type: Some("vip".into()), ..case("special", "the washer is leaking water") }).await;
        worker.refresh().await.unwrap();
        assert_eq!(name_of(&db, "special").await, "vip");
        assert_eq!(name_of(&db, "leak").await, "repairs");
        let types = db.request_types(AGENT).await.unwrap().types;
        let labels: Vec<_> = types.iter().map(|found| (found.label.as_deref(), &found.named_by)).collect();
        assert!(labels.contains(&(Some("repairs"), &NameSource::Producer)) && labels.len() == 3);
    }

    async fn each_agent_has_types_of_its_own(db: TestDatabase) {
        add(&db, &["leak", "invoice"], "w1").await;
        for event in topic("leak", "other") {
            db.add(Event { agent: Some("other".into()), ..event }).await;
        }
        assert_eq!(worker(&db).catch_up().await.unwrap().published, 2);
        assert_eq!(observations(&db).await.len(), 40);
        assert_ne!(db.case_type("leak-other-0").await.unwrap().unwrap(), type_of(&db, "leak").await);
        let near = db.nearest_cases("leak-other-0", Among::All, 100).await.unwrap();
        assert!(near.len() == 19 && near.iter().all(|near| near.case_id.contains("other")));
    }

    async fn a_changed_case_is_analysed_again(db: TestDatabase) {
        let worker = worker(&db);
        add(&db, &["leak", "invoice"], "w1").await;
        db.add(Event { kind: Kind::Success, ..case("grows", "Hello") }).await;
        worker.catch_up().await.unwrap();

        let mut fuller = case("grows", "Hello");
        fuller.messages.extend(case("", "Send Quillon the invoice for May").messages);
        db.add(fuller).await;
        assert_eq!(worker.catch_up().await.unwrap().analysed, 1);
        assert_eq!(type_of(&db, "grows").await, type_of(&db, "invoice").await);

        db.add(Event { messages: vec![], personal_values: vec!["Quillon".into()], ..case("grows", "") }).await;
        assert!(db.requests(vec!["grows".into()]).await.unwrap().is_empty());
        worker.catch_up().await.unwrap();
        assert_eq!(db.requests(vec!["grows".into()]).await.unwrap()["grows"], "Send the invoice for May");
    }

    async fn racing_workers_analyse_each_case_once_and_publish_once(db: TestDatabase) {
        add(&db, &["leak", "invoice", "login"], "w1").await;
        let race = |store: Store| tokio::spawn(async move { worker(&store).catch_up().await.unwrap() });
        let mut total = Progress::default();
        for racer in [(); 3].map(|()| race(db.store.clone())) {
            let Progress { analysed, published } = racer.await.unwrap();
            assert!(observations(&db).await.iter().all(|case| case.type_id.is_some()));
            total = Progress { analysed: total.analysed + analysed, published: total.published + published };
        }
        assert_eq!(total, Progress { analysed: 60, published: 1 });
    }

    async fn a_dead_workers_claims_and_lease_do_not_stop_a_report(db: TestDatabase) {
        add(&db, &["leak", "invoice"], "w1").await;
        let hour = std::time::Duration::from_secs(3600);
        assert_eq!(db.claim_unanalysed(Utc::now(), 10, hour).await.unwrap().len(), 10);
        let lease = db.take_lease("request types of default", hour).await.unwrap().unwrap();
        let worker = worker(&db);
        assert_eq!(worker.refresh().await.unwrap(), Progress { analysed: 30, published: 0 });

        assert!(db.renew_lease(&lease, hour / 7200).await.unwrap());
        assert_eq!(worker.catch_up().await.unwrap(), Progress { analysed: 10, published: 1 });
    }

    async fn another_model_embeds_again_keeps_the_types_and_stops_the_old_worker(db: TestDatabase) {
        let old = worker(&db);
        add(&db, &["leak", "invoice", "login"], "w1").await;
        old.catch_up().await.unwrap();
        let (types, before) = (names(&db).await, observations(&db).await);

        let new = Worker::new(db.store.clone(), Settings { model: "all-MiniLM-L6-v2".into(), ..Settings::default() });
        assert_eq!(new.catch_up().await.unwrap().analysed, 60);
        assert_eq!(names(&db).await, types);
        for (before, after) in before.iter().zip(observations(&db).await) {
            assert!(before.type_id == after.type_id && before.embedding != after.embedding);
        }
        db.add(case("leak-late", "Our washer has a leak.")).await;
        assert!(matches!(old.refresh().await, Err(Error::ModelReplaced)));
        new.refresh().await.unwrap();
        assert!(name_of(&db, "leak").await.contains("leak"));

        db.adopt_embedding_model("a third").await.unwrap();
        assert!(observations(&db).await.is_empty(), "vectors of an earlier model are never given out");
    }

    async fn a_missing_model_is_an_error_that_loses_nothing(db: TestDatabase) {
        let missing = Settings { folder: Some("no/such/folder".into()), ..Settings::default() };
        let broken = Worker::new(db.store.clone(), missing);
        assert_eq!(broken.refresh().await.unwrap(), Progress::default());
        db.add(case("only", "the washer is leaking water")).await;
        assert!(matches!(broken.catch_up().await, Err(Error::Embedding(_))));
        assert_eq!(worker(&db).catch_up().await.unwrap().analysed, 1);
        assert_eq!(name_of(&db, "only").await, "Other requests");
    }

    async fn erased_cases_leave_the_examples_and_the_names(db: TestDatabase) {
        let worker = worker(&db);
        add(&db, &["leak", "invoice", "login"], "w1").await;
        worker.catch_up().await.unwrap();
        let ids = |name| topic(name, "w1").into_iter().map(|event| event.id).collect::<Vec<_>>();
        db.erase_cases(ids("leak")).await.unwrap();
        let catalogue = db.catalogue(AGENT).await.unwrap();
        assert!(catalogue.types.iter().flat_map(|entry| &entry.examples).all(|id| !id.starts_with("leak")));

        assert_eq!(worker.refresh().await.unwrap().published, 1);
        assert!(db.catalogue(AGENT).await.unwrap().types.iter().all(|entry| !entry.name.contains("leak")));

        db.erase_cases([ids("invoice"), ids("login")].concat()).await.unwrap();
        worker.refresh().await.unwrap();
        assert!(db.catalogue(AGENT).await.unwrap().types.iter().all(|entry| entry.named_by == NameSource::Pawl));
        assert_eq!(worker.refresh().await.unwrap(), Progress::default());
    }

    async fn the_nearest_success_is_of_the_same_type(db: TestDatabase) {
        add(&db, &["leak", "invoice"], "w1").await;
        for (id, text) in [("fixed", "the washer is leaking a lot of water"), ("sent", "I need the invoice for June")] {
            db.add(Event { kind: Kind::Success, ..case(id, text) }).await;
        }
        assert!(db.nearest_cases("leak-w1-0", Among::Successes, 5).await.unwrap().is_empty());
        worker(&db).catch_up().await.unwrap();
        let near = db.nearest_cases("leak-w1-0", Among::Successes, 5).await.unwrap();
        assert_eq!(near.iter().map(|near| (&*near.case_id, near.same_type)).collect::<Vec<_>>(), [("fixed", true), ("sent", false)]);
        assert!(near[0].similarity > 0.8 && near[1].similarity < 0.5);
    }

    async fn requests_that_are_all_the_same_make_one_type(db: TestDatabase) {
        for i in 0..30 {
            db.add(case(&format!("button-{i}"), "Track my parcel")).await;
        }
        worker(&db).catch_up().await.unwrap();
        assert_eq!(name_of(&db, "button").await, "track my parcel");
    }
}
