//! Searching and listing cases.
