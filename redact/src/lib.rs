//! Finds personal data and replaces it with realistic stand-ins.
//!
//! A whole case is the evidence, not a line: a value that is found once is replaced everywhere, in later events
//! too, and always by the same stand-in, so the redacted case still makes sense and can still be replayed.
//!
//! | Module | Job |
//! |---|---|
//! | `document` | takes a value apart into strings, each with its key, speaker and offsets, and puts it together again |
//! | `text`, `lexicon` | decode and tokenise a string, and say what is known of each word |
//! | `detect` | finds personal data in one string |
//! | `replace` | learns what was found, and finds what the case already knows |
//! | `stand_in` | makes up values |
//!
//! No neural model runs: lexicons, cues and a linear spelling model share one pass over the tokens.

mod detect;
mod document;
mod key;
mod kind;
mod ledger;
mod lexicon;
mod redacted;
mod redactor;
mod replace;
mod rules;
mod settings;
mod stand_in;
mod text;

pub use key::{Key, KeyError};
pub use kind::Kind;
pub use ledger::Ledger;
pub use redacted::Redacted;
pub use redactor::{Error, Redactor, Span};
pub use settings::{KeyRule, PatternRule, RuleError, Settings};

/// The most bytes that one string may have.
pub const LONGEST_STRING: usize = 64 << 20;
