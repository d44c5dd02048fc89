//! A seeded mutation fuzzer over the samples, through splitting, reading and assembly. It is not coverage-guided.
//!
//! Nothing may panic, no cause or note may quote the input, and the order of the records must not matter.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};

use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use super::envelope::Schemas;
use super::testing::{case, formats, log, span};
use super::{Formats, Record};
use crate::files;
use crate::record::Body;

const AVRO: &str = r#"{"type": "record", "name": "E", "fields": [{"name": "id", "type": "string"},
    {"name": "occurred_at", "type": "long"}, {"name": "input", "type": ["null", "bytes", "E"]},
    {"name": "tools", "type": {"type": "array", "items": "null"}}, {"name": "state", "type": {"type": "map", "values": "E"}}]}"#;
const SPLINTERS: [&str; 20] = [
    "\"",
    "\\",
    "{",
    "}",
    "[",
    "]",
    ",",
    ";",
    "\n",
    "\r",
    "\0",
    "\\ud83d",
    "é",
    "😀",
    "NaN",
    "1e999",
    "-",
    ":",
    "99999999999999999999",
    "Mirela",
];

fn seeds() -> Vec<Vec<u8>> {
    let samples = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/samples")).unwrap();
    let mut seeds: Vec<_> = samples.map(|entry| std::fs::read(entry.unwrap().path()).unwrap()).collect();
    let forms: Value = serde_json::from_str(include_str!("../../samples/transcripts.json")).unwrap();
    let line = |record: Record| {
        if let Body::Bytes(bytes) = record.body { [bytes, b"\n".into()].concat() } else { unreachable!() }
    };
    for mut form in forms.as_object().unwrap().values().cloned() {
        let traced =
            json!({"gen_ai.operation.name": "chat", "input.value": form, "output.value": form["output"]});
        let tool = json!({"gen_ai.tool.name": "book", "input.value": "{'day': 3}", "output.value": "Mirela"});
        let flat = json!({"llm.input_messages.0.message.role": "user", "llm.input_messages.0.message.content": "Mirela"});
        let logged = log(1, 30, 31, "gen_ai.user.message", json!({"content": "Mirela"}));
        seeds.push(
            [span(1, 0..5, traced), span(1, 6..9, tool), span(2, 20..25, flat), logged].map(line).concat(),
        );
        (form["id"], form["occurred_at"]) = (json!("a"), json!("Tue, 24 Nov 2026 9:14:00.5 PM GMT+01:00"));
        seeds.push(json!({"specversion": "1.0", "type": "x.failed", "data": form}).to_string().into());
    }
    seeds.push(b"\0\0\0\0\x01\x02a\xb0\xe3\xaa\xb0\x0d\x02\x0cMirela\x04\0\0".into());
    seeds.sort();
    seeds
}

fn mutate_bytes(bytes: &mut Vec<u8>, random: &mut SmallRng) {
    let at = random.random_range(0..=bytes.len());
    let end = (at + random.random_range(0..40)).min(bytes.len());
    match random.random_range(0..6) {
        0 => _ = bytes.drain(at..end),
        1 => bytes.truncate(at),
        2 => _ = bytes.splice(at..at, bytes[at..end].repeat(random.random_range(1..9))),
        3 => _ = bytes.splice(at..at, SPLINTERS[random.random_range(0..SPLINTERS.len())].bytes()),
        _ => bytes
            .get_mut(at)
            .into_iter()
            .for_each(|byte| *byte = byte.wrapping_add([1, 255, random.random()][at % 3])),
    }
}

/// Changes one value somewhere inside, so that the input gets past the JSON parser.
fn mutate_value(value: &mut Value, random: &mut SmallRng) {
    let goes_deeper = random.random_ratio(15, 16);
    match value {
        Value::Array(items) if goes_deeper && !items.is_empty() => {
            let [one, other] = [0; 2].map(|_| random.random_range(0..items.len()));
            match random.random_range(0..16) {
                0 => items.insert(other, items[one].clone()),
                1 => _ = items.remove(one),
                _ => mutate_value(&mut items[one], random),
            }
        }
        Value::Object(fields) if goes_deeper && !fields.is_empty() => {
            let index = random.random_range(0..fields.len());
            mutate_value(fields.values_mut().nth(index).unwrap(), random);
        }
        Value::String(text) if goes_deeper && random.random() => {
            *text = String::from_utf8_lossy(&mutated(text.as_bytes(), random)).into()
        }
        _ => {
            let others = json!([null, [], {}, "", "Mirela", true, -1, 1e300, u64::MAX, [value], {"content": value}, value.to_string()]);
            *value = others[random.random_range(0..12)].clone();
        }
    }
}

fn mutated(input: &[u8], random: &mut SmallRng) -> Vec<u8> {
    let values: Result<Vec<Value>, _> = serde_json::Deserializer::from_slice(input).into_iter().collect();
    match values {
        Ok(mut values) if !values.is_empty() && random.random_ratio(4, 5) => {
            let index = random.random_range(0..values.len());
            mutate_value(&mut values[index], random);
            values.iter().map(Value::to_string).collect::<Vec<_>>().join("\n").into()
        }
        _ => {
            let mut bytes = input.to_vec();
            mutate_bytes(&mut bytes, random);
            bytes
        }
    }
}

/// Gives whether anything was accepted.
fn check(input: &[u8], formats: &Formats, schemas: &Schemas) -> bool {
    let mut records = Vec::new();
    let _ = files::read_any(input, formats, |_, record| {
        records.push(record);
        ControlFlow::Continue(())
    });
    let is_accepted = |record: &Record| {
        let (items, notes) = formats.read(record, schemas);
        for said in items.iter().filter_map(|item| item.as_ref().err()).chain(&notes) {
            assert!(!said.to_lowercase().contains("mirela"), "it quotes the record: {said}");
        }
        !items.is_empty() && items.iter().all(Result::is_ok)
    };
    let whole = is_accepted(&Record::new(input));
    records.retain(is_accepted);
    let forwards = case(formats, records.clone()).ok();
    assert_eq!(forwards, case(formats, records.into_iter().rev()).ok(), "the order of arrival shows");
    whole || forwards.is_some()
}

fn fuzz(seed: u64, rounds: usize) {
    let fields = json!({"id": "chat.ref", "occurred_at": "chat.opened", "messages": "turns", "role": "by", "text": "said"});
    let audit = json!({"id": "case", "occurred_at": "at", "action": "op", "arguments": "params"});
    let formats = formats(json!({
        "kind": "failure", "time_zone": "America/Santiago", "roles": {"c": "user", "b": "assistant", "h": "staff"},
        "mappings": [{"fields": fields}, {"fields": audit, "undoes": {"cancel_pickup": "book_pickup"}}],
        "traces": {"rules": [{"on": "attribute", "name": "*.id", "equals": ["x"], "kind": "failure"}]},
    }));
    let (seeds, schemas) = (seeds(), Schemas::with_avro(1, AVRO));
    let mut random = SmallRng::seed_from_u64(seed);
    let mut accepted = 0;
    for round in 0..rounds {
        let changes = 0..random.random_range(1..5);
        let input = changes.fold(seeds[round % seeds.len()].clone(), |input, _| mutated(&input, &mut random));
        match catch_unwind(AssertUnwindSafe(|| check(&input, &formats, &schemas))) {
            Ok(was_accepted) => accepted += usize::from(was_accepted),
            Err(_) => panic!("round {round} failed on: {}", input.escape_ascii()),
        }
    }
    assert!(accepted > rounds / 4 && accepted < rounds, "{accepted} of {rounds} were accepted");
}

#[test]
fn damaged_input_is_read_or_rejected_without_a_panic_or_a_quotation() {
    fuzz(1, 1_500);
}

#[test]
#[ignore = "takes minutes"]
fn a_long_run_finds_nothing() {
    fuzz(2, 50_000);
}
