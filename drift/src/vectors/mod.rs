//! Dense vectors in bulk: centring, nearest neighbours and k-means, all on one matrix product.

mod graph;
mod kmeans;
mod neighbours;
mod projection;

pub use graph::Graph;
pub use kmeans::Clustering;
pub use neighbours::{Neighbour, Neighbours};
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix};
use rten_tensor::Matrix;

type Executor = GemmExecutor<f32, f32, f32>;

/// Vectors of one length, stored row after row.
#[derive(Debug, Clone, PartialEq)]
pub struct Vectors {
    dimensions: usize,
    values: Vec<f32>,
}

impl Vectors {
    pub fn zeros(rows: usize, dimensions: usize) -> Self {
        Self { dimensions, values: vec![0.0; rows * dimensions] }
    }

    /// # Panics
    /// If the rows differ in length, as vectors of two models would.
    pub fn from_rows(rows: impl IntoIterator<Item = impl AsRef<[f32]>>) -> Self {
        let mut rows = rows.into_iter().peekable();
        let dimensions = rows.peek().map_or(0, |row| row.as_ref().len());
        let mut values = Vec::with_capacity(rows.size_hint().0 * dimensions);
        for row in rows {
            assert_eq!(row.as_ref().len(), dimensions, "vectors of two lengths");
            values.extend_from_slice(row.as_ref());
        }
        Self { dimensions, values }
    }

    pub fn len(&self) -> usize {
        self.values.len().checked_div(self.dimensions).unwrap_or(0)
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub fn dimensions(&self) -> usize {
        self.dimensions
    }

    pub fn row(&self, index: usize) -> &[f32] {
        &self.values[index * self.dimensions..][..self.dimensions]
    }

    pub fn row_mut(&mut self, index: usize) -> &mut [f32] {
        &mut self.values[index * self.dimensions..][..self.dimensions]
    }

    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[f32]> {
        self.values.chunks_exact(self.dimensions.max(1))
    }

    pub fn rows_mut(&mut self) -> impl ExactSizeIterator<Item = &mut [f32]> {
        self.values.chunks_exact_mut(self.dimensions.max(1))
    }

    pub fn select(&self, indices: impl IntoIterator<Item = usize>) -> Self {
        Self { dimensions: self.dimensions, ..Self::from_rows(indices.into_iter().map(|i| self.row(i))) }
    }

    pub fn mean(&self) -> Vec<f32> {
        let mut mean = vec![0.0; self.dimensions];
        self.rows().for_each(|row| add_scaled(&mut mean, row, 1.0 / self.len() as f32));
        mean
    }

    /// Subtracts `centre` from every row and scales it to unit length. What all of an agent's requests
    /// share says nothing about their types, yet makes up much of their similarity.
    pub fn centre_on(&mut self, centre: &[f32]) {
        for row in self.rows_mut() {
            add_scaled(row, centre, -1.0);
            normalise(row);
        }
    }

    pub fn normalise(&mut self) {
        self.rows_mut().for_each(normalise);
    }

    /// The dot product of each row with each of `other`'s: one row of the result for each row of `self`.
    pub fn similarities(&self, other: &Self) -> Self {
        product(self.matrix(), GemmInputB::Unpacked(other.matrix().transposed()))
    }

    /// Laid out once for many products in which it is on the right.
    fn packed(&self) -> PackedBMatrix<f32> {
        Executor::new().prepack_b(self.matrix().transposed())
    }

    fn matrix(&self) -> Matrix<'_> {
        Matrix::from_data([self.len(), self.dimensions], self.values.as_slice())
    }
}

fn product(left: Matrix, right: GemmInputB<f32>) -> Vectors {
    use rten_tensor::MatrixLayout;
    let mut result = Vectors::zeros(left.rows(), right.cols());
    if !result.is_empty() {
        Executor::new()
            .gemm(&mut result.values, GemmInputA::Unpacked(left), right, GemmOptions::default())
            .expect("vectors of one length");
    }
    result
}

pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    // Independent sums let the compiler use vector instructions.
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<16>(), b.as_chunks::<16>());
    let mut sums = [0.0; 16];
    for (a, b) in a.iter().zip(b) {
        sums = std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
    }
    sums.iter().sum::<f32>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>()
}

pub fn add_scaled(sum: &mut [f32], vector: &[f32], scale: f32) {
    sum.iter_mut().zip(vector).for_each(|(sum, value)| *sum += scale * value);
}

/// Scales to unit length. A vector that is only rounding error becomes zero.
pub fn normalise(vector: &mut [f32]) {
    let length = dot(vector, vector).sqrt();
    let scale = if length > 1e-4 { 1.0 / length } else { 0.0 };
    vector.iter_mut().for_each(|value| *value *= scale);
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;

    /// Row `i` lies near axis `i % groups`.
    fn groups(rows: usize, groups: usize) -> Vectors {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
        let mut vectors = Vectors::zeros(rows, 37);
        for (i, row) in vectors.rows_mut().enumerate() {
            row.fill_with(|| rng.random_range(-0.1..0.1));
            row[i % groups] += 1.0;
        }
        vectors.normalise();
        vectors
    }

    #[test]
    fn neighbours_are_those_of_a_full_sort() {
        let vectors = groups(700, 7);
        let neighbours = vectors.neighbours(5);
        for i in [0, 333, 699] {
            let mut others: Vec<usize> = (0..700).filter(|&j| j != i).collect();
            let similarity = |j: usize| dot(vectors.row(i), vectors.row(j));
            others.sort_by(|&a, &b| similarity(b).total_cmp(&similarity(a)));
            assert_eq!(neighbours.of(i).iter().map(|n| n.index).collect::<Vec<_>>(), others[..5]);
        }
    }

    #[test]
    fn a_graph_links_both_ways_and_within_groups() {
        let graph = groups(154, 7).graph();
        for row in 0..154 {
            assert!(graph.links(row).len() >= 4);
            assert!(
                graph
                    .links(row)
                    .iter()
                    .all(|&other| other % 7 == row % 7 && graph.links(other).contains(&row))
            );
        }
    }

    #[test]
    fn k_means_recovers_separate_groups() {
        let clustering = groups(300, 6).k_means(6, 3);
        assert!((0..300).all(|i| clustering.assignments[i] == clustering.assignments[i % 6]));
        assert!(clustering.members().iter().all(|members| members.len() == 50));
    }

    #[test]
    fn few_or_identical_rows_are_handled() {
        let none = Vectors::from_rows(Vec::<Vec<f32>>::new());
        assert!(none.smoothed(&none.graph()).k_means(2, 0).centres.is_empty());
        let same = Vectors::from_rows([[1.0, 0.0]; 3]);
        assert_eq!(same.neighbours(10).of(1).len(), 2);
        assert_eq!(same.k_means(5, 0).members(), [[0, 1, 2]]);
    }
}
