//! Request types: the groups that cases fall into by what the user asked for.

use std::collections::BTreeMap;
use std::sync::Arc;

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Embedding, Judgement, Kind};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RequestType {
    /// Stays the same from week to week.
    pub id: String,
    pub name: String,
    pub named_by: NameSource,
    /// The producer's `request_type`, when the type comes from one; the first, when several were merged.
    pub label: Option<String>,
    /// Typical cases, most typical first.
    pub example_case_ids: Vec<String>,
}

/// Where a type's name comes from.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum NameSource {
    /// Phrases that are frequent in its requests and rare in others.
    #[default]
    KeyPhrases,
    /// The producer's `request_type`.
    Producer,
    Person,
    LanguageModel {
        model: String,
        prompt_version: String,
    },
    /// It is one of the two types that every agent has: for stray requests, and for no request.
    Pawl,
}

/// One published version of an agent's request types.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RequestTypes {
    pub version: i64,
    pub types: Vec<RequestType>,
}

/// A case as the analysis sees it: everything but its transcript.
#[derive(Debug, Clone, PartialEq)]
pub struct Observation {
    pub case_id: String,
    pub occurred_at: DateTime<Utc>,
    pub failed_at: Option<DateTime<Utc>>,
    /// When its first event was stored.
    pub stored_at: DateTime<Utc>,
    pub kind: Kind,
    pub sample_rate: f64,
    pub judgement: Judgement,
    /// The producer's `request_type`.
    pub label: Option<String>,
    pub type_id: Option<String>,
    /// A reviewer's tag, or else the name of its [`FailureMode`](crate::FailureMode).
    pub mode: Option<String>,
    /// Shared between cases, since few differ and a report may read a million.
    pub versions: Arc<BTreeMap<String, String>>,
    pub segments: Arc<BTreeMap<String, String>>,
    /// What the user asked for, without greetings, ids or stand-ins.
    pub request: String,
    pub embedding: Embedding,
}
