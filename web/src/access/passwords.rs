//! Passwords, hashed with Argon2id.

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use tokio::sync::Semaphore;

use crate::{Error, Result};

pub const SHORTEST: usize = 12;
const LONGEST: usize = 256;

/// Each hash takes 19 MiB and a core, so a crowd of attempts waits its turn.
static HASHERS: Semaphore = Semaphore::const_new(2);

pub async fn hash(password: String) -> Result<String> {
    if !(SHORTEST..=LONGEST).contains(&password.chars().count()) {
        return Err(Error::Invalid(format!("a password must have {SHORTEST} to {LONGEST} characters")));
    }
    in_turn(move || Argon2::default().hash_password(password.as_bytes()).map(|hash| hash.to_string()))
        .await?
        .map_err(Error::internal)
}

/// Takes as long without a hash as with one, so that timing does not tell which accounts exist.
pub async fn matches(password: String, hash: Option<String>) -> Result<bool> {
    in_turn(move || match hash.and_then(|hash| PasswordHash::new(&hash).ok()) {
        Some(hash) => Argon2::default().verify_password(password.as_bytes(), &hash).is_ok(),
        None => {
            std::hint::black_box(Argon2::default().hash_password(password.as_bytes())).ok();
            false
        }
    })
    .await
}

async fn in_turn<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    let turn = HASHERS.acquire().await.map_err(Error::internal)?;
    // The turn moves into the thread, which goes on when the caller hangs up.
    let done = tokio::task::spawn_blocking(move || (work(), turn).0);
    done.await.map_err(Error::internal)
}
