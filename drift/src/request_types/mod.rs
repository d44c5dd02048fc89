//! Request types: stable, named groups of cases, by what the user asked for.
//!
//! A [`Worker`] cuts the request out of each transcript, embeds it, and gives the case the type of the nearest
//! prototype in the agent's catalogue. Now and then one worker revises the catalogue from a bounded sample. A
//! type is defined by its cases and the prototypes only stand for them, which is how ids, names and people's
//! edits outlast both revisions and a change of embedding model.

mod analysis;
mod assignment;
mod dates;
mod grouping;
mod history;
mod lexicon;
mod model_names;
mod names;
mod prototypes;
mod publishing;
mod request;
mod revision;
mod splitting;
#[cfg(test)]
mod tests;
mod worker;

pub use assignment::assign_waiting;
pub use names::{NAMELESS, distinct_name, key_phrase_names};
pub use request::request;
pub use splitting::{Part, parts_by_label, parts_like, parts_of};
pub use worker::{Progress, Worker};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] pawl_store::Error),
    #[error(transparent)]
    Embedding(#[from] pawl_models::embedding::Error),
    #[error(
        "another process has switched this database to another embedding model; give every worker the same `embedding` settings, and restart this one"
    )]
    ModelReplaced,
}

/// Runs work that would hold up the async threads.
async fn compute<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    tokio::task::spawn_blocking(work)
        .await
        .unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}
