//! A dense layer in int8: weights have a scale for each output, and inputs a scale and offset for each token.

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmUninitOptions, PackedBMatrix, QuantParams};
use rten_simd::{Isa, SimdOp};
use rten_tensor::Matrix;
use rten_vecmath::MinMax;

pub(super) struct Linear {
    inputs: usize,
    weights: PackedBMatrix<i8>,
    scales: Vec<f32>,
    bias: Vec<f32>,
}

/// The kernel and buffers of one thread.
#[derive(Default)]
pub(super) struct Multiplier {
    gemm: GemmExecutor<u8, i8, i32>,
    quantised: Vec<u8>,
    zero_points: Vec<u8>,
    scales: Vec<f32>,
    products: Vec<i32>,
}

impl Linear {
    /// `weights` has a row for each output.
    pub fn new(weights: &[f32], bias: Vec<f32>) -> Self {
        let gemm = GemmExecutor::<u8, i8, i32>::default();
        // Without VNNI, x86 adds pairs of products in 16 bits, which leaves 7 for the weights.
        let limit = if gemm.may_saturate() { 63.0 } else { 127.0 };
        let inputs = weights.len() / bias.len();
        let mut shifted = vec![0; weights.len()];
        let mut scales = Vec::with_capacity(bias.len());
        for (row, out) in weights.chunks_exact(inputs).zip(shifted.chunks_exact_mut(inputs)) {
            let (low, high) = MinMax::new(row).dispatch();
            let scale = (high.max(-low) / limit).max(f32::MIN_POSITIVE);
            Quantise { row, scale, zero_point: 128, out }.dispatch();
            scales.push(scale);
        }
        let signed: Vec<i8> = shifted.into_iter().map(|value| (value ^ 128) as i8).collect();
        let weights = gemm.prepack_b(Matrix::from_data([bias.len(), inputs], &signed[..]).transposed());
        Self { inputs, weights, scales, bias }
    }

    /// Replaces `output` with a row for each row of `input`.
    pub fn apply(&self, input: &[f32], output: &mut Vec<f32>, multiplier: &mut Multiplier) {
        let Multiplier { gemm, quantised, zero_points, scales, products } = multiplier;
        zero_points.clear();
        scales.clear();
        quantised.resize(input.len(), 0);
        for (row, out) in input.chunks_exact(self.inputs).zip(quantised.chunks_exact_mut(self.inputs)) {
            let (low, high) = MinMax::new(row).dispatch();
            let scale = ((high.max(0.0) - low.min(0.0)) / 255.0).max(f32::MIN_POSITIVE);
            let zero_point = (0.5 - low / scale) as u8;
            Quantise { row, scale, zero_point, out }.dispatch();
            zero_points.push(zero_point);
            scales.push(scale);
        }

        let tokens = Matrix::from_data([scales.len(), self.inputs], &quantised[..]);
        let tokens = gemm
            .prepack_a_quantized(tokens, QuantParams { zero_point: zero_points })
            .expect("each row has a zero point");
        let size = scales.len() * self.bias.len();
        products.reserve(size);
        let products = gemm
            .gemm_uninit(
                &mut products.spare_capacity_mut()[..size],
                GemmInputA::Packed(&tokens),
                GemmInputB::Packed(&self.weights),
                GemmUninitOptions::default(),
            )
            .expect("the shapes agree");
        output.resize(size, 0.0);
        Dequantise { layer: self, products, token_scales: scales, output }.dispatch();
    }
}

/// A plain loop, dispatched so that the compiler may use the widest vectors of the processor at hand.
/// rten's `Quantize` is not inlined in every build, and then takes a third of the model's time.
struct Quantise<'a> {
    row: &'a [f32],
    scale: f32,
    zero_point: u8,
    out: &'a mut [u8],
}

impl SimdOp for Quantise<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, _: I) {
        // Adding 2^23 rounds to a whole number, and leaves it in the lowest bits.
        const ROUNDER: f32 = 8_388_608.0;
        let (inverse, offset) = (self.scale.recip(), ROUNDER + f32::from(self.zero_point));
        let range = (ROUNDER.to_bits(), (ROUNDER + 255.0).to_bits());
        for (out, value) in self.out.iter_mut().zip(self.row) {
            *out = (value * inverse + offset).to_bits().clamp(range.0, range.1) as u8;
        }
    }
}

struct Dequantise<'a> {
    layer: &'a Linear,
    products: &'a [i32],
    token_scales: &'a [f32],
    output: &'a mut [f32],
}

impl SimdOp for Dequantise<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, _: I) {
        let Linear { scales, bias, .. } = self.layer;
        let width = bias.len();
        let rows = self.output.chunks_exact_mut(width).zip(self.products.chunks_exact(width));
        for ((output, products), token_scale) in rows.zip(self.token_scales) {
            for ((value, &product), (scale, bias)) in
                output.iter_mut().zip(products).zip(scales.iter().zip(bias))
            {
                *value = product as f32 * (token_scale * scale) + bias;
            }
        }
    }
}
