//! The secret behind every hash and stand-in.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{fmt, fs};

/// A 256-bit secret. Whoever has it can test guesses against a ledger, so it is kept apart from the data.
#[derive(Clone)]
pub struct Key([u8; 32]);

#[derive(Debug, thiserror::Error)]
pub enum KeyError {
    #[error("a redaction key must be 64 hexadecimal digits (make one with `openssl rand -hex 32`)")]
    Malformed,
    #[error("{} is not a redaction key: it must hold 64 hexadecimal digits", .0.display())]
    MalformedFile(PathBuf),
    #[error("cannot use the redaction key at {}", .path.display())]
    Io { path: PathBuf, source: io::Error },
}

impl Key {
    pub fn generate() -> Self {
        Self(rand::random())
    }

    pub fn from_hex(hex: &str) -> Result<Self, KeyError> {
        let digits = hex.trim_start_matches('\u{feff}').trim();
        blake3::Hash::from_hex(digits).map(|bytes| Self(bytes.into())).map_err(|_| KeyError::Malformed)
    }

    /// Reads the key at `path`, or makes one there that only its owner can read.
    /// Processes that race all end with the same key.
    pub fn load_or_create(path: &Path) -> Result<Self, KeyError> {
        let failed = |source| KeyError::Io { path: path.into(), source };
        if !path.try_exists().map_err(failed)? {
            Self::generate().publish(path).map_err(failed)?;
        }
        let hex = fs::read(path).map_err(failed)?;
        Self::from_hex(&String::from_utf8_lossy(&hex)).map_err(|_| KeyError::MalformedFile(path.into()))
    }

    /// The file appears complete or not at all, and never replaces another.
    fn publish(&self, path: &Path) -> io::Result<()> {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        writeln!(draft, "{}", blake3::Hash::from(self.0).to_hex())?;
        draft.as_file().sync_all()?;
        match draft.persist_noclobber(path) {
            Err(failure) if failure.error.kind() != io::ErrorKind::AlreadyExists => Err(failure.error),
            _ => Ok(()),
        }
    }

    /// A fingerprint that is safe to publish.
    pub fn id(&self) -> String {
        self.hash("key id", &[])[..16].to_owned()
    }

    /// A keyed hash as 32 hexadecimal digits. Hashes of different domains are unrelated.
    pub fn hash(&self, domain: &str, bytes: &[u8]) -> String {
        self.digest(domain, bytes).to_hex()[..32].to_owned()
    }

    pub(crate) fn digest(&self, domain: &str, bytes: &[u8]) -> blake3::Hash {
        let mut hasher = blake3::Hasher::new_keyed(&self.0);
        hasher.update(&(domain.len() as u64).to_le_bytes()).update(domain.as_bytes()).update(bytes).finalize()
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Key").field("id", &self.id()).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn racing_creators_end_with_one_private_key() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new/key");
        let ids: Vec<_> = std::thread::scope(|scope| {
            let racers: Vec<_> =
                (0..8).map(|_| scope.spawn(|| Key::load_or_create(&path).unwrap())).collect();
            racers.into_iter().map(|racer| racer.join().unwrap().id()).collect()
        });
        assert!(ids.iter().all(|id| *id == ids[0]));
        assert_eq!(fs::read_dir(path.parent().unwrap()).unwrap().count(), 1);
        #[cfg(unix)]
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&fs::metadata(&path).unwrap()) & 0o777, 0o600);
    }

    #[test]
    fn a_damaged_key_file_is_refused_and_left_alone() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(file.path(), "abc").unwrap();
        assert!(matches!(Key::load_or_create(file.path()), Err(KeyError::MalformedFile(_))));
        assert_eq!(fs::read_to_string(file.path()).unwrap(), "abc");
    }

    #[test]
    fn debug_output_hides_the_key() {
        let key = Key::from_hex(&"ab".repeat(32)).unwrap();
        let shown = format!("{key:?}");
        assert!(!shown.contains("abab") && !shown.contains("171, 171"));
    }
}
