//! Spherical k-means with greedy k-means++ seeding.

use rand::distr::weighted::WeightedIndex;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rten_gemm::GemmInputB;

use super::{Vectors, add_scaled, product};

const MAX_ROUNDS: usize = 15;
const SEED_TRIALS: usize = 6;
/// The first centres are drawn from a sample of the rows.
const SEEDING_ROWS_PER_CLUSTER: usize = 12;
const LEAST_SEEDING_ROWS: usize = 600;
/// Squared distances below this are rounding error between equal rows.
const SAME_ROW: f32 = 1e-5;

#[derive(Debug, Clone)]
pub struct Clustering {
    /// Of unit length.
    pub centres: Vectors,
    /// The index of each row's centre.
    pub assignments: Vec<usize>,
}

impl Clustering {
    /// The rows of each centre, in order. A list may be empty.
    pub fn members(&self) -> Vec<Vec<usize>> {
        let mut members = vec![Vec::new(); self.centres.len()];
        self.assignments.iter().enumerate().for_each(|(row, &centre)| members[centre].push(row));
        members
    }
}

impl Vectors {
    /// Up to `k` clusters of rows of unit length; the same for the same seed.
    pub fn k_means(&self, k: usize, seed: u64) -> Clustering {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let count = (SEEDING_ROWS_PER_CLUSTER * k).max(LEAST_SEEDING_ROWS).min(self.len());
        let sample = self.select(rand::seq::index::sample(&mut rng, self.len(), count));
        self.k_means_from(sample.spread_rows(k, &mut rng))
    }

    /// Moves the given centres until they settle.
    pub fn k_means_from(&self, mut centres: Self) -> Clustering {
        let mut assignments = self.assign_to(&centres);
        for _ in 0..MAX_ROUNDS {
            centres = self.centres_of(&assignments, centres.len());
            let next = self.assign_to(&centres);
            let moved = next.iter().zip(&assignments).filter(|(a, b)| a != b).count();
            assignments = next;
            if moved * 200 <= self.len() {
                break;
            }
        }
        Clustering { centres, assignments }
    }

    /// The index of each row's nearest centre; empty when there are no centres.
    pub fn assign_to(&self, centres: &Self) -> Vec<usize> {
        let nearest = self.nearest_in(centres, 1);
        (0..self.len()).filter_map(|row| nearest.of(row).first()).map(|centre| centre.index).collect()
    }

    /// The mean direction of each of `k` clusters; zero for an empty one.
    pub fn centres_of(&self, assignments: &[usize], k: usize) -> Self {
        let mut centres = Self::zeros(k, self.dimensions);
        self.rows().zip(assignments).for_each(|(row, &centre)| add_scaled(centres.row_mut(centre), row, 1.0));
        centres.normalise();
        centres
    }

    /// Draws rows, each with a chance in proportion to its squared distance from those already drawn,
    /// keeping at each step the best of a few draws.
    fn spread_rows(&self, k: usize, rng: &mut Xoshiro256PlusPlus) -> Self {
        let (mut drawn, packed) = (Vec::new(), (!self.is_empty()).then(|| self.packed()));
        let mut distances = vec![4.0_f32; self.len()];

        while drawn.len() < k
            && let Some(packed) = &packed
            && let Ok(chances) = WeightedIndex::new(&distances)
        {
            let tried: Vec<usize> = (0..SEED_TRIALS).map(|_| rng.sample(&chances)).collect();
            let mut outcomes =
                product(self.select(tried.iter().copied()).matrix(), GemmInputB::Packed(packed));
            for outcome in outcomes.rows_mut() {
                for (value, &distance) in outcome.iter_mut().zip(&distances) {
                    let to_tried = 2.0 - 2.0 * *value;
                    *value = if to_tried < SAME_ROW { 0.0 } else { distance.min(to_tried) };
                }
            }
            let totals = outcomes.rows().map(|outcome| outcome.iter().sum::<f32>()).enumerate();
            let (best, _) = totals.min_by(|a, b| a.1.total_cmp(&b.1)).expect("rows were tried");
            drawn.push(tried[best]);
            distances.copy_from_slice(outcomes.row(best));
        }
        self.select(drawn)
    }
}
