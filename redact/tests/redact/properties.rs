//! Seeded property tests.

use std::collections::HashSet;
use std::sync::mpsc;
use std::time::Duration;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::{Stored, redact, redactor, said, sentences};

fn seeded(cases: u32) -> ProptestConfig {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |more| more.parse().unwrap());
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// A value, and the key that gives it away.
fn personal_value() -> impl Strategy<Value = (&'static str, String)> {
    prop_oneof![
        ("[QXZ][aeiou][kvz][aeiou][qxz][a-z]{2,4}").prop_map(|name| ("last_name", name)),
        ("[李王张][翾珺燚][骉鑫淼]").prop_map(|name| ("full_name", name)),
        ("[a-z]{4,8}\\.[a-z]{4,8}@[a-z]{4,8}\\.org").prop_map(|email| ("email", email)),
        ("[2-7][0-9]{2} [2-4][0-9]{2} [0-9]{4}").prop_map(|phone| ("phone", phone)),
        ("4[0-9]{15}").prop_map(|card| ("card_number", card)),
        ("[A-Z]{2}[0-9]{7}").prop_map(|id| ("passport_number", id)),
        ("[a-z]{3}[0-9]{3}[A-Z]{4}").prop_map(|password| ("password", password)),
    ]
}

/// Ways to write a value that a reader sees through.
const DISGUISES: [fn(&str) -> String; 9] = [
    str::to_owned,
    str::to_uppercase,
    str::to_lowercase,
    |value| value.replace(' ', ""),
    |value| value.replace(' ', "-"),
    |value| value.encode_utf16().map(|unit| format!("\\u{unit:04x}")).collect(),
    |value| value.bytes().map(|byte| format!("%{byte:02X}")).collect(),
    |value| value.chars().flat_map(|c| [c, '\u{200b}']).collect(),
    |value| {
        value
            .chars()
            .map(|c| if c.is_ascii_graphic() { char::from_u32(c as u32 + 0xfee0).unwrap() } else { c })
            .collect()
    },
];

/// Events that hold a string, and where it is in the stored case.
const POSITIONS: [fn(&str) -> Value; 10] = [
    |text| said(&format!("well, {text}, as I said")),
    |text| said(&format!("请看{text}好吗")),
    |text| said(&format!("확인{text}입니다")),
    |text| json!({"reason": text}),
    |text| json!({"source_url": format!("https://desk.example.com/find?q={text}&page=2")}),
    |text| json!({"state": {text: [1]}}),
    |text| json!({"resolution": {"must_tell": [text], "actions": [{"name": "note", "arguments": {"a": {"b": text}}}]}}),
    |text| json!({"messages": [{"role": "assistant", "content": null, "refusal": text}]}),
    |text| json!({"messages": [{"role": "tool", "content": json!({"body": json!({"x": [text]}).to_string()}).to_string()}]}),
    |text| json!({"messages": [{"role": "system", "content": [{"type": "text", "text": format!("Today you help {text} today.")}]}]}),
];

/// Bits of the sample sentences, shuffled, with the characters that parsers trip on.
fn jumble() -> impl Strategy<Value = String> {
    let texts: Vec<String> = sentences::marked().map(|(text, _)| text).collect();
    let cut = (select(texts), 0..60_usize, 1..50_usize);
    let piece = cut.prop_map(|(text, skip, take)| text.chars().skip(skip).take(take).collect());
    let awkward = "[\"\\\\\n\t :,.@%&#+/'{}\\[\\]()=_0-9a-zA-Zİßǆ\u{301}\u{200b}０一王김-]{0,4}";
    prop::collection::vec(prop_oneof![3 => piece, 2 => awkward, 1 => "\\PC{0,3}"], 0..8)
        .prop_map(|pieces| pieces.concat())
}

fn any_json() -> impl Strategy<Value = Value> {
    let telling =
        select(vec!["name", "first_name", "phone", "password", "pin", "dob", "address", "zip", "ssn", "x"]);
    let key = prop_oneof![4 => telling.prop_map(String::from), 1 => jumble()].boxed();
    let leaf = prop_oneof![3 => jumble().prop_map(Value::from), 1 => (0..10_i64.pow(12)).prop_map(Value::from), 1 => (-1e9..1e9).prop_map(Value::from)];
    leaf.prop_recursive(3, 12, 4, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((key.clone(), inner.clone()), 0..4).prop_map(Value::from_iter),
            inner.prop_map(|value| json!([value]).to_string().into()),
        ]
    })
}

/// The value with every string and number blanked, and with JSON in strings parsed.
fn skeleton(value: &Value) -> Value {
    match value {
        Value::String(text) => serde_json::from_str(text)
            .ok()
            .filter(Value::is_array)
            .map_or("".into(), |inner| skeleton(&inner)),
        Value::Number(_) => 0.into(),
        Value::Array(items) => items.iter().map(skeleton).collect(),
        Value::Object(fields) => fields.values().map(skeleton).collect(),
        other => other.clone(),
    }
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn a_planted_value_survives_in_no_position_or_encoding(
        (key, value) in personal_value(),
        disguise in select(&DISGUISES[..]),
        position in select(&POSITIONS[..]),
        is_declared: bool,
        is_known_first: bool,
    ) {
        let disguised = disguise(&value);
        let source = match is_declared {
            true => json!({"personal_values": [value]}),
            false => json!({"resolution": {"state": {key: value}}}),
        };
        let mut events = [source, position(&disguised)];
        events.rotate_left(usize::from(!is_known_first));
        let everything = Stored::of(&redactor(), &events).everything().replace('\\', "");
        for spelling in [value, disguised] {
            prop_assert!(!everything.contains(&spelling.to_lowercase().replace('\\', "")), "{}", everything);
        }
    }

    #[test]
    fn json_stays_json_of_the_same_shape(value in any_json()) {
        let value = json!([value]);
        let redactor = redactor();
        let as_value = Stored::of(&redactor, &[json!({"state": value})]).event().state.unwrap();
        prop_assert_eq!(skeleton(&as_value), skeleton(&value));
        let as_text = redact(&redactor, &format!("{value:#}"));
        prop_assert!(serde_json::from_str::<Value>(&as_text).is_ok(), "{}", as_text);
    }

    #[test]
    fn only_the_spans_of_a_text_change(text in jumble()) {
        let (redacted, spans) = redactor().redact_text("case", &text).unwrap();
        let letters: Vec<char> = text.chars().collect();
        let (mut rest, mut kept_from) = (redacted.as_str(), 0);
        for (start, end) in spans.iter().map(|span| (span.start, span.end)).chain([(letters.len(), 0)]) {
            let kept = String::from_iter(&letters[kept_from..start]);
            prop_assert!(rest.contains(&kept), "{} became {}", text, *redacted);
            (rest, kept_from) = (&rest[rest.find(&kept).unwrap() + kept.len()..], end);
        }
    }

    #[test]
    fn a_rescan_of_a_stored_case_changes_nothing(text in jumble()) {
        let redactor = redactor();
        let stored = Stored::of(&redactor, &[said(&text)]);
        let mut ledger = stored.ledger.clone();
        let again = redactor.rescan("case-1", &mut ledger, stored.event()).unwrap();
        prop_assert_eq!(again.messages[0].text(), stored.text(0));
        prop_assert_eq!(ledger, stored.ledger);
    }

    #[test]
    fn stand_ins_differ_from_each_other_and_from_every_original(
        pins in prop::collection::hash_set(1000..1400_u32, 1..120),
        case in "[a-z]{6}",
    ) {
        let originals: Vec<String> = pins.iter().map(u32::to_string).collect();
        let state: Vec<Value> = originals.iter().map(|zip| json!({"zip": zip})).collect();
        let stored = Stored::of(&redactor(), &[json!({"id": case, "state": state})]).event().state.unwrap();
        let stand_ins: HashSet<&str> = stored.as_array().unwrap().iter().map(|item| item["zip"].as_str().unwrap()).collect();
        prop_assert_eq!(stand_ins.len(), originals.len());
        prop_assert!(originals.iter().all(|original| !stand_ins.contains(original.as_str())));
    }
}

/// Runs that never end, openings that never close, and a new value at every step.
const HOSTILE: [&str; 16] = [
    "1 ",
    "a1",
    "a.",
    "a@",
    "\\",
    "[",
    "王",
    "김 ",
    "Ann ",
    "password ",
    "1 A St ",
    "x://",
    "-----BEGIN PRIVATE KEY-----",
    "1-",
    "u#@b.co ",
    "tel 41#0# ",
];

#[test]
fn time_is_linear_on_8_mib_of_hostile_text() {
    const STRETCH: usize = (8 << 20) / HOSTILE.len();
    let stretch = |pattern: &str| {
        (0..STRETCH / pattern.len()).map(|step| pattern.replace('#', &step.to_string())).collect::<String>()
    };
    let text = HOSTILE.map(stretch).join("\n") + "\nwrite to last@corp.io";
    let (done, finished) = mpsc::channel();
    std::thread::spawn(move || done.send(redact(&redactor(), &text)));
    // Not a measure of speed: this takes seconds, and a quadratic step would take hours.
    let redacted = finished.recv_timeout(Duration::from_secs(300)).unwrap();
    assert!(!redacted.ends_with("last@corp.io"));
}
