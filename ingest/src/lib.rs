//! Brings events in. Every source ends in [`intake`], the one path that decodes, redacts and stores.
//!
//! A record that is wrong is *rejected*: it gets a position and a cause, and the rest goes on. A database
//! that fails is an *error*: nothing is acknowledged, and the same records can be sent again.

mod decode;
pub mod files;
pub mod intake;
pub mod json;
pub mod kafka;
mod record;
mod settings;

pub use decode::Defaults;
pub use intake::{Counts, Error, Intake, Receipt, Rejection};
pub use record::{Batch, Record};
pub use settings::Settings;

/// The largest record accepted, from any source.
pub const MAX_RECORD_BYTES: usize = 8 << 20;

pub(crate) fn too_large() -> String {
    format!("the record is over the limit of {} MiB", MAX_RECORD_BYTES >> 20)
}
