use pawl_schemas::{Event, Exchange};
use serde_json::{Map, Value, json};

use crate::Record;
use crate::formats::testing::{events, formats, script};

fn event(mut fields: Value) -> Event {
    (fields["id"], fields["occurred_at"], fields["kind"]) =
        (json!("a"), json!(1_795_511_640), json!("failure"));
    events(&formats(json!({})), &Record::new(fields.to_string())).remove(0).unwrap()
}

#[test]
fn every_providers_form_gives_the_same_transcript_and_tools() {
    let forms: Map<String, Value> =
        serde_json::from_str(include_str!("../../../samples/transcripts.json")).unwrap();
    let expected = [
        "system: Be brief.",
        "user: Collect R-7.",
        "assistant: One moment.",
        r#"call find {"id":"R-7"}"#,
        r#"call book {"day":3}"#,
        r#"find: {"item":"fridge"}"#,
        r#"book: {"ok":true}"#,
        "assistant: Booked.",
    ];
    let tool = json!({"type": "function", "function": {"name": "book", "parameters": {"type": "object"}}});
    for (name, form) in forms {
        let event = event(form);
        assert_eq!(script(&event.messages), expected, "{name}");
        assert_eq!(event.tools, std::slice::from_ref(&tool), "{name}");
    }
}

#[test]
fn chat_form_is_kept_to_the_letter() {
    let messages = json!([
        {"role": "user", "content": "", "name": "web", "sent": 5},
        {"role": "assistant", "content": null, "tool_calls": [
            {"id": "a", "type": "function", "function": {"name": "find", "arguments": "{\"id\": R-7"}}]},
        {"role": "tool", "content": [{"type": "flight", "seats": 2}], "tool_call_id": "a"},
    ]);
    assert_eq!(json!(event(json!({"messages": messages})).messages), messages);
}

#[test]
fn a_plain_pair_is_a_request_and_its_reply() {
    let said =
        |input: Value, output: Value| script(&event(json!({"input": input, "output": output})).messages);
    assert_eq!(said(json!("[urgent] hi"), json!("Hello")), ["user: [urgent] hi", "assistant: Hello"]);
    assert_eq!(said(json!({"question": "hi"}), json!({"answer": "Hello"})), ["user: hi", "assistant: Hello"]);
    assert_eq!(said(json!({"sku": 7}), json!([1, 2])), [r#"user: {"sku":7}"#, "assistant: [1,2]"]);
}

#[test]
fn a_result_beside_a_users_words_is_not_part_of_them() {
    let event = event(json!({"messages": [
        {"role": "assistant", "content": [{"type": "tool_use", "id": "a", "name": "find", "input": {}}]},
        {"role": "user", "content": [
            {"type": "tool_result", "tool_use_id": "a", "content": "no such thing", "is_error": true},
            {"type": "text", "text": "Here it is."},
            {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "aGVsbG8="}},
        ]},
    ]}));
    assert_eq!(
        script(&event.messages),
        ["call find {}", "find: no such thing", "user: Here it is.\n[image]"]
    );
    assert_eq!(Exchange::all(&event.messages)[0].result.unwrap().1.extra["is_error"], true);
}

#[test]
fn json_nested_inside_strings_cannot_overflow_the_stack() {
    let wrap = |inner: String, _| {
        let escaped = inner.replace('\\', r"\u005c").replace('"', r"\u0022");
        format!("{}\"{escaped}\"{}", "[".repeat(60), "]".repeat(60))
    };
    let deep = (0..200).fold("Hi".to_owned(), wrap);
    let event = event(json!({"input": deep, "system": deep, "tools": deep}));
    assert_eq!((event.messages.len(), event.tools.len()), (2, 0));
}
