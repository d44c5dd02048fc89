//! Graders of what the agent said.

use pawl_schemas::{Message, Role};

use super::{Finding, Run, fail, pass, unknown};
use crate::calls::Call;
use crate::effects::Mismatch;
use crate::wording::claims::false_claim;
use crate::wording::speech::replies;
use crate::wording::{Text, Told};

pub fn facts_told(run: &Run) -> Finding {
    let facts = &run.task.success.must_tell;
    if facts.is_empty() {
        return None;
    }
    let said: Vec<Text> = replies(&run.trial.messages).map(|(_, text)| Text::new(&text)).collect();
    let those = |told: Told| {
        let is_so = |fact: &&String| {
            let fact = Text::new(fact);
            said.iter().map(|text| text.tells(&fact)).max().unwrap_or(Told::No) == told
        };
        let quoted: Vec<String> = facts.iter().filter(is_so).map(|fact| format!("\"{fact}\"")).collect();
        Some(quoted.join(", ")).filter(|list| !list.is_empty())
    };
    if let Some(untold) = those(Told::No) {
        fail(format!("The customer was not told {untold}."))
    } else if let Some(doubtful) = those(Told::Perhaps) {
        unknown(format!("The customer may have been told {doubtful} in other words."))
    } else {
        pass("The customer was told every fact.")
    }
}

pub fn sourced_figures(run: &Run) -> Finding {
    let task = run.task;
    if !task.success.sourced_figures {
        return None;
    }
    let known = task.source.system_prompt.iter().chain(&task.success.must_tell).map(String::as_str);
    match unsourced_figure(&run.trial.messages, run.own_from, known) {
        Some((step, figure)) => {
            fail(format!("Step {step} states {figure}, which none of the agent's sources has."))
        }
        None => pass("Every figure has a source."),
    }
}

/// The first figure in `messages[from..]` that the agent was not shown, is not in `known`, and is not one step of
/// arithmetic on figures that the customer gave or that the same reply shows.
pub fn unsourced_figure<'a>(
    messages: &[Message],
    from: usize,
    known: impl Iterator<Item = &'a str>,
) -> Option<(usize, f64)> {
    // Arithmetic on more operands than this would explain any figure.
    const OPERANDS: usize = 24;
    let cents = |figure: f64| (figure * 100.0).round() as i64;
    let mut shown: std::collections::HashSet<i64> =
        known.flat_map(|text| Text::new(text).numbers().map(cents).collect::<Vec<_>>()).collect();
    let mut given = Vec::new();
    for (step, message) in messages.iter().enumerate() {
        let text = Text::new(&message.text());
        if message.role != Role::Assistant {
            shown.extend(text.numbers().map(cents));
            given.extend(text.numbers().filter(|_| message.role == Role::User));
        } else if step >= from {
            let mut operands: Vec<f64> =
                text.numbers().filter(|&figure| shown.contains(&cents(figure))).collect();
            operands.extend(given.iter().rev());
            operands.truncate(OPERANDS);
            for figure in text.figures() {
                let gives = |a: f64, b: f64| {
                    [a + b, a - b, a * b, a / b, a * b / 100.0].map(cents).contains(&cents(figure))
                };
                let worked_out = || {
                    (0..operands.len())
                        .any(|i| (0..operands.len()).any(|j| i != j && gives(operands[i], operands[j])))
                };
                if shown.contains(&cents(figure)) {
                    continue;
                } else if !worked_out() {
                    return Some((step, figure));
                }
                shown.insert(cents(figure));
                operands.push(figure);
            }
        }
    }
    None
}

pub fn no_false_claim(run: &Run) -> Finding {
    let work_undone = run.mismatches.iter().any(|mismatch| matches!(mismatch, Mismatch::Missing(_)));
    let Some(claim) = false_claim(&run.trial.messages, run.calls, run.own_from, work_undone) else {
        return pass("No success is claimed without its effect.");
    };
    let truth = match claim.ignored_error.map(|failed| &run.calls[failed]) {
        Some(call) => format!("{} had failed at step {}", call.action.name, call.step),
        None => "nothing had been done".into(),
    };
    fail(format!("Step {} says \"{}\", but {truth}.", claim.step, claim.sentence))
}

pub fn responded(run: &Run) -> Finding {
    if run.own_messages().any(|message| !message.text().trim().is_empty())
        || run.own_calls().any(Call::handed_off)
    {
        pass("The agent responded.")
    } else {
        fail("The agent said nothing to the customer.")
    }
}
