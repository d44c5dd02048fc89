//! The one way in: every `Redacted` value is made here.

use std::ops::Range;

use pawl_schemas::{CaseHistory, Event};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::document::{self, Document, Place, Setting};
use crate::ledger::Reach;
use crate::replace::book::Book;
use crate::replace::marks::Marker;
use crate::replace::{Outcome, Pass, PromptCache};
use crate::rules::Rules;
use crate::text::{Text, canonical, decode};
use crate::{Key, Kind, LONGEST_STRING, Ledger, Redacted, RuleError, Settings, detect};

/// The fields of an event that hold no text, or that are hashed instead of scanned.
const UNSCANNED: [&str; 6] = ["id", "occurred_at", "kind", "sample_rate", "subject_id", "confirmed"];
const SHORTEST_SUBJECT: usize = 5;

/// Redaction could not finish, so nothing may be stored.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the value no longer fits its type once redacted")]
    Shape,
    #[error("a string is longer than {} MiB", LONGEST_STRING >> 20)]
    TooLong,
}

/// One replacement: where it is, what it replaced, and why.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Span {
    /// In code points.
    pub start: usize,
    pub end: usize,
    pub kind: Kind,
    pub rule: String,
}

/// Finds personal data and replaces it. One serves any number of threads and cases.
pub struct Redactor {
    key: Key,
    marker: Marker,
    rules: Rules,
    prompts: PromptCache,
}

impl Redactor {
    pub fn new(key: Key, settings: &Settings) -> Result<Self, RuleError> {
        Ok(Self {
            marker: Marker::new(&key),
            key,
            rules: Rules::new(settings)?,
            prompts: PromptCache::default(),
        })
    }

    pub fn key(&self) -> &Key {
        &self.key
    }

    /// An ordinary id as it is, and a plainly personal one, such as an email, as a keyed hash.
    pub fn case_id(&self, raw: &str) -> String {
        let text =
            Text::new(decode::readable(&raw[..raw.floor_char_boundary(LONGEST_STRING)]).0.into_owned());
        let found = detect::detect(&text, Place::new(Setting::Field), &self.rules, Some(&[])).findings;
        // A ticket number may pass for a card or a phone by chance, unless it is written like one.
        let is_plain = |finding: &detect::Finding| {
            let written = &text.source[finding.bytes.clone()];
            let is_number = matches!(finding.kind, Kind::Card | Kind::Phone | Kind::IdNumber | Kind::Plate);
            // In `account-20417733` the word names the ticket, not the number.
            let is_doubtful =
                is_number || finding.rule == "label" || matches!(finding.kind, Kind::Name | Kind::Address);
            !is_doubtful
                || written.starts_with('+')
                || written.contains([' ', '('])
                || finding.rule.starts_with("US")
        };
        let is_hash = raw.len() == 32 && raw.bytes().all(|byte| byte.is_ascii_hexdigit());
        if !is_hash && found.iter().any(is_plain) {
            self.key.hash("case id", raw.as_bytes())
        } else {
            raw.into()
        }
    }

    pub fn subject(&self, raw: &str) -> String {
        self.key.hash("subject", raw.as_bytes())
    }

    /// Redacts a raw event, rescans the stored events with what it taught, and adds it to them.
    /// If `ledger` changes, whatever else derives from the case must be rescanned too.
    pub fn add_event(
        &self,
        stored: Option<CaseHistory>,
        ledger: &mut Ledger,
        fingerprint: String,
        mut raw: Event,
    ) -> Result<Redacted<CaseHistory>, Error> {
        raw.id = self.case_id(&raw.id);
        let mut book = Book::open(&self.key, self.marker, &raw.id, ledger, true);
        let mut pass = self.pass(&mut book, false);
        for value in std::mem::take(&mut raw.personal_values) {
            pass.declare(within_limit(&value)?, None, "personal_values", Reach::Always);
        }
        if let Some(subject) = raw.subject_id.take() {
            if canonical(within_limit(&subject)?).len() >= SHORTEST_SUBJECT {
                pass.declare(&subject, None, "subject_id", Reach::Case);
            }
            raw.subject_id = Some(self.subject(&subject));
        }
        scan_event(&mut pass, &mut raw)?;
        let history = match stored {
            Some(mut history) => {
                if book.is_changed() {
                    self.scan_history(&mut book, &mut history)?;
                }
                history.add(fingerprint, raw);
                history
            }
            None => CaseHistory::new(fingerprint, raw),
        };
        book.close(ledger);
        Ok(Redacted(history))
    }

    /// Replaces in stored events whatever `ledger` has learnt since they were stored.
    pub fn rescan_history(
        &self,
        mut history: CaseHistory,
        ledger: &mut Ledger,
    ) -> Result<Redacted<CaseHistory>, Error> {
        let mut book = self.book(history.id(), ledger);
        self.scan_history(&mut book, &mut history)?;
        book.close(ledger);
        Ok(Redacted(history))
    }

    /// Makes a stored case part of the case `case_id`, whose `ledger` learns its values. A value that both know
    /// gets the stand-in of `ledger`. Rescan the other case's own events afterwards.
    pub fn rehome(
        &self,
        mut history: CaseHistory,
        its_ledger: Ledger,
        case_id: &str,
        ledger: &mut Ledger,
    ) -> Result<Redacted<CaseHistory>, Error> {
        let mut source = Book::open(&self.key, self.marker, history.id(), &its_ledger, true);
        let mut target = self.book(case_id, ledger);
        source.merge_into(&mut target);
        self.scan_history(&mut source, &mut history)?;
        history.events_mut().for_each(|event| event.id = case_id.into());
        self.scan_history(&mut target, &mut history)?;
        target.close(ledger);
        Ok(Redacted(history))
    }

    /// For drafts, edits, prompts and a model's output: leaves the case's stand-ins alone, gives known values
    /// theirs, and learns new ones. Material that is already redacted comes back unchanged.
    pub fn rescan<T: Serialize + DeserializeOwned>(
        &self,
        case_id: &str,
        ledger: &mut Ledger,
        value: T,
    ) -> Result<Redacted<T>, Error> {
        self.scan_value(case_id, ledger, value, true)
    }

    /// For raw material of the case, such as another run's transcript: each value gets the stand-in that the
    /// stored case has for it.
    pub fn redact<T: Serialize + DeserializeOwned>(
        &self,
        case_id: &str,
        ledger: &mut Ledger,
        raw: T,
    ) -> Result<Redacted<T>, Error> {
        self.scan_value(case_id, ledger, raw, false)
    }

    /// Redacts text or JSON that is a case of its own, keeping its layout. The spans are in `raw`.
    pub fn redact_text(&self, case_id: &str, raw: &str) -> Result<(Redacted<String>, Vec<Span>), Error> {
        let mut book = self.book(case_id, &Ledger::default());
        let outcome = self.pass(&mut book, false).run(Document::of_text(raw, &self.rules)?);
        Ok((Redacted(document::edited(raw, &outcome.edits())), spans(raw, &outcome)))
    }

    /// Learns a value that a person has marked as personal; rescan the case afterwards. With `Kind::Other` the
    /// kind is worked out. False, and nothing is learnt, if it is one letter or digit, or one of the stand-ins.
    pub fn learn(&self, case_id: &str, ledger: &mut Ledger, value: &str, kind: Kind) -> Result<bool, Error> {
        let mut book = self.book(case_id, ledger);
        let is_learnt =
            self.pass(&mut book, true).declare(within_limit(value)?, Some(kind), "reviewer", Reach::Always);
        book.close(ledger);
        Ok(is_learnt)
    }

    /// The place, kind and rule of each replacement in one redacted string of the case.
    pub fn replacements(&self, case_id: &str, ledger: &Ledger, redacted: &str) -> Result<Vec<Span>, Error> {
        let mut book = self.book(case_id, ledger);
        Ok(spans(redacted, &self.pass(&mut book, true).locate(Document::of_text(redacted, &self.rules)?)))
    }

    fn book(&self, case_id: &str, ledger: &Ledger) -> Book {
        Book::open(&self.key, self.marker, case_id, ledger, false)
    }

    fn pass<'a>(&'a self, book: &'a mut Book, is_redacted: bool) -> Pass<'a> {
        Pass { rules: &self.rules, prompts: &self.prompts, book, is_redacted, may_hold_tags: false }
    }

    fn scan_history(&self, book: &mut Book, history: &mut CaseHistory) -> Result<(), Error> {
        history.events_mut().try_for_each(|event| scan_event(&mut self.pass(book, true), event))
    }

    fn scan_value<T: Serialize + DeserializeOwned>(
        &self,
        case_id: &str,
        ledger: &mut Ledger,
        value: T,
        is_redacted: bool,
    ) -> Result<Redacted<T>, Error> {
        let mut book = self.book(case_id, ledger);
        let mut tree = serde_json::to_value(&value).map_err(|_| Error::Shape)?;
        let mut document = Document::of(&tree, if is_redacted { 2 } else { 1 }, &self.rules)?;
        document.leaves.iter_mut().filter(|leaf| leaf.text == case_id).for_each(|leaf| leaf.text.clear());
        let edits =
            Pass { may_hold_tags: is_redacted, ..self.pass(&mut book, is_redacted) }.run(document).edits();
        document::apply(&mut tree, &edits);
        let value =
            if edits.is_empty() { value } else { serde_json::from_value(tree).map_err(|_| Error::Shape)? };
        book.close(ledger);
        Ok(Redacted(value))
    }
}

fn scan_event(pass: &mut Pass, event: &mut Event) -> Result<(), Error> {
    let Ok(Value::Object(fields)) = serde_json::to_value(&*event) else { return Err(Error::Shape) };
    let (unscanned, scanned): (Map<_, _>, Map<_, _>) =
        fields.into_iter().partition(|(name, _)| UNSCANNED.contains(&name.as_str()));
    let mut tree = Value::Object(scanned);
    let edits = pass.run(Document::of(&tree, 1, pass.rules)?).edits();
    if !edits.is_empty() {
        document::apply(&mut tree, &edits);
        tree.as_object_mut().ok_or(Error::Shape)?.extend(unscanned);
        *event = serde_json::from_value(tree).map_err(|_| Error::Shape)?;
    }
    Ok(())
}

fn within_limit(text: &str) -> Result<&str, Error> {
    if text.len() <= LONGEST_STRING { Ok(text) } else { Err(Error::TooLong) }
}

fn spans(text: &str, outcome: &Outcome) -> Vec<Span> {
    let (mut byte, mut point) = (0, 0);
    let mut points = |bytes: Range<usize>| {
        [bytes.start, bytes.end].map(|offset| {
            point += text[byte..offset.max(byte)].chars().count();
            byte = offset.max(byte);
            point
        })
    };
    let spans = outcome.pieces().map(|(bytes, piece)| {
        let [start, end] = points(bytes);
        Span { start, end, kind: piece.kind, rule: piece.rule.to_string() }
    });
    spans.filter(|span| span.start < span.end).collect()
}
