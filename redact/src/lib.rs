//! Finds personal data and replaces it with realistic stand-ins.

mod key;
mod kind;
mod redacted;
mod redactor;
mod settings;

pub use key::{Key, KeyError};
pub use kind::Kind;
pub use redacted::Redacted;
pub use redactor::{Error, Ledger, Redactor};
pub use settings::{KeyRule, PatternRule, RuleError, Settings};
