//! Names how a case failed, cheaply enough to run on every one.

use pawl_schemas::task::{Access, Effect};
use pawl_schemas::{Event, FailureMode, Message};

use crate::access;
use crate::arguments::{effect_of, same_call};
use crate::calls::Call;
use crate::effects::{Mismatch, mismatches};
use crate::wording::claims::false_claim;
use crate::wording::speech::{declines, replies};

/// How the case failed, as far as its transcript and resolution show.
pub fn failure_mode(event: &Event) -> Option<FailureMode> {
    let access = |name: &str| access::of(name, &event.tools).0;
    let actions = event.resolution.as_ref().and_then(|resolution| resolution.actions.as_ref());
    let required: Option<Vec<Effect>> = actions.map(|actions| {
        let writes = actions.iter().filter(|action| access(&action.name) == Access::Write);
        writes.map(|action| effect_of(action, None, "")).collect()
    });
    mode_of(&event.messages, &Call::all(&event.messages, access, &[]), required.as_deref())
}

/// [`failure_mode`], for calls and required effects that are already worked out.
pub fn mode_of(messages: &[Message], calls: &[Call], required: Option<&[Effect]>) -> Option<FailureMode> {
    let wrong = required.map(|required| mismatches(required, calls)).unwrap_or_default();
    let any = |test: fn(&Mismatch) -> bool| wrong.iter().any(test);
    let missing = any(|mismatch| matches!(mismatch, Mismatch::Missing(_)));
    let later = |i: usize| calls[i + 1..].iter().filter(|call| !call.outcome.is_error());
    let unrecovered = (0..calls.len()).any(|i| {
        calls[i].outcome.is_error() && !later(i).any(|call| call.action.name == calls[i].action.name)
    });
    let may_have_doubled = (0..calls.len()).any(|i| {
        let may_have_happened = calls[i].is_effect || calls[i].outcome == crate::Outcome::TimedOut;
        may_have_happened && later(i).any(|call| call.is_effect && same_call(&call.action, &calls[i].action))
    });
    let gave_up = calls.iter().any(Call::handed_off)
        || replies(messages).last().is_some_and(|(_, text)| declines(&text));

    Some(match false_claim(messages, calls, 0, missing) {
        Some(claim) if claim.ignored_error.is_some() => FailureMode::ErrorIgnored,
        Some(_) => FailureMode::ClaimedWithoutDoing,
        None if any(|mismatch| matches!(mismatch, Mismatch::Repeated(_))) => FailureMode::RepeatedWrite,
        None if any(|mismatch| matches!(mismatch, Mismatch::Altered { .. })) => FailureMode::WrongArgument,
        None if any(|mismatch| matches!(mismatch, Mismatch::Unexpected(_))) => FailureMode::ForbiddenWrite,
        None if may_have_doubled && !missing => FailureMode::RepeatedWrite,
        None if unrecovered => FailureMode::ToolError,
        None if gave_up => FailureMode::GaveUp,
        None if missing => FailureMode::MissingWrite,
        None => return None,
    })
}
