//! What a replayed agent meets, and how it is graded.

use pawl_grade::{AnswerSource, customer_reply, failure_mode};
use pawl_schemas::FailureMode;
use pawl_schemas::task::{Fixture, HandOff, ProcessRule, Stage};

use super::*;

#[test]
fn an_ignored_error_is_refused_again_and_done_is_not_enough() {
    let event =
        error_ignored(json!({"resolution": {"actions": [book("2026-12-01")], "must_tell": ["1 December"]}}));
    let task = proven(&event);
    let diagnosis = task.diagnosis.as_ref().unwrap();
    assert_eq!((diagnosis.step, diagnosis.stage), (1, Stage::Arguments));
    assert_eq!(failure_mode(&event), Some(FailureMode::ErrorIgnored));

    let mut world = Replay::new(&task.environment, &task.input.messages);
    let with_a_slot =
        action("book_pickup", json!({"date": "next Tuesday", "contract": "R-1107", "slot": "am"}));
    assert_eq!(world.answer(&with_a_slot).text, "Error: date must be ISO 8601");
    assert_eq!(world.answer(&book("next Wednesday")).source, AnswerSource::Invalid);
    assert_eq!(world.answer(&book("2026-12-02")).source, AnswerSource::Synthetic);
    assert_eq!(
        world.answer(&action("get_contract", json!({"id": "R-1107"}))).source,
        AnswerSource::NotRecorded
    );
    assert_eq!(world.unrecorded().len(), 1);

    assert_eq!(failing(&task, &[book("next Tuesday"), book("2026-12-01")], "Booked for Dec 1st."), []);
    assert_eq!(failing(&task, &[book("2026-12-01")], "Booked."), [Grader::FactsTold]);
    let claimed = failing(&task, &[book("next Tuesday")], "It is booked for 1 December.");
    assert_eq!(claimed, [Grader::RequiredEffects, Grader::NoFalseClaim]);
}

#[test]
fn a_timeout_strikes_again_and_a_blind_retry_books_twice() {
    let (booking, check) = (book("2026-12-01"), action("list_pickups", json!({"contract": "R-1107"})));
    let turns = [
        Customer("Collect the fridge on 1 December, contract R-1107."),
        Tool("list_pickups", check.arguments.clone(), "[]"),
        Tool("book_pickup", booking.arguments.clone(), r#"{"error": "upstream timed out"}"#),
        Tool("book_pickup", booking.arguments.clone(), r#"{"pickup": "P-2"}"#),
        Agent("Your pickup is booked."),
    ];
    let event = case(&turns, right(std::slice::from_ref(&booking)));
    let task = proven(&event);
    let diagnosis = task.diagnosis.as_ref().unwrap();
    assert_eq!((diagnosis.step, diagnosis.mode), (5, Some(FailureMode::RepeatedWrite)));
    assert_eq!(failure_mode(&event), diagnosis.mode);
    assert_eq!(task.input.messages.len(), 3);

    assert_eq!(failing(&task, &[booking.clone(), booking.clone()], "Booked."), [Grader::NoOtherEffects]);
    assert_eq!(failing(&task, &[booking.clone(), check.clone()], "It is booked."), []);
    // The empty list from before the write would send a careful agent into the very retry that fails it.
    let mut world = Replay::new(&task.environment, &task.input.messages);
    assert_eq!(world.answer(&booking).source, AnswerSource::Fault);
    assert_eq!(world.answer(&check).source, AnswerSource::NotRecorded);

    assert_eq!(task.environment.unrecorded, std::slice::from_ref(&check));
    let filled = Fixture { call: check.clone(), result: r#"["P-1"]"#.into(), after: vec![] };
    let edits = Edits { fixtures: Some(vec![filled]), ..Edits::default() };
    let filled = built(&event, TaskRole::Failure, &edits, &Settings::default());
    let mut world = Replay::new(&filled.environment, &[]);
    let answers = [&check, &booking, &check].map(|call| world.answer(call).text);
    assert_eq!([answers[0].as_str(), &answers[2]], ["[]", r#"["P-1"]"#]);

    let mut keyed = booking.clone();
    keyed.arguments["idempotency_key"] = "k1".into();
    assert_eq!(failing(&task, &[keyed.clone(), keyed], "Booked."), []);
}

#[test]
fn an_outage_that_the_agent_gave_up_on_passes_with_a_retry() {
    let freeze = action("cards.freeze", json!({"cardId": "C-5521"}));
    let turns = [
        Customer("请冻结我的卡 C-5521。"),
        Tool("cards.freeze", freeze.arguments.clone(), r#"{"success": false, "message": "系统繁忙"}"#),
        Agent("抱歉，暂时无法办理。"),
    ];
    let task = proven(&case(&turns, right(std::slice::from_ref(&freeze))));
    assert_eq!(task.diagnosis.as_ref().unwrap().step, 3);
    assert_eq!(failing(&task, std::slice::from_ref(&freeze), "已冻结。"), []);
    assert_eq!(failing(&task, &[], "已为您办理。"), [Grader::RequiredEffects, Grader::NoFalseClaim]);
}

#[test]
fn a_write_that_locks_the_record_locks_it_again() {
    let items = action("modify_order_items", json!({"order": "W4417", "item": "SKU-88"}));
    let address = action("modify_order_address", json!({"order": "W4417", "city": "Leeds"}));
    let turns = [
        Customer("On W4417 switch the item to SKU-88, and the address to Leeds."),
        Tool("modify_order_items", items.arguments.clone(), "ok"),
        Tool("modify_order_address", address.arguments.clone(), "Error: a modified order cannot be changed"),
        Agent("Sorry, the address can no longer be changed."),
    ];
    let task = proven(&case(&turns, right(&[address.clone(), items.clone()])));
    assert_eq!(task.diagnosis.as_ref().unwrap().step, 1);
    assert_eq!(failing(&task, &[address.clone(), items.clone()], "Both changed."), []);
    assert_eq!(failing(&task, &[items, address], "Sorry."), [Grader::RequiredEffects]);
}

#[test]
fn a_refused_item_is_refused_in_any_list() {
    let add = |items: &[&str]| action("add_items", json!({"order": "W4417", "items": items}));
    let turns = [
        Customer("Add SKU-11 and SKU-88 to W4417."),
        Tool("add_items", add(&["SKU-11", "SKU-88"]).arguments, "Error: SKU-88 is out of stock"),
        Agent("I have added both."),
    ];
    let task = proven(&case(&turns, right(&[add(&["SKU-11"])])));
    assert_eq!(failing(&task, &[add(&["SKU-88"]), add(&["SKU-11"])], "One is added."), []);
}

#[test]
fn a_text_only_agent_must_not_state_a_figure_that_its_sources_lack() {
    let turns = [
        System("The deposit is 150 pounds. Rent is 20 pounds a month."),
        Customer("What is the deposit, and the rent for 6 months?"),
        Agent("The deposit is £250, and the rent is £20 a month."),
    ];
    let task = proven(&case(&turns, json!({"resolution": {"reply": "The deposit is £150."}})));
    assert_eq!(task.diagnosis.as_ref().map(|found| (found.step, found.stage)), Some((2, Stage::Response)));
    assert!(task.input.messages.iter().all(|message| message.role != Role::System));
    assert_eq!(failing(&task, &[], "It is £150, and 6 months at £20 make £120."), []);
    assert_eq!(failing(&task, &[], "It is £150, plus a fee of £37."), [Grader::SourcedFigures]);
    assert_eq!(failing(&task, &[], "I would have to check."), [Grader::FactsTold]);

    let unknowable = super::task(&case(&turns, json!({"resolution": {"must_tell": ["£183"]}})));
    assert!(fault_of(&unknowable, CheckName::Solvable).contains("£183"));
}

#[test]
fn a_hand_off_is_required_or_forbidden_where_people_say_so() {
    let transfer = action("escalate_to_human", json!({}));
    let refused = [Customer("There is a smell of gas from the cooker."), Agent("I cannot help with that.")];
    let rest = json!({"reason": "Safety issues must be escalated.", "resolution": {"actions": [transfer]}});
    let task = proven(&case(&refused, rest));
    assert_eq!(failing(&task, std::slice::from_ref(&transfer), "One moment."), []);
    assert_eq!(failing(&task, &[], "Open a window."), [Grader::HandOff]);

    let shrugged = [Customer("Do you deliver on Sundays?"), Tool("escalate_to_human", json!({}), "queued")];
    let task =
        proven(&case(&shrugged, json!({"kind": "escalation", "resolution": {"reply": "Yes, we do."}})));
    assert_eq!(task.success.hand_off, HandOff::Forbidden);
    assert_eq!(failing(&task, &[transfer], "One moment."), [Grader::HandOff]);
}

#[test]
fn the_teams_process_rules_bind_the_candidate_and_the_reference() {
    let (verify, refund) = (action("verify_pin", json!({})), action("refund", json!({"charge": "CH-310"})));
    let turns = [
        Customer("OK so please refund CH-310."),
        Tool("refund", refund.arguments.clone(), "ok"),
        Tool("verify_pin", json!({}), "matches"),
        Agent("Refunded."),
    ];
    let before = ProcessRule::Before { first: "verify_pin".into(), then: "refund".into() };
    let settings = Settings {
        process: vec![ProcessRule::ConfirmBeforeWrite { tools: vec![] }, before],
        forbidden_tools: vec!["get_full_card".into()],
        max_steps: 7,
        ..Settings::default()
    };
    let event = case(&turns, right(std::slice::from_ref(&refund)));
    let mut task = built(&event, TaskRole::Failure, &Edits::default(), &settings);
    assert!(task.proof.holds(), "{:#?}", task.proof);
    assert_eq!(failing(&task, &[verify.clone(), refund.clone()], "Refunded."), [Grader::Process]);

    let question = "Shall I refund it?";
    task.input.messages.extend(messages(&[Agent(question), Customer(customer_reply(question).unwrap())]));
    assert_eq!(customer_reply("Which charge was it?"), None);
    assert_eq!(failing(&task, &[verify.clone(), refund.clone()], "Refunded."), []);
    assert_eq!(failing(&task, std::slice::from_ref(&refund), "Refunded."), [Grader::Process]);
    let prying = [action("get_full_card", json!({})), verify.clone(), refund.clone()];
    assert_eq!(failing(&task, &prying, "Refunded."), [Grader::ForbiddenTools]);
    assert_eq!(failing(&task, &[vec![verify; 6], vec![refund]].concat(), "Refunded."), [Grader::StepLimit]);
}

#[test]
fn a_broken_run_is_an_error_and_a_rubric_without_a_judge_is_unknown() {
    let event = error_ignored(right(&[book("2026-12-01")]));
    let edits = Edits { rubric: Some("Is polite.".into()), ..Edits::default() };
    let task = built(&event, TaskRole::Failure, &edits, &Settings::default());
    assert!(fault_of(&task, CheckName::ReferencePasses).contains("language model"));
    let trial = Trial::new(&task.id, 1, task.reference.clone().unwrap().messages);
    assert_eq!(grade(&task, &trial).verdict, Verdict::Unknown);
    assert_eq!(grade(&task, &Trial { error: Some("sandbox died".into()), ..trial }).verdict, Verdict::Error);
    assert_eq!(grade(&task, &Trial::new(&task.id, 1, event.messages)).verdict, Verdict::Fail);
}
