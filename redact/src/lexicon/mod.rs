//! What is known of words: how often each is a name and how often something else, and which phrases are cues.
//!
//! The tables are built by `training/rebuild` and read in place, so they cost nothing at start-up.

mod cues;
mod spelling;

use bitflags::bitflags;
pub use cues::{Cue, mark_cues};

use crate::text::Hash;

static WORDS: &[u8] = include_bytes!("../../model/words.bin");
static EAST_ASIAN: &[u8] = include_bytes!("../../model/east_asian.bin");
const BUCKET_BYTES: usize = 4 * ((1 << 16) + 1);

/// A table is 65,537 bucket starts, then five-byte entries: 16 more bits of the key's hash, and three of traits.
fn traits(table: &[u8], key: Hash) -> Option<[u8; 3]> {
    let (starts, entries) = table.split_at(BUCKET_BYTES);
    let (starts, entries) = (starts.as_chunks::<4>().0, entries.as_chunks::<5>().0);
    let [low, high, bucket @ ..] = key.high_bits().to_le_bytes();
    let bucket = usize::from(u16::from_le_bytes(bucket));
    let [start, end] = [bucket, bucket + 1].map(|at| u32::from_le_bytes(starts[at]) as usize);
    let entry = entries[start..end].iter().find(|entry| entry[..2] == [low, high])?;
    Some([entry[2], entry[3], entry[4]])
}

bitflags! {
    /// The ways in which a word is used.
    #[derive(Debug, Clone, Copy, PartialEq, Eq)]
    pub struct Use: u8 {
        const GIVEN = 1;
        const FAMILY = 1 << 1;
        const PLACE = 1 << 2;
        /// Mostly a proper noun that is not a person's name.
        const PROPER = 1 << 3;
        /// An ordinary word of some language.
        const WORD = 1 << 4;
        /// Among the thousand or so commonest words of English, or the hundred of another language.
        const FREQUENT = 1 << 5;
        /// An everyday English word.
        const ENGLISH = 1 << 6;
        const UNLISTED = 1 << 7;
    }
}

/// A word of a script with spaces.
#[derive(Debug, Clone, Copy)]
pub struct Word {
    /// Its log-odds of being a name, plus 11: in English text in the high half, in `languages` in the low half.
    odds: u8,
    uses: Use,
    /// Where else it is an ordinary word.
    languages: Languages,
}

impl Word {
    pub const UNLISTED: Self = Self { odds: 0, uses: Use::UNLISTED, languages: Languages(0) };

    pub fn look_up(folded: &str) -> Self {
        traits(WORDS, Hash::EMPTY.with_all(folded)).map_or(Self::UNLISTED, |[odds, uses, languages]| Self {
            odds,
            uses: Use::from_bits_retain(uses),
            languages: Languages(languages),
        })
    }

    pub fn is(self, any_of: Use) -> bool {
        self.uses.intersects(any_of)
    }

    pub fn is_listed_name(self) -> bool {
        self.is(Use::GIVEN | Use::FAMILY)
    }

    /// Whether a text in `languages` may use it as an ordinary word.
    pub fn is_ordinary(self, languages: Languages) -> bool {
        self.is(Use::WORD) || self.is_native_to(languages)
    }

    fn is_native_to(self, languages: Languages) -> bool {
        self.languages.0 & (languages.0 | Languages::OTHER_SCRIPTS) != 0
    }

    /// The log-odds that it is a name, in a text in `languages`.
    pub fn name_odds(self, folded: &str, languages: Languages) -> f32 {
        if self.is(Use::UNLISTED) {
            return spelling::name_odds(folded);
        }
        f32::from(if self.is_native_to(languages) { self.odds & 15 } else { self.odds >> 4 }) - 11.0
    }
}

/// A set of the language groups of training/words.py. English is the empty set.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Languages(u8);

impl Languages {
    const GERMAN: u8 = 1;
    const OTHER_SCRIPTS: u8 = 1 << 7;

    /// Each ordinary word votes for its languages.
    pub fn of(words: impl Iterator<Item = Word>) -> Self {
        let (mut english, mut votes) = (0, [0_u32; 8]);
        for word in words {
            if word.is(Use::ENGLISH) {
                english += 1;
            } else if word.is(Use::WORD | Use::FREQUENT) {
                (0..8).for_each(|group| votes[group] += u32::from(word.languages.0 >> group & 1));
            }
        }
        let most = votes.into_iter().fold(english, u32::max).max(1);
        Self((0..8).filter(|&group| 3 * votes[group] >= 2 * most).map(|group| 1 << group).sum())
    }

    pub fn is_english(self) -> bool {
        self.0 == 0
    }

    pub fn capitalises_nouns(self) -> bool {
        self.0 & Self::GERMAN != 0
    }
}

/// The languages whose names are found by comparing readings of a sentence.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EastAsian {
    Chinese,
    Japanese,
    Korean,
}

/// Negative log-probabilities; infinite for what never occurs.
#[derive(Debug, Clone, Copy)]
pub struct Costs {
    pub word: f32,
    pub family: f32,
    pub given: f32,
}

impl EastAsian {
    /// The hash to which a string's characters are added to look it up.
    pub fn root(self) -> Hash {
        Hash::EMPTY.with(['z', 'j', 'k'][self as usize])
    }

    pub fn costs(key: Hash) -> Costs {
        let [word, family, given] = costs(key);
        Costs { word, family, given }
    }

    pub fn costs_of(self, string: &str) -> Costs {
        Self::costs(self.root().with_all(string))
    }

    /// The cost of a character as the first of a given name's two, as the last, and as its only one.
    pub fn given_letter_costs(self, letter: char) -> [f32; 3] {
        costs(Hash::EMPTY.with(['Z', 'J', 'K'][self as usize]).with(letter))
    }
}

fn costs(key: Hash) -> [f32; 3] {
    traits(EAST_ASIAN, key)
        .unwrap_or_default()
        .map(|cost| if cost == 0 { f32::INFINITY } else { f32::from(cost) / 8.0 })
}

pub fn simplified(han: char) -> char {
    let listed = traits(EAST_ASIAN, Hash::EMPTY.with('t').with(han));
    let simple = listed.and_then(|[a, b, c]| char::from_u32(u32::from_le_bytes([a, b, c, 0])));
    // Another key may share the hash.
    simple.filter(|simple| ('\u{4e00}'..='\u{9fff}').contains(simple)).unwrap_or(han)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::Text;

    fn odds(sentence: &str, at: usize) -> f32 {
        Text::new(sentence.into()).name_odds(at)
    }

    #[test]
    fn the_tables_are_read_as_they_were_built() {
        assert!(odds("Jürgen", 0) > 1.0 && odds("refund", 0) < -8.0);
        assert!(Word::look_up("chicago").is(Use::PLACE));
        assert!(
            EastAsian::Korean.costs_of("김").family < 3.0 && EastAsian::Chinese.costs_of("退款").word < 16.0
        );
        assert_eq!(simplified('陳'), '陈');
    }

    #[test]
    fn spelling_tells_unlisted_names_from_typos() {
        assert!(spelling::name_odds("wojcieszkiewicz") > 0.0 && spelling::name_odds("reimbursemnt") < -4.0);
    }

    #[test]
    fn a_name_is_an_ordinary_word_only_in_its_own_language() {
        assert!(odds("mia is waiting for the parcel", 0) > odds("la mia carta non funziona", 1) + 3.0);
    }
}
