//! Runs five weeks of conversations, and reports them as the company would.

use chrono::{DateTime, NaiveTime, TimeDelta, Utc};
use pawl_schemas::{Event, Kind, Message, Resolution, Week};
use rand::prelude::*;
use rand::rngs::Xoshiro256PlusPlus;

use crate::back_end::{BackEnd, tool_definitions};
use crate::customer::{Customer, Twist};
use crate::requests::{BUYOUT, Detail, REPAIR, REQUESTS, Request};
use crate::{Agent, calendar};

pub const AGENT_NAME: &str = "rental-support";
const WEEKS: i64 = 5;
const SUCCESS_SAMPLE_RATE: f64 = 0.1;
/// The share of the agent's mistakes that someone in the back office writes up.
const WRITTEN_UP: f64 = 0.05;

/// The week in which things change.
pub fn last_week() -> Week {
    "2026-W48".parse().expect("a valid week")
}

/// A conversation that was reported.
pub struct Conversation {
    /// The tool that would serve the customer: the truth, which Pawl is not told.
    pub request: &'static str,
    pub events: Vec<Event>,
}

/// Every failure and a tenth of the successes, in order of time.
pub fn conversations(seed: u64) -> Vec<Conversation> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let start = |week: Week| week.monday().and_time(NaiveTime::MIN).and_utc();
    let prompt_change = start(last_week()) + TimeDelta::days(2);

    let mut arrivals = Vec::new();
    for week in (1 - WEEKS..=0).map(|offset| last_week().offset(offset)) {
        let busyness = rng.random_range(0.85..1.2);
        for request in &REQUESTS {
            let usual = match request.tool {
                BUYOUT if week == last_week() => 60,
                REPAIR if week == last_week() => 3 * request.weekly,
                _ => request.weekly,
            };
            for _ in 0..(f64::from(usual) * busyness * rng.random_range(0.95..1.05)) as u32 {
                arrivals.push((start(week) + TimeDelta::seconds(rng.random_range(0..7 * 86_400)), request));
            }
        }
    }
    arrivals.sort_by_key(|(time, _)| *time);

    let conversations = (10_001..).zip(arrivals).filter_map(|(number, (time, request))| {
        let agent = if time < prompt_change { Agent::Original } else { Agent::Faulty };
        converse(format!("case-{number}"), time, request, agent, &mut rng)
    });
    conversations.collect()
}

/// `None` for a success that is not sampled.
fn converse(
    id: String,
    time: DateTime<Utc>,
    request: &'static Request,
    agent: Agent,
    rng: &mut impl Rng,
) -> Option<Conversation> {
    let today = time.date_naive();
    let customer = Customer::new(request, today, rng);
    let mut back_end = BackEnd::new(&customer);
    let mut messages = [vec![agent.system_prompt(today)], customer.opening(rng)].concat();
    loop {
        let message = agent.next(&messages, today);
        let result =
            message.tool_calls.first().map(|call| Message::result(&call.id, back_end.answer(call.action())));
        messages.push(message);
        let Some(result) = result else { break };
        messages.push(result);
    }

    let (kind, reason) = match &back_end.writes[..] {
        _ if back_end.handed_off => (Kind::Escalation, Some("The agent transferred the customer.")),
        [write] if *write == customer.wanted() => (Kind::Success, None),
        [] => (Kind::Rework, Some("The customer was told that it was done, and nothing was.")),
        [_] => (Kind::Rework, Some("The change was made on the wrong contract.")),
        _ => (Kind::Rework, Some("The same order was entered twice.")),
    };
    if kind == Kind::Success && !rng.random_bool(SUCCESS_SAMPLE_RATE) {
        return None;
    }
    let channel = if rng.random_bool(0.6) { "web" } else { "app" };
    let labels =
        |pairs: [(&str, &str); 2]| pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
    let mut events = vec![Event {
        agent: Some(AGENT_NAME.into()),
        sample_rate: (kind == Kind::Success).then_some(SUCCESS_SAMPLE_RATE),
        subject_id: Some(format!("customer-{}", &customer.contract[2..])),
        source_url: Some(format!("https://helpdesk.example.com/tickets/{id}")),
        versions: labels([("model", "m-2026-10"), ("prompt", agent.prompt_version())]),
        segments: labels([("channel", channel), ("locale", customer.language.pick("en-GB", "zh-CN"))]),
        reason: reason.map(String::from),
        messages,
        tools: tool_definitions(),
        ..Event::new(&id, time, kind)
    }];
    if kind.is_failure() && customer.twist != Twist::Person && rng.random_bool(WRITTEN_UP) {
        let later = time + TimeDelta::minutes(rng.random_range(30..600));
        events.push(Event {
            confirmed: true,
            resolution: Some(write_up(&customer, rng)),
            ..Event::new(id, later, kind)
        });
    }
    Some(Conversation { request: request.tool, events })
}

fn write_up(customer: &Customer, rng: &mut impl Rng) -> Resolution {
    if rng.random_bool(0.1) {
        let note = format!("Rang {} and put it right by hand on {}.", customer.name, customer.contract);
        return Resolution { note: Some(note), ..Resolution::default() };
    }
    let day = calendar::absolute(customer.day, customer.language);
    let (english, chinese) = customer.request.done;
    let reply = customer
        .language
        .pick(english, chinese)
        .replace("{day}", &day)
        .replace("{n}", &customer.months.to_string());
    Resolution {
        actions: Some(vec![customer.wanted()]),
        must_tell: if customer.request.detail == Detail::Date { vec![day] } else { Vec::new() },
        reply: Some(reply),
        ..Resolution::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::requests::PICKUP;

    fn failures(agent: Agent, request: &'static Request) -> Vec<Event> {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
        let time = "2026-11-24T09:00:00Z".parse().unwrap();
        let all = (0..300).filter_map(|_| converse("a".into(), time, request, agent, &mut rng));
        all.map(|mut conversation| conversation.events.remove(0))
            .filter(|event| event.kind.is_failure())
            .collect()
    }

    #[test]
    fn the_mended_agent_only_hands_on_those_who_ask_for_a_person() {
        for event in REQUESTS.iter().flat_map(|request| failures(Agent::Mended, request)) {
            let text = serde_json::to_string(&event.messages).unwrap();
            assert!(text.contains("A person, please") || text.contains("转人工。"), "{text}");
        }
    }

    #[test]
    fn the_new_prompt_hurts_pickups_alone() {
        for request in &REQUESTS {
            let [before, after] =
                [Agent::Original, Agent::Faulty].map(|agent| failures(agent, request).len());
            assert_eq!(after > 2 * before, request.tool == PICKUP, "{}: {before} then {after}", request.tool);
        }
    }
}
