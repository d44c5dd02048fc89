use std::ops::ControlFlow;

use pawl_schemas::{Event, Kind};
use serde_json::{Value, json};

use crate::files::{self, Place};
use crate::formats::testing::{case, events, formats, script};
use crate::{Record, Settings};

fn rows(settings: &Value, table: impl AsRef<[u8]>) -> Vec<(Place, Record)> {
    let mut rows = Vec::new();
    let take = |place, record| {
        rows.push((place, record));
        ControlFlow::Continue(())
    };
    files::read_any(table.as_ref(), &formats(settings.clone()), take).unwrap();
    rows
}

fn ticket(settings: Value, table: impl AsRef<[u8]>) -> Result<Event, String> {
    case(&formats(settings.clone()), rows(&settings, table).into_iter().map(|(_, record)| record))
}

#[test]
fn a_table_gives_the_same_case_however_it_was_saved() {
    let clean = "id,occurred_at,kind,input,output,sample_rate\n7,2026-11-24T09:14:00Z,rework,\"Café; now,\nplease\",No,0.5\n";
    let spreadsheet = "\u{feff}sep=;\r\nTickets, November;;\r\n;;\r\nTicket ID;Created At (UTC);OUTCOME;Question;Answer;Sample Rate;\r\n\r\n\
                       =\"7\";24.11.2026 09:14; Reworked;\"Café; now,\r\nplease\";No;0,5;\r\n;;;;;;\r\n";
    let tabs = "Date\tTime\tID\tKind\tInput\tOutput\tsampleRate\r11/24/2026\t9:14 AM\t7.0\tREWORK\t\"Café; now,\rplease\"\tNo\t50%";
    let utf16: Vec<u8> = spreadsheet.encode_utf16().flat_map(u16::to_be_bytes).collect();
    let expected = ticket(json!({}), clean).unwrap();
    assert_eq!(script(&expected.messages), ["user: Café; now,\nplease", "assistant: No"]);
    for saved in [spreadsheet.as_bytes(), tabs.as_bytes(), &utf16, clean.repeat(2).as_bytes()] {
        assert_eq!(ticket(json!({}), saved).as_ref(), Ok(&expected));
    }

    let western = encoding_rs::WINDOWS_1252.encode(clean).0;
    assert!(ticket(json!({}), &western).unwrap_err().contains("--encoding"));
    assert_eq!(ticket(json!({"encoding": "windows-1252"}), &western), Ok(expected));
}

#[test]
fn a_bad_row_gets_its_own_line_and_costs_only_itself() {
    let table = "id,time,kind,input\r\n\r\n1,1795511640,rework,\"a\r\nb\"\r\n2,1795511640,rework,a,b\r\n\r\n3,,rework,c\r\n\
                 1.2E+17,1795511640,rework,d\r\n4,1795511640,rework,\"never closed\r\n5,1795511640,rework,e\r\n";
    let outcome = |(place, record): (Place, Record)| {
        (place.number(), events(&formats(json!({})), &record).remove(0).err())
    };
    let outcomes: Vec<_> = rows(&json!({}), table).into_iter().map(outcome).collect();
    let expected = [
        (3, ""),
        (5, "more cells"),
        (7, "missing field `occurred_at`"),
        (8, "lost digits"),
        (9, "never closed"),
    ];
    assert_eq!(outcomes.len(), expected.len());
    for ((line, cause), (expected_line, words)) in outcomes.into_iter().zip(expected) {
        assert!(
            line == expected_line
                && cause.as_ref().map_or(words.is_empty(), |c| !words.is_empty() && c.contains(words)),
            "{line} {cause:?}"
        );
    }
}

#[test]
fn a_table_that_cannot_be_read_is_refused_once_with_the_cause() {
    for (table, words) in [
        (&b"who,what\nAnn,fridge\nBo,oven\n"[..], "ingest.mappings"),
        (b"id,time,kind,personal_value\n1,1795511640,rework,Ann\n", "misspelling of `personal_values`"),
        (b"PK\x03\x04", "save it as CSV"),
    ] {
        assert_eq!(rows(&json!({}), table).len(), 1);
        assert!(ticket(json!({}), table).unwrap_err().contains(words));
    }
}

#[test]
fn rows_of_messages_make_a_transcript_and_the_staffs_continuation() {
    let table = "ID,Ticket ID,Created,Author type,Body,Outcome\n\
                 ,7,2026-11-24 09:14,Customer,yes,\n,7,2026-11-24 09:14,Bot,Really?,\n,7,2026-11-24 09:14,Customer,yes,\n\
                 ,7,2026-11-24 09:14,Customer,yes,\n,7,2026-11-24 09:31,Customer,Thanks,escalated\n\
                 ,7,2026-11-24 09:30,Agent,Booked it.,\n,7,2026-11-24 09:32,Internal note,Bot looped.,\n";
    assert!(ticket(json!({}), table).unwrap_err().contains("--roles"));
    let event = ticket(json!({"roles": {"agent": "staff"}}), table).unwrap();
    assert_eq!((event.id.as_str(), event.kind), ("7", Kind::Escalation));
    assert_eq!(script(&event.messages), ["user: yes", "assistant: Really?", "user: yes"]);
    let resolution = event.resolution.unwrap();
    assert_eq!(script(&resolution.messages), ["assistant: Booked it.", "user: Thanks"]);
    assert_eq!(resolution.note.as_deref(), Some("Bot looped."));
}

#[test]
fn a_teams_own_json_is_read_through_its_mapping() {
    let settings = json!({"mappings": [{
        "when": {"type": ["chat.closed"]},
        "fields": {
            "id": "chat.ref", "occurred_at": "chat.opened", "kind": "end", "versions.model": "meta.llm",
            "messages": "turns", "role": "by", "text": "said.0", "personal_values": ["people.name", "people.phone"],
        },
        "constants": {"agent": "rentals"},
        "values": {"kind": {"sent to team": "escalation", "*": "success"}, "role": {"c": "user", "b": "assistant", "h": "staff"}},
    }]});
    let record = |kind: &str| {
        let turns = json!([{"by": "C", "said": ["Hi"]}, {"by": "B", "said": ["Wait"]}, {"by": "H", "said": ["Done"]}]);
        let record = json!({
            "type": kind, "chat": {"ref": 12, "opened": 1_795_511_640_000_i64}, "end": "SENT_TO_TEAM", "turns": turns,
            "meta": r#"{"llm": "m-1"}"#, "people": [{"name": "Ann Lee", "phone": "N/A"}, {"name": "Bo"}], "state": "open",
        });
        events(&formats(settings.clone()), &Record::new(record.to_string()))
    };
    assert!(record("chat.opened").is_empty());
    let event = record("chat.closed").remove(0).unwrap();
    assert_eq!(
        (event.id.as_str(), event.kind, event.agent(), &event.state),
        ("12", Kind::Escalation, "rentals", &None)
    );
    assert_eq!(
        (event.versions["model"].as_str(), &event.personal_values[..]),
        ("m-1", &["Ann Lee", "Bo"].map(String::from)[..])
    );
    assert_eq!(script(&event.messages), ["user: Hi", "assistant: Wait"]);
    assert_eq!(script(&event.resolution.unwrap().messages), ["assistant: Done"]);

    let misspelt = serde_json::from_value::<Settings>(json!({"mappings": [{"fields": {"ocurred_at": "t"}}]}));
    assert!(misspelt.err().unwrap().to_string().contains("no field `ocurred_at`"));
}

#[test]
fn an_audit_log_adds_to_and_undoes_the_agents_writes() {
    let formats = formats(json!({"mappings": [{
        "topics": ["audit"],
        "fields": {"id": "case", "occurred_at": "at", "action": "op", "arguments": "params"},
        "undoes": {"cancel_pickup": "book_pickup"},
    }]}));
    let call = |id: &str, name: &str, arguments: Value, result: &str| {
        [
            json!({"role": "assistant", "tool_calls": [{"id": id, "function": {"name": name, "arguments": arguments}}]}),
            json!({"role": "tool", "tool_call_id": id, "content": result}),
        ]
    };
    let messages = [
        call("a", "get_contract", json!({"contract": 1}), "{}"),
        call("b", "book_pickup", json!({"contract": 1, "day": "Mon"}), "ok"),
        call("c", "book_pickup", json!({"contract": 2, "day": "Mon"}), "ok"),
        call("d", "refund", json!({"amount": 5}), "Error: not allowed"),
    ];
    let conversation = Record::new(
        json!({"id": "a", "occurred_at": 1_795_511_640, "kind": "success", "messages": messages.concat()})
            .to_string(),
    );
    let entry = |at: i64, op: &str, params: Value| {
        Record::new(json!({"case": "a", "at": 1_795_600_000 + at, "op": op, "params": params}).to_string())
            .with_topic("audit")
    };
    let undo = entry(1, "cancel_pickup", json!({"contract": "1", "why": "wrong day"}));
    let redo = entry(2, "book_pickup", json!({"contract": 1, "day": "Tue"}));
    let right = json!([
        {"name": "book_pickup", "arguments": {"contract": 2, "day": "Mon"}},
        {"name": "book_pickup", "arguments": {"contract": 1, "day": "Tue"}},
    ]);
    for order in [[&conversation, &undo, &redo], [&redo, &undo, &conversation]] {
        let event = case(&formats, order.map(Record::clone)).unwrap();
        assert_eq!((event.kind, event.occurred_at.timestamp()), (Kind::Rework, 1_795_511_640));
        assert_eq!(json!(event.resolution.unwrap().actions), right);
    }
    let unmatched =
        case(&formats, [conversation, entry(1, "cancel_pickup", json!({"contract": 9}))]).unwrap();
    assert_eq!(unmatched.resolution.unwrap().actions, None);
}
