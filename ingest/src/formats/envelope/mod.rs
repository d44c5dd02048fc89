//! What is wrapped around a record on its way: CloudEvents, and Confluent's framing with its schema registry.

mod avro;
pub(super) mod cloud_events;
pub(super) mod confluent;
mod registry;

pub(crate) use registry::{Registry, Schemas};
