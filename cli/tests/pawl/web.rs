//! The review application.
