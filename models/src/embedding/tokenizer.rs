//! Turns text into the model's token ids.

use std::borrow::Cow;
use std::path::PathBuf;

use tokenizers::{EncodeOptions, TruncationParams};

use super::Error;
use super::files::{ModelFiles, TOKENIZER};
use super::unigram::Unigram;

/// Tokens are far shorter than this on average, so cutting here bounds the work and drops nothing that counts.
const MAX_BYTES_PER_TOKEN: usize = 32;

pub(super) struct Tokenizer {
    path: PathBuf,
    engine: Engine,
    max_tokens: usize,
    lower_case: bool,
}

enum Engine {
    Unigram(Unigram),
    General(tokenizers::Tokenizer),
}

impl Tokenizer {
    pub fn read(files: &ModelFiles) -> Result<Self, Error> {
        let path = files.path(TOKENIZER);
        let json = std::fs::read_to_string(&path).map_err(|cause| Error::file(&path, cause))?;
        let engine = match Unigram::parse(&json) {
            Some(unigram) => Engine::Unigram(unigram),
            None => Engine::General(tokenizers::from_str(&json).map_err(|cause| Error::file(&path, cause))?),
        };
        Ok(Self { path, engine, max_tokens: files.max_tokens, lower_case: files.lower_case })
    }

    pub fn tokens(&self, text: &str) -> Result<Vec<u32>, Error> {
        let text = text.trim();
        let text = &text[..text.floor_char_boundary(self.max_tokens * MAX_BYTES_PER_TOKEN)];
        let text = if self.lower_case { Cow::Owned(text.to_lowercase()) } else { Cow::Borrowed(text) };
        let tokens = match &self.engine {
            Engine::Unigram(unigram) => unigram.tokens(&text, self.max_tokens),
            Engine::General(tokenizer) => general_tokens(tokenizer, &text, self.max_tokens),
        };
        // The library's message may quote the text.
        tokens.map_err(|_| Error::file(&self.path, "it cannot tokenize a request"))
    }
}

pub(super) fn general_tokens(
    tokenizer: &tokenizers::Tokenizer,
    text: &str,
    max_tokens: usize,
) -> tokenizers::Result<Vec<u32>> {
    let mut truncation = TruncationParams::default();
    truncation.max_length = max_tokens;
    let options = EncodeOptions::default()
        // A user who types "[SEP]" has typed five characters.
        .with_encode_special_tokens(true)
        .without_padding()
        .with_truncation(truncation);
    let mut tokens = Vec::new();
    tokenizer.encode_into(text, &options, &mut tokens)?;
    Ok(tokens.into_iter().map(|token| token.id()).collect())
}
