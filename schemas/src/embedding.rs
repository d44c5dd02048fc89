//! A request's vector, as it is kept.

/// Only a vector's direction matters, so it is scaled to fill a signed byte for each dimension. It is empty when
/// the user asked for nothing.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Embedding(pub Vec<u8>);

impl Embedding {
    pub fn new(vector: &[f32]) -> Self {
        let scale = 127.0 / vector.iter().fold(f32::MIN_POSITIVE, |largest, value| value.abs().max(largest));
        Self(vector.iter().map(|value| (value * scale).round() as i8 as u8).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Of unit length.
    pub fn to_vec(&self) -> Vec<f32> {
        let scale = self.length().recip();
        self.0.iter().map(|&byte| f32::from(byte as i8) * scale).collect()
    }

    pub fn cosine(&self, other: &Self) -> f32 {
        self.dot(other) as f32 / (self.length() * other.length())
    }

    /// The mean direction.
    pub fn mean<'a>(all: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut sum = Vec::new();
        for one in all {
            sum.resize(sum.len().max(one.0.len()), 0.0);
            sum.iter_mut().zip(one.to_vec()).for_each(|(sum, value)| *sum += value);
        }
        Self::new(&sum)
    }

    fn dot(&self, other: &Self) -> i32 {
        self.0.iter().zip(&other.0).map(|(&a, &b)| i32::from(a as i8) * i32::from(b as i8)).sum()
    }

    fn length(&self) -> f32 {
        (self.dot(self).max(1) as f32).sqrt()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn directions_survive_and_an_empty_one_is_like_nothing() {
        let [east, north_east, none] = [&[5.0, 0.0][..], &[0.3, 0.3], &[]].map(Embedding::new);
        assert_eq!(east.to_vec(), [1.0, 0.0]);
        assert!((east.cosine(&north_east) - 0.5_f32.sqrt()).abs() < 1e-3);
        assert_eq!(Embedding::mean([&none, &east, &Embedding::new(&[0.0, 0.1])]), north_east);
        assert_eq!(none.cosine(&east), 0.0);
    }
}
