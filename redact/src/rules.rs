//! The user's own rules, compiled.

use std::ops::Range;

use foldhash::HashMap;
use regex::Regex;

use crate::text::{Phrases, Text, canonical};
use crate::{Kind, RuleError, Settings};

pub struct Rules {
    pub patterns: Vec<Pattern>,
    keys: HashMap<String, Kind>,
    deny: Phrases<()>,
    allow: Phrases<()>,
}

pub struct Pattern {
    pub name: String,
    pub kind: Kind,
    regex: Regex,
}

impl Rules {
    pub fn new(settings: &Settings) -> Result<Self, RuleError> {
        const EMPTY: &str = "it has no letter or digit";
        let refused = |rule: String, cause: &str| RuleError { rule, cause: cause.into() };
        let patterns = settings.patterns.iter().map(|rule| {
            let refused = |cause: &str| refused(format!("`{}`", rule.name), cause);
            let regex = Regex::new(&rule.regex).map_err(|error| refused(&error.to_string()))?;
            if regex.is_match("") {
                return Err(refused("it matches the empty string"));
            }
            Ok(Pattern { name: rule.name.clone(), kind: rule.kind, regex })
        });
        let keys = settings.keys.iter().enumerate().map(|(at, rule)| {
            let key = Some(canonical(&rule.key)).filter(|key| !key.is_empty());
            Ok((key.ok_or_else(|| refused(format!("keys[{at}]"), EMPTY))?, rule.kind))
        });
        // By position: a denied phrase is itself personal.
        let phrases = |name: &str, list: &[String]| {
            let mut phrases = Phrases::in_any_spacing();
            for (at, phrase) in list.iter().enumerate() {
                let phrase = crate::text::decode::readable(phrase).0;
                phrases.entry(&phrase).ok_or_else(|| refused(format!("{name}[{at}]"), EMPTY))?;
            }
            Ok(phrases)
        };
        Ok(Self {
            patterns: patterns.collect::<Result<_, _>>()?,
            keys: keys.collect::<Result<_, _>>()?,
            deny: phrases("deny", &settings.deny)?,
            allow: phrases("allow", &settings.allow)?,
        })
    }

    pub fn kind_under(&self, key: &str) -> Option<Kind> {
        if self.keys.is_empty() { None } else { self.keys.get(&canonical(key)).copied() }
    }

    pub fn denied_in(&self, text: &Text) -> Vec<Range<usize>> {
        occurrences(&self.deny, text)
    }

    pub fn allowed_in(&self, text: &Text) -> Vec<Range<usize>> {
        occurrences(&self.allow, text)
    }
}

fn occurrences(phrases: &Phrases<()>, text: &Text) -> Vec<Range<usize>> {
    let starts = 0..if phrases.is_empty() { 0 } else { text.len() };
    starts.filter_map(|first| Some(phrases.longest_at(text, first, |()| true)?.0)).collect()
}

impl Pattern {
    pub fn matches<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        self.regex.captures_iter(text).map(|found| found.name("value").unwrap_or(found.get_match()).range())
    }
}
