//! `pawl types`.

use serde_json::{Value, json};

use crate::binary::Pawl;

const APPLIANCES: [&str; 4] = ["fridge", "freezer", "small fridge", "big fridge"];
const BILLING: [&str; 3] =
    ["Send me the invoice for {}", "I need a copy of the {} invoice", "Where is my invoice from {}?"];
const MONTHS: [&str; 4] = ["March", "April", "May", "June"];
const LOGIN: [&str; 3] =
    ["I forgot my password for the {}", "Reset my {} password", "My password for the {} fails"];
const PLACES: [&str; 4] = ["app", "website", "portal", "phone app"];
const REPAIR: [&str; 3] =
    ["The {} is broken and warm", "My {} stopped cooling", "Repair the {}, it is not cold"];

/// Twelve cases of each of three sorts, with ids such as `login-w1-3`.
fn week(round: &str) -> Vec<Value> {
    let sorts = [("billing", BILLING, MONTHS), ("login", LOGIN, PLACES), ("repair", REPAIR, APPLIANCES)];
    let cases = sorts.into_iter().flat_map(|(sort, wordings, slots)| {
        let texts =
            wordings.into_iter().flat_map(move |wording| slots.map(|slot| wording.replace("{}", slot)));
        texts.enumerate().map(move |(i, text)| event(&format!("{sort}-{round}-{i}"), &text))
    });
    cases.collect()
}

fn event(id: &str, text: &str) -> Value {
    json!({"id": id, "occurred_at": "2026-11-24T09:14:00Z", "kind": "escalation", "messages": [
        {"role": "user", "content": "Hi"},
        {"role": "assistant", "content": "How can I help?"},
        {"role": "user", "content": text},
    ]})
}

/// Each type's id, name and case ids.
fn types(pawl: &Pawl) -> Vec<(String, String, Vec<String>)> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let listed = pawl.run(&["types", "list", "--format", "json"]).json();
    let with_cases = |listed: &Value| {
        let cases =
            pawl.run(&["types", "cases", &text(&listed["id"]), "--limit", "999", "--format", "json"]).json();
        let cases: Vec<_> = cases.as_array().unwrap().iter().map(|case| text(&case["case_id"])).collect();
        assert_eq!(listed["cases"], cases.len());
        (text(&listed["id"]), text(&listed["name"]), cases)
    };
    listed.as_array().unwrap().iter().map(with_cases).collect()
}

/// The id of the type that has every case of a sort.
#[track_caller]
fn type_of(types: &[(String, String, Vec<String>)], sort: &str) -> String {
    let holders: Vec<_> =
        types.iter().filter(|found| found.2.iter().any(|id| id.starts_with(sort))).collect();
    assert_eq!(holders.len(), 1, "{sort}: {types:?}");
    holders[0].0.clone()
}

#[test]
fn edits_last_through_new_cases_and_a_change_of_model() {
    for pawl in [Pawl::new(), Pawl::on_postgres()] {
        pawl.ingest(&week("w1"));
        let found = types(&pawl);
        let [billing, login, repair] = ["billing", "login", "repair"].map(|sort| type_of(&found, sort));
        assert_eq!(found.len(), 3);

        pawl.run(&["types", "merge", &billing, &login, "--name", "Account <admin>"]).ok();
        pawl.run(&["types", "rename", &repair, "Cold chain"]).ok();
        pawl.run(&["types", "split", &repair, "--like", "repair-w1-1", "repair-w1-5", "repair-w1-9"]).ok();
        let edited = types(&pawl);
        let freezers = edited.iter().find(|found| found.1.contains("freezer")).unwrap().0.clone();

        for (round, model) in [("w2", None), ("w3", Some("all-MiniLM-L6-v2")), ("w4", None)] {
            model.inspect(|model| pawl.configure(&format!("[embedding]\nmodel = '{model}'")));
            pawl.ingest(&week(round));
            let later = types(&pawl);
            let names = |types: &[(String, String, Vec<String>)]| {
                types.iter().map(|found| (found.0.clone(), found.1.clone())).collect::<Vec<_>>()
            };
            assert_eq!(names(&later), names(&edited));
            assert_eq!([type_of(&later, "billing"), type_of(&later, "login")], [&*billing; 2]);
            assert_eq!(type_of(&later, &format!("repair-{round}-5")), freezers);
            assert_eq!(type_of(&later, &format!("repair-{round}-4")), repair);
        }
        assert_eq!([&*edited[0].1, &*edited[1].1], ["Account <admin>", "Cold chain"]);

        pawl.run(&["types", "split", &billing]).ok();
        let parted = types(&pawl);
        assert_ne!(type_of(&parted, "billing"), type_of(&parted, "login"));
    }
}

#[test]
fn merged_labels_stay_merged_and_come_apart_again() {
    let pawl = Pawl::new();
    let labelled = |round| {
        let mut events = week(round);
        events
            .iter_mut()
            .for_each(|event| event["request_type"] = event["id"].as_str().unwrap().split('-').next().into());
        events
    };
    pawl.ingest(&labelled("w1"));
    let found = types(&pawl);
    let [billing, login] = ["billing", "login"].map(|sort| type_of(&found, sort));
    assert!(pawl.run(&["types", "split", &billing]).stderr.contains("request_type"));

    pawl.run(&["types", "merge", &billing, &login]).ok();
    pawl.ingest(&labelled("w2"));
    assert_eq!(type_of(&types(&pawl), "login"), billing);

    pawl.run(&["types", "split", &billing]).ok();
    let mut parted: Vec<_> = types(&pawl).into_iter().map(|found| (found.1, found.2.len())).collect();
    parted.sort();
    assert_eq!(parted, ["billing", "login", "repair"].map(|name| (name.to_owned(), 24)));
}

#[test]
fn an_edit_that_makes_no_sense_is_refused_and_changes_nothing() {
    let pawl = Pawl::new();
    let mut events = week("w1");
    events.extend((0..3).map(|i| event(&format!("parcel-{i}"), "Track my parcel")));
    events.iter_mut().skip(36).for_each(|event| event["agent"] = "shipping".into());
    pawl.ingest(&events);
    let before = types(&pawl);
    let [billing, login, parcel] = ["billing", "login", "parcel"].map(|sort| type_of(&before, sort));
    let taken = &before.iter().find(|found| found.0 == login).unwrap().1;
    for (args, cause) in [
        (vec!["rename", "type-999", "x"], "no request type type-999"),
        (vec!["rename", &billing, " "], "one line"),
        (vec!["rename", &billing, taken], "has that name"),
        (vec!["merge", &billing, &billing], "two different"),
        (vec!["merge", &billing, &login, "type-999"], "no request type type-999"),
        (vec!["merge", &billing, &parcel], "different agents"),
        (vec!["merge", &billing, "type-1"], "no type of their own"),
        (vec!["split", &billing, "--into", "1"], "2 to 20"),
        (vec!["split", &billing, "--like", "login-w1-0"], "not an analysed case of"),
        (vec!["split", &parcel], "too much alike"),
        (vec!["list", "--agent", "nobody"], "no cases of the agent"),
    ] {
        let ran = pawl.run(&[&["types"], &args[..]].concat());
        assert!(ran.code != 0 && ran.stderr.contains(cause), "{args:?}: {}", ran.stderr);
    }
    assert_eq!(types(&pawl), before);
}

#[test]
fn a_model_that_cannot_be_had_is_a_clear_error_and_loses_no_case() {
    let (pawl, empty_cache) = (Pawl::new(), tempfile::tempdir().unwrap());
    pawl.ingest(&week("w1"));
    let mut offline = pawl.command(&["types", "list"]);
    let failed =
        offline.env("XDG_CACHE_HOME", empty_cache.path()).env("HF_HUB_OFFLINE", "1").output().unwrap();
    assert!(!failed.status.success() && String::from_utf8_lossy(&failed.stderr).contains("embedding.folder"));
    assert_eq!(types(&pawl).iter().map(|found| found.2.len()).sum::<usize>(), 36);
}
