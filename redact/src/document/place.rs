//! What a string's position says of it: its key, its speaker, and the question that it answers.

use crate::Kind;
use crate::lexicon::Cue;
use crate::text::Text;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Place {
    pub setting: Setting,
    /// What its key says, or what was just asked for.
    pub label: Cue,
    /// Set by a key rule of the user's.
    pub users_kind: Option<Kind>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Setting {
    /// What a user said, which may be a bare answer.
    Reply,
    Prose,
    /// A system prompt or a tool's description, which is seldom about a person.
    Instructions,
    /// A short value under a key.
    Field,
    Key,
    /// A role, a tool's name or a call's id, which code compares exactly.
    Symbol,
    /// Part of a JSON Schema, where a key such as `first_name` holds a description and not a name.
    Schema,
    /// An agent, a version or a segment, by which cases are grouped.
    Grouping,
}

impl Place {
    pub const fn new(setting: Setting) -> Self {
        Self { setting, label: Cue::empty(), users_kind: None }
    }
}

/// Words of a key that leave its meaning to the words before them, or to the key above: `phone_home`, `line1`.
const NEUTRAL: [&str; 30] = [
    "line",
    "lines",
    "home",
    "work",
    "office",
    "primary",
    "secondary",
    "main",
    "alt",
    "raw",
    "formatted",
    "full",
    "text",
    "str",
    "string",
    "old",
    "current",
    "previous",
    "e",
    "first",
    "second",
    "third",
    "local",
    "international",
    "kana",
    "en",
    "list",
    "info",
    "details",
    "data",
];
const NAME_PARTS: [&str; 7] = ["first", "last", "given", "family", "middle", "full", "maiden"];

/// What a JSON key says of its value.
#[derive(Debug, Clone, Copy, Default)]
pub struct KeyMeaning {
    cue: Cue,
    is_neutral: bool,
    is_name_part: bool,
    is_id: bool,
}

impl KeyMeaning {
    pub fn of(key: &str) -> Self {
        const MEANINGS: Cue =
            Cue::LABELS.union(Cue::PERSON_NAME).union(Cue::ANY_NAME).union(Cue::ROLE).union(Cue::CITY);
        let text = Text::new(key.to_owned());
        let is_neutral = |at: usize| {
            !text.has(at, MEANINGS)
                && (text.is_digits(at) || text.has(at, Cue::FILLER) || NEUTRAL.contains(&text.folded(at)))
        };
        let is_name_part = text.len() == 1 && NAME_PARTS.contains(&text.folded(0));
        let is_id = text.folded(text.len().wrapping_sub(1)) == "id";
        let Some(last) = (0..text.len()).rfind(|&at| !is_neutral(at)) else {
            return Self { cue: Cue::empty(), is_neutral: true, is_name_part, is_id };
        };
        let (own, owner) = (text.tokens[last].cue, text.phrase(last).start.wrapping_sub(1));
        let has_owner = owner < text.len();
        let cue = if is_id && text.phrase(last).end < text.len() && !own.intersects(Cue::ID | Cue::USERNAME) {
            // `address_id` is no address.
            if own.contains(Cue::ROLE) { Cue::ACCOUNT_ID } else { Cue::THING }
        } else if own.contains(Cue::ANY_NAME) && has_owner {
            if text.has(owner, Cue::ROLE) { Cue::ANY_NAME | Cue::ROLE } else { Cue::THING }
        } else if own.intersects(Cue::ID | Cue::CARD | Cue::TOKEN | Cue::ANY_CODE | Cue::CITY)
            && text.has(owner, Cue::THING)
        {
            Cue::THING
        } else {
            own & (MEANINGS | Cue::WEAK)
        };
        Self { cue, is_neutral: false, is_name_part, is_id }
    }

    pub fn has(self, cue: Cue) -> bool {
        self.cue.intersects(cue)
    }

    /// The label of its value, given the label of the object and what the object's keys say together.
    pub fn label(self, parent: Cue, siblings: Cue) -> Cue {
        let is_of_person = parent.contains(Cue::ROLE)
            || siblings.intersects(Cue::EMAIL | Cue::BIRTH | Cue::PHONE | Cue::USERNAME);
        if self.is_name_part && parent.intersects(Cue::ANY_NAME | Cue::PERSON_NAME) {
            Cue::PERSON_NAME
        } else if self.is_neutral && self.is_id {
            if parent.contains(Cue::ROLE) { Cue::ACCOUNT_ID } else { Cue::THING }
        } else if self.is_neutral {
            parent
        } else if self.cue == Cue::ANY_NAME && parent.contains(Cue::THING) && !is_of_person {
            Cue::THING
        } else if self.cue == Cue::ANY_NAME && (is_of_person || parent.contains(Cue::ADDRESS)) {
            Cue::ANY_NAME | Cue::ROLE
        } else if self.has(Cue::CITY) && !(parent | siblings).contains(Cue::ADDRESS) {
            // A town is personal as part of an address, and not as a destination.
            Cue::THING
        } else {
            self.cue
        }
    }
}

/// The kinds of value that the end of an assistant's message asks for.
pub fn asked_for(message: &str) -> Cue {
    const TAIL: usize = 300;
    const ASKABLE: Cue = Cue::LABELS
        .union(Cue::PERSON_NAME)
        .union(Cue::ANY_NAME)
        .difference(Cue::CALL)
        .difference(Cue::ANY_CODE);
    let tail =
        Text::new(message[message.ceil_char_boundary(message.len().saturating_sub(TAIL))..].to_owned());
    let cues = (0..tail.len()).filter(|&at| !tail.has(at, Cue::WEAK)).map(|at| {
        let is_name = tail.has(at, Cue::INTRODUCTION);
        // "To find your order, what is your phone number?" does not ask for an order number.
        let is_aside = tail.has(at, Cue::THING)
            && !matches!(tail.folded(at + 1), "number" | "id" | "no" | "code" | "reference");
        if is_name {
            Cue::PERSON_NAME
        } else if is_aside {
            Cue::empty()
        } else {
            tail.tokens[at].cue & ASKABLE
        }
    });
    cues.fold(if message.is_empty() { Cue::empty() } else { Cue::ANSWER }, Cue::union)
}
