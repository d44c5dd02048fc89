//! Request types, with the real embedding model.
