//! Brings events in. Every source hands its [`Record`]s to the [`Intake`], the one path that redacts and stores.
//!
//! On the way, `formats` recognises each record and adapts it to whole events or to fragments of a case, and
//! `assembly` makes one event of a case's fragments after they have been redacted.
//!
//! A record that is wrong is *rejected*: it gets a position and a cause, and the rest goes on. A database or
//! schema registry that fails is an *error*: nothing is acknowledged, and the same records can be sent again.

mod assembly;
pub mod files;
mod formats;
pub mod intake;
pub mod json;
pub mod kafka;
mod record;
mod settings;

pub use chrono_tz::Tz as Zone;
pub use formats::Notes;
pub use formats::traces::reply as otlp_reply;
pub use intake::{Counts, Defaults, Error, Intake, Receipt, Rejection, UnknownMapping};
pub use record::{Batch, Record};
pub use settings::{DateOrder, Encoding, Settings};

/// The largest record accepted, from any source.
pub const MAX_RECORD_BYTES: usize = 8 << 20;
/// For an HTTP request, or a record of OTLP: an exporter packs hundreds of spans into one.
pub const MAX_BATCH_BYTES: usize = 32 << 20;

pub(crate) fn too_large() -> String {
    format!("the record is over the limit of {} MiB", MAX_RECORD_BYTES >> 20)
}
