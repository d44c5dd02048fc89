//! What people have changed in a task.

use chrono::{DateTime, FixedOffset};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Brief, Cause, Effect, Fault, Fixture, HandOff, ProcessRule, Stage, Suite};
use crate::Message;

/// Declares [`Edits`] with every field optional, and the merge that must list them all.
macro_rules! edits {
    ($($(#[$doc:meta])* $field:ident: $type:ty,)*) => {
        /// A task is built from its case and its edits, so a rebuild after the case changes keeps them.
        #[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(default, deny_unknown_fields)]
        pub struct Edits {
            $($(#[$doc])* #[serde(skip_serializing_if = "Option::is_none")] pub $field: Option<$type>,)*
        }

        impl Edits {
            /// These edits, with each field that `later` sets replaced.
            pub fn then(self, later: Self) -> Self {
                Self { $($field: later.$field.or(self.$field),)* }
            }
        }
    };
}

edits! {
    suite: Suite,
    /// A 0-based index into the case's messages. The input ends just before it.
    first_wrong_step: usize,
    stage: Stage,
    cause: Cause,
    /// Replaces the conversation that the candidate starts from.
    input: Vec<Message>,
    brief: Brief,
    clock: DateTime<FixedOffset>,
    max_steps: usize,
    /// Added to the recorded results, replacing any for the same call.
    fixtures: Vec<Fixture>,
    /// Replaces the faults.
    faults: Vec<Fault>,
    /// Every call that should have been made, reads optional.
    actions: Vec<Effect>,
    must_tell: Vec<String>,
    /// The reference's closing reply.
    reply: String,
    /// Replaces all that follows the input in the reference.
    reference: Vec<Message>,
    sourced_figures: bool,
    hand_off: HandOff,
    forbidden_tools: Vec<String>,
    process: Vec<ProcessRule>,
    /// Empty text removes the rubric.
    rubric: String,
}
