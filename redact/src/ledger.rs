//! What is stored of a case's personal values.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::Kind;

/// A case's personal values as keyed hashes, each with its stand-in. It never holds a value itself, and without
/// the key it does not even show that two cases share one.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Ledger(pub(crate) Vec<Line>);

/// A tuple, since field names would double the size of a ledger.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Line(
    pub Sealed,
    /// The stand-in.
    pub String,
    pub Kind,
    /// The rule that found the value.
    pub Cow<'static, str>,
    pub Reach,
    /// Stand-ins that it had before, which stored text may still hold.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub Vec<Sealed>,
);

/// Where a known value is replaced.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Reach {
    /// Only where a detector finds it: the "Elm" of an address is not every elm.
    Found,
    /// Wherever it is not plainly something else.
    Case,
    /// Even where it is an ordinary word or on the allow list.
    Always,
}

/// A value's mark, encrypted for one case.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "Cow<'_, str>")]
pub(crate) struct Sealed(pub u128);

impl From<Sealed> for String {
    fn from(sealed: Sealed) -> Self {
        format!("{:022x}", sealed.0)
    }
}

impl TryFrom<Cow<'_, str>> for Sealed {
    type Error = std::num::ParseIntError;

    fn try_from(hex: Cow<'_, str>) -> Result<Self, Self::Error> {
        u128::from_str_radix(&hex, 16).map(Self)
    }
}

impl Ledger {
    /// How many values and parts of values the case knows. To tell whether a scan learnt anything, compare
    /// whole ledgers: a known part can also turn out to be a name.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Each stand-in in the form in which it was first written; a date of birth as `yy-mm-dd`.
    /// [`Redactor::replacements`](crate::Redactor::replacements) finds them in every form.
    pub fn stand_ins(&self) -> impl Iterator<Item = (&str, Kind)> {
        self.0.iter().map(|Line(_, stand_in, kind, ..)| (stand_in.as_str(), *kind))
    }
}
