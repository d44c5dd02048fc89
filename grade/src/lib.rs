//! Graders, and the environment that answers a replayed agent's tool calls.
//!
//! Everything here is a pure function of a task and a transcript, so an exported task grades the same with no
//! database. Graders look at outcomes: any route to the right effects passes, and wording is never compared.

pub mod access;
pub mod arguments;
pub mod calls;
pub mod effects;
mod failure_mode;
mod graders;
mod outcome;
mod pairing;
mod replay;
pub mod rubric;
mod validation;
pub mod wording;

pub use failure_mode::{failure_mode, mode_of};
pub use graders::{breach, grade, grade_judged, unsourced_figure};
pub use outcome::Outcome;
pub use replay::{Answer, AnswerSource, Replay, customer_reply};
