//! Turns a confirmed case into a proven draft task.
//!
//! A task is a pure function of its case and of people's edits: [`draft`] builds it, `diagnosis` finds the first
//! wrong step, and [`prove`] tests it. So a case that changes is simply built again, and no edit is lost. The
//! [`Builder`] adds what needs the store or a language model: the queue, near-duplicates, controls and the judge.

mod diagnosis;
mod draft;
mod likeness;
mod proof;
mod settings;
#[cfg(test)]
mod tests;
mod worker;

pub use draft::{Material, ModelDraft, draft, task_id};
pub use proof::{Judged, prove};
pub use settings::Settings;
pub use worker::{Builder, Drafted, grade_alone};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// No variant holds case text.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] pawl_store::Error),
    #[error(transparent)]
    Model(#[from] pawl_models::language::Error),
    #[error("{0}")]
    Invalid(String),
    #[error("the task is now at version {0}; look at it again first")]
    Changed(i64),
    #[error("building the task failed, which is a bug in Pawl")]
    Panicked,
}
