//! The client against a real HTTP server that answers as the OpenAI API documents.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};

use pawl_redact::{Key, Ledger, Redactor};

use super::*;

/// A status of 0 never answers.
type Response = (u16, &'static str, Value);

/// Serves `responses` in turn, and reports each request's head and body.
fn server(responses: Vec<Response>) -> (Client, Receiver<(String, Value)>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = Some(format!("http://{}/v1/", listener.local_addr().unwrap()));
    let (seen, requests) = channel();
    std::thread::spawn(move || {
        let mut unanswered = Vec::new();
        for (status, headers, body) in responses {
            let mut stream = BufReader::new(listener.accept().unwrap().0);
            let mut head = String::new();
            while !head.ends_with("\r\n\r\n") {
                stream.read_line(&mut head).unwrap();
            }
            let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
            let mut request = vec![0; length.parse().unwrap()];
            stream.read_exact(&mut request).unwrap();
            seen.send((head, serde_json::from_slice(&request).unwrap())).unwrap();
            if status == 0 {
                unanswered.push(stream);
                continue;
            }
            let body = body.to_string();
            let head = format!(
                "HTTP/1.1 {status} X\r\n{headers}connection: close\r\ncontent-length: {}",
                body.len()
            );
            write!(stream.get_mut(), "{head}\r\n\r\n{body}").unwrap();
        }
    });
    let (model, api_key) = (Some("small".into()), Some("sesame".into()));
    let settings = Settings { url, model, api_key, timeout_seconds: 2, retries: 2, ..Settings::default() };
    (Client::new(&settings).unwrap().unwrap(), requests)
}

fn answer(content: &str, finish_reason: &str) -> Response {
    (
        200,
        "",
        json!({"choices": [{"message": {"role": "assistant", "content": content}, "finish_reason": finish_reason}]}),
    )
}

fn error(status: u16, code: &str, message: &str) -> Response {
    (
        status,
        "retry-after: 0\r\n",
        json!({"error": {"message": message, "type": "error", "param": null, "code": code}}),
    )
}

fn ask(client: &Client) -> Result<Value, Error> {
    let redactor = Redactor::new(Key::generate(), &Default::default()).unwrap();
    let data =
        redactor.redact("case", &mut Ledger::default(), json!({"note": "Mail ann.lee@corp.io"})).unwrap();
    client.ask_json("Answer in JSON.", &data)
}

#[test]
fn sends_redacted_data_apart_from_the_instructions() {
    let (client, requests) = server(vec![answer("<think>{</think>```json\n{\"a\": 1}\n```", "stop")]);
    assert_eq!(ask(&client), Ok(json!({"a": 1})));
    let (head, body) = requests.recv().unwrap();
    assert!(head.starts_with("POST /v1/chat/completions ") && head.contains("authorization: Bearer sesame"));
    assert_eq!(body["messages"][0], json!({"role": "system", "content": "Answer in JSON."}));
    let data = body["messages"][1]["content"].as_str().unwrap();
    assert!(data.contains("Mail ") && !data.contains("ann.lee"));
}

#[test]
fn retries_a_timeout_and_a_rate_limit() {
    let hang = (0, "", Value::Null);
    let (client, _requests) = server(vec![hang, error(429, "rate_limit_exceeded", ""), answer("{}", "stop")]);
    assert_eq!(ask(&client), Ok(json!({})));
}

#[test]
fn retries_are_bounded_and_an_outage_is_remembered() {
    let (client, requests) = server(vec![error(503, "server_error", ""); 9]);
    for _ in 0..2 {
        assert_eq!(ask(&client), Err(Error::Unavailable("HTTP 503, server_error".into())));
    }
    assert_eq!(requests.try_iter().count(), 3);
}

#[test]
fn does_not_retry_what_cannot_succeed_or_repeat_the_servers_words() {
    let hopeless = [
        (401, "invalid_api_key", true),
        (429, "insufficient_quota", true),
        (400, "context_length_exceeded", false),
    ];
    for (status, code, passing) in hopeless {
        let (client, requests) = server(vec![error(status, code, "You sent: secret words"); 2]);
        let error = ask(&client).unwrap_err();
        assert!(error.to_string().ends_with(&format!("(HTTP {status}, {code})")));
        assert_eq!((error.is_passing(), requests.try_iter().count()), (passing, 1));
    }
}

#[test]
fn drops_an_option_that_the_model_does_not_take() {
    let objection = error(400, "unsupported_value", "'temperature' does not support 0 with this model.");
    let (client, requests) = server(vec![objection, answer("{}", "stop")]);
    assert_eq!(ask(&client), Ok(json!({})));
    assert_eq!(
        requests.try_iter().map(|(_, body)| body.get("temperature").is_some()).collect::<Vec<_>>(),
        [true, false]
    );
}

#[test]
fn a_cut_or_shapeless_answer_is_an_error() {
    let (client, _requests) =
        server(vec![answer("{\"a\": {}", "length"), answer("Gladly!", "stop"), (200, "", json!("?"))]);
    for _ in 0..3 {
        assert!(matches!(ask(&client), Err(Error::Unusable(_))));
    }
}

#[test]
fn half_a_configuration_is_refused() {
    assert!(Client::new(&Settings::default()).unwrap().is_none());
    assert!(Client::new(&Settings { model: Some("small".into()), ..Settings::default() }).is_err());
}
