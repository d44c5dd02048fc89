//! Turns a confirmed case into a proven draft task.
