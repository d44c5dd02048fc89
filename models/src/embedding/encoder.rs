//! The BERT encoder: token ids in, one pooled vector for each text out.

use rayon::prelude::*;
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_vecmath::{Gelu, Normalize, NormalizeOptions, Sum, SumSquare, SumSquareSub};

use super::Error;
use super::attention::Attention;
use super::files::{ModelFiles, Pooling, Shape, WEIGHTS};
use super::linear::{Linear, Multiplier};
use super::tensors::{Table, Tensors};

pub(super) struct Encoder {
    tensors: Tensors,
    words: Table,
    /// With the embedding of the first token type already added.
    positions: Vec<f32>,
    norm: LayerNorm,
    layers: Vec<Layer>,
    width: usize,
    heads: usize,
    pooling: Pooling,
}

struct Layer {
    /// Query, key and value in one product.
    project: Linear,
    attended: Linear,
    attended_norm: LayerNorm,
    expand: Linear,
    contract: Linear,
    output_norm: LayerNorm,
}

struct LayerNorm {
    weight: Vec<f32>,
    bias: Vec<f32>,
    epsilon: f32,
}

/// One thread's activations, a row for each token, reused from batch to batch.
#[derive(Default)]
pub(super) struct Workspace {
    multiplier: Multiplier,
    hidden: Vec<f32>,
    projected: Vec<f32>,
    context: Vec<f32>,
    expanded: Vec<f32>,
    update: Vec<f32>,
}

impl Encoder {
    pub fn read(files: &ModelFiles) -> Result<Self, Error> {
        let (tensors, shape) = (Tensors::open(&files.path(WEIGHTS))?, &files.shape);
        let width = shape.hidden_size;
        let rows = shape.first_position + files.max_tokens;
        let mut positions = tensors
            .read("embeddings.position_embeddings.weight", rows, width)?
            .split_off(shape.first_position * width);
        let token_type = tensors.read("embeddings.token_type_embeddings.weight", 1, width)?;
        positions.chunks_exact_mut(width).for_each(|position| add(position, &token_type));
        let layers = (0..shape.num_hidden_layers).into_par_iter().map(|i| Layer::read(&tensors, shape, i));
        Ok(Self {
            words: tensors.table("embeddings.word_embeddings.weight", width)?,
            positions,
            norm: LayerNorm::read(&tensors, shape, "embeddings")?,
            layers: layers.collect::<Result<_, _>>()?,
            width,
            heads: shape.num_attention_heads,
            pooling: files.pooling,
            tensors,
        })
    }

    pub fn encode(
        &self,
        texts: &[&[u32]],
        vectors: &mut [Vec<f32>],
        workspace: &mut Workspace,
    ) -> Result<(), Error> {
        let Workspace { multiplier, hidden, projected, context, expanded, update } = workspace;
        let Self { width, heads, .. } = *self;
        hidden.clear();
        update.clear();
        let mut spans = Vec::with_capacity(texts.len());
        for text in texts {
            let start = hidden.len();
            for &token in *text {
                self.tensors.append_rows(&self.words, token as usize..token as usize + 1, hidden)?;
            }
            update.extend_from_slice(&self.positions[..text.len() * width]);
            spans.push(start..hidden.len());
        }
        self.norm.add_and_apply(hidden, update);

        context.resize(hidden.len(), 0.0);
        for layer in &self.layers {
            layer.project.apply(hidden, projected, multiplier);
            for span in &spans {
                let projected = &projected[3 * span.start..3 * span.end];
                Attention { projected, output: &mut context[span.clone()], width, heads }.dispatch();
            }
            layer.attended.apply(context, update, multiplier);
            layer.attended_norm.add_and_apply(hidden, update);
            layer.expand.apply(hidden, expanded, multiplier);
            Gelu {}.map_mut(expanded);
            layer.contract.apply(expanded, update, multiplier);
            layer.output_norm.add_and_apply(hidden, update);
        }

        for (span, vector) in spans.into_iter().zip(vectors) {
            *vector = self.pool(&hidden[span])?;
        }
        Ok(())
    }

    fn pool(&self, tokens: &[f32]) -> Result<Vec<f32>, Error> {
        let pooled = if self.pooling == Pooling::Mean { usize::MAX } else { 1 };
        let mut vector = vec![0.0; self.width];
        tokens.chunks_exact(self.width).take(pooled).for_each(|token| add(&mut vector, token));
        let length = SumSquare::new(&vector).dispatch().sqrt();
        if !length.is_normal() {
            return Err(self.tensors.error("its weights are damaged: they give a vector with no length"));
        }
        vector.iter_mut().for_each(|value| *value /= length);
        Ok(vector)
    }
}

impl Layer {
    fn read(tensors: &Tensors, shape: &Shape, index: usize) -> Result<Self, Error> {
        let (width, wide) = (shape.hidden_size, shape.intermediate_size);
        let linear = |parts: &[&str], inputs, outputs| {
            let (mut weights, mut bias) = (Vec::new(), Vec::new());
            for part in parts {
                let name = format!("encoder.layer.{index}.{part}");
                tensors.append_rows(
                    &tensors.table(&format!("{name}.weight"), inputs)?,
                    0..outputs,
                    &mut weights,
                )?;
                bias.extend(tensors.read(&format!("{name}.bias"), 1, outputs)?);
            }
            Ok::<_, Error>(Linear::new(&weights, bias))
        };
        let norm = |part| LayerNorm::read(tensors, shape, &format!("encoder.layer.{index}.{part}"));
        Ok(Self {
            project: linear(
                &["attention.self.query", "attention.self.key", "attention.self.value"],
                width,
                width,
            )?,
            attended: linear(&["attention.output.dense"], width, width)?,
            attended_norm: norm("attention.output")?,
            expand: linear(&["intermediate.dense"], width, wide)?,
            contract: linear(&["output.dense"], wide, width)?,
            output_norm: norm("output")?,
        })
    }
}

impl LayerNorm {
    fn read(tensors: &Tensors, shape: &Shape, owner: &str) -> Result<Self, Error> {
        let read = |part| tensors.read(&format!("{owner}.LayerNorm.{part}"), 1, shape.hidden_size);
        Ok(Self { weight: read("weight")?, bias: read("bias")?, epsilon: shape.layer_norm_eps })
    }

    fn add_and_apply(&self, hidden: &mut [f32], update: &[f32]) {
        let width = self.weight.len();
        for (row, update) in hidden.chunks_exact_mut(width).zip(update.chunks_exact(width)) {
            add(row, update);
            let mean = Sum::new(row).dispatch() / width as f32;
            let variance = SumSquareSub::new(row, mean).dispatch() / width as f32;
            let options = NormalizeOptions {
                pre_scale_bias: mean,
                scale: (variance + self.epsilon).sqrt().recip(),
                element_scale: Some(&self.weight),
                element_bias: Some(&self.bias),
                ..NormalizeOptions::default()
            };
            Normalize::new_mut(row, options).dispatch();
        }
    }
}

fn add(sum: &mut [f32], values: &[f32]) {
    sum.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
}
