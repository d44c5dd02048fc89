//! The customer's brief: what they want, and what they said after the point where the task starts.

use pawl_grade::arguments::{identifiers, is_identifier, leaves, spelt};
use pawl_grade::calls::Call;
use pawl_grade::effects::{Mismatch, mismatches};
use pawl_grade::wording::speech::{
    agrees, asks_for_detail, asks_for_figure, is_courtesy, speaks_of_hand_off, turns, wishes,
};
use pawl_grade::wording::{Text, sentences};
use pawl_schemas::task::{Brief, Conditions, HandOff, Task};
use pawl_schemas::{Message, Role};

use super::Course;
use crate::diagnosis::Topic;

/// A turn shorter than this is taken for a greeting, and the next one joins the goal.
const SHORTEST_GOAL: usize = 24;

pub fn of(messages: &[Message], cut: usize, success: &Conditions, course: &Course) -> Brief {
    let mut brief = Brief::default();
    for (_, text) in turns(messages, Role::User) {
        if brief.goal.len() < SHORTEST_GOAL {
            brief.goal = format!("{} {}", brief.goal, text.trim()).trim().into();
        }
    }
    let latest_wish = turns(&messages[..cut], Role::User).rfind(|(_, text)| wishes(text) && !agrees(text));
    if let Some((_, wish)) = latest_wish.filter(|(_, wish)| !brief.goal.contains(wish.trim())) {
        brief.goal = format!("{} {}", brief.goal, wish.trim());
    }
    let required = success.effects.iter().flatten().flat_map(|effect| leaves(&effect.arguments));
    let required: Vec<Text> = required
        .filter_map(|(_, value)| value.as_str())
        .filter(|v| is_identifier(v))
        .map(Text::new)
        .collect();
    let later = [(messages, cut), (course.continuation, 0)];
    for (conversation, from) in later {
        for (step, text) in turns(conversation, Role::User).filter(|(step, _)| *step >= from) {
            let is_worth_keeping = |sentence: &&str| {
                let said = Text::new(sentence);
                let says_little = said.pieces.len() <= 12 && !sentence.contains(|c: char| c.is_ascii_digit());
                // From here on the customer reacts to a wrong course. Whoever plays them must not agree to it again, or
                // ask for a person in despair.
                let reacts =
                    agrees(sentence) || speaks_of_hand_off(sentence) && success.hand_off != HandOff::Required;
                required.iter().any(|value| said.mentions(value))
                    || !(reacts || says_little && is_courtesy(sentence))
            };
            let line = sentences(&text).filter(is_worth_keeping).collect::<Vec<_>>().join(" ");
            let was_asked = turns(&conversation[..step], Role::Assistant)
                .next_back()
                .is_some_and(|(_, question)| asks_for_detail(&question));
            let list = if was_asked { &mut brief.when_asked } else { &mut brief.facts };
            if !line.is_empty() && !brief.goal.contains(&line) && !list.contains(&line) {
                list.push(line);
            }
        }
    }
    brief
}

/// The lines of the brief without which the input does not lead to the right outcome: they hold a required value
/// that is nowhere else, or make a request that the input has not.
pub fn needed_lines(task: &Task) -> Vec<String> {
    let brief = &task.input.brief;
    let lines: Vec<(&String, Text)> =
        brief.facts.iter().chain(&brief.when_asked).map(|line| (line, Text::new(line))).collect();
    if lines.is_empty() {
        return Vec::new();
    }
    let input = &task.input.messages;
    let asked: String = turns(input, Role::User).map(|(_, text)| text + "\n").collect();
    let said = Text::new(
        &input.iter().filter(|m| m.role != Role::Tool).map(|m| m.text() + "\n").collect::<String>(),
    );
    let recorded: String = task.environment.fixtures.iter().map(|fixture| fixture.result.as_str()).collect();
    let calls = Call::in_environment(input, &task.environment);
    let mut needed = vec![false; lines.len()];
    let mut need = |test: &dyn Fn(&str, &Text) -> bool| {
        if let Some(found) = lines.iter().position(|(line, text)| test(line, text)) {
            needed[found] = true;
        }
    };
    for mismatch in mismatches(task.success.effects.as_deref().unwrap_or_default(), &calls) {
        let Mismatch::Missing(effect) = mismatch else { continue };
        let topic = Topic::of(&effect.name);
        if !topic.is_in(&asked) {
            need(&|line, _| topic.is_in(line));
        }
        for (_, value) in leaves(&effect.arguments)
            .into_iter()
            .filter(|(key, _)| !effect.free.iter().any(|free| free == key))
        {
            let (value, is_text) = (spelt(value), value.is_string());
            let wanted = Text::new(&value);
            // A value in the records still has to be chosen, and naming it is how the customer chose.
            if is_text && !said.mentions(&wanted) && (value.len() > 3 || !recorded.contains(&value)) {
                need(&|_, text| text.mentions(&wanted));
            }
        }
    }
    // The records cannot be looked up until the customer has said who they are.
    let in_input = |id: &str| input.iter().any(|message| message.text().contains(id));
    let keys = task.environment.fixtures.iter().flat_map(|fixture| identifiers(&fixture.call));
    let keys: Vec<String> =
        keys.filter(|id| !in_input(id) && lines.iter().any(|(line, _)| line.contains(id))).collect();
    if calls.is_empty() {
        keys.iter().for_each(|id| need(&|line, _| line.contains(id)));
    }
    if !super::conditions::facts_are_told(&task.success.must_tell, input) && !asks_for_figure(&asked) {
        need(&|line, _| asks_for_figure(line) && line.contains(['?', '？']));
    }
    lines.into_iter().zip(needed).filter(|(_, needed)| *needed).map(|((line, _), _)| line.clone()).collect()
}
