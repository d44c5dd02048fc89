//! The passages of a system prompt that bear on a failure.

use std::collections::{HashMap, HashSet};

use pawl_grade::wording::{Text, name_words, sentences};
use pawl_schemas::task::Task;
use pawl_schemas::{Event, Exchange};

const SHOWN: usize = 2;
/// A longer line is taken a sentence at a time, and a shorter prompt is shown whole.
const LONGEST: usize = 400;

/// In the prompt's own order. Empty when nothing in it matches.
pub fn of(task: &Task, event: &Event) -> Vec<String> {
    let wrong_step = task.diagnosis.as_ref().map_or(0, |found| found.step);
    let wrong = Exchange::all(&event.messages).into_iter().find(|exchange| exchange.step >= wrong_step);
    let due = task.success.effects.iter().flatten().map(|effect| &effect.name);
    let tools =
        due.chain(wrong.map(|exchange| &exchange.call.function.name)).flat_map(|name| name_words(name));
    let note = event.resolution.as_ref().and_then(|resolution| resolution.note.as_deref());
    let context =
        [Some(&*task.input.brief.goal), event.reason.as_deref(), note].map(Option::unwrap_or_default);
    let clues = [(tools.collect::<Vec<_>>().join(" "), 2.0), (context.join(" "), 1.0)];
    best(task.source.system_prompt.as_deref().unwrap_or_default(), &clues)
}

/// Ranks by the words shared with each clue, a word counting for more the fewer passages have it.
fn best(prompt: &str, clues: &[(String, f64)]) -> Vec<String> {
    if prompt.len() <= LONGEST {
        return Some(prompt.trim().to_owned()).into_iter().filter(|whole| !whole.is_empty()).collect();
    }
    let lines = prompt.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let passages: Vec<&str> = lines
        .flat_map(|line| if line.len() > LONGEST { sentences(line).collect() } else { vec![line] })
        .collect();
    let vocabularies: Vec<_> = passages.iter().map(|passage| words(passage)).collect();
    let mut spread: HashMap<&String, f64> = HashMap::new();
    vocabularies.iter().flatten().for_each(|word| *spread.entry(word).or_default() += 1.0);

    let clues: Vec<_> = clues.iter().map(|(text, weight)| (words(text), weight)).collect();
    let score = |vocabulary: &HashSet<String>| -> f64 {
        let rarity = |word| (1.0 + passages.len() as f64 / spread[word]).ln();
        let shared: f64 = clues
            .iter()
            .map(|(clue, weight)| *weight * vocabulary.intersection(clue).map(rarity).sum::<f64>())
            .sum();
        shared / (vocabulary.len() as f64 + 8.0).sqrt()
    };
    let mut ranked: Vec<(usize, f64)> = vocabularies.iter().map(score).enumerate().collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    let enough = ranked.first().map_or(0.0, |(_, best)| best / 2.0);
    let mut chosen: Vec<usize> =
        ranked.iter().take(SHOWN).filter(|(_, score)| *score > enough).map(|(at, _)| *at).collect();
    chosen.sort_unstable();
    chosen.into_iter().map(|at| passages[at].trim().into()).collect()
}

/// Short words of an alphabet are mostly grammar; one Chinese character is a word.
fn words(text: &str) -> HashSet<String> {
    Text::new(text).words().filter(|word| word.len() > 3 || !word.is_ascii()).map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rule_about_the_failure_is_found_in_a_long_prompt() {
        let filler = "Always greet the customer warmly and keep every answer short.\n".repeat(10);
        let prompt = format!(
            "{filler}# Refunds\nNever refund a deposit before the inspection.\n押金在验收之后才能退还。\n{filler}"
        );
        let found = |clue: &str| best(&prompt, &[(clue.into(), 1.0)]);
        assert_eq!(
            found("The customer got a refund of the deposit"),
            ["Never refund a deposit before the inspection."]
        );
        assert_eq!(found("提前退了押金"), ["押金在验收之后才能退还。"]);
        assert!(found("zebra").is_empty());
    }
}
