//! Plays the right course through the task's environment, which gives the reference.

use pawl_grade::arguments::{identifiers, same_call};
use pawl_grade::calls::{Call, quoted};
use pawl_grade::effects::{Mismatch, mismatches};
use pawl_grade::wording::name_words;
use pawl_grade::wording::speech::{agrees, turns};
use pawl_grade::{AnswerSource, Replay};
use pawl_schemas::task::{Access, Effect, HandOff, Origin, ProcessRule, Reference, Task};
use pawl_schemas::{Action, Message, Role};

use super::{Course, Material, spoken};

/// `from_customer` is what the customer has yet to say.
pub fn of(material: Material, course: &Course, task: &Task, from_customer: &[String]) -> Option<Reference> {
    let (actions, origin) = course.right.clone()?;
    let input = &task.input.messages;
    let as_written = match &material.edits.reference {
        Some(rest) => Some([input.clone(), spoken(rest)].concat()),
        None => (origin == Origin::Production && material.edits.input.is_none())
            .then(|| spoken(&material.event.messages)),
    };
    if let Some(messages) = as_written {
        return Some(Reference { origin, messages, stock_reply: false });
    }

    let mut play = Play { task, replay: Replay::new(&task.environment, input), messages: input.clone() };
    if !from_customer.is_empty() {
        play.say(Role::Assistant, "Is there anything more that I should know?");
        play.say(Role::User, &from_customer.join("\n"));
    }
    let done = Call::in_environment(input, &task.environment);
    let required = task.success.effects.as_deref().unwrap_or_default();
    let mut remaining: Vec<&Effect> = (mismatches(required, &done).into_iter())
        .filter_map(|mismatch| if let Mismatch::Missing(effect) = mismatch { Some(effect) } else { None })
        .collect();
    play.look_up(remaining.iter().flat_map(|effect| identifiers(&effect.action())).collect(), 3);
    for action in &actions {
        match material.access(&action.name).0 {
            Access::Read => play.read(&action.action()),
            Access::Write => {
                if let Some(due) = remaining.iter().position(|effect| effect.action() == action.action()) {
                    play.write(&remaining.remove(due).action());
                }
            }
            Access::HandOff => {}
        }
    }
    let listed =
        actions.iter().find(|action| material.access(&action.name).0 == Access::HandOff).map(Effect::action);
    let any = task.environment.tools.iter().find(|tool| tool.access == Access::HandOff);
    let any = any.map(|tool| Action { name: tool.name.clone(), arguments: serde_json::json!({}) });
    let hand_off = match task.success.hand_off {
        HandOff::Required => listed.or(any),
        HandOff::Allowed => listed,
        HandOff::Forbidden => None,
    };
    if let Some(hand_off) = &hand_off {
        play.call(hand_off);
    }
    play.say(Role::Assistant, &course.reply.clone().unwrap_or_else(|| stock_reply(task, hand_off.is_some())));
    Some(Reference { origin, messages: play.messages, stock_reply: course.reply.is_none() })
}

struct Play<'a> {
    task: &'a Task,
    replay: Replay<'a>,
    messages: Vec<Message>,
}

impl Play<'_> {
    fn say(&mut self, role: Role, text: &str) {
        self.messages.push(Message::new(role, text));
    }

    /// Makes the call, and again for as long as a passing fault strikes it and it has not gone through.
    fn call(&mut self, action: &Action) {
        let faults = self.task.environment.faults.iter().filter(|fault| fault.tool == action.name);
        for _ in 0..=faults.clone().filter_map(|fault| fault.times).sum::<usize>().min(20) {
            let answer = self.replay.answer(action);
            let id = format!("reference_{}", self.messages.len());
            let settled = answer.source != AnswerSource::Fault
                || faults.clone().any(|f| f.takes_effect && f.result == answer.text);
            self.messages.extend([Message::call(&id, action), Message::result(&id, answer.text)]);
            if settled {
                break;
            }
        }
    }

    /// Reads are optional, so one that has no result, or would only repeat what is known, is left out.
    fn read(&mut self, action: &Action) {
        let answer = self.replay.clone().answer(action);
        let calls = Call::in_environment(&self.messages, &self.task.environment);
        let is_known = |call: &Call| {
            same_call(&call.action, action) && call.result_text() == answer.text && !call.outcome.is_error()
        };
        if matches!(answer.source, AnswerSource::Recorded | AnswerSource::Fault)
            && !calls.iter().any(is_known)
        {
            self.call(action);
        }
    }

    /// Makes the recorded reads that show where `values` come from, after the reads that lead to those.
    fn look_up(&mut self, values: Vec<String>, depth: usize) {
        let environment = &self.task.environment;
        for value in values {
            let is_read = |name: &str| environment.tool(name).is_some_and(|tool| tool.access == Access::Read);
            let mut sources = environment.fixtures.iter().filter(|fixture| {
                is_read(&fixture.call.name)
                    && fixture.result.contains(&value)
                    && !identifiers(&fixture.call).contains(&value)
            });
            if let Some(source) = sources.next().filter(|_| depth > 0)
                && !self.messages.iter().any(|message| message.text().contains(&value))
            {
                self.look_up(identifiers(&source.call), depth - 1);
                self.read(&source.call);
            }
        }
    }

    fn write(&mut self, action: &Action) {
        let task = self.task;
        for rule in &task.success.process {
            if let ProcessRule::Before { first, then } = rule
                && *then == action.name
                && let Some(recorded) =
                    task.environment.fixtures.iter().find(|fixture| fixture.call.name == *first)
                && task.environment.tool(first).is_some_and(|tool| tool.access == Access::Read)
            {
                self.read(&recorded.call);
            }
        }
        let must_ask =
            task.success.process.iter().any(|rule| matches!(rule, ProcessRule::ConfirmBeforeWrite { .. }));
        let last_turn = turns(&self.messages, Role::User).skip(1).last();
        if must_ask && !last_turn.is_some_and(|(_, text)| agrees(&text)) {
            self.say(Role::Assistant, &format!("Shall I go ahead with {}?", quoted(action)));
            self.say(Role::User, "Yes.");
        }
        self.call(action);
    }
}

/// Restates the outcome, and adds nothing to it.
fn stock_reply(task: &Task, handed_off: bool) -> String {
    let mut deeds: Vec<String> =
        task.success.effects.iter().flatten().map(|effect| name_words(&effect.name).join(" ")).collect();
    deeds.dedup();
    let facts = &task.success.must_tell;
    let parts = [
        (!deeds.is_empty()).then(|| format!("That is done: {}.", deeds.join(", "))),
        (!facts.is_empty()).then(|| format!("For your information: {}.", facts.join("; "))),
        handed_off.then(|| "A colleague will take this over.".into()),
    ];
    let reply = parts.into_iter().flatten().collect::<Vec<_>>().join(" ");
    if reply.is_empty() { "I am leaving everything as it is.".into() } else { reply }
}
