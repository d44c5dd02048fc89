//! Who is asking, and what they may do.

pub mod accounts;
pub(crate) mod headers;
pub(crate) mod identity;
pub(crate) mod passwords;
pub(crate) mod sign_in;
