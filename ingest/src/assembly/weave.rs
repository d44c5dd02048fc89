//! Lays model calls over one another, so that what each repeats appears once and what it adds is in its place.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use chrono::{DateTime, Utc};
use pawl_schemas::{Message, Role, ToolCall};

/// From this length a text is known again under another role, as when agents pass their answers on as requests.
const TELLING_TEXT_BYTES: usize = 60;
/// How far back a result looks for its call.
const MOST_LINES_TO_CALL: usize = 256;

/// Frameworks group text and calls into messages in different ways, so a transcript is compared line by line.
pub(super) struct Line<'a> {
    pub said: Said<'a>,
    /// Equal for lines that say the same.
    pub key: u64,
    /// It was in one message with the line before.
    joins: bool,
    pub at: DateTime<Utc>,
}

pub(super) enum Said<'a> {
    Text(Role, &'a Message),
    Call(Exchange<'a>),
    /// Of a call that has not been seen.
    Result(&'a Message),
}

pub(super) struct Exchange<'a> {
    pub call: &'a ToolCall,
    pub result: Option<&'a Message>,
    /// A tool's span has been matched with it.
    pub is_traced: bool,
}

impl<'a> Line<'a> {
    /// The lines of some messages, without the system's.
    pub fn all(messages: &[&'a Message], at: DateTime<Utc>) -> Vec<Self> {
        let mut lines = Vec::new();
        for &message in messages {
            let text = message.text();
            let text = text.trim();
            let mut joins = !text.is_empty();
            match message.role {
                Role::System => continue,
                Role::Tool if answer(&mut lines, message) => {}
                Role::Tool => lines.push(Self {
                    said: Said::Result(message),
                    key: key((&message.tool_call_id, text)),
                    joins: false,
                    at,
                }),
                role if joins => {
                    let key = key((text, (text.len() < TELLING_TEXT_BYTES).then_some(role)));
                    lines.push(Self { said: Said::Text(role, message), key, joins: false, at });
                }
                _ => {}
            }
            for call in &message.tool_calls {
                // Not by its id, which some frameworks change or drop when they repeat a call.
                let key = key((&call.function.name, sorted_arguments(call)));
                lines.push(Self {
                    said: Said::Call(Exchange { call, result: None, is_traced: false }),
                    key,
                    joins,
                    at,
                });
                joins = true;
            }
        }
        lines
    }

    pub fn text_of(&self, wanted: Role) -> Option<&'a str> {
        match self.said {
            Said::Text(role, message) if role == wanted => message.content.as_str(),
            _ => None,
        }
    }

    pub fn is(&self, role: Role) -> bool {
        self.text_of(role).is_some()
    }
}

pub(super) fn sorted_arguments(call: &ToolCall) -> String {
    let mut arguments = call.action().arguments;
    arguments.sort_all_objects();
    arguments.to_string()
}

fn key(of: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    of.hash(&mut hasher);
    hasher.finish()
}

/// Gives a result to the call that waits for it, if there is one.
fn answer<'a>(lines: &mut [Line<'a>], result: &'a Message) -> bool {
    let start = lines.len().saturating_sub(MOST_LINES_TO_CALL);
    let mut waiting: Vec<_> = (lines[start..].iter_mut())
        .filter_map(|line| match &mut line.said {
            Said::Call(exchange) if exchange.result.is_none() => Some(exchange),
            _ => None,
        })
        .collect();
    let by_id = waiting.iter().rposition(|exchange| Some(&exchange.call.id) == result.tool_call_id.as_ref());
    // A framework may give a result an id that the model never gave its call.
    let by_name = waiting.iter().position(|exchange| match &result.name {
        Some(name) => *name == exchange.call.function.name,
        None => result.tool_call_id.is_none(),
    });
    by_id.or(by_name).map(|index| waiting[index].result = Some(result)).is_some()
}

#[derive(Default)]
pub(super) struct Weave<'a> {
    pub instructions: Vec<&'a Message>,
    pub lines: Vec<Line<'a>>,
    /// Where the present trace's lines begin.
    pub turn_start: usize,
}

impl<'a> Weave<'a> {
    /// A call's input may be the whole conversation, its latest part, or only what is new.
    pub fn add_call(&mut self, input: Vec<Line<'a>>, output: Vec<Line<'a>>) {
        let mut places = HashMap::<u64, Vec<usize>>::new();
        for (index, line) in self.lines.iter().enumerate() {
            places.entry(line.key).or_default().push(index);
        }
        let latest_request =
            self.lines.iter().rposition(|line| line.is(Role::User)).filter(|&at| at >= self.turn_start);
        let (mut cursor, mut unknown, mut missed) = (0, Vec::new(), Vec::new());
        let (length, mut any_known) = (input.len(), false);
        for (index, line) in input.into_iter().enumerate() {
            let places = places.get(&line.key).map_or(&[][..], Vec::as_slice);
            let mut later = places[places.partition_point(|&at| at < cursor)..].iter().copied();
            // A "yes" that ends the input is a new one, unless it is the request that this trace is answering.
            let is_request = index + 1 == length && line.is(Role::User);
            let is_same = |&at: &usize| {
                !is_request
                    || Some(at) == latest_request
                    || at >= self.turn_start && !self.lines[at].is(Role::User)
            };
            match (later.find(is_same), line.said) {
                (Some(at), said) => {
                    // What stands where other lines were is those lines reworded or summed up.
                    missed.extend(
                        Some((at, std::mem::take(&mut unknown)))
                            .filter(|(_, lines)| at == cursor && !lines.is_empty()),
                    );
                    (cursor, any_known) = (at + 1, true);
                    self.take_result(at, said);
                }
                (None, Said::Result(result)) if answer(&mut self.lines, result) => any_known = false,
                (None, said) => unknown.push(Line { said, ..line }),
            }
        }

        let rest = &self.lines[cursor..];
        let is_retry = any_known
            && unknown.is_empty()
            && rest.len() == output.len()
            && rest.iter().zip(&output).all(|(one, other)| one.key == other.key);
        let is_reworded_reply =
            any_known && rest.last().is_some_and(|last| last.is(Role::Assistant)) && unknown.len() > 1;
        let skipped =
            usize::from(is_reworded_reply && unknown[0].is(Role::Assistant) && unknown[1].is(Role::User));
        self.lines.extend(unknown.into_iter().skip(skipped).chain(output.into_iter().filter(|_| !is_retry)));
        for (at, lines) in missed.into_iter().rev() {
            self.turn_start += if at < self.turn_start { lines.len() } else { 0 };
            self.lines.splice(at..at, lines);
        }
    }

    /// A later input holds the result of a call that was seen as an output.
    fn take_result(&mut self, at: usize, repeated: Said<'a>) {
        if let (Said::Call(known), Said::Call(Exchange { result: Some(result), .. })) =
            (&mut self.lines[at].said, repeated)
        {
            match known.result {
                None => known.result = Some(result),
                Some(earlier) if earlier.tool_call_id != result.tool_call_id => {
                    _ = answer(&mut self.lines[at..], result)
                }
                Some(_) => {}
            }
        }
    }

    pub fn into_messages(self) -> Vec<Message> {
        let answered: HashSet<_> = (self.lines.iter())
            .filter_map(|line| {
                if let Said::Call(Exchange { call, result: Some(_), .. }) = line.said {
                    Some(&call.id)
                } else {
                    None
                }
            })
            .collect();
        let mut messages: Vec<_> = self.instructions.into_iter().cloned().collect();
        let mut results = Vec::new();
        for line in &self.lines {
            let goes_on = line.joins && messages.last().is_some_and(|last| last.role == Role::Assistant);
            if !goes_on {
                messages.append(&mut results);
            }
            match line.said {
                Said::Text(role, message) => messages.push(Message::new(role, message.content.clone())),
                Said::Result(result)
                    if result.tool_call_id.as_ref().is_some_and(|id| answered.contains(id)) => {}
                Said::Result(result) => messages.push(result.clone()),
                Said::Call(Exchange { call, result, .. }) => {
                    messages
                        .extend((!goes_on).then(|| Message::new(Role::Assistant, serde_json::Value::Null)));
                    messages.last_mut().expect("it was just added").tool_calls.push(call.clone());
                    results.extend(result.map(|result| Message {
                        tool_call_id: Some(call.id.clone()),
                        name: None,
                        ..result.clone()
                    }));
                }
            }
        }
        messages.append(&mut results);
        messages
    }
}
