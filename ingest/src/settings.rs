//! The `[ingest]` section of the configuration.

use std::collections::BTreeMap;
use std::str::FromStr;

use chrono_tz::Tz;
use pawl_schemas::Kind;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::formats::mapping::Mapping;
use crate::formats::traces::TraceSettings;

/// How records are read.
#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The kind of records that give none, as `--kind` is for files.
    pub kind: Option<Kind>,
    /// The zone of times that give none, such as `Europe/Berlin`. Without it they are UTC.
    #[schemars(with = "Option<String>")]
    pub time_zone: Option<Tz>,
    /// How to read 03/04/2026: `day-first` or `month-first`. Without it such a date is rejected.
    pub date_order: Option<DateOrder>,
    /// The encoding of files without a byte-order mark, such as `windows-1252` or `gbk`. Without it, UTF-8.
    #[schemars(with = "Option<String>")]
    pub encoding: Option<Encoding>,
    /// Your words for who wrote a help desk's message, each with `user`, `assistant`, `staff`, `note` or `system`.
    pub roles: BTreeMap<String, String>,
    /// Field mappings for your own JSON, Avro or CSV: see [Formats](formats.md#your-own-records).
    pub mappings: Vec<Mapping>,
    /// The schema registry that Avro records need, such as `https://registry.example.com`.
    pub registry_url: Option<String>,
    /// For its basic authentication; on Confluent Cloud, the API key.
    pub registry_username: Option<String>,
    /// That user's password, or the API secret.
    pub registry_password: Option<String>,
    /// How OTLP and Langfuse traces become cases: see [Formats](formats.md#outcomes).
    pub traces: TraceSettings,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

impl FromStr for DateOrder {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        serde_json::from_value(text.into()).map_err(|_| "expected day-first or month-first")
    }
}

/// A text encoding, by its name on the web.
#[derive(Debug, Clone, Copy, Deserialize, Serialize)]
#[serde(try_from = "String", into = "&str")]
pub struct Encoding(pub(crate) &'static encoding_rs::Encoding);

impl FromStr for Encoding {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let known = encoding_rs::Encoding::for_label_no_replacement(name.as_bytes());
        known.map(Self).ok_or("expected an encoding such as windows-1252, gbk, shift_jis or utf-16le")
    }
}

impl TryFrom<String> for Encoding {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        name.parse()
    }
}

impl From<Encoding> for &str {
    fn from(encoding: Encoding) -> Self {
        encoding.0.name()
    }
}
