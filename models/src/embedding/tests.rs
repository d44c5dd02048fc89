//! These run the real models, and download them when they are not cached.

use std::fs;
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};

use super::files::{CONFIG, MODULES, SENTENCE_CONFIG, TOKENIZER, WEIGHTS};
use super::*;

static EMBEDDER: LazyLock<Embedder> = LazyLock::new(|| Embedder::load(&Settings::default()).unwrap());

fn english_model() -> ModelFiles {
    ModelFiles::find(&Settings { model: "all-MiniLM-L6-v2".into(), ..Settings::default() }).unwrap()
}

fn in_folder(folder: &Path) -> Settings {
    Settings { folder: Some(folder.into()), ..Settings::default() }
}

fn cosine(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[test]
fn vectors_agree_with_sentence_transformers() {
    /// Texts and their vectors from sentence-transformers in f32, scaled to whole numbers.
    type Reference = HashMap<String, Vec<(String, Vec<f32>)>>;
    let reference: Reference = serde_json::from_str(include_str!("reference_vectors.json")).unwrap();
    assert_eq!(reference.len(), 2);
    for (model, examples) in reference {
        let embedder = Embedder::load(&Settings { model: model.clone(), ..Settings::default() }).unwrap();
        for (text, expected) in examples {
            let found = embedder.embed(&[&text]).unwrap().remove(0);
            assert!((cosine(&found, &found) - 1.0).abs() < 1e-4);
            let agreement = cosine(&found, &expected) / cosine(&expected, &expected).sqrt();
            assert!(agreement > 0.985, "{model} on {text:?}: {agreement}");
        }
    }
}

#[test]
fn a_vector_does_not_depend_on_its_batch() {
    let long = "The washer leaks. ".repeat(100_000);
    let mut texts: Vec<String> =
        (0..30).map(|i| format!("Move delivery {}", "again ".repeat(i % 20))).collect();
    texts.extend([String::new(), long, "\0\u{200b}".into(), "冰箱不制冷".into()]);
    let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
    let together = EMBEDDER.embed(&texts).unwrap();
    assert_eq!(together.len(), texts.len());
    assert_eq!(EMBEDDER.embed(&texts).unwrap(), together);
    for (text, vector) in texts.iter().zip(together) {
        EMBEDDER.recent.lock().unwrap().clear();
        assert_eq!(EMBEDDER.embed(&[text]).unwrap(), [vector]);
    }
    assert!(EMBEDDER.embed(&[]).unwrap().is_empty());
}

#[test]
fn the_quick_tokenizer_agrees_with_the_tokenizers_crate() {
    let json = fs::read_to_string(ModelFiles::find(&Settings::default()).unwrap().path(TOKENIZER)).unwrap();
    let quick = unigram::Unigram::parse(&json).expect("the default model has this layout");
    let general = tokenizers::from_str(&json).unwrap();
    let word = "[a-zA-Z']{1,14}|[0-9.,?!#-]{1,6}|[一-龥，。]{1,12}|[а-я]{1,9}|[가-힣]{1,4}|[ก-ฮ]{1,9}|[À-ÿ！-～]{1,5}|\\PC{1,3}|[ \t\n]";
    let texts = prop::collection::vec(prop::string::string_regex(word).unwrap(), 0..24);
    let config = ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() };
    let agree = |words: Vec<String>| {
        let text = words.join(" ");
        prop_assert_eq!(
            quick.tokens(&text, 48).unwrap(),
            tokenizer::general_tokens(&general, &text, 48).unwrap()
        );
        Ok(())
    };
    TestRunner::new(config).run(&texts, agree).unwrap();
}

#[test]
fn the_id_follows_the_weights_and_not_the_folder() {
    let (original, folder) = (english_model(), tempfile::tempdir().unwrap());
    for file in [CONFIG, TOKENIZER, SENTENCE_CONFIG, WEIGHTS] {
        fs::copy(original.path(file), folder.path().join(file)).unwrap();
    }
    let id = || ModelFiles::find(&in_folder(folder.path())).map(|files| files.id().to_owned());
    assert_eq!(id().unwrap(), original.id());
    assert_ne!(EMBEDDER.id(), original.id());

    let mut weights = fs::read(original.path(WEIGHTS)).unwrap();
    let last_tensor = weights.len() - 384 * 384 * 4;
    weights[last_tensor..].fill(0);
    fs::write(folder.path().join(WEIGHTS), &weights).unwrap();
    assert_ne!(id().unwrap(), original.id());

    fs::write(folder.path().join(WEIGHTS), &weights[..last_tensor]).unwrap();
    assert!(id().unwrap_err().to_string().contains("incomplete"));
}

#[test]
fn a_folder_that_cannot_be_run_is_refused_with_its_cause() {
    let (original, folder) = (english_model(), tempfile::tempdir().unwrap());
    let refusal = || Embedder::load(&in_folder(folder.path())).err().unwrap().to_string();
    let write = |file, text: &str| fs::write(folder.path().join(file), text).unwrap();
    assert!(refusal().contains(CONFIG));

    write(CONFIG, r#"{"model_type": "mpnet"}"#);
    assert!(refusal().contains("mpnet"));

    fs::copy(original.path(CONFIG), folder.path().join(CONFIG)).unwrap();
    write(MODULES, r#"[{"type": "sentence_transformers.models.Dense"}]"#);
    assert!(refusal().contains("Dense"));

    write(MODULES, "[]");
    write(TOKENIZER, "{}");
    write(WEIGHTS, "version https://git-lfs.github.com/spec/v1");
    assert!(refusal().contains("Git LFS"));
}
