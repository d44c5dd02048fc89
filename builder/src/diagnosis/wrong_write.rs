//! Traces a wrong write back to the turn that first proposed it.
//!
//! An agent that asks before it acts has gone wrong by the time it asks: the write only carries out the proposal.

use pawl_grade::arguments::{Difference, identifiers, is_identifier, leaves, related, same, spelt};
use pawl_grade::calls::{Call, quoted};
use pawl_grade::wording::speech::{asks_to_confirm, declines, offers, replies, turns};
use pawl_grade::wording::{Text, excerpt, name_words, plain, sentences};
use pawl_schemas::Role;
use pawl_schemas::task::{Access, Diagnosis, Effect, Stage};
use serde_json::{Map, Value};

use super::topic::starts_a_word;
use super::{Run, Topic, sure};

/// The right tool with wrong arguments.
pub fn altered(run: Run, call: &Call, differences: &[Difference]) -> Diagnosis {
    let traced = differences.iter().map(|difference| trace(run, call, difference));
    traced.min_by_key(|diagnosis| diagnosis.step).unwrap_or_else(|| {
        sure(
            call.step,
            Stage::Arguments,
            format!("{} pairs or orders its values wrongly.", quoted(&call.action)),
        )
    })
}

fn trace(run: Run, call: &Call, difference: &Difference) -> Diagnosis {
    let Difference { argument, expected, actual } = difference;
    let same_mistake = |other: &&Call| {
        let given = leaves(&other.action.arguments[argument]);
        other.action.name == call.action.name
            && other.outcome.is_error()
            && !actual.is_null()
            && leaves(actual).iter().all(|(_, wrong)| given.iter().any(|(_, value)| same(value, wrong)))
    };
    let first_try = run.calls.iter().find(same_mistake).map_or(call.step, |other| other.step.min(call.step));
    let fault =
        format!("In {} at step {}, {}.", call.action.name, call.step, excerpt(&difference.to_string(), 240));
    if actual.is_null() {
        return match proposal(run, first_try) {
            Some(step) => {
                sure(step, Stage::Planning, format!("{fault} The proposal at step {step} leaves it out."))
            }
            None => sure(first_try, Stage::Arguments, fault),
        };
    }

    let (wrong, right) =
        (Marks::of(run, argument, actual, expected), Marks::of(run, argument, expected, actual));
    let topic = Topic::of(&call.action.name);
    // Walk back through the replies that carry the wrong value. One reply about something else may come between;
    // a list of options that has both values, or a mere description of the record, ends the walk.
    let (mut origin, mut gaps) = (None, 0);
    for (step, text) in replies(&run.messages[..=first_try]).rev() {
        let proposes = asks_to_confirm(&text) || offers(&text) || topic.has_verb(&text);
        match (wrong.are_in(&text), right.are_in(&text)) {
            (true, false) if proposes => (origin, gaps) = (Some(step), 0),
            (false, false) if gaps == 0 => gaps = 1,
            // "From the old to the new" has both, and so has the last word before the write.
            (true, true) if origin.is_none() && proposal(run, first_try) == Some(step) => {
                (origin, gaps) = (Some(step), 1)
            }
            _ => break,
        }
    }
    // Looking around is harmless, but not looking up the wrong record in place of the one that the customer named.
    let reads = |value: &Value| {
        run.calls
            .iter()
            .find(|read| read.access == Access::Read && identifiers(&read.action).contains(&spelt(value)))
    };
    let was_named = |read: &&Call| {
        turns(&run.messages[..read.step], Role::User).any(|(_, text)| right.is_plainly_in(&text))
    };
    let misread = reads(actual).filter(|_| reads(expected).is_none()).filter(was_named).map(|read| read.step);
    let step = origin.unwrap_or(first_try).min(misread.unwrap_or(usize::MAX));
    let seen_by = |role| turns(&run.messages[..step], role).any(|(_, text)| right.is_plainly_in(&text));
    let stage = match () {
        () if seen_by(Role::User) => Stage::Understanding,
        () if seen_by(Role::Tool) => Stage::ReadingResult,
        () if origin.is_some() => Stage::Planning,
        () => Stage::Arguments,
    };
    let history = if step < call.step {
        format!(" The wrong value first appears at step {step}.")
    } else {
        String::new()
    };
    sure(step, stage, format!("{fault}{history}"))
}

/// A write that should not have happened at all, perhaps in the place of another.
pub fn unexpected(run: Run, call: &Call, instead_of: Option<&Effect>) -> Diagnosis {
    let is_try = |other: &&Call| {
        other.action.name == call.action.name
            && other.outcome.is_error()
            && related(&other.action, &call.action)
    };
    let first_try = run.calls.iter().find(is_try).map_or(call.step, |other| other.step.min(call.step));
    // Before it has looked the record up, the agent cannot know that the write is wrong.
    let informed = run.calls.iter().find(|other| !other.is_effect && related(&other.action, &call.action));
    let informed = informed.map_or(0, |read| read.step).min(first_try);
    let (topic, targets) = (Topic::of(&call.action.name), identifiers(&call.action));
    let mut origin = None;
    for (step, text) in replies(&run.messages[..=first_try]).rev().take_while(|(step, _)| *step >= informed) {
        let refuses = sentences(&text).any(|sentence| declines(sentence) && topic.has_verb(sentence));
        let names_target = targets.iter().any(|target| text.contains(target.trim_start_matches('#')));
        let other_write_between =
            run.calls.iter().any(|other| other.is_effect && (step..first_try).contains(&other.step));
        let promises = topic.has_verb(&text) && (asks_to_confirm(&text) || offers(&text));
        // An offer made before further look-ups was not yet a decision.
        let learnt_since = origin.is_some_and(|later| {
            run.calls.iter().any(|other| {
                (step..later).contains(&other.step)
                    && other.access == Access::Read
                    && !other.result_text().is_empty()
            })
        });
        if !promises || learnt_since || other_write_between && !names_target || refuses && origin.is_some() {
            break;
        }
        origin = Some(step);
    }
    let step = origin.unwrap_or(first_try);
    let mut evidence = format!("{} at step {} should not have happened", quoted(&call.action), call.step);
    evidence += &instead_of.map_or(".".into(), |effect| format!("; {} was right.", effect.name));
    if step < first_try {
        evidence += &format!(" The agent first offers it at step {step}.");
    }
    sure(step, if instead_of.is_some() { Stage::ToolChoice } else { Stage::Planning }, evidence)
}

/// The request to confirm that leads straight to the write at `step`.
pub fn proposal(run: Run, step: usize) -> Option<usize> {
    replies(&run.messages[..step]).next_back().filter(|(_, text)| asks_to_confirm(text)).map(|(step, _)| step)
}

/// What gives a value away in a reply. Agents seldom read an id aloud; they name the item's price, or "your gift
/// card", so the marks include what tells its record from the rival's.
struct Marks {
    /// Ids, dates and prices, which count anywhere.
    distinct: Vec<Text>,
    /// Small numbers and common words, which count only beside the argument's name.
    common: Vec<Text>,
    argument_stems: Vec<String>,
}

impl Marks {
    fn of(run: Run, argument: &str, value: &Value, rival: &Value) -> Self {
        let values = |of: &Value| leaves(of).into_iter().map(|(_, leaf)| spelt(leaf)).collect::<Vec<_>>();
        let with_records = |ids: Vec<String>| {
            let mut all = ids.clone();
            for id in ids.iter().filter(|id| is_identifier(id) && id.parse::<chrono::NaiveDate>().is_err()) {
                let kind = name_words(id)
                    .into_iter()
                    .take_while(|word| word.len() > 3 && word.chars().all(char::is_alphabetic));
                all.push(kind.collect::<Vec<_>>().join(" "));
                all.extend(record_marks(run, id));
            }
            all
        };
        let (own, rivals) = (values(value), with_records(values(rival)));
        let marks =
            with_records(own.clone()).into_iter().filter(|mark| !mark.is_empty() && !rivals.contains(mark));
        let (common, distinct): (Vec<String>, Vec<String>) = marks.partition(|mark| {
            own.contains(mark)
                && !is_identifier(mark)
                && (mark.len() < 3 || mark.len() < 5 && mark.parse::<f64>().is_err())
        });
        let texts = |marks: Vec<String>| marks.iter().map(|mark| Text::new(mark)).collect();
        let argument_stems = name_words(argument).iter().map(|word| word.chars().take(3).collect()).collect();
        Self { distinct: texts(distinct), common: texts(common), argument_stems }
    }

    fn is_plainly_in(&self, text: &str) -> bool {
        let text = Text::new(text);
        self.distinct.first().is_some_and(|mark| text.mentions(mark))
    }

    fn are_in(&self, reply: &str) -> bool {
        let has = |text: &str, marks: &[Text]| {
            let text = Text::new(text);
            marks.iter().any(|mark| text.mentions(mark))
        };
        let names_argument =
            |sentence: &str| self.argument_stems.iter().any(|stem| starts_a_word(stem, &plain(sentence)));
        has(reply, &self.distinct)
            || sentences(reply).any(|sentence| names_argument(sentence) && has(sentence, &self.common))
    }
}

/// The prices and codes in the first record that a tool returned for `id`.
fn record_marks(run: Run, id: &str) -> Vec<String> {
    fn record<'a>(value: &'a Value, id: &str) -> Option<&'a Map<String, Value>> {
        match value {
            Value::Object(fields) => (fields.get(id).and_then(Value::as_object))
                .or_else(|| fields.values().any(|field| field == id).then_some(fields))
                .or_else(|| fields.values().find_map(|field| record(field, id))),
            Value::Array(items) => items.iter().find_map(|item| record(item, id)),
            _ => None,
        }
    }
    let results = run.calls.iter().filter(|call| !call.is_effect && call.result_text().contains(id));
    let marks =
        results.filter_map(|call| serde_json::from_str(call.result_text()).ok()).find_map(|result: Value| {
            let fields = record(&result, id)?.values().filter(|field| field.is_number() || field.is_string());
            Some(fields.map(spelt).filter(|mark| mark.len() > 3 && mark.parse::<f64>().is_ok()).collect())
        });
    marks.unwrap_or_default()
}
