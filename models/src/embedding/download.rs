//! Fetches a model from the Hugging Face hub into the cache, once.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use sha2::{Digest, Sha256};
use ureq::tls::{RootCerts, TlsConfig};

use super::files::{CONFIG, MODULES, POOLING, SENTENCE_CONFIG, TOKENIZER, WEIGHTS};
use super::{DEFAULT_MODEL, Error};

const FILES: [&str; 6] = [CONFIG, MODULES, SENTENCE_CONFIG, POOLING, TOKENIZER, WEIGHTS];
/// A plain transformers model has none of these.
const OPTIONAL_FILES: [&str; 3] = [MODULES, SENTENCE_CONFIG, POOLING];

/// SHA-256 checksums, in the order of [`FILES`].
const PINNED: [(&str, [&str; 6]); 2] = [
    (
        DEFAULT_MODEL,
        [
            "6300193cb75e01cf80c96decef7187dfb33094d97cc1490b7ead6ff134476e4e",
            "8f4b264b80206c830bebbdcae377e137925650a433b689343a63bdc9b3145460",
            "70f4448f31320443fe3557cacea5abf2dcc4915dda8c80646bec9f3bb0aa5a1f",
            "4be450dde3b0273bb9787637cfbd28fe04a7ba6ab9d36ac48e92b11e350ffc23",
            "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
            "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
        ],
    ),
    (
        "sentence-transformers/all-MiniLM-L6-v2",
        [
            "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41",
            "84e40c8e006c9b1d6c122e02cba9b02458120b5fb0c87b746c41e0207cf642cf",
            "fc1993fde0a95c24ec6c022539d41cf6e2f7c9721e5415d6fb6897472a9cd4b7",
            "4be450dde3b0273bb9787637cfbd28fe04a7ba6ab9d36ac48e92b11e350ffc23",
            "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037",
            "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
        ],
    ),
];

pub(super) struct Hub {
    endpoint: String,
    offline: bool,
}

impl Hub {
    pub fn from_environment() -> Self {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let offline = variable("HF_HUB_OFFLINE").unwrap_or_default().to_lowercase();
        Self {
            endpoint: variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into()),
            offline: ["1", "true", "yes", "on"].contains(&offline.as_str()),
        }
    }

    /// The model's folder in `cache`. It gets its name only once every file has arrived and been checked, so
    /// a folder that exists is whole.
    pub fn fetch(&self, model: &str, cache: &Path) -> Result<PathBuf, Error> {
        let model = full_name(model)?;
        let name = model.replace('/', "--");
        let folder = cache.join(&name);
        if folder.is_dir() {
            return Ok(folder);
        }
        if self.offline {
            return Err(Error::Offline { model, cache: cache.into() });
        }

        let in_cache = |cause| Error::file(cache, cause);
        fs::create_dir_all(cache).map_err(in_cache)?;
        let lock = File::create(cache.join(format!(".{name}.lock"))).map_err(in_cache)?;
        if lock.try_lock().is_err() {
            tracing::info!(model, "waiting for another process to download the embedding model");
            lock.lock().map_err(in_cache)?;
        }
        if folder.is_dir() {
            return Ok(folder);
        }

        tracing::info!(model, folder = %folder.display(), "downloading the embedding model, once");
        let partial = cache.join(format!(".{name}.partial"));
        let checksums = PINNED.iter().find(|(pinned, _)| pinned.eq_ignore_ascii_case(&model));
        let client = client();
        for (i, file) in FILES.into_iter().enumerate() {
            let checksum = checksums.map(|(_, checksums)| checksums[i]);
            let url = format!("{}/{model}/resolve/main/{file}", self.endpoint.trim_end_matches('/'));
            match save(&client, &url, &partial.join(file), checksum) {
                Ok(()) => {}
                Err(ureq::Error::StatusCode(404)) if checksum.is_none() && OPTIONAL_FILES.contains(&file) => {
                }
                Err(cause) => return Err(Error::Download { model, file, cause: cause.to_string() }),
            }
        }
        fs::rename(&partial, &folder).map_err(in_cache)?;
        Ok(folder)
    }
}

/// As in sentence-transformers, a name without an owner is one of theirs.
fn full_name(model: &str) -> Result<String, Error> {
    let (owner, name) = model.split_once('/').unwrap_or(("sentence-transformers", model));
    let is_valid = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    if is_valid(owner) && is_valid(name) {
        Ok(format!("{owner}/{name}"))
    } else {
        Err(Error::Name(model.into()))
    }
}

fn client() -> ureq::Agent {
    ureq::Agent::config_builder()
        .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
        .timeout_connect(Some(Duration::from_secs(30)))
        .timeout_recv_response(Some(Duration::from_secs(300)))
        .timeout_recv_body(Some(Duration::from_secs(2 * 3600)))
        .build()
        .into()
}

fn save(client: &ureq::Agent, url: &str, path: &Path, checksum: Option<&str>) -> Result<(), ureq::Error> {
    let body = client.get(url).call()?.into_body();
    let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes} {eta}");
    let progress = ProgressBar::new(body.content_length().unwrap_or_default())
        .with_style(style.expect("the template is valid"))
        .with_message(path.file_name().unwrap_or_default().display().to_string());
    let mut body = progress.wrap_read(body.into_reader());

    fs::create_dir_all(path.parent().expect("a model's file is in its folder"))?;
    let mut file = File::create(path)?;
    let mut hasher = Sha256::new();
    let mut buffer = vec![0; 1 << 18];
    while let read @ 1.. = body.read(&mut buffer)? {
        hasher.update(&buffer[..read]);
        file.write_all(&buffer[..read])?;
    }
    file.sync_all()?;
    progress.finish_and_clear();

    let found: String = hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect();
    match checksum {
        Some(expected) if expected != found => {
            Err(io::Error::other(format!("its SHA-256 is {found}, and should be {expected}")).into())
        }
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader};
    use std::net::TcpListener;
    use std::sync::Arc;
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    const WHOLE: &str = "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 5\r\n\r\nwhole";
    const CUT: &str = "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 5\r\n\r\nwh";
    const MISSING: &str = "HTTP/1.1 404 Not Found\r\nConnection: close\r\nContent-Length: 0\r\n\r\n";

    /// A hub that answers each request line with `answer`, and the count of its requests.
    fn local_hub(answer: fn(&str) -> &'static str) -> (Hub, Arc<AtomicUsize>) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let hub = Hub { endpoint: format!("http://{}/", listener.local_addr().unwrap()), offline: false };
        let requests = Arc::new(AtomicUsize::new(0));
        let counter = requests.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map(Result::unwrap);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                counter.fetch_add(1, Ordering::SeqCst);
                stream.write_all(answer(&head[0]).as_bytes()).unwrap();
            }
        });
        (hub, requests)
    }

    #[test]
    fn racing_workers_download_each_file_once() {
        let cache = tempfile::tempdir().unwrap();
        let (hub, requests) = local_hub(|request| if request.contains(POOLING) { MISSING } else { WHOLE });
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| {
                    let folder = hub.fetch("acme/encoder", cache.path()).unwrap();
                    assert_eq!(fs::read(folder.join(WEIGHTS)).unwrap(), b"whole");
                });
            }
        });
        assert_eq!(requests.load(Ordering::SeqCst), FILES.len());
    }

    #[test]
    fn a_cut_download_is_never_used_and_the_next_one_succeeds() {
        let cache = tempfile::tempdir().unwrap();
        let (hub, _) = local_hub(|request| if request.contains(WEIGHTS) { CUT } else { WHOLE });
        assert!(matches!(
            hub.fetch("acme/encoder", cache.path()),
            Err(Error::Download { file: WEIGHTS, .. })
        ));

        let folder = local_hub(|_| WHOLE).0.fetch("acme/encoder", cache.path()).unwrap();
        assert_eq!(fs::read(folder.join(WEIGHTS)).unwrap(), b"whole");
    }

    #[test]
    fn a_pinned_model_with_other_content_is_refused_every_time() {
        let cache = tempfile::tempdir().unwrap();
        let (hub, _) = local_hub(|_| WHOLE);
        for model in [DEFAULT_MODEL, DEFAULT_MODEL, "all-MiniLM-L6-v2"] {
            assert!(hub.fetch(model, cache.path()).unwrap_err().to_string().contains("SHA-256"));
        }
    }

    #[test]
    fn offline_uses_the_cache_and_asks_for_nothing() {
        let cache = tempfile::tempdir().unwrap();
        let (hub, requests) = local_hub(|_| WHOLE);
        hub.fetch("acme/cached", cache.path()).unwrap();
        let hub = Hub { offline: true, ..hub };
        assert!(hub.fetch("acme/cached", cache.path()).is_ok());
        assert!(matches!(hub.fetch("acme/other", cache.path()), Err(Error::Offline { .. })));
        assert_eq!(requests.load(Ordering::SeqCst), FILES.len());
    }

    #[test]
    fn a_path_is_not_a_model_name() {
        for name in ["", "../up", "/models/mine", "./mine", "a/b/c", "a/b?x=1"] {
            assert!(matches!(full_name(name), Err(Error::Name(_))), "{name}");
        }
    }
}
