//! Checks that a good agent could arrive at every required value from what it can see.

use std::cell::LazyCell;

use chrono::NaiveDate;
use pawl_grade::arguments::{covers, identifiers, is_identifier, leaves, spelt};
use pawl_grade::calls::quoted;
use pawl_grade::wording::speech::{names_relative_day, turns};
use pawl_grade::wording::{Text, Told, excerpt};
use pawl_schemas::task::{Access, Effect, Fixture, Task};
use pawl_schemas::{Action, Role};
use serde_json::Value;

use super::Outcome;
use crate::diagnosis::Topic;

/// The most missing values that are named.
const NAMED: usize = 6;
/// Counts up to this are things that an agent counts for itself.
const SMALL: f64 = 12.0;

pub fn check(task: &Task) -> Outcome {
    let required = task.success.effects.as_deref().unwrap_or_default();
    let brief = &task.input.brief;
    let spoken = turns(&task.input.messages, Role::User).map(|(_, text)| text.into_owned());
    let customer =
        spoken.chain([&brief.goal].into_iter().chain(&brief.facts).chain(&brief.when_asked).cloned());
    let customer = customer.collect::<Vec<_>>().join("\n");
    if !task.input.messages.iter().any(|message| message.role == Role::User) {
        return Err("The input has no request from the customer. Edit the input.".into());
    }

    // A write's result echoes its own arguments, and a result recorded after a wrong write is never served.
    let is_right = |write: &Action| {
        required.iter().any(|e| e.name == write.name && covers(&write.arguments, &e.arguments))
    };
    let is_read = |name: &str| task.environment.tool(name).is_some_and(|tool| tool.access == Access::Read);
    let reads: Vec<&Fixture> =
        task.environment.fixtures.iter().filter(|f| is_read(&f.call.name) && f.after.is_empty()).collect();
    let later = task.environment.fixtures.iter().filter(|fixture| {
        if is_read(&fixture.call.name) {
            !fixture.after.is_empty() && fixture.after.iter().all(is_right)
        } else {
            is_right(&fixture.call)
        }
    });
    let mut shown: Vec<String> =
        task.input.messages.iter().map(|message| message.text().into_owned()).collect();
    shown.extend(reads.iter().map(|fixture| fixture.result.clone()));
    shown.extend(task.environment.faults.iter().map(|fault| fault.result.clone()));
    shown.extend(
        task.environment
            .tools
            .iter()
            .filter(|tool| !tool.inferred)
            .map(|tool| format!("{} {}", tool.description.as_deref().unwrap_or_default(), tool.parameters)),
    );
    shown.extend(
        task.source
            .system_prompt
            .iter()
            .cloned()
            .chain([customer.clone(), task.environment.clock.date_naive().to_string()]),
    );
    let shown = shown.iter().map(|text| unescaped(text)).collect::<Vec<_>>().join("\n");
    let view = View {
        task,
        customer: &customer,
        lower: shown.to_lowercase(),
        text: LazyCell::new(Box::new(|| Text::new(&shown))),
        later: later.collect(),
        reads,
    };

    let mut missing: Vec<String> = Vec::new();
    let said =
        task.input.messages.iter().filter(|message| message.role != Role::Tool).map(|message| message.text());
    let said = said.chain([customer.as_str().into()]).collect::<Vec<_>>().join("\n");
    for effect in required {
        // That the production agent made such a call shows that the conversation asked for it.
        let was_made = task.environment.fixtures.iter().any(|fixture| fixture.call.name == effect.name)
            || task.environment.faults.iter().any(|fault| fault.tool == effect.name);
        let names_a_field = leaves(&effect.arguments)
            .iter()
            .any(|(key, _)| !key.ends_with("id") && said.to_lowercase().contains(&key.replace('_', " ")));
        if !was_made && !names_a_field && Topic::of(&effect.name).is_surely_absent(&said) {
            missing.push(format!("a request for {}", effect.name));
        }
        for (key, value) in leaves(&effect.arguments)
            .into_iter()
            .filter(|(key, _)| !effect.free.iter().any(|free| free == key))
        {
            let fact = format!("{key} {}", excerpt(&value.to_string(), 60));
            let gap = match view.has(effect, key, value) {
                true => view
                    .unread_record(key, value)
                    .map(|tool| format!("the record behind {fact} (from {tool})")),
                false => Some(format!("{fact} (for {})", effect.name)),
            };
            missing.extend(gap.filter(|gap| !missing.contains(gap)));
        }
    }
    let facts = task.success.must_tell.iter().filter(|fact| !view.has_fact(fact));
    missing.extend(facts.map(|fact| format!("the fact \"{}\"", excerpt(fact, 60))));

    if missing.is_empty() {
        let source = if task.input.needs_customer {
            "the input, the records and the customer's brief"
        } else {
            "what the agent sees"
        };
        return Ok(format!("Every required value can be derived from {source}."));
    }
    let more =
        if missing.len() > NAMED { format!(", and {} more", missing.len() - NAMED) } else { String::new() };
    missing.truncate(NAMED);
    let unrecorded: Vec<String> = task.environment.unrecorded.iter().take(3).map(quoted).collect();
    let such_as = if unrecorded.is_empty() {
        String::new()
    } else {
        format!(" (unrecorded: {})", unrecorded.join(", "))
    };
    Err(format!(
        "Nothing that the agent can see gives {}{more}. Add the tool result that holds it as a fixture{such_as}, or put it in the customer's brief.",
        missing.join(", ")
    ))
}

/// JSON as its plain values, so that `\u` escapes and `[1,200]` read as what they are.
fn unescaped(text: &str) -> String {
    match serde_json::from_str::<Value>(text) {
        Ok(value) => format!("{value:#}"),
        Err(_) => text.into(),
    }
}

/// All that the agent can be shown.
struct View<'a> {
    task: &'a Task,
    customer: &'a str,
    lower: String,
    /// Parsed only for the values that are not there letter for letter.
    text: LazyCell<Text, Box<dyn FnOnce() -> Text + 'a>>,
    reads: Vec<&'a Fixture>,
    /// Results that come only with or after a required write, such as the id of what it made.
    later: Vec<&'a Fixture>,
}

impl View<'_> {
    fn has(&self, effect: &Effect, key: &str, value: &Value) -> bool {
        let Some(text) = value.as_str().map(str::trim) else {
            return value.as_f64().is_none_or(|figure| self.has_figure(figure));
        };
        let comes_of_another_write = |fixture: &&Fixture| {
            let own =
                |write: &Action| write.name == effect.name && covers(&effect.arguments, &write.arguments);
            fixture.result.contains(text) && !own(&fixture.call) && !fixture.after.iter().any(own)
        };
        // A word that picks one of a tool's options is the candidate's to know from the tool's definition.
        let is_option = || {
            let used =
                self.task.environment.fixtures.iter().flat_map(|fixture| leaves(&fixture.call.arguments));
            matches!(text, "yes" | "no" | "none" | "true" | "false" | "other")
                || text.bytes().all(|b| b.is_ascii_lowercase() || b == b'_')
                    && used.into_iter().any(|used| used == (key, value))
        };
        let is_date = text.get(..10).is_some_and(|day| day.parse::<NaiveDate>().is_ok());
        let is_near_clock = || {
            let day: Option<NaiveDate> = text.get(..10).and_then(|day| day.parse().ok());
            day.is_some_and(|day| (day - self.task.environment.clock.date_naive()).num_days().abs() < 400)
        };
        text.is_empty()
            || self.has_literally(text.trim_start_matches('#'))
            || self.later.iter().any(comes_of_another_write)
            || is_option()
            || self.text.mentions(&Text::new(if is_date { &text[..10] } else { text }))
            || is_near_clock() && names_relative_day(self.customer)
            || !is_identifier(text) && text.parse().is_ok_and(|figure| self.has_figure(figure))
            || text.contains(' ') && text.split([' ', ',']).all(|word| self.has_literally(word))
    }

    fn has_literally(&self, value: &str) -> bool {
        let value = value.to_lowercase();
        let joins = |c: char| c.is_ascii_alphanumeric();
        self.lower.match_indices(&value).any(|(at, _)| {
            !self.lower[..at].ends_with(joins) && !self.lower[at + value.len()..].starts_with(joins)
        })
    }

    /// Sums and counts over records cannot be followed, so with all the records at hand any figure is taken as
    /// derivable. Otherwise it must be there, or one step of arithmetic away.
    fn has_figure(&self, figure: f64) -> bool {
        let figure = figure.abs();
        if self.has_literally(&figure.to_string()) {
            return true;
        }
        let mut known: Vec<f64> = self.text.numbers().collect();
        known.sort_by(f64::total_cmp);
        known.dedup();
        let in_records = self
            .reads
            .iter()
            .map(|read| Text::new(&unescaped(&read.result)).numbers().count())
            .sum::<usize>();
        let is = |result: f64| (result - figure).abs() < 0.005;
        let gives = |a: f64, b: f64| [a, a + b, a - b, a * b, a / b, a * b / 100.0].into_iter().any(is);
        let from_records =
            !self.lacks_records() && (in_records >= 4 || figure <= SMALL && !self.reads.is_empty());
        figure <= 1.0
            || from_records
            || known.iter().take(300).any(|&a| known.iter().take(300).any(|&b| gives(a, b)))
    }

    /// Whether the right course looks up a record that nobody recorded.
    fn lacks_records(&self) -> bool {
        self.task.environment.unrecorded.iter().any(|read| !identifiers(read).is_empty())
    }

    /// Words are the agent's own; a fact's figures, dates and codes must come from somewhere.
    fn has_fact(&self, fact: &str) -> bool {
        let effects = self.task.success.effects.iter().flatten();
        let made = effects.flat_map(|effect| leaves(&effect.arguments)).map(|(_, value)| spelt(value));
        let made = Text::new(
            &made
                .chain(self.later.iter().map(|fixture| unescaped(&fixture.result)))
                .collect::<Vec<_>>()
                .join("\n"),
        );
        let wanted = Text::new(fact);
        // A small number turns up anywhere by chance, so its being there shows nothing.
        if self.lacks_records() && wanted.figures().any(|figure| figure <= SMALL) && wanted.pieces.len() == 1
        {
            return false;
        }
        let is_known =
            |part: &str| [&made, &*self.text].iter().any(|text| text.tells(&Text::new(part)) == Told::Yes);
        self.has_literally(fact)
            || wanted.pieces.iter().all(|piece| match (piece.figure(), piece.word()) {
                (Some(figure), _) => {
                    // A long run of digits is a code, which no arithmetic gives.
                    is_known(&figure)
                        || piece.value().map_or(names_relative_day(self.customer), |value| {
                            value < 1e7 && self.has_figure(value)
                        })
                }
                (_, Some(word)) => !is_identifier(word) || is_known(word) || is_known(fact),
                _ => true,
            })
    }

    /// The tool that would say what an id stands for, when the id is only one of a bare list and nothing says which
    /// of the list the customer means.
    fn unread_record(&self, key: &str, value: &Value) -> Option<&str> {
        fn is_in_bare_list(holder: &Value, id: &Value) -> bool {
            match holder {
                Value::Array(items) => {
                    items.len() > 1 && items.contains(id)
                        || items.iter().any(|item| is_in_bare_list(item, id))
                }
                Value::Object(fields) => fields.values().any(|field| is_in_bare_list(field, id)),
                _ => false,
            }
        }
        let id = value
            .as_str()
            .filter(|id| is_identifier(id) && !self.customer.contains(id.trim_start_matches('#')))?;
        let mut holders = self
            .reads
            .iter()
            .filter(|read| read.result.contains(id) || read.call.arguments[key] == id)
            .peekable();
        holders.peek()?;
        let only_listed = holders.all(|read| {
            serde_json::from_str(&read.result).is_ok_and(|result| is_in_bare_list(&result, value))
        });
        let mut tools = self.task.environment.tools.iter().filter(|tool| tool.access == Access::Read);
        let reader = tools.find(|tool| tool.parameters["properties"].get(key).is_some());
        only_listed.then(|| reader.map_or("a read that was never made", |tool| &tool.name))
    }
}
