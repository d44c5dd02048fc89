//! The two models that Pawl uses.
//!
//! The embedding model is required and runs in process. The language model is optional, is reached over
//! HTTP, and accepts redacted text only.

pub mod embedding;
pub mod language;
