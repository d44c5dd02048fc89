//! From the back office's corrections to the whole set of writes that should have been made.

use pawl_grade::access;
use pawl_grade::arguments::{same, spelt};
use pawl_grade::calls::Call;
use pawl_schemas::case::Part;
use pawl_schemas::{Action, CaseHistory, Event};
use serde_json::Value;

use super::Piece;

/// The agent's writes that took effect, without those that were undone and with those that were added.
/// `None` without an audit log, or when an event says outright what was right.
pub(super) fn right_actions(
    history: &CaseHistory,
    pieces: &[Piece],
    assembled: &Event,
) -> Option<Vec<Action>> {
    let actions_of = |event: &Event| event.resolution.as_ref()?.actions.clone();
    let mut entries =
        pieces.iter().filter(|piece| matches!(piece.step.part, Part::Addition | Part::Reversal)).peekable();
    if entries.peek().is_none()
        || history.whole_events().chain([assembled]).any(|event| actions_of(event).is_some())
    {
        return None;
    }
    let conversation = history.whole_events().chain([assembled]).max_by_key(|event| event.messages.len())?;
    let tools: Vec<_> =
        history.whole_events().chain([assembled]).flat_map(|event| event.tools.clone()).collect();
    let calls = Call::all(&conversation.messages, |name| access::of(name, &tools).0, &[]);
    let mut actions: Vec<_> =
        calls.into_iter().filter(|call| call.is_effect).map(|call| call.action).collect();
    for entry in entries {
        for action in actions_of(entry.event).unwrap_or_default() {
            if entry.step.part == Part::Addition {
                actions.push(action);
            } else {
                // A reversal that matches nothing means that the log and the transcript disagree on what was done.
                // A reference is never guessed, so then there is none.
                actions.remove(actions.iter().rposition(|write| undoes(&action, write))?);
            }
        }
    }
    Some(actions)
}

/// The operation that undoes a write has arguments of its own, so only those that both have are compared.
fn undoes(reversal: &Action, write: &Action) -> bool {
    let agrees = |(name, value): (&String, &Value)| {
        write.arguments.get(name).is_none_or(|written| same(written, value) || spelt(written) == spelt(value))
    };
    reversal.name == write.name && reversal.arguments.as_object().into_iter().flatten().all(agrees)
}
