//! Confluent's framing, which says what schema a record was written with.

use std::fmt;

use crate::Record;
use crate::record::Body;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum SchemaId {
    Number(u32),
    Guid(u128),
}

impl fmt::Display for SchemaId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Guid(guid) => {
                let hex = format!("{guid:032x}");
                write!(f, "{}-{}-{}-{}-{}", &hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..])
            }
        }
    }
}

/// The schema's id and the payload, if the record is framed.
pub(in crate::formats) fn unframe(record: &Record) -> Result<Option<(SchemaId, &[u8])>, String> {
    let Body::Bytes(bytes) = &record.body else { return Ok(None) };
    match record.headers().rfind(|(name, _)| *name == "__value_schema_id") {
        Some((_, header)) => match split(header) {
            Some((id, _)) => Ok(Some((id, bytes))),
            None => Err("the header `__value_schema_id` holds no schema id".into()),
        },
        None => Ok(split(bytes)),
    }
}

fn split(bytes: &[u8]) -> Option<(SchemaId, &[u8])> {
    match bytes {
        [0, rest @ ..] => {
            rest.split_first_chunk().map(|(id, rest)| (SchemaId::Number(u32::from_be_bytes(*id)), rest))
        }
        [1, rest @ ..] => {
            rest.split_first_chunk().map(|(id, rest)| (SchemaId::Guid(u128::from_be_bytes(*id)), rest))
        }
        _ => None,
    }
}
