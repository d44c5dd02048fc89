//! The optional language model, behind an OpenAI-compatible endpoint.
