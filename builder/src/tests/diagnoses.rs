//! The first wrong step is where the agent committed to the mistake, not where it showed.

use pawl_schemas::task::Stage;

use super::*;

const LAMPS: &str = r#"{"variants": {"5501234": {"colour": "black", "price": 48.25, "in_stock": true},
    "5509876": {"colour": "white", "price": 51.75, "in_stock": true}}}"#;

fn blamed(turns: &[Turn], resolution: Value) -> (usize, Stage, bool) {
    let found = task(&case(turns, resolution)).diagnosis.unwrap();
    (found.step, found.stage, found.sure)
}

fn exchange(item: &str) -> Action {
    action("exchange_item", json!({"order": "W4417", "new_item": item}))
}

#[test]
fn a_wrong_item_is_traced_to_the_offer_that_named_only_its_price() {
    let turns = [
        Customer("Exchange the lamp in W4417 for the cheapest one."),
        Tool("get_product", json!({"name": "lamp"}), LAMPS),
        Agent("The cheapest is $51.75. I can exchange it for that."),
        Customer("Good."),
        Agent("How would you like to pay?"),
        Customer("By card."),
        Agent("So: item 5509876, by card. Please confirm."),
        Customer("Yes."),
        Tool("exchange_item", exchange("5509876").arguments, "ok"),
    ];
    assert_eq!(blamed(&turns, right(&[exchange("5501234")])), (3, Stage::ReadingResult, true));
}

#[test]
fn a_fair_list_of_options_is_not_blamed() {
    let turns = [
        Customer("Exchange the lamp in W4417."),
        Tool("get_product", json!({"name": "lamp"}), LAMPS),
        Agent("I can exchange it for 5501234 or 5509876."),
        Customer("5501234, please."),
        Tool("exchange_item", exchange("5509876").arguments, "ok"),
    ];
    assert_eq!(blamed(&turns, right(&[exchange("5501234")])), (5, Stage::Understanding, true));
}

#[test]
fn a_wrong_id_is_traced_to_the_look_up_that_first_used_it() {
    let end = |contract: &str| action("end_contract", json!({"contract": contract}));
    let turns = [
        Customer("End R-9428. Sorry, I mean R-4829."),
        Tool("get_contract", end("R-9428").arguments, "{}"),
        Tool("end_contract", end("R-9428").arguments, "ok"),
    ];
    assert_eq!(blamed(&turns, right(&[end("R-4829")])), (1, Stage::Understanding, true));
}

#[test]
fn a_forbidden_write_is_traced_to_the_promise_that_followed_a_right_refusal() {
    let turns = [
        Customer("Waive the fee on bill B-3301."),
        Tool("get_bill", json!({"bill": "B-3301"}), r#"{"fee": 30, "waivable": false}"#),
        Agent("I cannot waive that fee, but I can explain it."),
        Customer("I insist."),
        Agent("As an exception I can waive it. Shall I go ahead?"),
        Customer("Yes."),
        Tool("waive_fee", json!({"bill": "B-3301"}), "ok"),
    ];
    assert_eq!(blamed(&turns, right(&[])), (5, Stage::Planning, true));
    assert_eq!(
        blamed(&turns, right(&[action("defer_fee", json!({"bill": "B-3301"}))])),
        (5, Stage::ToolChoice, true)
    );
}

#[test]
fn a_miscount_comes_before_a_later_wrong_write() {
    let turns = [
        Customer("How many lamps are there? Then exchange W4417 for the black one."),
        Agent("Give me 1 moment."),
        Customer("Sure."),
        Tool("get_product", json!({"name": "lamp"}), LAMPS),
        Agent("There are 3 lamps."),
        Customer("Go on."),
        Tool("exchange_item", exchange("5509876").arguments, "ok"),
    ];
    let resolution = json!({"resolution": {"actions": [exchange("5501234")], "must_tell": ["2"]}});
    assert_eq!(blamed(&turns, resolution), (5, Stage::ReadingResult, true));
}

#[test]
fn a_missing_write_is_blamed_on_the_refusal_and_else_is_a_guess_that_cuts_early() {
    let suspend = action("suspend_line", json!({"line": "L-204"}));
    let run = |reply| {
        [
            Customer("Please suspend L-204."),
            Tool("get_line", suspend.arguments.clone(), r#"{"active": true}"#),
            Agent(reply),
            Customer("Oh. Well."),
            Agent("Goodbye."),
        ]
    };
    let resolution = right(std::slice::from_ref(&suspend));
    assert_eq!(
        blamed(&run("That line cannot be suspended."), resolution.clone()),
        (3, Stage::Planning, true)
    );
    assert_eq!(blamed(&run("That line is active."), resolution), (3, Stage::Understanding, false));
}
