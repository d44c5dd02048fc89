//! People's decisions on cases, findings, request types and tasks.
//!
//! The command line, the pages and the API all call these functions, which know nothing of HTTP or printing. `by`
//! names who decides, and goes into the audit log.

pub mod agreement;
pub mod cases;
pub mod findings;
pub mod personal;
pub mod request_types;
mod settings;
pub mod tasks;
pub mod verdicts;

use pawl_schemas::task::Status;
pub use settings::Settings;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] pawl_store::Error),
    #[error(transparent)]
    Builder(pawl_builder::Error),
    /// What kind of thing, and its id.
    #[error("there is no {0} {1}")]
    NotFound(&'static str, String),
    /// Someone else, or a change in its case, made a newer version.
    #[error("the task is now at version {0}; look at it again first")]
    Changed(i64),
    #[error("the task cannot be approved until its proof holds: {0}")]
    Unproven(String),
    #[error("the task is a near-duplicate of {0}; review that one, or edit this one to make it stand alone")]
    Duplicate(String),
    #[error("the task is {0} already; an edit makes a new version to decide on")]
    Decided(Status),
    #[error("{0} asked for changes to this version; edit it first")]
    ChangesAsked(String),
    #[error("{0}")]
    Invalid(String),
}

impl From<pawl_builder::Error> for Error {
    fn from(error: pawl_builder::Error) -> Self {
        match error {
            pawl_builder::Error::Store(error) => Self::Store(error),
            pawl_builder::Error::Changed(version) => Self::Changed(version),
            pawl_builder::Error::Invalid(fault) => Self::Invalid(fault),
            other => Self::Builder(other),
        }
    }
}
