//! Users' own rules.

use pawl_redact::{Key, Kind, Redactor, Settings};
use serde_json::json;

use crate::{Stored, redact, redactor_with, said};

#[test]
fn patterns_key_rules_and_the_deny_list_add_values() {
    let redactor = redactor_with(json!({
        "patterns": [{"name": "member", "regex": r"MBR-(?<value>\d{5})", "kind": "id_number"}],
        "keys": [{"key": "pet_name"}, {"key": "diagnosis", "kind": "secret"}],
        "deny": ["Project Bluebird"],
    }));
    let (text, spans) = redactor.redact_text("case", "MBR-48213 is in PROJECT-bluebird").unwrap();
    assert!(text.starts_with("MBR-") && !text.contains("48213") && !text.contains("bluebird"), "{}", *text);
    assert_eq!((spans[0].start, spans[0].kind, spans[0].rule.as_str()), (4, Kind::IdNumber, "member"));

    let mut fields = said("biscuit is ill");
    fields["state"] = json!({"petName": "Biscuit", "diagnosis": {"codes": ["mange", 12]}});
    let stored = Stored::of(&redactor, &[fields]);
    stored.assert_lacks(&["biscuit", "mange"]);
    assert_eq!(stored.event().state.unwrap()["diagnosis"], json!({"codes": ["[SECRET]", 0]}));
}

#[test]
fn the_allow_list_keeps_a_value_but_not_what_contains_it() {
    let redactor = redactor_with(json!({"allow": ["help@acme.com", "Acme", "020 7123 4567", "Maria"]}));
    let kept = "Hi, I am Maria. Write to HELP@acme.com or call 02071234567.";
    assert_eq!(redact(&redactor, kept), kept);
    assert!(!redact(&redactor, "ann@acme.com").contains("ann"));

    let mut fields = said(kept);
    fields["personal_values"] = json!(["maria"]);
    Stored::of(&redactor, &[fields]).assert_lacks(&["maria"]);
}

#[test]
fn a_rule_that_cannot_work_is_refused_by_name() {
    for (settings, named) in [
        (json!({"patterns": [{"name": "broken", "regex": "(a"}]}), "`broken`"),
        (json!({"patterns": [{"name": "anything", "regex": "a*"}]}), "`anything`"),
        (json!({"deny": ["fine", "--"]}), "deny[1]"),
        (json!({"keys": [{"key": ""}]}), "keys[0]"),
    ] {
        let settings: Settings = serde_json::from_value(settings).unwrap();
        let error = Redactor::new(Key::generate(), &settings).err().unwrap().to_string();
        assert!(error.contains(named), "{error}");
    }
}
