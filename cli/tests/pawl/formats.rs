//! Formats that teams already have.
