//! Findings, from events to the report.
