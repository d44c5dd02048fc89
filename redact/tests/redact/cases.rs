//! A whole case as the evidence, over several events.

use pawl_redact::{Kind, Ledger};
use pawl_schemas::Message;
use serde_json::{Value, json};

use crate::{Stored, event, redact, redactor, said};

fn profile(result: Value) -> Value {
    json!({"role": "tool", "tool_call_id": "c1", "name": "get_user", "content": result.to_string()})
}

fn conversation() -> Value {
    let arguments = json!({"user_id": "ann_lee_3668", "order_id": "W4471982", "card": "credit_card_4421486"});
    json!({"subject_id": "customer-90417", "messages": [
        {"role": "system", "content": "You are a support agent. Today is 2026-11-24."},
        {"role": "user", "content": "hi its ANN again, customer-90417, i wrote as annlee and L-E-E on 5 April 1990"},
        {"role": "assistant", "content": null, "tool_calls": [
            {"id": "c1", "type": "function", "function": {"name": "get_user", "arguments": arguments.to_string()}}]},
        profile(json!({"first_name": "Ann", "last_name": "Lee", "dob": "1990-04-05", "phone": "+1 415 777 2301",
            "card_number": "4539148803436467", "travelling_with": {"first_name": "Bo", "last_name": "Lee"}})),
        {"role": "assistant", "content": "Ms Lee, I will ring (415) 777-2301 about the card ending in 6467, for $6467."},
    ]})
}

fn parsed(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

#[test]
fn a_value_found_once_is_replaced_in_every_spelling() {
    let stored = Stored::of(&redactor(), &[conversation()]);
    stored.assert_lacks(&[
        "ann",
        "lee",
        "annlee",
        "l-e-e",
        "3668",
        "90417",
        "1990-04-05",
        "5 april",
        "777-2301",
    ]);
}

#[test]
fn parts_agree_with_wholes_and_what_a_task_needs_stays() {
    let stored = Stored::of(&redactor(), &[conversation()]);
    let (user, call) = (parsed(&stored.text(3)), stored.event().messages[2].tool_calls[0].action());
    let field = |name: &str| user[name].as_str().unwrap();
    let id = call.arguments["user_id"].as_str().unwrap();
    assert!(id.starts_with(&format!("{}_{}_", field("first_name"), field("last_name")).to_lowercase()));
    assert_eq!(user["travelling_with"]["last_name"], user["last_name"]);
    assert!(field("dob").starts_with("1990-"));
    let phone = field("phone");
    let expected = format!(
        "Ms {}, I will ring ({}) 555-01{} about the card ending in {}, for $6467.",
        field("last_name"),
        &phone[3..6],
        &phone[13..],
        &field("card_number")[12..],
    );
    assert_eq!(stored.text(4), expected);
    assert_eq!((call.name.as_str(), &call.arguments["order_id"]), ("get_user", &json!("W4471982")));
    assert_eq!(call.arguments["card"], "credit_card_4421486");
}

#[test]
fn any_order_of_arrival_gives_the_same_case() {
    let redactor = redactor();
    let events = [
        json!({"messages": [{"role": "user", "content": "the quince crate for quince_7731 went to 80202, ref 7730 4418"}]}),
        json!({"personal_values": ["7730 4418"], "reason": "Wrong ZIP code: 80202"}),
        json!({"resolution": {"actions": [{"name": "fix", "arguments": {"last_name": "Quince"}}]}}),
    ];
    let orders = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];
    let cases = orders.map(|order| Stored::of(&redactor, &order.map(|at| events[at].clone())));
    assert!(cases.iter().all(|case| case.event() == cases[0].event()));
    cases[0].assert_lacks(&["7731", "80202", "4418"]);
}

#[test]
fn a_name_that_is_a_word_is_replaced_in_a_stored_field_as_in_a_new_one() {
    let redactor = redactor();
    let (name, note) = (json!({"state": {"last_name": "Green"}}), json!({"resolution": {"note": "green"}}));
    let stored = Stored::of(&redactor, &[note.clone(), name.clone()]);
    assert_eq!(stored.event(), Stored::of(&redactor, &[name, note]).event());
    stored.assert_lacks(&["green"]);
}

#[test]
fn a_stand_in_that_turns_out_to_be_an_original_is_reissued() {
    let redactor = redactor();
    let mut stored = Stored::of(&redactor, &[conversation()]);
    let clash = parsed(&stored.text(3))["last_name"].as_str().unwrap().to_owned();
    let draft = stored.text(4);
    stored.add(&redactor, json!({"state": {"last_name": clash}}));
    stored.assert_lacks(&[&clash, "lee"]);
    assert_ne!(parsed(&stored.text(3))["last_name"], stored.event().state.unwrap()["last_name"]);
    assert_eq!(*redactor.rescan("case-1", &mut stored.ledger.clone(), draft).unwrap(), stored.text(4));
}

#[test]
fn another_run_of_the_case_gets_the_same_stand_ins() {
    let redactor = redactor();
    let stored = Stored::of(&redactor, &[conversation()]);
    let run: Vec<Message> = event(conversation()).messages[1..3].to_vec();
    let redacted = redactor.redact("case-1", &mut stored.ledger.clone(), run).unwrap();
    assert_eq!(*redacted, stored.event().messages[1..3]);
}

#[test]
fn two_cases_cannot_be_linked() {
    let redactor = redactor();
    let [one, other] = ["a", "b"].map(|id| {
        let mut fields = conversation();
        fields["id"] = id.into();
        Stored::of(&redactor, &[fields])
    });
    assert!(one.ledger.stand_ins().all(|mine| other.ledger.stand_ins().all(|theirs| mine != theirs)));
    let theirs = other.everything();
    assert!(
        json!(one.ledger)
            .as_array()
            .unwrap()
            .iter()
            .all(|line| !theirs.contains(&line[0].as_str().unwrap()[..8]))
    );
}

#[test]
fn an_answer_is_read_with_its_question() {
    let reply = |question: &str, answer: &str| {
        let messages =
            json!([{"role": "assistant", "content": question}, {"role": "user", "content": answer}]);
        Stored::of(&redactor(), &[json!({"messages": messages})]).text(1)
    };
    for (question, answer) in [
        ("What is your name?", "will"),
        ("And your date of birth?", "03/04/2019"),
        ("Please give me the verification code.", "it's 4471"),
        ("To find your order, what is your phone number?", "61234567"),
        ("What is your passport number?", "533380006"),
    ] {
        assert_ne!(reply(question, answer), answer);
        assert_eq!(reply("Anything else?", answer), answer);
    }
    for (question, answer) in [
        ("What is your order number?", "4471982201"),
        ("Please give me your user id and your booking reference.", "It's JMO1MG."),
        ("Did you try resetting your password?", "yes"),
        ("Which colour would you like?", "Green"),
    ] {
        assert_eq!(reply(question, answer), answer);
    }
}

#[test]
fn a_name_that_is_a_word_is_kept_where_it_is_the_word() {
    let text = "Will you mark it paid in May? I will pay the bill. thanks will. Will May signed. Ask Bill.";
    let mut fields = said(text);
    fields["state"] = json!([{"first_name": "Will", "last_name": "May"}, {"first_name": "Bill"}]);
    let stored = Stored::of(&redactor(), &[fields]);
    let state = stored.event().state.unwrap();
    let [will, may, bill] = [&state[0]["first_name"], &state[0]["last_name"], &state[1]["first_name"]]
        .map(|name| name.as_str().unwrap());
    let lower = will.to_lowercase();
    assert_eq!(
        stored.text(0),
        format!(
            "Will you mark it paid in May? I will pay the bill. thanks {lower}. {will} {may} signed. Ask {bill}."
        )
    );
}

#[test]
fn a_korean_given_name_that_is_a_word_is_kept_where_it_is_the_word() {
    let mut fields = said("배지원 님, 지원 님, 기술 지원이 필요합니다");
    fields["state"] = json!({"full_name": "배지원"});
    let text = Stored::of(&redactor(), &[fields]).text(0);
    assert!(text.ends_with("기술 지원이 필요합니다") && text.matches("지원").count() == 1, "{text}");
}

#[test]
fn grouping_keys_and_tool_definitions_are_left_alone() {
    let tools = json!([{"type": "function", "function": {"name": "get_price", "description": "Looks up a price.",
        "parameters": {"type": "object", "properties": {
            "first_name": {"type": "string", "description": "Such as Noah"}, "password": {"type": "string"}}}}}]);
    let fields = json!({"agent": "alice", "request_type": "refund", "versions": {"model": "claude-x"},
        "segments": {"region": "Georgia", "owner": "kim@corp.io"}, "tools": tools,
        "state": {"price": 5, "people": [{"first_name": "Alice", "last_name": "Price"}, {"first_name": "Georgia"}]}});
    let (raw, stored) = (event(fields.clone()), Stored::of(&redactor(), &[fields]).event());
    assert_eq!((&stored.agent, &stored.versions, &stored.tools), (&raw.agent, &raw.versions, &raw.tools));
    assert_eq!(stored.segments["region"], "Georgia");
    assert!(stored.segments["owner"].contains("@example."));
    assert_eq!(stored.state.unwrap()["price"], 5);
}

#[test]
fn a_personal_value_that_is_also_a_tag_does_not_break_the_type() {
    let redactor = redactor();
    let mut fields = said("the user wants rework");
    fields["personal_values"] = json!(["user", "rework", "content", "2026"]);
    let stored = Stored::of(&redactor, &[fields]);
    assert!(!stored.text(0).contains("user") && !stored.text(0).contains("rework"));
    assert_eq!(
        *redactor.rescan("case-1", &mut stored.ledger.clone(), stored.event()).unwrap(),
        stored.event()
    );
}

#[test]
fn an_edit_keeps_its_stand_ins_and_loses_known_and_new_values() {
    let redactor = redactor();
    let stored = Stored::of(&redactor, &[conversation()]);
    let name = parsed(&stored.text(3))["first_name"].as_str().unwrap().to_owned();
    let (mut ledger, edit) =
        (stored.ledger.clone(), format!("{name} is ann. Copy Priya Raman, priya@corp.io."));
    let rescanned = redactor.rescan("case-1", &mut ledger, edit).unwrap();
    assert!(rescanned.starts_with(&format!("{name} is {}. Copy ", name.to_lowercase())), "{}", *rescanned);
    assert!(!rescanned.to_lowercase().contains("priya") && ledger.len() > stored.ledger.len());
}

#[test]
fn a_value_that_a_reviewer_marks_leaves_the_stored_case() {
    let redactor = redactor();
    let mut stored =
        Stored::of(&redactor, &[said("The lighthouse keeper, yes the Lighthouse-Keeper, wants a refund.")]);
    assert!(!redactor.learn("case-1", &mut stored.ledger, "a", Kind::Other).unwrap());
    assert!(redactor.learn("case-1", &mut stored.ledger, "lighthouse keeper", Kind::Other).unwrap());
    stored.history = Some(
        redactor.rescan_history(stored.history.take().unwrap(), &mut stored.ledger).unwrap().into_inner(),
    );
    stored.assert_lacks(&["lighthouse", "keeper"]);
    assert!(stored.text(0).ends_with("wants a refund."));
}

#[test]
fn merged_cases_share_their_values_and_stand_ins() {
    let redactor = redactor();
    let mut target =
        Stored::of(&redactor, &[json!({"state": {"last_name": "Quince"}, "reason": "ask zorblat"})]);
    let mut fields = said("Mr Quince, of ann.quince@corp.io");
    (fields["id"], fields["personal_values"]) = ("trace-9".into(), json!(["zorblat"]));
    let source = Stored::of(&redactor, &[fields]);
    let moved =
        redactor.rehome(source.history.unwrap(), source.ledger, "case-1", &mut target.ledger).unwrap();
    let own =
        redactor.rescan_history(target.history.unwrap(), &mut target.ledger).unwrap().into_inner().merged();
    let (moved, name) =
        (moved.into_inner().merged(), own.state.unwrap()["last_name"].as_str().unwrap().to_owned());
    let text = moved.messages[0].text();
    assert!(
        text.starts_with(&format!("Mr {name}, ")) && text.contains(&format!(".{}@", name.to_lowercase())),
        "{text}"
    );
    assert_eq!(moved.id, "case-1");
    assert!(!own.reason.unwrap().contains("zorblat"));
}

#[test]
fn each_replacement_has_its_place_kind_and_rule() {
    let redactor = redactor();
    let stored = Stored::of(
        &redactor,
        &[said("é ann@corp.io, born 5 April 1990, password: hunter22, from 81.2.69.142")],
    );
    let text: Vec<char> = stored.text(0).chars().collect();
    let spans = redactor.replacements("case-1", &stored.ledger, &stored.text(0)).unwrap();
    let found: Vec<_> = spans.iter().map(|span| (span.kind, span.rule.as_str())).collect();
    assert_eq!(
        found,
        [
            (Kind::Email, "email"),
            (Kind::BirthDate, "label"),
            (Kind::Secret, "marker"),
            (Kind::IpAddress, "IP address")
        ]
    );
    assert_eq!((spans[0].start, text[spans[0].end], spans[3].end), (2, ',', text.len()));
}

#[test]
fn only_plainly_personal_case_ids_are_hashed() {
    let redactor = redactor();
    let ordinary = [
        "run-3-1",
        "password-reset-1042",
        "account-20417733",
        "case-bcdfghjklmnp",
        "4155550163",
        "13800138000",
        "4539148803436467",
        "T-2026-001234",
        "550e8400-e29b-41d4-a716-446655440000",
    ];
    for id in ordinary {
        assert_eq!(redactor.case_id(id), id);
    }
    for id in ["ann@corp.io", "chat:+14155550163", "ann_lee_3668", "ann%40corp.io"] {
        let hashed = redactor.case_id(id);
        assert!(hashed != id && redactor.case_id(&hashed) == hashed, "{id}");
    }
}

#[test]
fn stand_ins_are_valid_enough_to_be_found_again() {
    let redactor = redactor();
    for value in
        ["4539148803436467", "GB82WEST12345698765432", "11010519491231002X", "12345678Z", "255081416802538"]
    {
        let (stand_in, spans) = redactor.redact_text("case", value).unwrap();
        assert_ne!(*stand_in, value);
        assert_eq!(redactor.redact_text("other", &stand_in).unwrap().1, spans);
    }
    assert_eq!(redact(&redactor, r#"{ "pin" : 4471, "a": 1.50 }"#), r#"{ "pin" : 0, "a": 1.50 }"#);
    assert_eq!(Stored::of(&redactor, &[said("Where is my order?")]).ledger, Ledger::default());
}
