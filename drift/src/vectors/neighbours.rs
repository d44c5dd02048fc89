//! Exact nearest neighbours by dot product. Time grows with the product of the two sets' sizes, so
//! callers bound one of them.

use rayon::prelude::*;
use rten_gemm::GemmInputB;
use rten_tensor::Matrix;

use super::{Vectors, product};

/// Rows whose similarities are held in memory at once.
const BLOCK_ROWS: usize = 256;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Neighbour {
    pub index: usize,
    pub similarity: f32,
}

/// The same number of neighbours for each row.
#[derive(Debug, Clone)]
pub struct Neighbours {
    each: usize,
    all: Vec<Neighbour>,
}

impl Neighbours {
    /// Nearest first; of two equally near, the earlier row.
    pub fn of(&self, row: usize) -> &[Neighbour] {
        &self.all[row * self.each..][..self.each]
    }
}

impl Vectors {
    /// Up to `count` other rows for each row.
    pub fn neighbours(&self, count: usize) -> Neighbours {
        self.search(self, count.min(self.len().saturating_sub(1)), true)
    }

    /// Up to `count` rows of `others` for each row.
    pub fn nearest_in(&self, others: &Self, count: usize) -> Neighbours {
        self.search(others, count.min(others.len()), false)
    }

    fn search(&self, others: &Self, each: usize, skip_self: bool) -> Neighbours {
        let mut all = vec![Neighbour { index: 0, similarity: f32::NEG_INFINITY }; self.len() * each];
        if all.is_empty() {
            return Neighbours { each, all };
        }
        let others = others.packed();
        let blocks = self.values.par_chunks(BLOCK_ROWS * self.dimensions);
        blocks.zip(all.par_chunks_mut(BLOCK_ROWS * each)).enumerate().for_each(|(block, (rows, nearest))| {
            let rows = Matrix::from_data([rows.len() / self.dimensions, self.dimensions], rows);
            let mut similarities = product(rows, GemmInputB::Packed(&others));
            for (i, (row, nearest)) in similarities.rows_mut().zip(nearest.chunks_mut(each)).enumerate() {
                if skip_self {
                    row[block * BLOCK_ROWS + i] = f32::NEG_INFINITY;
                }
                keep_nearest(row, nearest);
            }
        });
        Neighbours { each, all }
    }
}

fn keep_nearest(similarities: &[f32], nearest: &mut [Neighbour]) {
    if let [only] = nearest {
        let similarity = largest(similarities);
        let index = similarities.iter().position(|&other| other == similarity).unwrap_or_default();
        *only = Neighbour { index, similarity };
        return;
    }
    let last = nearest.len() - 1;
    for (chunk, similarities) in similarities.chunks(32).enumerate() {
        let bar = nearest[last].similarity;
        // Few chunks hold a nearer row, and a test without branches passes over the others fast.
        if !similarities.iter().fold(false, |any, &similarity| any | (similarity > bar)) {
            continue;
        }
        for (index, &similarity) in (32 * chunk..).zip(similarities) {
            if similarity > nearest[last].similarity {
                let place = nearest.partition_point(|kept| kept.similarity >= similarity);
                nearest.copy_within(place..last, place + 1);
                nearest[place] = Neighbour { index, similarity };
            }
        }
    }
}

fn largest(values: &[f32]) -> f32 {
    let larger = |a: f32, b: f32| if b > a { b } else { a };
    let (chunks, rest) = values.as_chunks::<8>();
    let lanes = chunks
        .iter()
        .fold([f32::NEG_INFINITY; 8], |lanes, chunk| std::array::from_fn(|i| larger(lanes[i], chunk[i])));
    lanes.iter().chain(rest).copied().fold(f32::NEG_INFINITY, larger)
}
