//! Finds what changed in a week, and why.
