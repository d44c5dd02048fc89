use pawl_schemas::{Event, Message};

use super::*;
use crate::testing::TestDatabase;

fn event(id: &str, day: u32, kind: Kind, messages: Vec<Message>) -> Event {
    Event { messages, ..Event::new(id, format!("2026-11-{day:02}T09:00:00Z").parse().unwrap(), kind) }
}

/// Adds a case as the analysis leaves it.
async fn add(db: &TestDatabase, event: Event, type_id: &str, mode: Option<&str>) {
    let (id, request) =
        (event.id.clone(), event.messages.iter().find(|m| m.role == Role::User).unwrap().text().into_owned());
    db.add(event).await;
    let insert = query(
        "INSERT INTO case_requests (case_id, request, model, vector, mode) VALUES ($1, $2, 'm', $3, $4)",
    );
    insert.bind(&id).bind(request).bind(vec![0u8]).bind(mode).run(&db.store).await.unwrap();
    let insert = query(
        "INSERT INTO case_types (case_id, agent, draw, type_id, standing) VALUES ($1, 'default', 0, $2, 'settled')",
    );
    insert.bind(&id).bind(type_id).run(&db.store).await.unwrap();
}

async fn fill(db: &TestDatabase) {
    let asks = |text: &str| {
        vec![Message::new(Role::System, "You may give refunds."), Message::new(Role::User, text)]
    };
    let mut with_result = asks("我的冰箱不制冷了");
    with_result.push(Message::result("c", r#"{"order": "R-1107"}"#));
    add(db, event("c-1", 2, Kind::Rework, asks("A 100% Refund for the fridge")), "t1", Some("gave_up")).await;
    add(db, event("c-2", 10, Kind::Escalation, with_result), "t2", None).await;
    add(db, event("c-3", 10, Kind::Success, asks("The fridge is 1005 days old")), "t1", None).await;
    let sampled = Event {
        sample_rate: Some(0.5),
        confirmed: true,
        ..event("c-4", 17, Kind::Failure, asks("Ölwechsel nötig"))
    };
    add(db, sampled, "t1", Some("gave_up")).await;
}

async fn found(db: &TestDatabase, filter: serde_json::Value) -> String {
    let mut filter: CaseFilter = serde_json::from_value(filter).unwrap();
    let mut ids = Vec::new();
    loop {
        let page = db.search_cases(&filter, 1).await.unwrap();
        ids.extend(page.cases.into_iter().map(|case| case.id));
        filter.after = page.next;
        if filter.after.is_none() {
            return ids.join(" ");
        }
    }
}

crate::on_both_engines! {
    async fn each_filter_gives_its_cases_once_newest_first(db: TestDatabase) {
        use serde_json::json;
        fill(&db).await;
        for (filter, expected) in [
            (json!({}), "c-4 c-2 c-1"),
            (json!({"kind": "all"}), "c-4 c-3 c-2 c-1"),
            (json!({"kind": "success"}), "c-3"),
            (json!({"judgement": "confirmed"}), "c-4"),
            (json!({"agent": "other"}), ""),
            (json!({"request_type": "t1"}), "c-4 c-1"),
            (json!({"mode": "gave_up", "to": "2026-11-02"}), "c-1"),
            (json!({"from": "2026-11-10", "to": "2026-11-16"}), "c-2"),
            (json!({"q": " c-3 "}), "c-3"),
            (json!({"q": "FRIDGE refund", "kind": "all"}), "c-1"),
            (json!({"q": "100%", "kind": "all"}), "c-1"),
            (json!({"q": "冰箱"}), "c-2"),
            (json!({"q": "ölwechsel"}), "c-4"),
            (json!({"q": "r-1107"}), ""),
            (json!({"q": "\"r-1107\"", "everywhere": true}), "c-2"),
            (json!({"q": "refund", "everywhere": true}), "c-1"),
            (json!({"q": "fridge", "everywhere": true, "kind": "all"}), "c-3 c-1"),
        ] {
            assert_eq!(found(&db, filter.clone()).await, expected, "{filter}");
        }
    }

    async fn a_types_trend_weighs_samples_and_keeps_empty_weeks(db: TestDatabase) {
        fill(&db).await;
        let trend = db.type_trend("default", "t1").await.unwrap();
        let weeks: Vec<_> = trend.failures.iter().map(|(week, failures)| format!("{week} {failures}")).collect();
        assert_eq!(weeks, ["2026-W45 1", "2026-W46 0", "2026-W47 2"]);
        assert_eq!(trend.modes, [("gave_up".into(), 2)]);
    }
}
