//! Why a request was not served.

use axum::http::StatusCode;
use pawl_store::accounts::Role;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// No variant holds case text.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Invalid(String),
    #[error("sign in, or send a token that works in an `Authorization: Bearer` header")]
    NotSignedIn,
    #[error("that name and password do not match")]
    WrongPassword,
    #[error("too many attempts; try again in 15 minutes")]
    TooManyAttempts,
    #[error("this needs the {0} role")]
    NeedsRole(Role),
    #[error("{0}")]
    Forbidden(&'static str),
    #[error("there is no such {0}")]
    NotFound(&'static str),
    /// What the caller saw is no longer so.
    #[error("{0}")]
    Conflict(String),
    #[error("the request is larger than {} MiB", .0 >> 20)]
    TooLarge(usize),
    #[error("{0}")]
    Internal(String),
}

impl Error {
    pub(crate) fn invalid(cause: impl ToString) -> Self {
        Self::Invalid(cause.to_string())
    }

    pub(crate) fn internal(cause: impl ToString) -> Self {
        Self::Internal(cause.to_string())
    }

    pub(crate) fn status(&self) -> StatusCode {
        match self {
            Self::Invalid(_) => StatusCode::BAD_REQUEST,
            Self::NotSignedIn | Self::WrongPassword => StatusCode::UNAUTHORIZED,
            Self::TooManyAttempts => StatusCode::TOO_MANY_REQUESTS,
            Self::NeedsRole(_) | Self::Forbidden(_) => StatusCode::FORBIDDEN,
            Self::NotFound(_) => StatusCode::NOT_FOUND,
            Self::Conflict(_) => StatusCode::CONFLICT,
            Self::TooLarge(_) => StatusCode::PAYLOAD_TOO_LARGE,
            Self::Internal(_) => StatusCode::INTERNAL_SERVER_ERROR,
        }
    }

    /// What the caller is told. The cause of a fault of ours goes to the log instead.
    pub(crate) fn disclose(&self) -> String {
        if let Self::Internal(cause) = self {
            tracing::error!("a request failed: {cause}");
            return "something broke on the server; its log says what".into();
        }
        self.to_string()
    }
}

impl From<pawl_store::Error> for Error {
    fn from(error: pawl_store::Error) -> Self {
        match error {
            pawl_store::Error::NotFound(what) => Self::NotFound(what),
            other => Self::internal(other),
        }
    }
}

impl From<pawl_review::Error> for Error {
    fn from(error: pawl_review::Error) -> Self {
        use pawl_review::Error::*;
        match error {
            Store(error) => error.into(),
            Builder(error) => Self::internal(error),
            NotFound(what, _) => Self::NotFound(what),
            Invalid(cause) => Self::Invalid(cause),
            // Its details quote the case; the task itself shows them.
            Unproven(_) => Self::Conflict("the task cannot be approved until its proof holds".into()),
            Changed(_) | ChangesAsked(_) | Duplicate(_) | Decided(_) => Self::Conflict(error.to_string()),
        }
    }
}

impl From<pawl_builder::Error> for Error {
    fn from(error: pawl_builder::Error) -> Self {
        pawl_review::Error::from(error).into()
    }
}

impl From<pawl_review::request_types::Error> for Error {
    fn from(error: pawl_review::request_types::Error) -> Self {
        use pawl_review::request_types::Error::*;
        match error {
            Store(error) => error.into(),
            Typing(error) => Self::internal(error),
            NoSuchType(_) => Self::NotFound("request type"),
            NameTaken(_) | ModelChanging => Self::Conflict(error.to_string()),
            other => Self::invalid(other),
        }
    }
}

impl From<askama::Error> for Error {
    fn from(error: askama::Error) -> Self {
        Self::internal(error)
    }
}
