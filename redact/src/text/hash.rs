//! The quick, unkeyed hash by which words are looked up in the lexicon and the cue lists.

/// Grows a character at a time, so that every prefix of a phrase costs one step.
/// Must agree with `hashed` in training/build.py.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Hash(u64);

impl Hash {
    pub const EMPTY: Self = Self(0xcbf2_9ce4_8422_2325);

    pub fn with(self, letter: char) -> Self {
        let mixed = (self.0 ^ u64::from(letter)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        Self(mixed ^ (mixed >> 32))
    }

    pub fn with_all(self, text: &str) -> Self {
        text.chars().fold(self, Self::with)
    }

    pub fn high_bits(self) -> u32 {
        (self.0 >> 32) as u32
    }
}
