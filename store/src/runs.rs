//! Exports, runs and their results.
