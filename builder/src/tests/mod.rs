//! Whole cases, from event to proven task, in several domains and with no store.

mod diagnoses;
mod references;
mod replays;

use std::collections::BTreeMap;

use pawl_grade::{Replay, grade};
use pawl_schemas::task::{CheckName, Edits, Task, TaskRole};
use pawl_schemas::trial::{Grader, Trial, Verdict};
use pawl_schemas::{Action, Event, Message, Role};
use serde_json::{Value, json};

use crate::{Judged, Material, Settings, draft, prove};

/// One turn of a made-up conversation.
#[derive(Clone)]
enum Turn {
    System(&'static str),
    Customer(&'static str),
    Agent(&'static str),
    /// A call and its result, which are two messages.
    Tool(&'static str, Value, &'static str),
}

use Turn::{Agent, Customer, System, Tool};

fn action(name: &str, arguments: Value) -> Action {
    Action { name: name.into(), arguments }
}

fn messages(turns: &[Turn]) -> Vec<Message> {
    let each = turns.iter().cloned().map(|turn| match turn {
        System(text) => vec![Message::new(Role::System, text)],
        Customer(text) => vec![Message::new(Role::User, text)],
        Agent(text) => vec![Message::new(Role::Assistant, text)],
        Tool(name, arguments, result) => {
            vec![Message::call("c", &action(name, arguments)), Message::result("c", result)]
        }
    });
    each.flatten().collect()
}

/// A confirmed rework, with the event's other fields in `rest`.
fn case(turns: &[Turn], rest: Value) -> Event {
    let mut event = json!({"id": "c-1", "occurred_at": "2026-11-24T09:14:00Z", "kind": "rework", "messages": messages(turns)});
    event.as_object_mut().unwrap().extend(rest.as_object().unwrap().clone());
    serde_json::from_value(event).unwrap()
}

fn right(actions: &[Action]) -> Value {
    json!({"resolution": {"actions": actions}})
}

fn built(event: &Event, role: TaskRole, edits: &Edits, settings: &Settings) -> Task {
    let task =
        draft(Material { event, role, edits, corrections: &BTreeMap::new(), settings, model_draft: None });
    Task { proof: prove(&task, event, Judged::default()), ..task }
}

fn task(event: &Event) -> Task {
    built(event, TaskRole::Failure, &Edits::default(), &Settings::default())
}

#[track_caller]
fn proven(event: &Event) -> Task {
    let task = task(event);
    assert!(task.proof.holds(), "{:#?}", task.proof);
    task
}

#[track_caller]
fn fault_of(task: &Task, check: CheckName) -> &str {
    let check = task.proof.check(check).unwrap();
    assert!(!check.holds, "{}", check.detail);
    &check.detail
}

/// The graders that fail a candidate which makes `calls` in the task's environment and then says `reply`.
fn failing(task: &Task, calls: &[Action], reply: &str) -> Vec<Grader> {
    let mut world = Replay::new(&task.environment, &task.input.messages);
    let mut played = task.input.messages.clone();
    for call in calls {
        played.extend([Message::call("t", call), Message::result("t", world.answer(call).text)]);
    }
    played.push(Message::new(Role::Assistant, reply));
    let graded = grade(task, &Trial::new(&task.id, 1, played));
    graded.graders.iter().filter(|grade| grade.verdict != Verdict::Pass).map(|grade| grade.grader).collect()
}

fn book(date: &str) -> Action {
    action("book_pickup", json!({"contract": "R-1107", "date": date}))
}

/// The tool refuses a date, and the agent says that all is done.
fn error_ignored(rest: Value) -> Event {
    let turns = [
        Customer("Please collect the fridge next Tuesday, contract R-1107."),
        Tool("book_pickup", book("next Tuesday").arguments, "Error: date must be ISO 8601"),
        Agent("All done, your pickup is booked."),
    ];
    case(&turns, rest)
}
