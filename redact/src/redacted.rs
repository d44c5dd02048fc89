//! The proof that a value went through the redactor.

use std::ops::Deref;

use serde::Serialize;

/// A value that has been redacted. Only a [`Redactor`](crate::Redactor) makes one, and it cannot be
/// deserialised, so a function that takes it cannot be handed raw text.
#[derive(Debug, Clone, Serialize)]
#[serde(transparent)]
pub struct Redacted<T>(pub(crate) T);

impl<T> Redacted<T> {
    pub fn into_inner(self) -> T {
        self.0
    }
}

impl<T> Deref for Redacted<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}
