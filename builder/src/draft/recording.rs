//! What the environment keeps from production: results, errors and the time.

use std::sync::LazyLock;

use chrono::{DateTime, FixedOffset, NaiveDateTime};
use pawl_grade::Outcome;
use pawl_grade::arguments::{covers, differences, effect_of, leaves, related, same_call, satisfies, spelt};
use pawl_grade::calls::{Call, strikes};
use pawl_grade::effects::mismatches;
use pawl_grade::wording::pattern;
use pawl_grade::wording::speech::speaks_of_doubling;
use pawl_schemas::task::{Access, Effect, Fault, Fixture, TaskRole};
use pawl_schemas::{Action, Event};
use regex::Regex;
use serde_json::{Map, Value};

use super::conditions::{facts_are_told, remarks};
use super::{Course, Material};

pub fn fixtures(material: Material, course: &Course, calls: &[Call]) -> Vec<Fixture> {
    let mut added = material.edits.fixtures.clone().unwrap_or_default();
    // A result that a reviewer adds for a record whose write timed out is the answer to checking on that write.
    for fixture in added
        .iter_mut()
        .filter(|fixture| fixture.after.is_empty() && material.access(&fixture.call.name).0 == Access::Read)
    {
        fixture.after = effects_on(&fixture.call, calls.iter().filter(|call| call.outcome.is_error()));
    }
    let continued = Call::all(course.continuation, |name| material.access(name).0, &[]);
    // The human started from the world as the agent left it; a reviewer's reference starts from the input.
    let inherited = if material.edits.reference.is_some() { &[] } else { calls };
    let all: Vec<&Call> = inherited.iter().chain(&continued).collect();
    let own: Vec<&Call> = calls.iter().collect();
    let histories =
        (0..own.len()).map(|i| &own[..=i]).chain((inherited.len()..all.len()).map(|i| &all[..=i]));

    let mut fixtures: Vec<Fixture> = Vec::new();
    for (call, earlier) in histories.filter_map(<[_]>::split_last) {
        if call.outcome.is_error() || call.result.is_none() {
            continue;
        }
        let after = if call.access == Access::Read {
            effects_on(&call.action, earlier.iter().copied())
        } else {
            Vec::new()
        };
        let fixture = Fixture { call: call.action.clone(), result: call.result_text().into(), after };
        let is_replaced = added.iter().any(|new| {
            same_call(&new.call, &fixture.call) && new.after.is_empty() == fixture.after.is_empty()
        });
        if !is_replaced
            && fixtures.iter().rfind(|other| same_call(&other.call, &fixture.call)) != Some(&fixture)
        {
            fixtures.push(fixture);
        }
    }
    fixtures.extend(added);
    fixtures
}

/// The reads of the right course, and the checks on a write that timed out, that have no result.
pub fn unrecorded(material: Material, course: &Course, calls: &[Call], fixtures: &[Fixture]) -> Vec<Action> {
    let in_doubt = |read: &Action| {
        calls.iter().any(|call| call.is_effect && call.outcome.is_error() && related(&call.action, read))
    };
    let checks = calls.iter().map(|call| call.action.clone()).filter(in_doubt);
    let mut reads: Vec<Action> = Vec::new();
    for read in course.actions().map(Effect::action).chain(checks) {
        let answers = |fixture: &Fixture| {
            same_call(&fixture.call, &read) && !(fixture.after.is_empty() && in_doubt(&read))
        };
        if material.access(&read.name).0 == Access::Read
            && !fixtures.iter().any(answers)
            && !reads.contains(&read)
        {
            reads.push(read);
        }
    }
    reads
}

/// The effects among `earlier` on the record that `action` is about.
fn effects_on<'a>(action: &Action, earlier: impl Iterator<Item = &'a Call<'a>>) -> Vec<Action> {
    earlier
        .filter(|call| call.is_effect && related(&call.action, action))
        .map(|call| call.action.clone())
        .collect()
}

/// A rule for each error of the production run, as general as the evidence allows.
pub fn faults(material: Material, course: &Course) -> Vec<Fault> {
    let calls = Call::all(&material.event.messages, |name| material.access(name).0, &[]);
    let mut faults: Vec<Fault> = Vec::new();
    for (i, call) in calls.iter().enumerate().filter(|(_, call)| call.outcome.is_error()) {
        let right = course.actions().find(|action| satisfies(action, &call.action));
        let is_again = |other: &Call| {
            same_call(&other.action, &call.action) || right.is_some_and(|r| satisfies(r, &other.action))
        };
        let recovery = calls[i..].iter().position(|later| !later.outcome.is_error() && is_again(later));
        let own = right.cloned().unwrap_or_else(|| effect_of(&call.action, None, ""));
        let mut fault = Fault {
            tool: call.action.name.clone(),
            when: arguments(&call.action, |key| {
                !own.free.iter().any(|free| free == key) && own.arguments.get(key).is_some()
            }),
            having: Map::new(),
            after: Vec::new(),
            times: None,
            result: call.result_text().into(),
            takes_effect: false,
        };
        let ought_to_work = right.is_some() || recovery.is_some();
        let spoilt_by = effects_on(&call.action, calls[..i].iter());
        match call.outcome {
            // Refused until some other call had been made: that is order, which a count cannot express.
            Outcome::Refused
                if recovery.is_some_and(|n| calls[i..i + n].iter().any(|c| !c.outcome.is_error())) =>
            {
                continue;
            }
            Outcome::Refused if recovery.is_none() && right.is_some() && !spoilt_by.is_empty() => {
                fault.after = spoilt_by
            }
            _ if ought_to_work => {
                fault.times = Some(1);
                fault.takes_effect = call.outcome == Outcome::TimedOut
                    && call.access == Access::Write
                    && (right.is_some() || course.right.is_none())
                    && recovery.is_some()
                    && was_doubled(material, course, &calls);
            }
            Outcome::Refused => {
                narrow(&mut fault, call, course, &calls);
                narrow_to_item(&mut fault, course, &calls);
            }
            _ => widen(&mut fault, |wider| wider.when.clear(), course, &calls),
        }
        match faults.iter_mut().find(|other| {
            other.tool == fault.tool && other.when == fault.when && other.having == fault.having
        }) {
            Some(known) => known.times = known.times.map(|times| times + 1),
            None => faults.push(fault),
        }
    }
    faults
}

fn arguments(call: &Action, keep: impl Fn(&str) -> bool) -> Map<String, Value> {
    let given = call.arguments.as_object().into_iter().flatten();
    given.filter(|(key, _)| keep(key)).map(|(key, value)| (key.clone(), value.clone())).collect()
}

/// Ties a refusal to the arguments that caused it: those that the error names, or else that the right call lacks.
fn narrow(fault: &mut Fault, call: &Call, course: &Course, calls: &[Call]) {
    let error = fault.result.to_lowercase();
    let is_named = |key: &str| {
        let values =
            leaves(&call.action.arguments[key]).into_iter().map(|(_, value)| spelt(value).to_lowercase());
        error.contains(&key.to_lowercase())
            || values.filter(|value| value.len() > 3).any(|value| error.contains(&value))
    };
    let alike = course.actions().filter(|right| right.name == call.action.name);
    let Some(wrong) = alike.map(|right| differences(right, &call.action)).min_by_key(Vec::len) else {
        return;
    };
    let keys = wrong.iter().map(|difference| difference.argument.as_str());
    for culprits in [keys.clone().collect::<Vec<_>>(), keys.filter(|key| is_named(key)).collect()] {
        let when: Map<_, _> =
            culprits.into_iter().map(|key| (key.to_owned(), call.action.arguments[key].clone())).collect();
        if !when.is_empty() {
            widen(fault, |wider| wider.when = when, course, calls);
        }
    }
}

/// An error that quotes one item of a list is about that item, whatever else the list holds.
fn narrow_to_item(fault: &mut Fault, course: &Course, calls: &[Call]) {
    for (key, list) in fault.when.clone() {
        let is_quoted = |item: &&Value| {
            let texts: Vec<&str> = leaves(item).into_iter().filter_map(|(_, leaf)| leaf.as_str()).collect();
            texts.iter().any(|text| text.len() > 3) && texts.iter().all(|text| fault.result.contains(text))
        };
        if let [item] = list.as_array().into_iter().flatten().filter(is_quoted).collect::<Vec<_>>()[..] {
            let by_item = |wider: &mut Fault| {
                wider.when.shift_remove(&key);
                wider.having.insert(key.clone(), item.clone());
            };
            widen(fault, by_item, course, calls);
        }
    }
}

/// Makes the fault strike more calls, unless it would then strike one that is known to work.
fn widen(fault: &mut Fault, change: impl FnOnce(&mut Fault), course: &Course, calls: &[Call]) {
    let mut wider = fault.clone();
    change(&mut wider);
    let worked = calls.iter().filter(|call| !call.outcome.is_error()).map(|call| call.action.clone());
    if !course.actions().map(Effect::action).chain(worked).any(|action| strikes(&wider, &action)) {
        *fault = wider;
    }
}

/// Whether a write that timed out and was retried went through both times: someone says so, the records show one
/// too many, or the case is a confirmed failure with nothing else wrong.
fn was_doubled(material: Material, course: &Course, calls: &[Call]) -> bool {
    let event = material.event;
    let corrected = event.resolution.as_ref().and_then(|resolution| resolution.state.as_ref());
    let one_too_many =
        |(left, right): (&Value, &Value)| !covers(right, left) && leaves(left).len() > leaves(right).len();
    let writes = course.actions().filter(|action| material.access(&action.name).0 == Access::Write);
    let otherwise_right = || {
        course.right.is_some()
            && mismatches(&writes.cloned().collect::<Vec<_>>(), calls).is_empty()
            && facts_are_told(&course.must_tell, &event.messages)
    };
    material.role == TaskRole::Failure
        && (remarks(event).any(speaks_of_doubling)
            || event.state.as_ref().zip(corrected).is_some_and(one_too_many)
            || otherwise_right())
}

static STATED_TIME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:current (?:date|time)|today|now is|date is|当前|今天|现在)[^\n0-9]{0,24}(\d{4}-\d\d-\d\d)(?:[ t](\d\d:\d\d))?(?::\d\d)?([+-]\d\d:\d\d)?",
    )
});

/// The time that the system prompt gave the agent, or else the event's. A zone's name is ambiguous, so without an
/// offset the stated time is kept as it reads.
pub fn clock(event: &Event, system_prompt: &str) -> DateTime<FixedOffset> {
    let stated = || {
        let prompt = system_prompt.to_lowercase();
        let parts = STATED_TIME.captures(&prompt)?;
        let time =
            parts.get(2).map_or(event.occurred_at.format("%H:%M").to_string(), |time| time.as_str().into());
        let local = NaiveDateTime::parse_from_str(&format!("{} {time}", &parts[1]), "%F %R").ok()?;
        local
            .and_local_timezone(parts.get(3).map_or("+00:00", |offset| offset.as_str()).parse().ok()?)
            .single()
    };
    stated().unwrap_or(event.occurred_at.fixed_offset())
}
