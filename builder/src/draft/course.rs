//! What would have been right, and who says so.

use pawl_grade::arguments::{effect_of, identifiers, related};
use pawl_grade::calls::Call;
use pawl_grade::wording::claims::false_claim;
use pawl_grade::wording::speech::replies;
use pawl_grade::wording::{Text, Told, name_words};
use pawl_schemas::task::{Access, Effect, Origin, TaskRole};
use pawl_schemas::{Action, Message, Resolution, Role};
use serde::Deserialize;

use super::{Material, corrected_state};

/// A language model's reading of a ticket note.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct ModelDraft {
    pub actions: Vec<Action>,
    #[serde(default)]
    pub must_tell: Vec<String>,
    #[serde(default)]
    pub reply: Option<String>,
    #[serde(skip)]
    pub model: String,
    #[serde(skip)]
    pub prompt_version: u32,
}

pub struct Course<'a> {
    /// Every call that should have been made, reads included, and its source. `None` when nobody has said.
    pub right: Option<(Vec<Effect>, Origin)>,
    pub must_tell: Vec<String>,
    pub reply: Option<String>,
    /// Messages that a person added to the conversation. Their tool results count as recorded.
    pub continuation: &'a [Message],
}

impl<'a> Course<'a> {
    pub fn of(material: Material<'a>, system_prompt: &str) -> Self {
        let Material { event, role, edits, model_draft, .. } = material;
        let access = |name: &str| material.access(name).0;
        let nothing = Resolution::default();
        let resolution = event.resolution.as_ref().filter(|_| role == TaskRole::Failure).unwrap_or(&nothing);
        let continuation = (edits.reference.as_deref())
            .or(event
                .resolution
                .as_ref()
                .filter(|_| role == TaskRole::Failure)
                .map(|found| found.messages.as_slice()))
            .unwrap_or_default();
        let production = Call::all(&event.messages, access, &[]);
        let succeeded = |calls: &[Call]| -> Vec<Action> {
            calls.iter().filter(|call| !call.outcome.is_error()).map(|call| call.action.clone()).collect()
        };

        let must_tell = (edits.must_tell.as_ref())
            .or(Some(&resolution.must_tell).filter(|facts| !facts.is_empty()))
            .or(model_draft.map(|drafted| &drafted.must_tell));
        let must_tell: Vec<String> =
            must_tell.into_iter().flatten().filter(|fact| !fact.trim().is_empty()).cloned().collect();
        let reply = (edits.reply.clone().or(resolution.reply.clone()))
            .or_else(|| closing_words(continuation, &must_tell))
            .or(model_draft.filter(|_| edits.actions.is_none()).and_then(|drafted| drafted.reply.clone()))
            .filter(|reply| !reply.trim().is_empty());

        let continued = Call::all(continuation, access, &[]);
        let by_reviewer = || {
            let input =
                edits.input.as_deref().or(edits.first_wrong_step.and_then(|step| event.messages.get(..step)));
            let before = Call::all(input.unwrap_or_default(), access, &[]);
            edits
                .reference
                .as_ref()
                .map(|_| ([succeeded(&before), succeeded(&continued)].concat(), Origin::Reviewer))
        };
        let by_continuation = || {
            let acted = continued.iter().any(|call| call.is_effect);
            acted.then(|| (merge(&production, &continued), Origin::Continuation))
        };
        let by_state = || {
            let mended = corrected_state::mend(&production, event.state.as_ref(), resolution.state.as_ref()?);
            mended.map(|actions| (actions, Origin::CorrectedState))
        };
        // Where the agent changed nothing and the right answer speaks of no change, words are all there is.
        let by_words = || {
            let answer = [Message::new(Role::Assistant, reply.clone().unwrap_or_default())];
            let only_words = (reply.is_some() || !must_tell.is_empty())
                && resolution.state.is_none()
                && !production.iter().any(|call| call.access == Access::Write)
                && false_claim(&answer, &[], 0, true).is_none();
            let origin = match () {
                () if edits.reply.is_some() || edits.must_tell.is_some() => Origin::Reviewer,
                () if continuation.is_empty() => Origin::Resolution,
                () => Origin::Continuation,
            };
            only_words.then(|| (succeeded(&continued), origin))
        };
        let by_model = || {
            let ModelDraft { actions, model, prompt_version, .. } = model_draft?.clone();
            Some((actions, Origin::Model { model, prompt_version }))
        };
        let right = by_reviewer()
            .or_else(|| (role == TaskRole::Control).then(|| (succeeded(&production), Origin::Production)))
            .or_else(|| resolution.actions.clone().map(|actions| (actions, Origin::Resolution)))
            .or_else(by_continuation)
            .or_else(by_state)
            .or_else(by_model)
            .or_else(by_words);

        let effect = |action: &Action| effect_of(action, material.parameters(&action.name), system_prompt);
        let right = match &edits.actions {
            // A reviewer who gives only names and arguments gets the same leniency as a resolution.
            Some(actions) => {
                let as_meant = |given: &Effect| {
                    let is_plain = given.free.is_empty() && given.unset.is_empty() && !given.ordered;
                    if is_plain { effect(&given.action()) } else { given.clone() }
                };
                Some((actions.iter().map(as_meant).collect(), Origin::Reviewer))
            }
            None => right.map(|(actions, origin)| (actions.iter().map(effect).collect(), origin)),
        };
        Self { right, must_tell, reply, continuation }
    }

    pub fn actions(&self) -> impl Iterator<Item = &Effect> {
        self.right.iter().flat_map(|(actions, _)| actions)
    }
}

/// The human's last words, after any earlier ones that tell a required fact.
fn closing_words(continuation: &[Message], facts: &[String]) -> Option<String> {
    let (last, _) = replies(continuation).next_back()?;
    let tells = |text: &str| facts.iter().any(|fact| Text::new(text).tells(&Text::new(fact)) == Told::Yes);
    let kept = replies(continuation).filter(|(step, text)| *step == last || tells(text));
    Some(kept.map(|(_, text)| text).collect::<Vec<_>>().join("\n"))
}

/// The agent's effects that the human let stand, and the human's own calls. An effect that the human redid is
/// replaced, and one that the human undid drops out together with its undoing.
fn merge(production: &[Call], continued: &[Call]) -> Vec<Action> {
    let mut human: Vec<&Call> = continued.iter().filter(|call| !call.outcome.is_error()).collect();
    let mut kept = Vec::new();
    for effect in production.iter().filter(|call| call.is_effect) {
        let undoes = |call: &&Call| {
            let verbs =
                ["cancel", "delete", "remove", "revert", "undo", "void", "reverse", "restore", "reinstate"];
            let what_it_made = |id: &String| effect.result_text().contains(id);
            call.is_effect
                && call.action.name != effect.action.name
                && name_words(&call.action.name).iter().any(|word| verbs.contains(&word.as_str()))
                && (identifiers(&call.action).iter().any(what_it_made)
                    || related(&call.action, &effect.action))
        };
        let redoes =
            |call: &&Call| call.action.name == effect.action.name && related(&call.action, &effect.action);
        if let Some(undoing) = human.iter().position(undoes) {
            human.remove(undoing);
        } else if !human.iter().any(redoes) {
            kept.push(effect);
        }
    }
    kept.into_iter().chain(human).map(|call| call.action.clone()).collect()
}
