//! People's decisions on cases and tasks.
