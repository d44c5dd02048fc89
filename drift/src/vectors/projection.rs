//! Fewer dimensions that keep what tells rows apart.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rten_gemm::GemmInputB;

use super::{Vectors, add_scaled, dot, normalise, product};

const POWER_STEPS: usize = 4;

impl Vectors {
    /// Up to `count` orthonormal axes that span the directions in which the rows vary most.
    pub fn main_axes(&self, count: usize) -> Self {
        let scatter = self.scatter();
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
        let mut axes = Self::zeros(count.min(self.dimensions), self.dimensions);
        axes.values.fill_with(|| rng.random_range(-1.0..1.0));
        for _ in 0..POWER_STEPS {
            axes = axes.similarities(&scatter);
            axes.make_orthonormal();
        }
        axes
    }

    /// The rows along `axes`, at unit length.
    pub fn along(&self, axes: &Self) -> Self {
        let mut projected = self.similarities(axes);
        projected.normalise();
        projected
    }

    /// The rows along their own main axes, at unit length.
    pub fn reduced(&self, dimensions: usize) -> Self {
        self.along(&self.main_axes(dimensions))
    }

    /// The rows, shrunk in the directions in which `noise` varies most.
    pub fn discounting(&self, noise: &Self) -> Self {
        let mut scatter = noise.scatter();
        let size = self.dimensions;
        // Adding the mean variance keeps directions with little noise from being blown up.
        let mean = (0..size).map(|i| scatter.row(i)[i]).sum::<f32>() / size as f32 + f32::EPSILON;
        (0..size).for_each(|i| scatter.row_mut(i)[i] += mean);
        // Gram-Schmidt under the scatter's inner product gives axes along which the noise is white.
        let mut axes = Self::zeros(size, size);
        let mut images = Self::zeros(size, size);
        for i in 0..size {
            let (mut axis, mut image) = (vec![0.0; size], scatter.row(i).to_vec());
            axis[i] = 1.0;
            for earlier in 0..i {
                let overlap = images.row(earlier)[i];
                add_scaled(&mut axis, axes.row(earlier), -overlap);
                add_scaled(&mut image, images.row(earlier), -overlap);
            }
            let scale = dot(&axis, &image).sqrt().recip();
            add_scaled(axes.row_mut(i), &axis, scale);
            add_scaled(images.row_mut(i), &image, scale);
        }
        self.similarities(&axes)
    }

    fn scatter(&self) -> Self {
        product(self.matrix().transposed(), GemmInputB::Unpacked(self.matrix()))
    }

    fn make_orthonormal(&mut self) {
        for i in 0..self.len() {
            let (earlier, rest) = self.values.split_at_mut(i * self.dimensions);
            let axis = &mut rest[..self.dimensions];
            normalise(axis);
            for earlier in earlier.chunks_exact(self.dimensions) {
                add_scaled(axis, earlier, -dot(axis, earlier));
            }
            normalise(axis);
        }
    }
}
