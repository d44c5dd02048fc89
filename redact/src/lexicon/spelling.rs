//! How name-like an unlisted word's spelling is: a logistic regression over hashed character n-grams,
//! trained by training/spelling.py.

const BITS: u32 = 18;
const LONGEST_GRAM: usize = 5;
const LONGEST_WORD: usize = 16;
const UNITS_PER_NAT: f32 = 48.0;

static WEIGHTS: &[u8; 1 << BITS] = include_bytes!("../../model/spelling.bin");

/// The log-odds that a folded word is a name.
pub fn name_odds(folded: &str) -> f32 {
    // The hashes of the n-grams that end at the current character, shortest first.
    let mut grams = [0_u32; LONGEST_GRAM];
    let mut sum = 0;
    for (seen, c) in "^".chars().chain(folded.chars().take(LONGEST_WORD)).chain(['$']).enumerate() {
        grams.rotate_right(1);
        grams[0] = 0x811c_9dc5;
        for gram in grams.iter_mut().take(seen + 1) {
            *gram = (*gram ^ u32::from(c)).wrapping_mul(0x9e37_79b1);
            sum += i32::from(WEIGHTS[(*gram >> (32 - BITS)) as usize].cast_signed());
        }
    }
    (0.7 * sum as f32 / UNITS_PER_NAT - 1.5).clamp(-7.0, 1.5)
}
