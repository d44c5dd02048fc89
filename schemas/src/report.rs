//! Findings, and the weekly report that holds them.
