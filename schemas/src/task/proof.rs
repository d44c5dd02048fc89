//! The evidence that a task is solvable and that its graders work.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::word_enum;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Proof {
    pub checks: Vec<Check>,
}

impl Proof {
    pub fn holds(&self) -> bool {
        !self.checks.is_empty() && self.checks.iter().all(|check| check.holds)
    }

    pub fn check(&self, name: CheckName) -> Option<&Check> {
        self.checks.iter().find(|check| check.name == name)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Check {
    pub name: CheckName,
    pub holds: bool,
    /// What was found and, where the check does not hold, what would mend it.
    pub detail: String,
}

word_enum! {
    pub enum CheckName {
        ReferencePasses,
        /// For a failure.
        OriginalFails,
        /// For a control.
        OriginalPasses,
        MutantsFail,
        VariantsPass,
        SilenceFails,
        HandOffFails,
        Solvable,
        NothingPersonal,
    }
}
