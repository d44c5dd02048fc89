//! Finds personal data in one string.
//!
//! Detectors run from the most certain to the least, and each claims the tokens that it takes, whether as personal
//! or as something that a task needs. So a date is never read as a phone number, nor an email's words as a name.

pub mod addresses;
pub mod checks;
pub mod dates;
mod fields;
pub mod labels;
pub mod names;
mod numbers;
mod plates;
mod secrets;
pub mod spoken;
mod web;

use std::borrow::Cow;
use std::ops::Range;

use crate::Kind;
use crate::document::{Place, Setting};
use crate::rules::Rules;
use crate::text::Text;

pub type RuleName = Cow<'static, str>;

#[derive(Debug, Clone)]
pub struct Finding {
    pub bytes: Range<usize>,
    pub kind: Kind,
    pub rule: RuleName,
}

/// What a token has been taken for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Claim {
    Free,
    /// Part of a URL, where only a label or a telling shape makes a value personal.
    Link,
    /// A date, a time or a UUID.
    Kept,
    /// On the user's allow list.
    Allowed,
    Personal,
    /// A stand-in or a marker.
    Replaced,
}

/// What was found in a string.
#[derive(Debug)]
pub struct Detected {
    pub findings: Vec<Finding>,
    /// Every date, since the case may know one of them as a date of birth.
    pub dates: Vec<dates::Date>,
    pub claims: Vec<Claim>,
}

struct Scan<'a> {
    text: &'a Text,
    place: Place,
    /// Asks for more evidence. Text that was redacted once is scanned in this way, so that a doubtful word which
    /// was kept the first time is not taken the second, merely because it is now quoted somewhere else.
    is_wary: bool,
    claims: Vec<Claim>,
    findings: Vec<Finding>,
    dates: Vec<dates::Date>,
}

/// `stand_ins` is `None` for raw text, and for redacted text has the tokens that must be left alone.
pub fn detect(text: &Text, place: Place, rules: &Rules, stand_ins: Option<&[Range<usize>]>) -> Detected {
    let is_wary = stand_ins.is_some() || place.setting == Setting::Instructions;
    let claims = vec![Claim::Free; text.len()];
    let mut scan = Scan { text, place, is_wary, claims, findings: Vec::new(), dates: Vec::new() };
    for tokens in stand_ins.unwrap_or_default() {
        scan.claim(tokens.clone(), Claim::Replaced);
    }
    secrets::keep_markers(&mut scan);
    fields::find_by_users_rules(&mut scan, rules);
    secrets::find_by_shape(&mut scan);
    web::find(&mut scan);
    if place.setting != Setting::Symbol {
        let has_digits = (0..text.len()).any(|at| text.is_digits(at));
        if has_digits {
            web::find_machine_addresses(&mut scan);
        }
        fields::find_by_key(&mut scan);
        secrets::find_by_label(&mut scan);
        dates::find(&mut scan);
        if has_digits {
            plates::find(&mut scan);
            numbers::find(&mut scan);
        }
        if !matches!(place.setting, Setting::Schema | Setting::Grouping) {
            spoken::find(&mut scan);
            addresses::find(&mut scan);
            names::find(&mut scan);
        }
    }
    scan.findings.sort_by_key(|finding| finding.bytes.start);
    Detected { findings: scan.findings, dates: scan.dates, claims: scan.claims }
}

impl Scan<'_> {
    /// False past either end.
    fn is_free(&self, at: usize) -> bool {
        self.claims.get(at) == Some(&Claim::Free)
    }

    /// Free, or in a URL.
    fn is_open(&self, at: usize) -> bool {
        matches!(self.claims.get(at), Some(Claim::Free | Claim::Link))
    }

    /// Personal, and not a stand-in: a stand-in must not make its neighbours look more personal than they did.
    fn is_found(&self, at: usize) -> bool {
        self.claims.get(at) == Some(&Claim::Personal)
    }

    fn is_personal(&self, at: usize) -> bool {
        matches!(self.claims.get(at), Some(Claim::Personal | Claim::Replaced))
    }

    fn claim(&mut self, tokens: Range<usize>, claim: Claim) {
        for slot in self.claims[tokens].iter_mut().filter(|slot| matches!(slot, Claim::Free | Claim::Link)) {
            *slot = claim;
        }
    }

    fn report(&mut self, tokens: Range<usize>, kind: Kind, rule: &'static str) -> bool {
        !tokens.is_empty() && self.report_bytes(self.text.bytes(&tokens), kind, rule.into())
    }

    /// Records a finding, unless an earlier detector took part of it or all of it is allowed.
    fn report_bytes(&mut self, bytes: Range<usize>, kind: Kind, rule: RuleName) -> bool {
        let tokens = self.text.tokens_in(&bytes);
        let claims = &mut self.claims[tokens];
        if claims.iter().all(|claim| *claim == Claim::Allowed) {
            return false;
        }
        if claims.iter().any(|claim| matches!(claim, Claim::Personal | Claim::Replaced)) {
            return false;
        }
        claims.fill(Claim::Personal);
        self.findings.push(Finding { bytes, kind, rule });
        true
    }
}
