//! User names: after a label, or made of a person's names as in `ann_lee_3668`.

use std::ops::Range;

use crate::Kind;
use crate::detect::Scan;
use crate::document::Setting;
use crate::lexicon::{Cue, Use};
use crate::text::Shape;

const JOINS: [&str; 5] = ["", "_", ".", "-", "__"];
const MOST_PARTS: usize = 12;

pub(super) fn find(scan: &mut Scan) {
    let text = scan.text;
    let mut first = 0;
    while first < text.len() {
        let end = text.joined_end(first, &JOINS);
        let may_be_account = end - first > 1 || !text.tokens[first].word.is(Use::ENGLISH);
        if may_be_account
            && end - first <= MOST_PARTS
            && !text.shape(first).is_unspaced()
            && (first..end).all(|at| scan.is_open(at))
        {
            if is_labelled_account(scan, first..end) {
                scan.report(first..end, Kind::Username, "label");
            } else if let Some(names) = names_in(scan, first..end) {
                scan.report(names, Kind::Username, "name in an identifier");
            }
        }
        first = end;
    }
}

fn is_labelled_account(scan: &Scan, tokens: Range<usize>) -> bool {
    let text = scan.text;
    let first = tokens.start;
    if first > 0 && !text.has(first - 1, Cue::USERNAME | Cue::ACCOUNT_ID | Cue::FILLER)
        || text.has(first, Cue::LABELS | Cue::FILLER) && tokens.len() <= 2
    {
        return false;
    }
    let label = scan.label_before(first);
    let is_compound = tokens.clone().skip(1).any(|at| text.gap(at) != "-")
        && tokens.clone().any(|at| text.folded(at).len() > 1);
    let is_stated = text.gap(first).contains([':', '=', '"', '\''])
        || text.has(first.wrapping_sub(1), Cue::FILLER)
            && !text.has(first - 1, Cue::LOCATIVE | Cue::DETERMINER);
    let is_odd_word = !scan.is_plain_word(first)
        && !text.tokens[first].word.is(Use::PROPER)
        && text.shape(first) != Shape::Digits;
    let is_long_enough = text.folded_all(&tokens).len() >= 4;
    if label.within(Cue::USERNAME, 0) && !label.cue.contains(Cue::THING) && is_long_enough {
        let is_number = tokens.len() == 1
            && text.is_digits(first)
            && text.folded(first).len() >= 5
            && !label.cue.contains(Cue::WEAK);
        let is_invented = text.tokens[first].word.is(Use::UNLISTED)
            && (is_stated || !label.cue.contains(Cue::WEAK) && text.languages.is_english());
        let is_paired = text.has(tokens.end, Cue::PASSWORD)
            && !label.cue.contains(Cue::WEAK)
            && !text.tokens[first].word.is(Use::FREQUENT)
            && !text.starts_clause(first);
        let is_given =
            is_paired || is_odd_word && (is_invented || is_stated && text.starts_clause(tokens.end));
        if is_compound && !text.is_digits(first) || is_number || is_given {
            return true;
        }
    }
    let is_field = scan.place.setting == Setting::Field
        && text.len() == tokens.len()
        && text.shape(first) == Shape::Lower;
    label.within(Cue::ACCOUNT_ID, 0)
        && (is_compound || is_field)
        && is_long_enough
        && is_made_of_names(scan, tokens)
}

/// Whether an account's id says who it is, unlike `cus_8Hq2` or `customer-42`.
pub fn is_made_of_names(scan: &Scan, tokens: Range<usize>) -> bool {
    let text = scan.text;
    tokens.into_iter().take(MOST_PARTS).any(|at| {
        let token = &text.tokens[at];
        let is_invented =
            token.word.is(Use::UNLISTED) && text.folded(at).len() >= 5 && text.name_odds(at) > -5.0;
        let is_name = token.word.is_listed_name() && text.name_odds(at) > -1.0 && text.folded(at).len() >= 3;
        token.shape.is_word() && !token.is_noise && (is_invented || is_name)
    })
}

/// A given and a family name side by side in an identifier, with the digits that follow them.
fn names_in(scan: &Scan, tokens: Range<usize>) -> Option<Range<usize>> {
    let text = scan.text;
    let is = |at: usize, role: Use| {
        text.tokens[at].word.is(role) && !text.tokens[at].is_noise && text.folded(at).len() > 1
    };
    let first = (tokens.start..tokens.end - 1).find(|&at| {
        let is_pair =
            is(at, Use::GIVEN) && is(at + 1, Use::FAMILY) || is(at, Use::FAMILY) && is(at + 1, Use::GIVEN);
        let has_digits = at + 2 < tokens.end && text.is_digits(at + 2);
        // Anne-Marie and AnnLee are left to the tagger.
        let is_identifier = matches!(text.gap(at + 1), "_" | ".") || has_digits || !scan.is_free(at);
        is_pair && is_identifier && {
            let odds = [at, at + 1].map(|at| text.name_odds(at));
            odds[0].min(odds[1]) > -6.0
                && odds[0] + odds[1] + if has_digits { 3.0 } else { 0.0 } > scan.name_threshold()
        }
    })?;
    let is_more = |at: usize| text.is_digits(at) || is(at, Use::FAMILY) && text.name_odds(at) > 0.0;
    let end =
        (first + 2..tokens.end).find(|&at| !is_more(at) || text.is_digits(at - 1)).unwrap_or(tokens.end);
    Some(first..end)
}
