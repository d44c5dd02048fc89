//! Times the embedding model: `embed MODEL < texts > vectors.f32`, with one text a line.
//!
//! The vectors are written row by row as little-endian f32, for comparison with another implementation.

use std::io::{self, Write};
use std::time::Instant;

use pawl_models::embedding::{Embedder, Settings};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut settings = Settings::default();
    settings.model = std::env::args().nth(1).unwrap_or(settings.model);
    let input = io::read_to_string(io::stdin())?;
    let texts: Vec<_> = input.lines().collect();

    let started = Instant::now();
    let embedder = Embedder::load(&settings)?;
    let loading = started.elapsed();
    let vectors = embedder.embed(&texts)?;
    let rate = texts.len() as f64 / (started.elapsed() - loading).as_secs_f64();
    eprintln!("loaded in {loading:.0?}; {} texts at {rate:.0} a second", texts.len());

    let bytes: Vec<u8> = vectors.iter().flatten().flat_map(|value| value.to_le_bytes()).collect();
    Ok(io::stdout().write_all(&bytes)?)
}
