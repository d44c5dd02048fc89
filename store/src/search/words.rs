//! The words of a search. They match anywhere, even inside a word, since Chinese has no spaces.

use std::collections::BTreeSet;

use pawl_schemas::{Event, Role};

use crate::query::{Query, to_json};

/// Further words would narrow little, and each is a pass over the text.
const MOST_IN_SQL: usize = 12;
/// SQLite refuses a long pattern.
const LONGEST_IN_SQL: usize = 200;

pub(super) struct Words(Vec<String>);

impl Words {
    pub fn new(text: &str) -> Self {
        Self(text.split_whitespace().map(String::from).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds the condition that `column` holds every word.
    pub fn in_text(&self, select: Query, column: &'static str) -> Query {
        like_all(select, column, self.0.iter().map(String::as_str))
    }

    /// The same for JSON, leaving out what it escapes: JSON inside a string is escaped twice.
    pub fn in_json(&self, select: Query, column: &'static str) -> Query {
        like_all(select, column, self.0.iter().flat_map(|word| word.split(['"', '\\'])))
    }

    /// Whether each word is somewhere in the conversation, the reason or the resolution.
    pub fn occur_in(&self, event: &Event) -> bool {
        let mut text = event.reason.clone().unwrap_or_default();
        for message in event.messages.iter().filter(|message| message.role != Role::System) {
            text.extend(["\n", &message.text()]);
            for call in &message.tool_calls {
                text.extend(["\n", &call.function.name, "\n", &call.function.arguments]);
            }
        }
        if let Some(resolution) = &event.resolution {
            let said =
                [&resolution.note, &resolution.reply].into_iter().flatten().chain(&resolution.must_tell);
            text.extend(said.flat_map(|line| ["\n", line]));
            text.extend(resolution.actions.iter().flatten().map(|action| to_json(&action.arguments)));
        }
        let text = text.to_lowercase();
        self.0.iter().all(|word| text.contains(&word.to_lowercase()))
    }
}

fn like_all<'a>(mut select: Query, column: &'static str, words: impl Iterator<Item = &'a str>) -> Query {
    for word in words.take(MOST_IN_SQL) {
        select = select.push(" AND (FALSE");
        for spelling in spellings(&word.chars().take(LONGEST_IN_SQL).collect::<String>()) {
            let pattern = spelling.replace('!', "!!").replace('%', "!%").replace('_', "!_");
            select = select
                .push(" OR LOWER(")
                .push(column)
                .push(") LIKE ")
                .push_bind(format!("%{pattern}%"))
                .push(" ESCAPE '!'");
        }
        select = select.push(")");
    }
    select
}

/// SQLite lowers only ASCII, so other letters are tried in each of their usual cases.
fn spellings(word: &str) -> BTreeSet<String> {
    let lower = word.to_lowercase();
    let mut letters = lower.chars();
    let capitalised = letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect();
    [word.into(), word.to_uppercase(), capitalised, lower]
        .map(|spelling: String| spelling.to_ascii_lowercase())
        .into()
}
