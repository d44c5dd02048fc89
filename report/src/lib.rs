//! Shows findings to people: as one self-contained HTML file, as Markdown, and as webhook messages.
//!
//! [`wording`] holds the sentences that all three share. A stored report holds no case text: quotations are
//! fetched when it is shown, so an erased case is never quoted.

pub mod charts;
mod document;
pub mod notify;
pub mod suite_health;
pub mod wording;

pub use document::{Document, MarkdownEscaper};

/// The styles of the report, which the web pages build on.
pub const STYLES: &str = include_str!("../templates/report.css");
