//! Values that are personal because of their JSON key or of the user's own rules.

use super::{Claim, Scan};
use crate::Kind;
use crate::document::Setting;
use crate::lexicon::Cue;
use crate::rules::Rules;

const LONGEST_NAME: usize = 12;
const LONGEST_ADDRESS: usize = 80;

pub(super) fn find_by_users_rules(scan: &mut Scan, rules: &Rules) {
    let text = scan.text;
    for tokens in rules.allowed_in(text) {
        scan.claim(tokens, Claim::Allowed);
    }
    if let Some(kind) = scan.place.users_kind {
        scan.report(0..text.len(), kind, "key rule");
    }
    for pattern in &rules.patterns {
        for bytes in pattern.matches(&text.source) {
            let tokens = text.tokens_in(&bytes);
            if !tokens.is_empty() {
                scan.report_bytes(text.bytes(&tokens), pattern.kind, pattern.name.clone().into());
            }
        }
    }
    for tokens in rules.denied_in(text) {
        scan.report(tokens, Kind::Other, "deny list");
    }
}

/// Numbers, dates and tokens are left to their own detectors, which read the key as a label.
pub(super) fn find_by_key(scan: &mut Scan) {
    let (text, label) = (scan.text, scan.place.label);
    let all = 0..text.len();
    let is_field = matches!(scan.place.setting, Setting::Field | Setting::Grouping);
    if !is_field || label.is_empty() || is_placeholder(scan) || !all.clone().all(|at| scan.is_free(at)) {
        return;
    }
    let has_digits = all.clone().any(|at| text.is_digits(at));
    let is_certain = |cue: Cue| label.intersects(cue) && !label.contains(Cue::WEAK);
    if is_certain(Cue::PASSWORD) {
        scan.report_bytes(0..text.source.len(), Kind::Secret, "key".into());
    } else if label.contains(Cue::PERSON_NAME) && text.len() <= LONGEST_NAME {
        let first = all.clone().find(|&at| !text.has(at, Cue::TITLE)).unwrap_or(0);
        scan.report(first..text.len(), Kind::Name, "key");
    } else if is_certain(Cue::ID)
        && has_digits
        && text.len() <= LONGEST_NAME
        && (5..=24).contains(&text.source.len())
    {
        scan.report(all, Kind::IdNumber, "key");
    } else if label.contains(Cue::USERNAME) && !text.source.contains(' ') && text.len() <= LONGEST_NAME {
        scan.report(all, Kind::Username, "key");
    } else if scan.place.setting == Setting::Field && text.len() <= LONGEST_ADDRESS {
        let is_street =
            label.contains(Cue::ADDRESS) && (text.len() > 1 || has_digits || label.contains(Cue::WEAK));
        let is_noise = text.tokens.iter().any(|token| token.is_noise) && text.source.len() > 12;
        let is_part = (label.contains(Cue::POSTCODE) && has_digits) || label.contains(Cue::CITY);
        if (is_street && !is_noise) || is_part {
            scan.report(all, Kind::Address, "key");
        }
    }
}

/// What a template, a schema or an empty form has in place of a value.
fn is_placeholder(scan: &Scan) -> bool {
    let text = scan.text;
    let source = text.source.trim();
    let is_template = [("<", ">"), ("{", "}"), ("${", "}"), ("[", "]")]
        .iter()
        .any(|(open, close)| source.starts_with(open) && source.ends_with(close));
    // Long, Short and Na are family names too.
    let is_name = scan.place.label.contains(Cue::PERSON_NAME) && text.len() == 1 && text.name_odds(0) > -7.0;
    let is_state =
        (0..text.len()).all(|at| text.has(at, Cue::STATE)) || text.has(0, Cue::STATE) && text.len() == 2;
    is_template || source == "0" || (is_state && !is_name && !text.is_digits(1))
}
