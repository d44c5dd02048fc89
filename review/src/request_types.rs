//! People's changes to request types: rename, merge and split.
