//! One attempt at a task, and its verdict.
