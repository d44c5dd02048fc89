//! The sentence-embedding model, run in process.
//!
//! A BERT-family encoder is read from safetensors, its weights are quantised to int8 while loading, and its
//! layers run on rten's kernels. Texts are laid end to end without padding, and every token is quantised on
//! its own, so a text's vector does not depend on what it was embedded with.

mod attention;
mod download;
mod encoder;
mod files;
mod linear;
mod tensors;
#[cfg(test)]
mod tests;
mod tokenizer;
mod unigram;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use rayon::ThreadPool;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use encoder::{Encoder, Workspace};
pub use files::ModelFiles;
use tokenizer::Tokenizer;

const DEFAULT_MODEL: &str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";

/// Enough to pay for one pass over the weights, and few enough for the activations to stay in a core's cache.
const TOKENS_PER_BATCH: usize = 128;
/// About 25 MB with the default model.
const REMEMBERED_TEXTS: usize = 1 << 14;

/// The model that turns requests into vectors.
#[derive(Debug, Clone, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// A BERT-family sentence-transformers model on the Hugging Face hub, as `owner/name`.
    pub model: String,
    /// A folder that holds the model. When set, it is used in place of `model` and nothing is downloaded.
    pub folder: Option<PathBuf>,
    /// Where downloaded models are kept. By default `pawl/models` under `$XDG_CACHE_HOME` or `~/.cache`.
    pub cache_dir: Option<PathBuf>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { model: DEFAULT_MODEL.into(), folder: None, cache_dir: None }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("`{0}` is not a model name of the form owner/name; for a model on disk, set `embedding.folder`")]
    Name(String),
    #[error("there is no home folder to keep the embedding model in; set `embedding.cache_dir`")]
    NoCache,
    #[error(
        "the embedding model {model} is not in {} and HF_HUB_OFFLINE is set; unset it, or set `embedding.folder` to a copy of the model",
        cache.display()
    )]
    Offline { model: String, cache: PathBuf },
    #[error(
        "cannot download {file} of the embedding model {model}: {cause}; set HF_ENDPOINT to a mirror, or `embedding.folder` to a copy of the model"
    )]
    Download { model: String, file: &'static str, cause: String },
    #[error("cannot use {} of the embedding model: {cause}", path.display())]
    File { path: PathBuf, cause: String },
    #[error("cannot start the embedding threads: {0}")]
    Threads(#[from] rayon::ThreadPoolBuildError),
}

impl Error {
    fn file(path: &Path, cause: impl ToString) -> Self {
        Self::File { path: path.into(), cause: cause.to_string() }
    }
}

pub struct Embedder {
    id: String,
    tokenizer: Tokenizer,
    encoder: Encoder,
    /// One single-threaded pool a core. rten would split each small product over every thread of its pool;
    /// giving each core whole batches is faster.
    lanes: Vec<ThreadPool>,
    /// The vectors of texts seen lately, by their tokens. Users repeat each other a good deal.
    recent: Mutex<HashMap<Vec<u32>, Vec<f32>>>,
}

impl Embedder {
    /// Blocks while the model is downloaded, the first time that it is used.
    pub fn load(settings: &Settings) -> Result<Self, Error> {
        Self::open(&ModelFiles::find(settings)?)
    }

    pub fn open(files: &ModelFiles) -> Result<Self, Error> {
        let (tokenizer, encoder) = rayon::join(|| Tokenizer::read(files), || Encoder::read(files));
        let lanes = (0..rayon::current_num_threads())
            .map(|_| rayon::ThreadPoolBuilder::new().num_threads(1).build())
            .collect::<Result<_, _>>()?;
        Ok(Self {
            id: files.id().into(),
            encoder: encoder?,
            tokenizer: tokenizer?,
            lanes,
            recent: Mutex::default(),
        })
    }

    /// See [`ModelFiles::id`].
    pub fn id(&self) -> &str {
        &self.id
    }

    /// A vector of unit length for each text. Text beyond the model's limit of tokens is left out.
    pub fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, Error> {
        let texts = texts.iter().map(|text| self.tokenizer.tokens(text)).collect::<Result<Vec<_>, _>>()?;
        let recent = || self.recent.lock().expect("using the map cannot panic");
        let mut vectors: HashMap<&[u32], Vec<f32>> = {
            let recent = recent();
            texts.iter().filter_map(|text| Some((&text[..], recent.get(text)?.clone()))).collect()
        };
        let mut seen = HashSet::new();
        let new: Vec<&[u32]> = texts
            .iter()
            .map(Vec::as_slice)
            .filter(|text| !vectors.contains_key(text) && seen.insert(*text))
            .collect();
        let encoded = self.encode(&new)?;

        let mut recent = recent();
        for (text, vector) in new.into_iter().zip(encoded) {
            if recent.len() == REMEMBERED_TEXTS {
                recent.clear();
            }
            recent.insert(text.to_vec(), vector.clone());
            vectors.insert(text, vector);
        }
        Ok(texts.iter().map(|text| vectors[&text[..]].clone()).collect())
    }

    fn encode(&self, texts: &[&[u32]]) -> Result<Vec<Vec<f32>>, Error> {
        let mut vectors = vec![Vec::new(); texts.len()];
        let waiting = Mutex::new((texts, vectors.as_mut_slice()));
        let next_batch = || {
            let (texts, vectors) = &mut *waiting.lock().expect("taking a batch cannot panic");
            let size = batch_size(texts);
            texts.split_off(..size).zip(vectors.split_off_mut(..size)).filter(|_| size > 0)
        };
        let work = || {
            let mut workspace = Workspace::default();
            while let Some((texts, vectors)) = next_batch() {
                self.encoder.encode(texts, vectors, &mut workspace)?;
            }
            Ok::<(), Error>(())
        };
        std::thread::scope(|scope| {
            let lanes = self.lanes.iter().take(texts.len());
            let workers: Vec<_> = lanes.map(|lane| scope.spawn(|| lane.install(work))).collect();
            workers.into_iter().try_for_each(|worker| worker.join().expect("an embedding thread panicked"))
        })?;
        Ok(vectors)
    }
}

fn batch_size(texts: &[&[u32]]) -> usize {
    let mut tokens = 0;
    let last = texts.iter().position(|text| {
        tokens += text.len();
        tokens >= TOKENS_PER_BATCH
    });
    last.map_or(texts.len(), |last| last + 1)
}
