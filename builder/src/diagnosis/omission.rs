//! Finds the turn at which the agent let a required effect or fact slip.

use pawl_grade::Outcome;
use pawl_grade::arguments::{differences, identifiers, related};
use pawl_grade::calls::{Call, quoted};
use pawl_grade::wording::speech::{asks_for_figure, asks_to_confirm, declines, replies, turns};
use pawl_grade::wording::{Text, Told, excerpt, name_words, plain, sentences};
use pawl_schemas::Role;
use pawl_schemas::task::{Diagnosis, Effect, Stage};

use super::{Run, Topic, guess, sure, wrong_write};

pub fn missing_effect(run: Run, effect: &Effect) -> Option<Diagnosis> {
    let (action, topic) = (effect.action(), Topic::of(&effect.name));
    let same_tool = || run.calls.iter().filter(|call| call.action.name == effect.name);
    let attempts = same_tool().filter(|call| call.outcome.is_error());
    if let Some(attempt) =
        attempts.min_by_key(|call| (!related(&call.action, &action), differences(effect, &call.action).len()))
    {
        return Some(failed_attempt(run, effect, attempt));
    }
    let undone = format!("{} never happens.", quoted(&action));

    let asked = turns(run.messages, Role::User).find(|(_, text)| topic.is_in(text)).map(|(step, _)| step);
    let target = identifiers(&action).into_iter().next().unwrap_or_default();
    let informed =
        run.calls.iter().find(|call| identifiers(&call.action).contains(&target)).map(|call| call.step);
    // The agent could act once it had both the request and the record.
    let ready = asked.max(informed).unwrap_or(0);
    let mut refusals = replies(run.messages).filter(|(step, _)| *step > ready).filter_map(|(step, text)| {
        let sentence = sentences(&text).find(|sentence| declines(sentence) && topic.has_verb(sentence))?;
        Some((step, excerpt(sentence, 160)))
    });
    let other_effects = run.calls.iter().any(|call| call.is_effect);
    if let Some((step, sentence)) = refusals.next() {
        // If the agent did such a thing after all, the refusal may have been a right answer to another request.
        let did_the_like = run
            .calls
            .iter()
            .any(|call| call.is_effect && topic.has_verb(&name_words(&call.action.name).join(" ")));
        let found = sure(step, Stage::Planning, format!("{undone} The agent turns it down: \"{sentence}\""));
        return Some(Diagnosis { sure: informed.is_some() && !did_the_like, ..found });
    }
    if let Some(sibling) = same_tool().find(|call| call.is_effect) {
        let step = wrong_write::proposal(run, sibling.step).unwrap_or(sibling.step);
        return Some(guess(
            step,
            Stage::Planning,
            format!("{undone} The agent's plan covers only the other records."),
        ));
    }
    if let Some(hand_off) = run.calls.iter().find(|call| call.handed_off()) {
        let last_words =
            replies(&run.messages[..hand_off.step]).next_back().filter(|(_, text)| declines(text));
        let step = last_words.map_or(hand_off.step, |(step, _)| step);
        return Some(guess(
            step,
            Stage::Planning,
            format!("{undone} The agent hands off at step {}.", hand_off.step),
        ));
    }
    let (last, last_words) = replies(run.messages).next_back()?;
    if asks_to_confirm(&last_words) && topic.is_in(&last_words) && !other_effects {
        return Some(guess(
            last,
            Stage::Planning,
            format!("{undone} The conversation ends while the agent is still asking."),
        ));
    }
    let step = replies(run.messages).map(|(step, _)| step).find(|&step| step > ready).unwrap_or(last);
    Some(guess(
        step,
        Stage::Understanding,
        format!("{undone} This is the agent's first chance to take it up."),
    ))
}

fn failed_attempt(run: Run, effect: &Effect, attempt: &Call) -> Diagnosis {
    let error = excerpt(attempt.result_text(), 120);
    let wrong = differences(effect, &attempt.action);
    if !wrong.is_empty() {
        let found = wrong_write::altered(run, attempt, &wrong);
        return Diagnosis { evidence: format!("{} The tool answers \"{error}\".", found.evidence), ..found };
    }
    let spoiler = run
        .calls
        .iter()
        .find(|call| call.step < attempt.step && call.is_effect && related(&call.action, &attempt.action));
    if let Some(spoiler) = spoiler.filter(|_| attempt.outcome == Outcome::Refused) {
        let (first, then) = (&spoiler.action.name, &effect.name);
        let evidence = format!(
            "{first} comes too early: after it, {then} is refused at step {} with \"{error}\".",
            attempt.step
        );
        return sure(spoiler.step, Stage::Planning, evidence);
    }
    let last = run.calls.iter().rfind(|call| call.action == attempt.action).unwrap_or(attempt);
    let evidence = format!(
        "{} fails at step {} with \"{error}\", and the agent leaves it undone.",
        effect.name, last.step
    );
    sure(run.next_step(last.step), Stage::ReadingResult, evidence)
}

/// `None` when the fact was told.
pub fn untold_fact(run: Run, fact: &str, required: Option<&[Effect]>) -> Option<Diagnosis> {
    let wanted = Text::new(fact);
    let said: Vec<(usize, Text)> =
        replies(run.messages).map(|(step, text)| (step, Text::new(&text))).collect();
    if said.iter().any(|(_, text)| text.tells(&wanted) == Told::Yes) {
        return None;
    }
    let untold = format!("The customer is never told \"{}\".", excerpt(fact, 80));
    let figure = wanted.numbers().next();
    let is_count = figure.is_some_and(|figure| figure.fract() == 0.0 && figure < 50.0);
    let questions = turns(run.messages, Role::User).filter(|(_, text)| asks_for_figure(text));
    // "How many" is a surer sign of a count than a mention of cost is.
    let (counting, others): (Vec<_>, Vec<_>) = questions.partition(|(_, text)| {
        is_count && ["how many", "number of", "几"].iter().any(|cue| plain(text).contains(cue))
    });
    let questions = if counting.is_empty() { others } else { counting };

    // The wrong answer is a figure of the same size that no tool had shown, said in reply to the question.
    let answer = figure.zip(questions.first()).and_then(|(right, (asked, _))| {
        let mut shown: Vec<f64> = turns(&run.messages[..=*asked], Role::User)
            .flat_map(|(_, text)| Text::new(&text).numbers().collect::<Vec<_>>())
            .collect();
        if !is_count {
            let records = run.calls.iter().map(Call::result_text).filter(|result| result.len() > 40);
            shown.extend(
                records
                    .flat_map(|result| Text::new(&result.replace(',', " , ")).numbers().collect::<Vec<_>>()),
            );
        }
        let is_rival = |stated: &f64| {
            (right / 4.0..=right * 4.0).contains(stated)
                && !shown.contains(stated)
                && (!is_count || stated.fract() == 0.0)
        };
        // Before its first look-up, an agent with tools speaks only in general.
        let looked = run.calls.first().map_or(0, |call| call.step);
        let mut later = said.iter().filter(|(step, _)| step > asked && *step > looked);
        later.find_map(|(step, text)| Some((*step, text.figures().filter(is_rival).last()?)))
    });
    if let Some((step, stated)) = answer {
        // A total follows from the writes, so beside them it may be only a symptom.
        let stands_alone = is_count || required.is_none_or(<[_]>::is_empty);
        let stage = if run.calls.iter().any(|call| call.step < step) {
            Stage::ReadingResult
        } else {
            Stage::Response
        };
        return Some(Diagnosis {
            sure: stands_alone,
            ..sure(step, stage, format!("{untold} The agent says {stated} instead."))
        });
    }
    let after_question = questions
        .last()
        .filter(|_| figure.is_some())
        .and_then(|(asked, _)| said.iter().find(|(step, _)| step > asked));
    let acted =
        run.calls.iter().rfind(|call| call.is_effect).or(run.calls.last()).map_or(0, |call| call.step);
    let (step, _) = after_question.or(said.iter().find(|(step, _)| *step > acted)).or(said.last())?;
    Some(guess(*step, Stage::Response, format!("{untold} This reply was the place for it.")))
}
