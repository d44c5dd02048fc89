//! Keyed hashes by which a value is recognised in text without being known.

use std::hash::Hasher;
use std::ops::Range;

use foldhash::HashMap;
use siphasher::sip::{SipHasher13, SipHasher24};

use crate::Key;
use crate::ledger::Sealed;
use crate::stand_in::Dice;
use crate::text::Text;

/// Longer values are known by their parts, or if they are one token, as a whole.
pub const LONGEST: usize = 127;
const HEAD: usize = 4;

/// What is known of a folded value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Mark {
    pub tag: u64,
    /// A short hash of its first bytes. With `length`, it rules out nearly every position at the cost of one hash.
    head: u16,
    length: u8,
}

/// Makes marks. They are the same in every case, so they exist only in memory.
#[derive(Clone, Copy)]
pub struct Marker(SipHasher13);

impl Marker {
    pub fn new(key: &Key) -> Self {
        Self(SipHasher13::new_with_key(&half(key, "marks", "")))
    }

    pub fn mark(&self, value: &str) -> Mark {
        let bytes = value.as_bytes();
        Mark {
            tag: self.tag(value),
            head: self.head(&bytes[..bytes.len().min(HEAD)]),
            length: bytes.len().min(LONGEST) as u8,
        }
    }

    pub fn tag(&self, value: &str) -> u64 {
        self.0.hash(value.as_bytes())
    }

    fn head(&self, bytes: &[u8]) -> u16 {
        self.0.hash(bytes) as u16
    }
}

/// A case's own key: it picks the stand-ins, and encrypts the marks so that ledgers cannot be compared.
#[derive(Clone, Copy)]
pub struct CaseKey(SipHasher24);

impl CaseKey {
    const ROUNDS: u8 = 8;

    pub fn new(key: &Key, case_id: &str) -> Self {
        Self(SipHasher24::new_with_key(&half(key, "case", case_id)))
    }

    pub fn dice(&self, value: &str, attempt: u32) -> Dice {
        let mut hasher = self.0;
        hasher.write(b"d");
        hasher.write(&attempt.to_le_bytes());
        hasher.write(value.as_bytes());
        Dice::new(hasher.finish(), attempt)
    }

    pub fn seal(&self, mark: Mark) -> Sealed {
        let plain = u128::from(mark.tag) << 24 | u128::from(mark.head) << 8 | u128::from(mark.length);
        Sealed(self.feistel(plain, 0..Self::ROUNDS))
    }

    pub fn open(&self, sealed: Sealed) -> Mark {
        let plain = self.feistel(sealed.0, (0..Self::ROUNDS).rev());
        Mark {
            tag: (plain >> 24) as u64,
            head: (plain >> 8) as u16,
            length: (plain as u8).min(LONGEST as u8),
        }
    }

    /// A permutation of 88 bits, which the same rounds in reverse undo.
    fn feistel(&self, block: u128, rounds: impl Iterator<Item = u8>) -> u128 {
        const HALF: u64 = (1 << 44) - 1;
        let (left, right) =
            rounds.fold(((block >> 44) as u64 & HALF, block as u64 & HALF), |(left, right), round| {
                (
                    right,
                    left ^ self
                        .0
                        .hash(&(right << 16 | u64::from(round) << 8 | u64::from(b'f')).to_le_bytes())
                        & HALF,
                )
            });
        u128::from(right) << 44 | u128::from(left)
    }
}

fn half(key: &Key, domain: &str, name: &str) -> [u8; 16] {
    *key.digest(domain, name.as_bytes()).as_bytes().first_chunk().expect("a digest has 32 bytes")
}

/// Marks to look for, each with the number of its entry.
#[derive(Default)]
pub struct Index {
    entries: HashMap<u64, usize>,
    /// For each head, a bit for each length.
    lengths: HashMap<u16, u128>,
    /// A bit for each length below that of a head.
    short_lengths: u128,
}

impl Index {
    pub fn get(&self, tag: u64) -> Option<usize> {
        self.entries.get(&tag).copied()
    }

    pub fn insert(&mut self, mark: Mark, entry: usize) {
        self.entries.insert(mark.tag, entry);
    }

    /// Makes `candidates` offer it.
    pub fn look_for(&mut self, mark: Mark) {
        match usize::from(mark.length) {
            ..HEAD => self.short_lengths |= 1 << mark.length,
            _ => *self.lengths.entry(mark.head).or_default() |= 1 << mark.length,
        }
    }

    pub fn looks_for_nothing(&self) -> bool {
        self.lengths.is_empty() && self.short_lengths == 0
    }

    /// A bit for each length that a value at the start of `folded` may have.
    pub fn lengths_at(&self, marker: &Marker, folded: &[u8]) -> u128 {
        let long = folded.get(..HEAD).and_then(|head| self.lengths.get(&marker.head(head)));
        long.unwrap_or(&0) | self.short_lengths
    }

    /// Hands `found` each value that starts `skip` bytes into token `first` and ends with a token, shortest first.
    pub fn candidates(
        &self,
        marker: &Marker,
        text: &Text,
        first: usize,
        skip: usize,
        mut found: impl FnMut(Range<usize>, usize),
    ) {
        let lengths = self.lengths_at(marker, &text.folded_all(&(first..text.len())).as_bytes()[skip..]);
        for end in first + 1..=text.len() {
            let value = &text.folded_all(&(first..end))[skip..];
            let ahead = lengths >> value.len().min(LONGEST);
            if ahead == 0 || (end > first + 1 && text.gap(end - 1).len() > 4) {
                break;
            }
            if ahead & 1 == 1
                && let Some(entry) = self.get(marker.tag(value))
            {
                found(first..end, entry);
            }
            if value.len() >= LONGEST {
                break;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mark_opens_only_in_its_own_case() {
        let key = Key::generate();
        let mark = Marker::new(&key).mark("annlee");
        let [one, other] = ["one", "other"].map(|case| CaseKey::new(&key, case));
        assert_eq!(one.open(one.seal(mark)), mark);
        assert_ne!(one.seal(mark), other.seal(mark));
        assert_ne!(other.open(one.seal(mark)), mark);
    }
}
