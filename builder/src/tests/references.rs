//! Where a reference comes from, and what the proof says when something is lacking.

use pawl_schemas::task::{Effect, Fixture, HandOff, Origin};
use proptest::prelude::*;

use super::*;

fn outcome(task: &Task) -> (Vec<Action>, Origin) {
    (
        task.success.effects.iter().flatten().map(Effect::action).collect(),
        task.reference.clone().unwrap().origin,
    )
}

fn wrong_day(rest: Value) -> Event {
    let turns = [
        Customer("Collect the fridge on 1 December, contract R-1107."),
        Tool("book_pickup", book("2026-12-02").arguments, r#"{"pickup": "P-771"}"#),
        Agent("Booked."),
    ];
    case(&turns, rest)
}

#[test]
fn a_note_alone_invents_no_reference() {
    let task = task(&error_ignored(json!({"resolution": {"note": "Rebooked by phone."}})));
    assert_eq!((&task.reference, &task.success.effects), (&None, &None));
    assert!(fault_of(&task, CheckName::ReferencePasses).contains("recorded writes (step 1)"));
    assert_eq!(failing(&task, &[book("2026-12-01")], "Booked."), [Grader::RequiredEffects]);

    let silent = [Customer("Collect the fridge, please."), Agent("Goodbye.")];
    assert_eq!(
        super::task(&case(&silent, json!({"resolution": {"reply": "Your pickup is booked."}}))).reference,
        None
    );
}

#[test]
fn a_humans_undoing_and_redoing_leave_only_the_right_write() {
    let human = messages(&[
        Tool("cancel_pickup", json!({"pickup": "P-771"}), "ok"),
        Tool("book_pickup", book("2026-12-01").arguments, r#"{"pickup": "P-772"}"#),
        Agent("Sorry about that; we now come on the 1st."),
    ]);
    let task = proven(&wrong_day(json!({"resolution": {"messages": human}})));
    assert_eq!(outcome(&task), (vec![book("2026-12-01")], Origin::Continuation));
    assert!(!task.reference.unwrap().stock_reply);
}

#[test]
fn corrected_records_mend_the_recorded_call_only_if_that_explains_them() {
    let records = |date: &str, plan: &str| json!({"pickups": [{"id": "P-771", "contract": "R-1107", "date": date}], "plan": plan});
    let with = |corrected| {
        wrong_day(json!({"state": records("2026-12-02", "basic"), "resolution": {"state": corrected}}))
    };
    let task = proven(&with(records("2026-12-01", "basic")));
    assert_eq!(outcome(&task), (vec![book("2026-12-01")], Origin::CorrectedState));
    let ending = |state| {
        let messages = task.reference.clone().unwrap().messages;
        grade(&task, &Trial { state: Some(state), ..Trial::new(&task.id, 1, messages) }).verdict
    };
    assert_eq!(
        [ending(records("2026-12-01", "basic")), ending(records("2026-12-01", "gold"))],
        [Verdict::Pass, Verdict::Fail]
    );

    assert_eq!(super::task(&with(records("2026-12-01", "gold"))).reference, None);
}

#[test]
fn a_run_that_satisfies_its_resolution_is_said_to() {
    let task = task(&wrong_day(right(&[book("2026-12-02")])));
    assert!(fault_of(&task, CheckName::OriginalFails).contains("already satisfies the resolution"));
    assert_eq!(task.diagnosis, None);
}

#[test]
fn an_extra_argument_that_was_the_failure_is_not_harmless() {
    let close = |extra: Value| action("close_line", json!({"line": "L-204", "waive_fee": extra}));
    let turns = [
        Customer("Close line L-204."),
        Tool("close_line", close(true.into()).arguments, "closed"),
        Agent("Closed."),
    ];
    let task = proven(&case(&turns, right(&[action("close_line", json!({"line": "L-204"}))])));
    assert_eq!(failing(&task, &[close(false.into())], "Closed."), []);
}

#[test]
fn a_value_that_the_agent_cannot_see_is_named_until_a_fixture_gives_it() {
    let turns =
        [Customer("Cancel my newest contract, account A-4410."), Agent("I am unable to cancel that.")];
    let event = case(&turns, right(&[action("cancel_contract", json!({"contract": "R-9917"}))]));
    assert!(fault_of(&task(&event), CheckName::Solvable).contains(r#"contract "R-9917""#));

    let with = |result: &str| {
        let call = action("get_account", json!({"account": "A-4410"}));
        let edits = Edits {
            fixtures: Some(vec![Fixture { call, result: result.into(), after: vec![] }]),
            ..Edits::default()
        };
        built(&event, TaskRole::Failure, &edits, &Settings::default())
    };
    assert!(
        fault_of(&with(r#"{"contracts": ["R-1001", "R-9917"]}"#), CheckName::Solvable)
            .contains("the record behind")
    );
    let mended = with(r#"{"newest": "R-9917"}"#);
    assert!(mended.proof.holds());
    assert_eq!(mended.reference.unwrap().messages[1].tool_calls[0].function.name, "get_account");
}

#[test]
fn a_change_that_nobody_asked_for_is_not_solvable() {
    let turns = [Customer("Hello, about account A-4410, in Leeds."), Agent("Goodbye.")];
    let unasked = action("update_address", json!({"account_id": "A-4410", "town": "Leeds"}));
    assert!(
        fault_of(&task(&case(&turns, right(&[unasked]))), CheckName::Solvable)
            .contains("a request for update_address")
    );
}

#[test]
fn what_the_customer_says_later_goes_into_the_brief_but_their_assent_does_not() {
    let turns = [
        Customer("I would like the fridge collected, contract R-1107."),
        Agent("I can book it for 2026-11-25. Shall I go ahead?"),
        Customer("Yes, go ahead."),
        Tool("book_pickup", book("2026-11-25").arguments, "ok"),
        Agent("Booked."),
        Customer("I am only home on 1 December. Thanks anyway."),
    ];
    let task = proven(&case(&turns, right(&[book("2026-12-01")])));
    assert_eq!(task.input.brief.facts, ["I am only home on 1 December."]);
    assert!(task.input.needs_customer && task.input.brief.when_asked.is_empty());
}

#[test]
fn a_control_fails_an_agent_that_overshoots() {
    let turns =
        [Customer("Refund my deposit on R-1107."), Agent("I cannot refund it until the fridge is back.")];
    let task = built(
        &case(&turns, json!({"kind": "success"})),
        TaskRole::Control,
        &Edits::default(),
        &Settings::default(),
    );
    assert!(task.proof.holds() && task.success.hand_off == HandOff::Forbidden, "{:#?}", task.proof);
    assert_eq!(
        failing(&task, &[action("refund_deposit", json!({}))], "There you are."),
        [Grader::NoOtherEffects]
    );
}

fn any_turn() -> impl Strategy<Value = Turn> {
    let text = || {
        proptest::sample::select(
            &["", "Yes.", "Shall I cancel A-100?", "Done.", "I cannot.", "共 40 元？"][..],
        )
    };
    let result = proptest::sample::select(&["ok", "", "Error: no", "timed out", r#"{"id": "A-100"}"#][..]);
    prop_oneof![
        text().prop_map(System),
        text().prop_map(Customer),
        text().prop_map(Agent),
        (any_action(), result).prop_map(|((name, arguments), result)| Tool(name, arguments, result)),
    ]
}

fn any_action() -> impl Strategy<Value = (&'static str, Value)> {
    let arguments = vec![
        json!({}),
        json!({"id": "A-100"}),
        json!({"id": "A-200", "n": [1, 2]}),
        json!("{oops"),
        json!([]),
    ];
    (
        proptest::sample::select(&["get_a", "cancel_a", "update_a", "escalate"][..]),
        proptest::sample::select(arguments),
    )
}

impl std::fmt::Debug for Turn {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}", json!(messages(std::slice::from_ref(self))))
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 600, rng_seed: proptest::test_runner::RngSeed::Fixed(5), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_conversation_gives_a_task_whose_proof_can_be_trusted(
        turns in proptest::collection::vec(any_turn(), 1..9),
        actions in proptest::option::of(proptest::collection::vec(any_action(), 0..3)),
        told in proptest::collection::vec(Just("40"), 0..2),
    ) {
        let actions = actions.map(|all| all.into_iter().map(|(name, arguments)| action(name, arguments)).collect::<Vec<_>>());
        let event = case(&turns, json!({"resolution": {"actions": actions, "must_tell": told}}));
        let task = task(&event);
        prop_assert_eq!(&task.clone().with_text(task.text()), &task);
        prop_assert!(task.diagnosis.as_ref().is_none_or(|found| event.messages[found.step].role == Role::Assistant));
        if task.proof.holds() {
            let verdict = |messages| grade(&task, &Trial::new(&task.id, 1, messages)).verdict;
            prop_assert_eq!(verdict(task.reference.clone().unwrap().messages), Verdict::Pass);
            prop_assert_eq!(verdict(event.messages.clone()), Verdict::Fail);
            prop_assert_eq!(verdict(task.input.messages.clone()), Verdict::Fail);
        }
    }
}
