//! Finds a model's folder, and reads what its settings files say.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::download::Hub;
use super::tensors::Tensors;
use super::{Error, Settings};

pub(super) const CONFIG: &str = "config.json";
pub(super) const TOKENIZER: &str = "tokenizer.json";
pub(super) const WEIGHTS: &str = "model.safetensors";
pub(super) const MODULES: &str = "modules.json";
pub(super) const SENTENCE_CONFIG: &str = "sentence_bert_config.json";
pub(super) const POOLING: &str = "1_Pooling/config.json";

/// A model on disk that Pawl can run. Finding it takes milliseconds, and loads no weights.
#[derive(Debug, Clone)]
pub struct ModelFiles {
    folder: PathBuf,
    id: String,
    pub(super) shape: Shape,
    pub(super) pooling: Pooling,
    pub(super) max_tokens: usize,
    pub(super) lower_case: bool,
}

/// The encoder's `config.json`.
#[derive(Debug, Clone, Deserialize)]
pub(super) struct Shape {
    pub hidden_size: usize,
    pub intermediate_size: usize,
    pub num_attention_heads: usize,
    pub num_hidden_layers: usize,
    pub layer_norm_eps: f32,
    pub max_position_embeddings: usize,
    /// RoBERTa numbers its positions from after the padding token.
    #[serde(skip)]
    pub first_position: usize,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Pooling {
    Mean,
    FirstToken,
}

impl ModelFiles {
    /// Blocks while the model is downloaded, the first time that it is used.
    pub fn find(settings: &Settings) -> Result<Self, Error> {
        let folder = match &settings.folder {
            Some(folder) => folder.clone(),
            None => Hub::from_environment().fetch(&settings.model, &cache_dir(settings)?)?,
        };
        let shape = read_shape(&folder.join(CONFIG))?;
        let pooling = read_pooling(&folder)?;

        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Sentence {
            max_seq_length: Option<usize>,
            do_lower_case: bool,
        }
        let sentence: Sentence = read_if_present(&folder.join(SENTENCE_CONFIG))?.unwrap_or_default();
        let positions = shape.max_position_embeddings - shape.first_position;
        let max_tokens = sentence.max_seq_length.unwrap_or(positions).clamp(3, positions);

        let mut hasher = blake3::Hasher::new();
        hasher.update(format!("{pooling:?} {max_tokens} {}", sentence.do_lower_case).as_bytes());
        let tokenizer = folder.join(TOKENIZER);
        fs::File::open(&tokenizer)
            .and_then(|file| hasher.update_reader(file).map(drop))
            .map_err(|cause| Error::file(&tokenizer, cause))?;
        Tensors::open(&folder.join(WEIGHTS))?.fingerprint(&mut hasher)?;
        let id = hasher.finalize().to_hex()[..16].into();

        Ok(Self { folder, id, shape, pooling, max_tokens, lower_case: sentence.do_lower_case })
    }

    /// A fingerprint of the weights, tokenizer and pooling. Vectors can be compared when their models' ids are
    /// equal; a copy of a model in another folder has the same id.
    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.folder.join(file)
    }
}

fn cache_dir(settings: &Settings) -> Result<PathBuf, Error> {
    let named = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let base = named.or_else(|| Some(std::env::home_dir()?.join(".cache")));
    settings.cache_dir.clone().or(base.map(|base| base.join("pawl/models"))).ok_or(Error::NoCache)
}

fn read_shape(path: &Path) -> Result<Shape, Error> {
    #[derive(Deserialize)]
    struct Family {
        model_type: String,
        hidden_act: Option<String>,
        position_embedding_type: Option<String>,
        pad_token_id: Option<u16>,
    }
    let refuse = |cause: &str| Err(Error::file(path, cause));
    let family: Family = read(path)?;
    let first_position = match family.model_type.as_str() {
        "bert" => 0,
        "roberta" | "xlm-roberta" => usize::from(family.pad_token_id.unwrap_or(1)) + 1,
        other => return refuse(&format!("the model is a {other}; Pawl runs bert, roberta and xlm-roberta")),
    };
    if family.hidden_act.is_some_and(|name| name != "gelu")
        || family.position_embedding_type.is_some_and(|name| name != "absolute")
    {
        return refuse("Pawl runs models with gelu activations and absolute positions");
    }
    let shape = Shape { first_position, ..read(path)? };
    if shape.hidden_size.min(shape.intermediate_size) == 0
        || !shape.hidden_size.is_multiple_of(shape.num_attention_heads)
        || shape.max_position_embeddings < first_position + 3
    {
        return refuse("its sizes do not fit together");
    }
    Ok(shape)
}

fn read_pooling(folder: &Path) -> Result<Pooling, Error> {
    #[derive(Deserialize)]
    struct Module {
        r#type: String,
    }
    let path = folder.join(MODULES);
    for module in read_if_present::<Vec<Module>>(&path)?.unwrap_or_default() {
        let name = module.r#type.rsplit('.').next().unwrap_or_default();
        if !["Transformer", "Pooling", "Normalize"].contains(&name) {
            return Err(Error::file(&path, format!("Pawl does not run a {name} module")));
        }
    }

    let path = folder.join(POOLING);
    let Some(config) = read_if_present::<serde_json::Map<String, serde_json::Value>>(&path)? else {
        return Ok(Pooling::Mean);
    };
    let flags = config.iter().filter(|(_, on)| **on == true);
    let modes = flags.filter_map(|(key, _)| key.strip_prefix("pooling_mode_"));
    let named = config.get("pooling_mode").and_then(|mode| mode.as_str());
    match modes.chain(named).collect::<Vec<_>>()[..] {
        ["mean_tokens" | "mean"] => Ok(Pooling::Mean),
        ["cls_token" | "cls"] => Ok(Pooling::FirstToken),
        _ => Err(Error::file(&path, "Pawl pools by the mean or by the first token")),
    }
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<T, Error> {
    let bytes = fs::read(path).map_err(|cause| Error::file(path, cause))?;
    serde_json::from_slice(&bytes).map_err(|cause| Error::file(path, cause))
}

fn read_if_present<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, Error> {
    path.exists().then(|| read(path)).transpose()
}
