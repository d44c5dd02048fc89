//! Self-attention within one text.
//!
//! A request is a dozen tokens, too few for a matrix library to earn its set-up. Here each SIMD lane is one
//! query, so the softmax needs no mask and no sum across lanes.

use rten_simd::ops::{BitOps, FloatOps, NumOps};
use rten_simd::{Isa, SimdOp, SimdUnaryOp};
use rten_vecmath::Exp;

/// Sums that run side by side, to hide the latency of each.
const AT_ONCE: usize = 4;

pub(super) struct Attention<'a> {
    /// For each token: its query, key and value, each `width` long.
    pub projected: &'a [f32],
    pub output: &'a mut [f32],
    pub width: usize,
    pub heads: usize,
}

impl SimdOp for Attention<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let Self { projected, output, width, heads } = self;
        let ops = isa.f32();
        let (lanes, stride, head_width) = (ops.len(), 3 * width, width / heads);
        let tokens = projected.len() / stride;
        let scale = ops.splat((head_width as f32).sqrt().recip());
        // A run of `lanes` values for each dimension: first the queries, then the results in their place.
        let mut columns = vec![0.0; width * lanes];
        let mut scores = vec![0.0; tokens * lanes];

        for (queries, output) in projected.chunks(stride * lanes).zip(output.chunks_mut(width * lanes)) {
            for (lane, query) in queries.chunks_exact(stride).enumerate() {
                for (column, &value) in columns.chunks_exact_mut(lanes).zip(query) {
                    column[lane] = value;
                }
            }
            for (head, columns) in columns.chunks_exact_mut(head_width * lanes).enumerate() {
                let keys = &projected[width + head * head_width..];
                combine(isa, keys, (stride, 1), columns, scale, &mut scores);

                let mut highest = ops.splat(f32::MIN);
                for score in scores.chunks_exact(lanes) {
                    highest = ops.max(highest, ops.load(score));
                }
                let mut total = ops.zero();
                for score in scores.chunks_exact_mut(lanes) {
                    let weight = Exp {}.eval(isa, ops.sub(ops.load(score), highest));
                    total = ops.add(total, weight);
                    ops.store(weight, score);
                }
                combine(isa, &keys[width..], (1, stride), &scores, ops.div(ops.one(), total), columns);
            }
            for (lane, row) in output.chunks_exact_mut(width).enumerate() {
                for (value, column) in row.iter_mut().zip(columns.chunks_exact(lanes)) {
                    *value = column[lane];
                }
            }
        }
    }
}

/// `out[i] = scale * Σ_j matrix[i, j] * vectors[j]`, where `out` and `vectors` are runs of SIMD vectors.
#[inline(always)]
fn combine<I: Isa>(
    isa: I,
    matrix: &[f32],
    (row_stride, column_stride): (usize, usize),
    vectors: &[f32],
    scale: I::F32,
    out: &mut [f32],
) {
    let ops = isa.f32();
    let lanes = ops.len();
    let last_row = out.len() / lanes - 1;
    let span = (vectors.len() / lanes - 1) * column_stride + 1;
    for (group, out) in out.chunks_mut(AT_ONCE * lanes).enumerate() {
        let mut rows = [&matrix[..span]; AT_ONCE];
        for (i, row) in rows.iter_mut().enumerate() {
            *row = &matrix[(group * AT_ONCE + i).min(last_row) * row_stride..][..span];
        }
        let mut sums = [ops.zero(); AT_ONCE];
        for (j, vector) in vectors.chunks_exact(lanes).enumerate() {
            let vector = ops.load(vector);
            for i in 0..AT_ONCE {
                sums[i] = ops.mul_add(ops.splat(rows[i][j * column_stride]), vector, sums[i]);
            }
        }
        for (sum, out) in sums.into_iter().zip(out.chunks_exact_mut(lanes)) {
            ops.store(ops.mul(sum, scale), out);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 48, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn agrees_with_the_definition_for_any_shape(
            tokens in 1..40usize,
            heads in 1..4usize,
            size in 1..11usize,
            values in prop::collection::vec(-3.0..3.0f32, 40 * 90),
        ) {
            let width = heads * size;
            let projected = &values[..tokens * 3 * width];
            let mut output = vec![0.0; tokens * width];
            Attention { projected, output: &mut output, width, heads }.dispatch();

            let at = |token: usize, part: usize, column: usize| projected[(token * 3 + part) * width + column];
            for (i, found) in output.into_iter().enumerate() {
                let (query, column) = (i / width, i % width);
                let head = column / size * size..(column / size + 1) * size;
                let weight = |key| {
                    (head.clone().map(|c| at(query, 0, c) * at(key, 1, c)).sum::<f32>() / (size as f32).sqrt()).exp()
                };
                let expected = (0..tokens).map(|key| weight(key) * at(key, 2, column)).sum::<f32>()
                    / (0..tokens).map(weight).sum::<f32>();
                prop_assert!((found - expected).abs() < 1e-4, "{found} != {expected}");
            }
        }
    }
}
