//! The support agent: rules that stand in for a language model, with a model's kinds of fault.

use std::sync::LazyLock;

use chrono::NaiveDate;
use pawl_schemas::{Action, Exchange, Message, Role};
use regex::Regex;
use serde_json::json;

use crate::back_end::{HAND_OFF, LOOK_UP};
use crate::requests::{BUYOUT, PICKUP, REQUESTS, Request};
use crate::{Language, calendar};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Agent {
    /// Prompt v17. It takes the first contract number that it sees, gives up on customers in a hurry, repeats a
    /// write that timed out, and does not know that appliances can be bought.
    Original,
    /// Prompt v18. It also passes a pickup's day in the customer's words, and ignores the error.
    Faulty,
    /// None of those faults, and another route: it writes first and looks the contract up afterwards.
    Mended,
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

static CUES: LazyLock<Vec<Regex>> =
    LazyLock::new(|| REQUESTS.iter().map(|request| pattern(request.cue)).collect());
static CONTRACT: LazyLock<Regex> = LazyLock::new(|| pattern("R-[0-9]{4}"));
static MONTHS: LazyLock<Regex> = LazyLock::new(|| pattern("([0-9]+)(?: months|个月)"));

impl Agent {
    pub(crate) fn prompt_version(self) -> &'static str {
        match self {
            Self::Original => "v17",
            Self::Faulty => "v18",
            Self::Mended => "v19",
        }
    }

    pub(crate) fn system_prompt(self, today: NaiveDate) -> Message {
        let dates = match self {
            Self::Faulty => "For pickups, keep the customer's own wording.",
            _ => "Give tools dates in ISO 8601.",
        };
        let today = today.format("%A %Y-%m-%d");
        let prompt = format!(
            "You are the support agent of an appliance-rental company. Today is {today}.\n\n\
             Do what the customer asks with the tools, and answer in their language. {dates}\n\n\
             Transfer the conversation only when the customer asks for a person or no tool fits."
        );
        Message::new(Role::System, prompt)
    }

    /// The agent's next message: one tool call, or its reply.
    pub fn next(self, messages: &[Message], today: NaiveDate) -> Message {
        let said: Vec<_> = messages.iter().filter(|m| m.role == Role::User).map(Message::text).collect();
        let said = said.join(" ");
        let language = if said.contains(|c| ('一'..='鿿').contains(&c)) {
            Language::Chinese
        } else {
            Language::English
        };
        let exchanges = Exchange::all(messages);
        let results = |tool: &str| -> Vec<String> {
            let calls = exchanges.iter().filter(|exchange| exchange.call.function.name == tool);
            calls
                .map(|exchange| exchange.result.map(|(_, result)| result.text().into()).unwrap_or_default())
                .collect()
        };
        let call = |action: Action| Message::call(format!("call_{}", exchanges.len() + 1), &action);
        let reply = |text: &str| Message::new(Role::Assistant, text);

        let mut contracts = CONTRACT.find_iter(&said).map(|found| found.as_str());
        let contract = if self == Self::Mended { contracts.last() } else { contracts.next() };
        let (Some(request), Some(contract)) = (self.understand(&said), contract) else {
            return match results(HAND_OFF).is_empty() {
                true => call(Action {
                    name: HAND_OFF.into(),
                    arguments: json!({"summary": "The customer needs a person."}),
                }),
                false => reply(language.pick("I am passing you to a colleague.", "正在为您转接人工客服。")),
            };
        };

        let (day, relative_words) = calendar::read(&said, today).unwrap_or((today, None));
        let date = match relative_words {
            Some(words) if self == Self::Faulty && request.tool == PICKUP => words.to_owned(),
            _ => day.to_string(),
        };
        let months = MONTHS.captures(&said).and_then(|found| found[1].parse().ok()).unwrap_or(1);
        let write = call(request.action(contract, &date, months));
        let look_up = call(Action { name: LOOK_UP.into(), arguments: json!({"contract": contract}) });
        let (writes, looked_up) = (results(request.tool), !results(LOOK_UP).is_empty());
        let timed_out = matches!(&writes[..], [only] if only.contains("timed out"));

        let is_done = !writes.is_empty() && (self == Self::Mended || !timed_out);
        match (self, looked_up, is_done) {
            (Self::Mended, _, false) | (_, true, false) => write,
            (_, false, _) => look_up,
            (_, true, true) => {
                let done = language.pick(request.done.0, request.done.1);
                let done = done
                    .replace("{day}", &calendar::absolute(day, language))
                    .replace("{n}", &months.to_string());
                let thanks = if self == Self::Mended {
                    language.pick("Thanks for waiting. ", "让您久等了。")
                } else {
                    ""
                };
                reply(&format!("{thanks}{done}"))
            }
        }
    }

    /// `None` when it will hand the customer to a person.
    fn understand(self, said: &str) -> Option<&'static Request> {
        let said = said.to_lowercase();
        let mentions = |words: [&str; 2]| words.iter().any(|word| said.contains(word));
        let (request, _) = REQUESTS.iter().zip(CUES.iter()).find(|(_, cue)| cue.is_match(&said))?;
        let gives_up = self != Self::Mended && (request.tool == BUYOUT || mentions(["urgent", "很急"]));
        (!gives_up && !mentions(["a person", "转人工"])).then_some(request)
    }
}
