//! The words of requests, as evidence beside the model's: it can take "hotel" and "restaurant" for the same.

use std::collections::BTreeMap;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};

use crate::vectors::{Vectors, add_scaled};

/// Requests are told apart by their beginning; this bounds the work on a pasted document.
const MOST_CHARACTERS: usize = 400;
/// A feature of fewer requests says nothing about a type.
const LEAST_REQUESTS: usize = 3;
const STEM_LENGTH: usize = 4;
const DIMENSIONS: usize = 512;

/// For each feature, the requests that have it, in order.
pub struct Words {
    /// Whole words; in scripts without spaces, characters and pairs of them.
    pub words: Vec<Vec<usize>>,
    /// Runs of letters inside words, which match across endings and typing errors; and runs across words, which
    /// tell "from card to bank" from "from bank to card".
    runs: Vec<Vec<usize>>,
    requests: usize,
}

impl Words {
    pub fn new(requests: &[&str]) -> Self {
        let mut indexes: [BTreeMap<u64, Vec<usize>>; 2] = Default::default();
        for (request, text) in requests.iter().enumerate() {
            let mut add = |index: usize, feature: &[char]| {
                let holders = indexes[index].entry(hash_of(feature.iter().copied())).or_default();
                if holders.last() != Some(&request) {
                    holders.push(request);
                }
            };
            let text: Vec<char> = text.chars().take(MOST_CHARACTERS).flat_map(char::to_lowercase).collect();
            let mut previous: &[char] = &[];
            for run in text
                .split(|c| !c.is_alphabetic())
                .flat_map(|run| run.chunk_by(|&a, &b| is_dense(a) == is_dense(b)))
            {
                if is_dense(run[0]) {
                    run.windows(1).chain(run.windows(2)).for_each(|word| add(0, word));
                    run.windows(3).for_each(|three| add(1, three));
                } else {
                    add(0, run);
                    add(1, &[std::mem::replace(&mut previous, run), &['_'], run].concat());
                    [&[' '], run, &[' ']].concat().windows(STEM_LENGTH).for_each(|stem| add(1, stem));
                }
            }
        }
        let [words, runs] = indexes
            .map(|index| index.into_values().filter(|holders| holders.len() >= LEAST_REQUESTS).collect());
        Self { words, runs, requests: requests.len() }
    }

    /// Each feature adds a random direction of its own, rare ones with more weight. Centred, of unit length.
    pub fn vectors(&self) -> Vectors {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
        let mut vectors = Vectors::zeros(self.requests, DIMENSIONS);
        let mut bits = [0_u8; DIMENSIONS / 8];
        for holders in self.words.iter().chain(&self.runs) {
            rng.fill_bytes(&mut bits);
            let direction: [f32; DIMENSIONS] =
                std::array::from_fn(|i| if bits[i / 8] >> (i % 8) & 1 == 1 { 1.0 } else { -1.0 });
            let weight = (self.requests as f32 / holders.len() as f32).ln().sqrt();
            holders.iter().for_each(|&request| add_scaled(vectors.row_mut(request), &direction, weight));
        }
        vectors.normalise();
        vectors.centre_on(&vectors.mean());
        vectors
    }
}

/// Whether it is of a script, from Devanagari to Han, in which a character or two can be a word.
fn is_dense(c: char) -> bool {
    c.len_utf8() > 2 && !('\u{1e00}'..='\u{1fff}').contains(&c)
}

/// The same on every machine and in every version.
pub fn hash(text: &str) -> u64 {
    u64::from_le_bytes(*blake3::hash(text.as_bytes()).as_bytes().first_chunk().expect("a hash has 32 bytes"))
}

fn hash_of(feature: impl Iterator<Item = char>) -> u64 {
    feature.fold(0, |hash: u64, c| (hash.rotate_left(23) ^ u64::from(c)).wrapping_mul(0x9e37_79b9_7f4a_7c15))
}
