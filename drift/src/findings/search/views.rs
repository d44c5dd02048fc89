//! Several ways to measure which requests are alike. Each errs in its own way, and what they agree on is a type.

use rayon::prelude::*;

use crate::vectors::{Graph, Vectors, add_scaled};

const SMOOTHINGS: usize = 3;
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
    let mut blend = Vectors::from_rows(blend);
    blend.normalise();
    let graph = blend.graph();
    let learnt = blend.discounting(&differences(&blend, &graph)).reduced(CLUSTERED_DIMENSIONS);
    [(blend.reduced(BLEND_DIMENSIONS), Some(graph)), (model.clone(), None), (learnt, None)]
        .into_par_iter()
        .map(|(view, graph)| {
            let graph = graph.unwrap_or_else(|| view.graph());
            (0..SMOOTHINGS).fold(view, |view, _| view.smoothed(&graph)).reduced(CLUSTERED_DIMENSIONS)
        })
        .collect()
}

/// Each row less the mean of its neighbours.
fn differences(vectors: &Vectors, graph: &Graph) -> Vectors {
    let mut differences = vectors.clone();
    for (i, row) in differences.rows_mut().enumerate() {
        let near = graph.links(i);
        near.iter().for_each(|&other| add_scaled(row, vectors.row(other), -1.0 / near.len() as f32));
    }
    differences
}
