//! The SentencePiece tokenizer of multilingual models, quick to load.
//!
//! For the default model's 250,000 pieces the tokenizers crate builds a trie of hash maps, which takes longer
//! and more memory than the rest of the model. A flat table serves as well for short texts. Normalising and the
//! special tokens still come from that crate, and a test holds the two to the same output.

use std::borrow::Cow;
use std::collections::HashMap;

use serde::Deserialize;
use serde_json::{Value, json};
use tokenizers::pipeline::Normalize;

use super::tokenizer::general_tokens;

const WORD_START: char = '▁';
/// What SentencePiece charges for a character that no piece has, beyond the rarest piece.
const UNKNOWN_PENALTY: f64 = 10.0;

pub(super) struct Unigram {
    /// The same tokenizer with only its special tokens for a vocabulary.
    frame: tokenizers::Tokenizer,
    /// The tokens that open and close every text.
    ends: [u32; 2],
    pieces: HashMap<Box<str>, Piece>,
    unknown: Piece,
    longest_piece: usize,
}

#[derive(Clone, Copy)]
struct Piece {
    id: u32,
    score: f64,
}

#[derive(Deserialize)]
struct File<'a> {
    added_tokens: Vec<Value>,
    normalizer: Value,
    pre_tokenizer: Value,
    post_processor: Value,
    #[serde(borrow)]
    model: Model<'a>,
}

#[derive(Deserialize)]
struct Model<'a> {
    unk_id: u32,
    #[serde(default)]
    byte_fallback: bool,
    #[serde(borrow)]
    vocab: Vec<Entry<'a>>,
}

#[derive(Deserialize)]
struct Entry<'a>(#[serde(borrow)] Cow<'a, str>, f64);

impl Unigram {
    /// `None` for every tokenizer that is not laid out as XLM-RoBERTa's is.
    pub fn parse(json: &str) -> Option<Self> {
        let File { added_tokens, normalizer, pre_tokenizer, post_processor, model } =
            serde_json::from_str(json).ok()?;
        let [split, mark] = pre_tokenizer["pretokenizers"].as_array()?.as_slice() else { return None };
        let marks_every_word = split["type"] == "WhitespaceSplit"
            && mark["type"] == "Metaspace"
            && mark["replacement"] == WORD_START.to_string()
            && (mark["add_prefix_space"] == true || mark["prepend_scheme"] == "always");
        if !marks_every_word
            || model.byte_fallback
            || added_tokens.iter().any(|token| token["special"] != true)
        {
            return None;
        }

        let specials: Vec<_> =
            model.vocab.get(..=model.unk_id as usize)?.iter().map(|e| (&e.0, e.1)).collect();
        let frame = json!({
            "version": "1.0", "added_tokens": [], "normalizer": normalizer, "post_processor": post_processor,
            "model": {"type": "Unigram", "unk_id": model.unk_id, "vocab": specials},
        });
        let frame = tokenizers::from_str(&frame.to_string()).ok()?;
        let ends = general_tokens(&frame, "", usize::MAX).ok()?.try_into().ok()?;

        let rarest = model.vocab.iter().map(|entry| entry.1).fold(0.0, f64::min);
        let longest_piece = model.vocab.iter().map(|entry| entry.0.len()).max()?;
        let mut pieces: HashMap<Box<str>, Piece> = model
            .vocab
            .into_iter()
            .zip(0..)
            .map(|(Entry(text, score), id)| (text.into(), Piece { id, score }))
            .collect();
        for special in added_tokens {
            pieces.remove(special["content"].as_str()?);
        }
        let unknown = Piece { id: model.unk_id, score: rarest - UNKNOWN_PENALTY };
        Some(Self { frame, ends, pieces, unknown, longest_piece })
    }

    pub fn tokens(&self, text: &str, max_tokens: usize) -> tokenizers::Result<Vec<u32>> {
        let mut text = text.to_owned();
        for normalizer in self.frame.get_normalizers() {
            text = normalizer.normalize(&text)?.into_owned();
        }
        let mut tokens = vec![self.ends[0]];
        for word in text.split(|c: char| c.is_whitespace() || c == WORD_START).filter(|word| !word.is_empty())
        {
            if tokens.len() >= max_tokens {
                break;
            }
            tokens.extend(self.likeliest_pieces(&format!("{WORD_START}{word}")));
        }
        tokens.truncate(max_tokens - 1);
        tokens.push(self.ends[1]);
        Ok(tokens)
    }

    /// Viterbi's search over the ways to cut `word`.
    fn likeliest_pieces(&self, word: &str) -> Vec<u32> {
        let cuts: Vec<usize> = word.char_indices().map(|(at, _)| at).chain([word.len()]).collect();
        // For each cut: the best score up to it, the cut before, and the piece between the two.
        let mut best = vec![(f64::NEG_INFINITY, 0, 0); cuts.len()];
        best[0].0 = 0.0;
        for from in 0..cuts.len() - 1 {
            for to in (from + 1..cuts.len()).take_while(|&to| cuts[to] - cuts[from] <= self.longest_piece) {
                let known = self.pieces.get(&word[cuts[from]..cuts[to]]);
                let Some(piece) = known.or((to == from + 1).then_some(&self.unknown)) else { continue };
                let score = best[from].0 + piece.score;
                if score > best[to].0 {
                    best[to] = (score, from, piece.id);
                }
            }
        }
        let mut pieces = Vec::new();
        let mut cut = cuts.len() - 1;
        while cut > 0 {
            pieces.push(best[cut].2);
            cut = best[cut].1;
        }
        pieces.dedup_by(|a, b| a == b && *a == self.unknown.id);
        pieces.reverse();
        pieces
    }
}
