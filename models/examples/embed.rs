//! `embed MODEL TEXTS VECTORS` embeds each line of a file, and prints the texts a second, without loading.
//!
//! The vectors are written row by row as little-endian f32, for comparison with another implementation.

use std::time::Instant;

use pawl_models::embedding::{Embedder, Settings};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [model, texts, output] = &arguments[..] else {
        return Err("usage: embed MODEL TEXTS VECTORS".into());
    };
    let embedder = Embedder::load(&Settings { model: model.clone(), ..Settings::default() })?;
    let texts = std::fs::read_to_string(texts)?;

    let started = Instant::now();
    let vectors = embedder.embed(&texts.lines().collect::<Vec<_>>())?;
    println!("{}", vectors.len() as f64 / started.elapsed().as_secs_f64());

    let bytes: Vec<u8> = vectors.iter().flatten().flat_map(|value| value.to_le_bytes()).collect();
    Ok(std::fs::write(output, bytes)?)
}
