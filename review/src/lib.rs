//! People's decisions on cases and tasks.

pub mod request_types;
