//! Makes up values of the same kind, script and format as an original. Pure functions of the original and dice.

mod birthday;
mod numbers;
mod words;

pub use birthday::Birthday;
pub use numbers::{code, digits, machine_address, ordinal_ending, phone, prefix_length, rotated, spoken};
pub use words::word;

use crate::Kind;
use crate::detect::checks::SCHEMES;
use crate::text::{self, Shape, canonical};

/// Random numbers from a keyed seed (SplitMix64). It is spelled out because stand-ins must not change with a
/// library's version.
pub struct Dice {
    state: u64,
    attempt: u32,
}

impl Dice {
    pub fn new(seed: u64, attempt: u32) -> Self {
        Self { state: seed, attempt }
    }

    fn below(&mut self, bound: usize) -> usize {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ (self.state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % bound as u64) as usize
    }

    /// One of the words of a list.
    fn pick<'a>(&mut self, list: &'a str) -> &'a str {
        list.split(' ').nth(self.below(list.split(' ').count())).unwrap_or_default()
    }

    fn pick_letter(&mut self, letters: &str) -> char {
        letters.chars().nth(self.below(letters.chars().count())).unwrap_or_default()
    }

    /// After many refusals the pool of realistic values is probably used up.
    fn is_crowded(&self) -> bool {
        self.attempt >= 6
    }
}

pub fn marker(kind: Kind) -> Option<&'static str> {
    match kind {
        Kind::Secret => Some("[SECRET]"),
        Kind::File => Some("[FILE]"),
        _ => None,
    }
}

pub fn is_marker(stand_in: &str) -> bool {
    stand_in.starts_with('[')
}

pub fn email(local_part: &str, dice: &mut Dice) -> String {
    let host = if dice.is_crowded() { format!("mail{}.", dice.below(1_000_000)) } else { String::new() };
    format!("{local_part}@{host}example.{}", dice.pick("com org net"))
}

/// Whether a stand-in was made in one go, and not put together from others.
pub fn is_atomic(kind: Kind, stand_in: &str) -> bool {
    let is_one_word = stand_in.chars().all(char::is_alphabetic)
        && (stand_in.chars().count() <= 2
            || !stand_in.starts_with(|c| Shape::of(c).is_some_and(Shape::is_unspaced)));
    let is_number = stand_in.bytes().all(|byte| byte.is_ascii_digit());
    is_one_word
        || is_number
        || !matches!(
            kind,
            Kind::Name | Kind::Address | Kind::Email | Kind::Username | Kind::Other | Kind::Secret
        )
}

/// A new atomic stand-in like `old`, for when the original is not at hand.
pub fn another(kind: Kind, old: &str, dice: &mut Dice) -> String {
    let value = canonical(old);
    match kind {
        Kind::BirthDate => old.parse().map_or(old.into(), |date: Birthday| date.another(dice).to_string()),
        Kind::IpAddress => machine_address(old, dice),
        _ if !value.contains(|c: char| c.is_ascii_digit()) => word(old, dice),
        Kind::Phone => pour(old, &phone(&value, dice)),
        Kind::Name | Kind::Address | Kind::Email | Kind::Username if value == old => digits(old, dice),
        _ => pour(
            old,
            &code(
                &value,
                SCHEMES.iter().find(|scheme| scheme.kind == kind && scheme.is_valid(&value)),
                &[],
                dice,
            ),
        ),
    }
}

/// Writes a stand-in in the letter case and spacing of one occurrence of its original.
pub fn fit(kind: Kind, occurrence: &str, stand_in: &str) -> String {
    if is_marker(stand_in) {
        return stand_in.into();
    }
    let (value, tokens, new_tokens) = (canonical(stand_in), words_of(occurrence), words_of(stand_in));
    let has_digits = value.contains(|c: char| c.is_ascii_digit());
    let is_shaped = has_digits && !matches!(kind, Kind::Email | Kind::Username | Kind::Address)
        || value.bytes().all(|byte| byte.is_ascii_digit());
    if is_shaped && occurrence.chars().filter(|c| c.is_alphanumeric()).count() == value.chars().count() {
        return pour(occurrence, &value);
    }
    if tokens.len() != new_tokens.len() || kind == Kind::Email {
        return in_case_of(occurrence, stand_in);
    }
    let (mut fitted, mut copied) = (String::new(), 0);
    for (old, new) in tokens.into_iter().zip(new_tokens) {
        fitted += &occurrence[copied..old.start];
        fitted += &in_case_of(&occurrence[old.clone()], &stand_in[new]);
        copied = old.end;
    }
    fitted + &occurrence[copied..]
}

fn words_of(text: &str) -> Vec<std::ops::Range<usize>> {
    let mut words = Vec::new();
    text::split(text, &mut String::new(), |bytes, _, _| words.push(bytes));
    words
}

/// Puts the characters of `value` in the places of the letters and digits of `layout`.
pub fn pour(layout: &str, value: &str) -> String {
    let mut letters = value.chars();
    let poured = layout.chars().map(|old| match old.is_alphanumeric().then(|| letters.next()).flatten() {
        Some(new) if old.is_lowercase() => new,
        Some(new) => new.to_ascii_uppercase(),
        None => old,
    });
    poured.collect()
}

/// `new` in lower case or in capitals if `old` is, and otherwise with a capital first.
pub fn in_case_of(old: &str, new: &str) -> String {
    if !old.contains(char::is_uppercase) {
        return new.to_lowercase();
    }
    if !old.contains(char::is_lowercase) && old.chars().nth(1).is_some() {
        return new.to_uppercase();
    }
    let mut letters = new.chars();
    let is_shouted = !new.contains(char::is_lowercase);
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first
        .chain(if is_shouted { letters.as_str().to_lowercase() } else { letters.as_str().into() }.chars())
        .collect()
}
