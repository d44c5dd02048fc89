//! Users' own rules.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Kind;

/// Rules that add to the built-in redaction, which is always on.
#[derive(Debug, Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "RedactionSettings")]
pub struct Settings {
    /// Regular expressions whose matches are personal.
    pub patterns: Vec<PatternRule>,
    /// JSON keys whose values are personal.
    pub keys: Vec<KeyRule>,
    /// Words or phrases that are always replaced, in any letter case or spacing.
    pub deny: Vec<String>,
    /// Words or phrases that are kept, such as your support line or a product with a person's name.
    /// An event's `personal_values` override this list.
    pub allow: Vec<String>,
}

/// A regular expression whose matches are personal.
#[derive(Debug, Clone, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PatternRule {
    /// Names the rule in errors and in the record of each replacement.
    pub name: String,
    /// In the syntax of Rust's regex crate. If it has a group named `value`, only that group is replaced.
    pub regex: String,
    /// What the stand-in should look like. Default `other`: the same shape, with other letters and digits.
    #[serde(default = "other")]
    pub kind: Kind,
}

/// A JSON key whose values are personal.
#[derive(Debug, Clone, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct KeyRule {
    /// The key. Letter case and separators do not count: `member_no` also covers `memberNo`.
    pub key: String,
    /// What the stand-in should look like. Default `other`: the same shape, with other letters and digits.
    #[serde(default = "other")]
    pub kind: Kind,
}

fn other() -> Kind {
    Kind::Other
}

/// A rule that cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("the redaction rule {rule} cannot be used: {cause}")]
pub struct RuleError {
    pub(crate) rule: String,
    pub(crate) cause: String,
}
