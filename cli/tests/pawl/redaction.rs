//! `pawl redact`.
