//! Several ways to measure which requests are alike. Each errs in its own way, and what they agree on is a type.

use rayon::prelude::*;

use crate::vectors::{Neighbours, Vectors, add_scaled};

const NEIGHBOURS: usize = 10;
/// The weight of words against the model's 1.
const WORD_WEIGHT: f32 = 0.8;
const BLEND_DIMENSIONS: usize = 128;
const CLUSTERED_DIMENSIONS: usize = 64;

/// The model with words; the model alone; and the first again, with the directions in which near neighbours
/// differ played down, as those are wording and not meaning.
pub fn views(model: &Vectors, words: &Vectors) -> Vec<Vectors> {
    let weighted = words.rows().map(|row| row.iter().map(|value| value * WORD_WEIGHT));
    let blend = model
        .rows()
        .zip(weighted)
        .map(|(model, words)| model.iter().copied().chain(words).collect::<Vec<_>>());
    let blend = Vectors::from_rows(blend).reduced(BLEND_DIMENSIONS);
    // With few requests, a type may have fewer than that many.
    let count = NEIGHBOURS.min(model.len().isqrt() / 3).max(1);
    let neighbours = blend.neighbours(count);
    let learnt = blend.discounting(&differences(&blend, &neighbours)).reduced(CLUSTERED_DIMENSIONS);
    [(&blend, Some(neighbours)), (model, None), (&learnt, None)]
        .into_par_iter()
        .map(|(view, neighbours)| {
            let neighbours = neighbours.unwrap_or_else(|| view.neighbours(count));
            view.smoothed(&neighbours).smoothed(&neighbours).reduced(CLUSTERED_DIMENSIONS)
        })
        .collect()
}

/// Each row less the mean of its neighbours.
fn differences(vectors: &Vectors, neighbours: &Neighbours) -> Vectors {
    let mut differences = vectors.clone();
    for (i, row) in differences.rows_mut().enumerate() {
        let near = neighbours.of(i);
        near.iter().for_each(|other| add_scaled(row, vectors.row(other.index), -1.0 / near.len() as f32));
    }
    differences
}
