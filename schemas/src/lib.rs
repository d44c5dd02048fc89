//! The nouns that Pawl's stages share, as plain data with no I/O.
//!
//! The JSON Schemas in `schemas/json/` are generated from these types.

pub mod case;
mod embedding;
pub mod event;
#[cfg(any(test, feature = "testing"))]
pub mod generated;
pub mod message;
pub mod report;
pub mod request_type;
pub mod run;
pub mod task;
pub mod trial;
pub mod week;
mod word_enum;

pub use case::{Case, CaseHistory, FailureMode, Judgement};
pub use embedding::Embedding;
pub use event::{Action, Event, Kind, Resolution};
pub use message::{Exchange, Message, Role, ToolCall};
pub use week::Week;
