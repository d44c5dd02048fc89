//! The phrases that say what stands beside them, listed in cues/.

use std::sync::LazyLock;

use bitflags::bitflags;

use crate::text::{Phrases, Text};

bitflags! {
    /// What a phrase says of its neighbours. The lists explain each.
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
    pub struct Cue: u64 {
        const PERSON_NAME = 1;
        const ANY_NAME = 1 << 1;
        const PHONE = 1 << 2;
        const CALL = 1 << 3;
        const EMAIL = 1 << 4;
        const CARD = 1 << 5;
        const BANK = 1 << 6;
        const ID = 1 << 7;
        const BIRTH = 1 << 8;
        const ADDRESS = 1 << 9;
        const POSTCODE = 1 << 10;
        const CITY = 1 << 11;
        const PLATE = 1 << 12;
        const USERNAME = 1 << 13;
        const ACCOUNT_ID = 1 << 14;
        const PASSWORD = 1 << 15;
        const TOKEN = 1 << 16;
        const PIN = 1 << 17;
        const ANY_CODE = 1 << 18;
        const THING = 1 << 19;
        const FILLER = 1 << 20;
        const STATE = 1 << 21;
        const MEASURE = 1 << 22;
        const BORN_AFTER = 1 << 23;

        const INTRODUCTION = 1 << 24;
        const TITLE = 1 << 25;
        const ROLE = 1 << 26;
        const GREETING = 1 << 27;
        const PREPOSITION = 1 << 28;
        const HONORIFIC = 1 << 29;
        const AFTER_NAME = 1 << 30;
        const PARTICLE = 1 << 31;
        const ENDING = 1 << 32;
        const DETERMINER = 1 << 33;
        const LOCATIVE = 1 << 34;
        const PLACE_PREFIX = 1 << 35;
        const INSTITUTION = 1 << 36;
        const CHATTER = 1 << 37;
        const AND = 1 << 38;
        const WEAK = 1 << 39;

        const STREET_LAST = 1 << 40;
        const STREET_MAYBE = 1 << 41;
        const STREET_FIRST = 1 << 42;
        const UNIT = 1 << 43;
        const BOX = 1 << 44;
        const REGION = 1 << 45;
        const LINK = 1 << 46;
        const RESIDENCE = 1 << 47;

        /// No phrase: marks a string that answers an assistant's message.
        const ANSWER = 1 << 48;
    }
}

impl Cue {
    /// Cues that name the kind of the number or code that follows.
    pub const LABELS: Self = Self::PHONE
        .union(Self::CALL)
        .union(Self::EMAIL)
        .union(Self::CARD)
        .union(Self::BANK)
        .union(Self::ID)
        .union(Self::BIRTH)
        .union(Self::ADDRESS)
        .union(Self::POSTCODE)
        .union(Self::PLATE)
        .union(Self::USERNAME)
        .union(Self::ACCOUNT_ID)
        .union(Self::SECRETS)
        .union(Self::ANY_CODE)
        .union(Self::THING);
    pub const SECRETS: Self = Self::PASSWORD.union(Self::TOKEN).union(Self::PIN);
    pub const STREETS: Self = Self::STREET_LAST.union(Self::STREET_MAYBE).union(Self::STREET_FIRST);
}

#[derive(Debug, Default)]
struct Meanings {
    in_english: Cue,
    elsewhere: Cue,
}

const LISTS: [&str; 3] =
    [include_str!("cues/labels.txt"), include_str!("cues/people.txt"), include_str!("cues/places.txt")];

static CUES: LazyLock<Phrases<Meanings>> = LazyLock::new(|| {
    let mut phrases = Phrases::<Meanings>::word_for_word();
    let mut cue = Cue::empty();
    for line in LISTS.iter().flat_map(|list| list.lines()).filter(|line| !line.starts_with('#')) {
        if let Some(name) = line.strip_prefix('[') {
            cue = Cue::from_name(name.trim_end_matches(']')).expect("each heading of the lists is a cue");
            continue;
        }
        // Keys run words together, as in `firstname`.
        let is_key = cue.intersects(Cue::LABELS | Cue::PERSON_NAME);
        for phrase in line.split(',').map(str::trim) {
            let joined =
                (is_key && phrase.len() > 6 && phrase.contains(' ')).then(|| phrase.replace(' ', ""));
            for spelling in [Some(phrase), joined.as_deref()].into_iter().flatten() {
                if let Some(meanings) = phrases.entry(spelling) {
                    meanings.in_english |= if phrase.starts_with('~') { Cue::empty() } else { cue };
                    meanings.elsewhere |= if phrase.starts_with('!') { Cue::empty() } else { cue };
                }
            }
        }
    }
    phrases
});

/// Marks the longest phrases, from left to right.
pub fn mark_cues(text: &mut Text) {
    let (cues, is_english) = (&*CUES, text.languages.is_english());
    let meaning = |of: &Meanings| if is_english { of.in_english } else { of.elsewhere };
    let mut at = 0;
    while at < text.len() {
        // The letters of PW1234567 are part of a number.
        let is_prefix = text.folded(at).len() <= 2
            && text.is_digits(at + 1)
            && text.is_glued(at + 1)
            && text.folded(at) != "qq";
        let is_candidate = !text.tokens[at].is_noise && !text.is_digits(at) && !is_prefix;
        let found = is_candidate.then(|| cues.longest_at(text, at, |found| !meaning(found).is_empty()));
        let Some((phrase, meanings)) = found.flatten() else {
            at += 1;
            continue;
        };
        at = phrase.end;
        for (i, token) in text.tokens[phrase].iter_mut().enumerate() {
            (token.cue, token.continues_cue) = (meaning(meanings), i > 0);
        }
    }
}
