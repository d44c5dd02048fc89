//! What the task editor's forms start from.

use pawl_grade::arguments::{same_call, satisfies};
use pawl_grade::calls::Call;
use pawl_schemas::task::{Access, Edits, Effect, Fixture, Task};
use pawl_schemas::{Action, Message, Role};
use serde_json::Value;

use super::marked::Marker;
use super::transcript::ShownCall;

/// A call that the reviewer keeps, drops or edits.
pub struct CallRow {
    pub effect: Effect,
    pub shown: ShownCall,
    /// Where production made it.
    pub step: Option<usize>,
    pub failed: bool,
    pub keep: bool,
    pub is_read: bool,
}

/// Production's calls in order, then the right calls that it did not make. Where nobody has said what is right,
/// every call that succeeded starts as kept.
pub fn calls(task: &Task, edits: &Edits, recorded: &[Message], marker: &Marker) -> Vec<CallRow> {
    let mut right = edits.actions.clone().unwrap_or_else(|| right_calls(task));
    let row = |effect: Effect, call: Option<&Call>, keep| CallRow {
        shown: ShownCall::new(&effect.action(), marker),
        step: call.map(|call| call.step),
        failed: call.is_some_and(|call| call.outcome.is_error()),
        keep,
        is_read: task.environment.tool(&effect.name).is_some_and(|tool| tool.access == Access::Read),
        effect,
    };
    let mut rows = Vec::new();
    for call in Call::in_environment(recorded, &task.environment) {
        let succeeded = !call.outcome.is_error();
        rows.push(match right.iter().position(|effect| succeeded && satisfies(effect, &call.action)) {
            Some(at) => row(right.remove(at), Some(&call), true),
            None => row(plain(&call.action), Some(&call), succeeded && task.reference.is_none()),
        });
    }
    rows.extend(right.into_iter().map(|effect| row(effect, None, true)));
    rows
}

/// The required effects, with the reads and hand-offs that the reference makes on the way.
fn right_calls(task: &Task) -> Vec<Effect> {
    let messages = task.reference.as_ref().map_or(&[][..], |reference| &reference.messages);
    let calls = Call::in_environment(messages, &task.environment);
    let others = calls.iter().filter(|call| call.access != Access::Write && !call.outcome.is_error());
    let unrecorded = task.environment.unrecorded.iter();
    let others = others.map(|call| &call.action).chain(unrecorded).map(plain);
    others.chain(task.success.effects.iter().flatten().cloned()).collect()
}

fn plain(action: &Action) -> Effect {
    let Action { name, arguments } = action.clone();
    Effect { name, arguments, free: Vec::new(), unset: Vec::new(), ordered: false }
}

/// The reference's closing reply, if someone wrote one.
pub fn reply(task: &Task, edits: &Edits) -> String {
    let written = task.reference.as_ref().filter(|reference| !reference.stock_reply);
    let last = written
        .and_then(|reference| reference.messages.iter().rfind(|message| message.role == Role::Assistant));
    last.map(|message| message.text().into()).or(edits.reply.clone()).unwrap_or_default()
}

/// A message's fields but for its content, which the form carries along unchanged.
pub fn carried(message: &Message) -> Vec<(String, Value)> {
    let Value::Object(fields) = serde_json::json!(message) else { return Vec::new() };
    fields.into_iter().filter(|(name, _)| name != "content").collect()
}

/// Whether a reviewer added it. A recorded one cannot be removed, since the recording would bring it back.
pub fn is_added(fixture: &Fixture, edits: &Edits) -> bool {
    edits
        .fixtures
        .iter()
        .flatten()
        .any(|added| same_call(&added.call, &fixture.call) && added.result == fixture.result)
}

pub fn json(value: impl serde::Serialize) -> Value {
    serde_json::json!(value)
}
