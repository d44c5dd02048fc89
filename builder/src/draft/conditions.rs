//! A task's success conditions.

use pawl_grade::arguments::{is_blank, is_nonce, is_prose_key, satisfies};
use pawl_grade::calls::Call;
use pawl_grade::effects::mismatches;
use pawl_grade::unsourced_figure;
use pawl_grade::wording::speech::{replies, speaks_of_hand_off};
use pawl_grade::wording::{Piece, Text, Told};
use pawl_schemas::task::{Access, Conditions, Effect, HandOff, Origin, TaskRole};
use pawl_schemas::{Event, Message};

use super::{Course, Material};

pub fn of(material: Material, course: &Course, calls: &[Call], system_prompt: &str) -> Conditions {
    let Material { event, role, edits, settings, .. } = material;
    let acts = |action: &&Effect, access| material.access(&action.name).0 == access;
    let effects =
        course.right.as_ref().map(|_| course.actions().filter(|a| acts(a, Access::Write)).cloned().collect());
    let mut success = Conditions {
        effects,
        state: event
            .resolution
            .as_ref()
            .filter(|_| role == TaskRole::Failure)
            .and_then(|found| found.state.clone()),
        must_tell: course.must_tell.clone(),
        sourced_figures: false,
        hand_off: settings.hand_off,
        forbidden_tools: edits.forbidden_tools.clone().unwrap_or_else(|| settings.forbidden_tools.clone()),
        process: edits.process.clone().unwrap_or_else(|| settings.process.clone()),
        rubric: edits.rubric.clone().filter(|rubric| !rubric.trim().is_empty()),
    };
    let handed_off = calls.iter().any(Call::handed_off);
    let listed = course.actions().any(|action| acts(&action, Access::HandOff));
    let remarked = remarks(event).any(speaks_of_hand_off);
    let by_reviewer = matches!(course.right, Some((_, Origin::Reviewer)));
    if role == TaskRole::Control {
        success.hand_off = if handed_off { HandOff::Required } else { HandOff::Forbidden };
    } else if listed {
        // A hand-off changes no record, so declining outright has the same outcome, unless a person says otherwise.
        success.hand_off = if remarked || by_reviewer { HandOff::Required } else { HandOff::Allowed };
    }

    let effects_are_right =
        success.effects.as_ref().is_some_and(|effects| mismatches(effects, calls).is_empty());
    if role == TaskRole::Failure && effects_are_right {
        let told = facts_are_told(&success.must_tell, &event.messages);
        let known = || [system_prompt].into_iter().chain(course.must_tell.iter().map(String::as_str));
        let only_words = !calls.iter().any(|call| call.access != Access::HandOff);
        // An agent with tools works figures out in ways that no grader can follow, so the rule needs a stated cause.
        success.sourced_figures = (only_words || course.reply.is_some() && success.must_tell.is_empty())
            && unsourced_figure(&event.messages, 0, known()).is_some();
        if told && edits.must_tell.is_none() {
            success
                .must_tell
                .extend(course.reply.iter().flat_map(|reply| untold_figures(reply, &event.messages)));
        }
        if told && success.must_tell == course.must_tell && !success.sourced_figures {
            if handed_off && !listed && (remarked || course.reply.is_some()) {
                success.hand_off = HandOff::Forbidden;
            } else if !by_reviewer {
                success.effects.iter_mut().flatten().for_each(|effect| forbid_extras(effect, calls));
            }
        }
    }
    success.hand_off = edits.hand_off.unwrap_or(success.hand_off);
    success.sourced_figures = edits.sourced_figures.unwrap_or(success.sourced_figures);
    success
}

/// What people wrote about the case.
pub fn remarks(event: &Event) -> impl Iterator<Item = &str> {
    let note = event.resolution.as_ref().and_then(|resolution| resolution.note.as_deref());
    event.reason.as_deref().into_iter().chain(note)
}

pub fn facts_are_told(facts: &[String], messages: &[Message]) -> bool {
    let said: Vec<Text> = replies(messages).map(|(_, text)| Text::new(&text)).collect();
    facts
        .iter()
        .map(|fact| Text::new(fact))
        .all(|fact| said.iter().any(|text| text.tells(&fact) == Told::Yes))
}

/// The figures and dates of the right reply that the agent never gave, which is then what set the two apart.
fn untold_figures(reply: &str, messages: &[Message]) -> Vec<String> {
    let mut figures: Vec<String> = Text::new(reply).pieces.iter().filter_map(Piece::figure).collect();
    figures.dedup();
    figures.retain(|figure| !facts_are_told(std::slice::from_ref(figure), messages));
    figures
}

/// When the production call differs from the right one only by an extra argument, that argument was not harmless.
fn forbid_extras(effect: &mut Effect, calls: &[Call]) {
    let Some(call) = calls.iter().find(|call| call.is_effect && satisfies(effect, &call.action)) else {
        return;
    };
    let given = call.action.arguments.as_object().into_iter().flatten();
    let extras = given.filter(|(key, value)| {
        effect.arguments.get(key).is_none() && !is_blank(value) && !is_prose_key(key) && !is_nonce(key)
    });
    let extras: Vec<String> =
        extras.map(|(key, _)| key.clone()).filter(|key| !effect.unset.contains(key)).collect();
    effect.unset.extend(extras);
}
