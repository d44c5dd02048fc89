//! The graph that links each row to its nearest neighbours.

use rayon::prelude::*;

use super::{Neighbour, Vectors, add_scaled, normalise};

/// Each row chooses this many others.
const NEIGHBOURS: usize = 10;
/// A row's neighbours are chosen among this many times as many.
const CHOICE: usize = 3;
/// A vague request is near to everything. So a row counts as farther by this share of its own neighbours' nearness.
const HUB_PENALTY: f32 = 0.5;

/// Each link is listed at both ends, so rows that chose each other are linked twice.
pub struct Graph {
    links: Vec<Vec<usize>>,
}

impl Graph {
    pub fn links(&self, row: usize) -> &[usize] {
        &self.links[row]
    }
}

impl Vectors {
    pub fn graph(&self) -> Graph {
        // With few requests, a type may have fewer than that many.
        let count = NEIGHBOURS.min(self.len().isqrt() / 2).max(1);
        let choice = self.neighbours(CHOICE * count);
        let nearness = |row| choice.of(row).iter().take(count).map(|near| near.similarity).sum::<f32>();
        let penalties: Vec<f32> =
            (0..self.len()).map(|row| HUB_PENALTY * nearness(row) / count as f32).collect();
        let merit = |near: &Neighbour| near.similarity - penalties[near.index];
        let mut links = vec![Vec::new(); self.len()];
        for row in 0..self.len() {
            let mut ranked = choice.of(row).to_vec();
            ranked.sort_by(|a, b| merit(b).total_cmp(&merit(a)));
            for near in ranked.into_iter().take(count) {
                links[row].push(near.index);
                links[near.index].push(row);
            }
        }
        Graph { links }
    }

    /// Each row averaged with those that it is linked to, at unit length. Wording varies more than meaning does,
    /// so this draws a type's requests together.
    pub fn smoothed(&self, graph: &Graph) -> Self {
        let mut smoothed = self.clone();
        smoothed.values.par_chunks_mut(self.dimensions.max(1)).zip(&graph.links).for_each(|(row, links)| {
            links.iter().for_each(|&other| add_scaled(row, self.row(other), 0.5));
            normalise(row);
        });
        smoothed
    }
}
