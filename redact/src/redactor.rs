//! Learns a case's personal values and replaces them.

use std::collections::BTreeMap;

use pawl_schemas::{CaseHistory, Event};
use regex::Regex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Key, Kind, Redacted, RuleError, Settings};

const EMAIL: &str = r"[A-Za-z0-9._%+-]+@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+";
const CARD: &str = r"(?-u:\b)[0-9]{4}(?:[ -]?[0-9]{4}){3}(?-u:\b)";
const PHONE: &str = r"\+[0-9][0-9 -]{7,15}[0-9]|(?-u:\b)[0-9]{3}-[0-9]{3}-[0-9]{4}(?-u:\b)";

/// Redaction could not finish, so nothing may be stored.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the value no longer fits its type once redacted")]
    Shape,
}

/// A case's personal values as keyed hashes, each with its stand-in.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Ledger(BTreeMap<String, (String, Kind)>);

impl Ledger {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn stand_ins(&self) -> impl Iterator<Item = (&str, Kind)> {
        self.0.values().map(|(stand_in, kind)| (stand_in.as_str(), *kind))
    }
}

pub struct Redactor {
    key: Key,
    patterns: Vec<(Regex, Kind)>,
}

impl Redactor {
    pub fn new(key: Key, settings: &Settings) -> Result<Self, RuleError> {
        let built_in =
            [("email", EMAIL, Kind::Email), ("card", CARD, Kind::Card), ("phone", PHONE, Kind::Phone)];
        let own = settings.patterns.iter().map(|rule| (rule.name.as_str(), rule.regex.as_str(), rule.kind));
        let patterns = built_in.into_iter().chain(own).map(|(name, regex, kind)| {
            let failed = |cause: regex::Error| RuleError { rule: name.into(), cause: cause.to_string() };
            Ok((Regex::new(regex).map_err(failed)?, kind))
        });
        Ok(Self { key, patterns: patterns.collect::<Result<_, _>>()? })
    }

    pub fn key(&self) -> &Key {
        &self.key
    }

    pub fn case_id(&self, raw: &str) -> String {
        if self.patterns[0].0.is_match(raw) { self.key.hash("case id", raw.as_bytes()) } else { raw.into() }
    }

    pub fn subject(&self, raw: &str) -> String {
        self.key.hash("subject", raw.as_bytes())
    }

    pub fn add_event(
        &self,
        stored: Option<CaseHistory>,
        ledger: &mut Ledger,
        fingerprint: String,
        mut raw: Event,
    ) -> Result<Redacted<CaseHistory>, Error> {
        raw.id = self.case_id(&raw.id);
        raw.subject_id = raw.subject_id.map(|subject| self.subject(&subject));
        for value in std::mem::take(&mut raw.personal_values) {
            self.learn(&raw.id, ledger, &value, Kind::Other);
        }
        let history = match stored {
            Some(mut history) => {
                history.add(fingerprint, raw);
                history
            }
            None => CaseHistory::new(fingerprint, raw),
        };
        self.rescan_history(history, ledger)
    }

    pub fn rescan_history(
        &self,
        history: CaseHistory,
        ledger: &mut Ledger,
    ) -> Result<Redacted<CaseHistory>, Error> {
        let id = history.id().to_owned();
        self.rescan(&id, ledger, history)
    }

    pub fn redact<T: Serialize + DeserializeOwned>(
        &self,
        case_id: &str,
        ledger: &mut Ledger,
        raw: T,
    ) -> Result<Redacted<T>, Error> {
        self.rescan(case_id, ledger, raw)
    }

    pub fn rescan<T: Serialize + DeserializeOwned>(
        &self,
        case_id: &str,
        ledger: &mut Ledger,
        value: T,
    ) -> Result<Redacted<T>, Error> {
        let mut tree = serde_json::to_value(value).map_err(|_| Error::Shape)?;
        each_string(&mut tree, "", &mut |key, text| {
            if matches!(key, "first_name" | "last_name") {
                self.learn(case_id, ledger, text, Kind::Name);
            }
            for (pattern, kind) in &self.patterns {
                pattern.find_iter(text).for_each(|found| self.learn(case_id, ledger, found.as_str(), *kind));
            }
        });
        each_string(&mut tree, "", &mut |_, text| *text = self.replace(case_id, ledger, text));
        serde_json::from_value(tree).map(Redacted).map_err(|_| Error::Shape)
    }

    fn learn(&self, case_id: &str, ledger: &mut Ledger, value: &str, kind: Kind) {
        if value.is_empty() || ledger.stand_ins().any(|(stand_in, _)| stand_in == value) {
            return;
        }
        let noise = self.key.digest(case_id, value.as_bytes());
        let stand_in = value.chars().zip(noise.as_bytes().iter().cycle()).map(|(c, noise)| match c {
            '0'..='9' => char::from(b'0' + noise % 10),
            _ if c.is_alphabetic() => char::from(b'a' + noise % 26),
            _ => c,
        });
        let tag = format!("{}:{}", value.len(), self.key.hash(case_id, value.to_lowercase().as_bytes()));
        ledger.0.entry(tag).or_insert_with(|| (stand_in.collect(), kind));
    }

    fn replace(&self, case_id: &str, ledger: &Ledger, text: &str) -> String {
        let mut lengths: Vec<usize> =
            ledger.0.keys().filter_map(|tag| tag.split(':').next()?.parse().ok()).collect();
        lengths.sort_unstable();
        lengths.dedup();
        let (mut output, mut rest) = (String::new(), text);
        while let Some(next) = rest.chars().next() {
            let at_word = !output.ends_with(|c: char| c.is_ascii_alphanumeric());
            let known = lengths.iter().rev().filter(|_| at_word).find_map(|&length| {
                let (value, after) = rest.split_at_checked(length)?;
                let whole = !after.starts_with(|c: char| c.is_ascii_alphanumeric());
                let tag = whole.then(|| self.key.hash(case_id, value.to_lowercase().as_bytes()))?;
                Some((&ledger.0.get(&format!("{length}:{tag}"))?.0, after))
            });
            match known {
                Some((stand_in, _)) => output.push_str(stand_in),
                None => output.push(next),
            }
            rest = known.map_or(&rest[next.len_utf8()..], |(_, after)| after);
        }
        output
    }
}

fn each_string(value: &mut Value, key: &str, visit: &mut impl FnMut(&str, &mut String)) {
    match value {
        Value::String(text) => visit(key, text),
        Value::Array(items) => items.iter_mut().for_each(|item| each_string(item, key, visit)),
        Value::Object(fields) => fields.iter_mut().for_each(|(key, field)| each_string(field, key, visit)),
        _ => {}
    }
}
