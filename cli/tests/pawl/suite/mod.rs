//! Exports, runs and the release gate.
