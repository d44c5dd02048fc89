use pawl_schemas::{Event, Kind};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::Record;
use crate::formats::testing::{case, formats, log, script, span};

fn text(role: &str, text: &str) -> Value {
    json!({"role": role, "parts": [{"type": "text", "content": text}]})
}

fn calls(id: &str, name: &str) -> Value {
    json!({"role": "assistant", "parts": [{"type": "tool_call", "id": id, "name": name, "arguments": {"n": 1}}]})
}

fn answers(id: &str, result: &str) -> Value {
    json!({"role": "tool", "parts": [{"type": "tool_call_response", "id": id, "response": result}]})
}

fn exchange(operation: &str, input: &[Value], output: Value) -> Value {
    let [input, output] = [json!(input), json!([output])].map(|messages| messages.to_string());
    json!({"gen_ai.operation.name": operation, "gen_ai.input.messages": input, "gen_ai.output.messages": output})
}

fn chat(trace: u8, start: u64, input: &[Value], output: Value) -> Record {
    span(trace, start..start + 5, exchange("chat", input, output))
}

fn tool(trace: u8, time: std::ops::Range<u64>, name: &str, result: &str) -> Record {
    let attributes = json!({
        "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name,
        "gen_ai.tool.call.arguments": r#"{"n": 1}"#, "gen_ai.tool.call.result": result,
    });
    span(trace, time, attributes)
}

fn assembled(records: impl IntoIterator<Item = Record>) -> Event {
    case(&formats(json!({})), records).unwrap()
}

fn said(records: impl IntoIterator<Item = Record>) -> Vec<String> {
    script(&assembled(records).messages)
}

/// Each turn is a trace. The user says "yes" every time, and the agent makes the same call.
fn conversation(turns: &[bool], window: usize) -> (Vec<Record>, Vec<String>) {
    let (mut history, mut records, mut expected) =
        (Vec::new(), Vec::new(), vec!["system: Be brief.".to_owned()]);
    for (turn, &uses_tool) in (1..).zip(turns) {
        let (start, turn_start) = (u64::from(turn) * 100, history.len());
        let input = |history: &[Value]| {
            [&[text("system", "Be brief.")], &history[turn_start.saturating_sub(window)..]].concat()
        };
        history.push(text("user", "yes"));
        expected.push("user: yes".into());
        if uses_tool {
            let (id, result) = (format!("c{turn}"), format!("found {turn}"));
            records.extend([
                chat(turn, start, &input(&history), calls(&id, "find")),
                tool(turn, start + 10..start + 15, "find", &result),
            ]);
            history.extend([calls(&id, "find"), answers(&id, &result)]);
            expected.extend([r#"call find {"n":1}"#.into(), format!("find: {result}")]);
        }
        let reply = format!("Reply {turn}.");
        records.push(chat(turn, start + 20, &input(&history), text("assistant", &reply)));
        history.push(text("assistant", &reply));
        expected.push(format!("assistant: {reply}"));
    }
    (records, expected)
}

#[test]
fn a_conversation_comes_out_whole_in_any_order_and_however_much_history_each_call_repeats() {
    let scenarios = (
        prop::collection::vec(any::<bool>(), 1..6),
        prop::sample::select(vec![0, 1, 2, 4, 99]),
        any::<u64>(),
    );
    let config = Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    proptest!(config, |((turns, window, seed) in scenarios)| {
        let (mut records, expected) = conversation(&turns, window);
        let length = records.len();
        records.push(records[seed as usize % length].clone());
        (1..=length).for_each(|index| records.swap(index, (seed >> (index * 3)) as usize % (index + 1)));
        prop_assert_eq!(said(records), expected);
    });
}

#[test]
fn what_the_user_never_saw_is_left_out() {
    let (request, main) = (text("user", "Collect my fridge."), text("system", "You book pickups."));
    let records = [
        span(
            1,
            0..100,
            exchange("invoke_agent", std::slice::from_ref(&request), text("assistant", "It is booked.")),
        ),
        chat(
            1,
            1,
            &[text("system", "Is this safe?"), request.clone()],
            text("assistant", "This looks safe."),
        ),
        chat(1, 10, &[main.clone(), request.clone()], calls("a", "book")),
        tool(1, 20..40, "book", "ok"),
        chat(1, 25, &[text("user", "Normalise this address.")], text("assistant", "It is normal.")),
        chat(
            1,
            50,
            &[main, request, calls("a", "book"), answers("a", "ok")],
            text("assistant", "It is booked."),
        ),
        chat(1, 60, &[text("system", "You judge."), text("user", "Rate it.")], calls("b", "verdict")),
    ];
    let expected = [
        "system: You book pickups.",
        "user: Collect my fridge.",
        r#"call book {"n":1}"#,
        "book: ok",
        "assistant: It is booked.",
    ];
    assert_eq!(said(records), expected);
}

#[test]
fn a_run_and_its_tools_suffice_when_no_model_call_was_recorded() {
    let run = span(
        1,
        0..100,
        json!({"openinference.span.kind": "AGENT", "input.value": "Help!", "output.value": "A colleague will."}),
    );
    let event =
        assembled([tool(1, 30..40, "transfer_to_human", "queued"), run, tool(1, 10..20, "find", "[]")]);
    let expected = [
        "user: Help!",
        r#"call find {"n":1}"#,
        "find: []",
        r#"call transfer_to_human {"n":1}"#,
        "transfer_to_human: queued",
        "assistant: A colleague will.",
    ];
    assert_eq!((script(&event.messages), event.kind), (expected.map(String::from).into(), Kind::Escalation));
}

#[test]
fn flattened_lists_are_in_order_of_number() {
    let mut attributes =
        json!({"openinference.span.kind": "LLM", "llm.model_name": "m-1", "input.value": "{\"cut"});
    for index in (0..11).rev() {
        attributes[format!("llm.input_messages.{index}.message.role")] =
            json!(["user", "assistant"][index % 2]);
        attributes[format!("llm.input_messages.{index}.message.contents.0.message_content.text")] =
            json!(index.to_string());
    }
    attributes["llm.output_messages.0.message.role"] = json!("assistant");
    attributes["llm.output_messages.0.message.tool_calls.0.tool_call.function.name"] = json!("find");
    let event = assembled([span(1, 0..5, attributes)]);
    let expected = (0..11)
        .map(|index| format!("{}: {index}", ["user", "assistant"][index % 2]))
        .chain(["call find {}".into()]);
    assert_eq!((script(&event.messages), event.versions["model"].as_str()), (expected.collect(), "m-1"));
}

#[test]
fn messages_that_come_as_log_records_make_their_calls() {
    let call = json!([{"id": "a", "type": "function", "function": {"name": "find", "arguments": "{}"}}]);
    let records = [
        log(1, 20, 24, "gen_ai.choice", json!({"index": 0, "message": {"content": "Found."}})),
        log(1, 20, 22, "gen_ai.tool.message", json!({"id": "a", "content": "it"})),
        log(1, 20, 21, "gen_ai.assistant.message", json!({"tool_calls": call})),
        log(1, 20, 20, "gen_ai.user.message", json!({"content": "Find it."})),
        log(1, 10, 14, "gen_ai.choice", json!({"message": {"role": "assistant", "tool_calls": call}})),
        log(1, 10, 10, "gen_ai.user.message", json!({"content": "Find it."})),
        span(1, 10..15, json!({"gen_ai.operation.name": "chat", "gen_ai.request.model": "m-1"})),
    ];
    assert_eq!(said(records), ["user: Find it.", "call find {}", "find: it", "assistant: Found."]);
}

#[test]
fn a_success_has_its_senders_rate_and_a_failure_only_the_rate_of_a_blind_sampler() {
    let rate = |state: &str, failed: bool| {
        let sampled = crate::formats::testing::span_json(
            1,
            0..5,
            exchange("chat", &[text("user", "Hi")], text("assistant", "No.")),
            json!({"traceState": state}),
        );
        let verdict = json!({"gen_ai.evaluation.name": "task", "gen_ai.evaluation.score.label": if failed { "fail" } else { "pass" }});
        let records = [Record::new(sampled.to_string()), log(1, 0, 900, "gen_ai.evaluation.result", verdict)];
        let event = case(&formats(json!({"traces": {"success_sample_rate": 0.1}})), records).unwrap();
        assert_eq!(event.kind.is_failure(), failed);
        event.sample_rate()
    };
    assert_eq!([rate("", false), rate("", true)], [0.1, 1.0]);
    assert_eq!([rate("a=b,ot=rv:1;th:c", false), rate("ot=th:c", true)], [0.25, 0.25]);
}

#[test]
fn a_langfuse_trace_is_the_same_downloaded_or_listed() {
    let download: Value = serde_json::from_str(include_str!("../../samples/langfuse.json")).unwrap();
    let event = assembled([Record::new(download.to_string())]);
    let expected = [
        "system: You book pickups.",
        "user: I am Mirela Vance, mirela.vance@postbox-mail.com. Please collect my fridge, it smells of marzipan.",
        r#"call book_pickup {"day":"Friday"}"#,
        "book_pickup: Error: no van on Friday",
        "assistant: Your pickup is booked.",
    ];
    assert_eq!(script(&event.messages), expected);
    assert_eq!(
        (event.kind, event.confirmed, event.subject_id.as_deref()),
        (Kind::Rework, true, Some("customer-9"))
    );
    assert_eq!(event.resolution.as_ref().unwrap().reply.as_deref(), Some("Friday is full. Would Monday do?"));
    assert_eq!((event.versions["prompt"].as_str(), event.tools.len()), ("18", 1));

    let correction = json!({
        "id": "s2", "name": "output", "dataType": "CORRECTION", "value": "Friday is full. Would Monday do?",
        "source": "ANNOTATION", "timestamp": "2026-11-25T08:00:00Z", "subject": {"kind": "trace", "id": event.id},
    });
    let mut trace = download["trace"].clone();
    trace["scores"] = json!(["s1", "s2"]);
    let pages = [json!([correction]), download["observations"].clone(), json!([trace])];
    assert_eq!(
        assembled(pages.map(|data| Record::new(json!({"data": data, "meta": {}}).to_string()))),
        event
    );
}

#[test]
fn calls_and_results_are_paired_however_little_an_instrumentation_records() {
    let model = |start: u64, input: &str, output: &str| {
        span(
            1,
            start..start + 2,
            json!({"gen_ai.operation.name": "chat", "input.value": input, "output.value": output}),
        )
    };
    let expected = ["user: List it.", "call list {}", "list: a.txt", "assistant: You have a.txt."];
    let as_text = [
        span(1, 0..20, json!({"input.value": "\"null\""})),
        model(1, "user: List it.", ""),
        span(1, 5..6, json!({"gen_ai.tool.name": "list"})),
        model(9, "user: List it.\nassistant: None\ntool: a.txt", "You have a.txt."),
    ];
    assert_eq!(said(as_text), expected);
    let as_parts = [
        model(1, r#"[{"text": "List it."}]"#, r#"[{"functionCall": {"name": "list"}}]"#),
        span(
            1,
            5..6,
            json!({"openinference.span.kind": "TOOL", "input.value": r#"{"name": "list", "args": {}}"#}),
        ),
        model(
            9,
            r#"[{"functionResponse": {"id": "own-1", "name": "list", "response": "a.txt"}}]"#,
            "You have a.txt.",
        ),
    ];
    assert_eq!(said(as_parts), expected);
}
