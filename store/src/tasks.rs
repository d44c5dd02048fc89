//! Tasks and their versions.
