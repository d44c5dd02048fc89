//! Finds personal data and replaces it with realistic stand-ins.
