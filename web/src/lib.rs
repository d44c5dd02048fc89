//! Pawl's HTTP routes.
