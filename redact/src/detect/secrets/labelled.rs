//! Passwords, tokens and one-time codes, which only the words around them give away.

use std::ops::Range;

use super::SHORTEST_KEY;
use crate::Kind;
use crate::detect::{Claim, Scan};
use crate::document::Setting;
use crate::lexicon::{Cue, Use};
use crate::text::Shape;

const LONGEST_PASSWORD: usize = 256;

pub(in crate::detect) fn find_by_label(scan: &mut Scan) {
    let text = scan.text;
    if scan.place.setting == Setting::Schema {
        return;
    }
    if scan.place.label.intersects(Cue::SECRETS | Cue::ANY_CODE) && !scan.place.label.contains(Cue::THING) {
        let is_field = scan.place.setting == Setting::Field;
        find_value(scan, 0, if is_field { scan.place.label - Cue::ANY_CODE } else { scan.place.label });
    }
    for at in 0..text.len() {
        if text.has(at, Cue::SECRETS | Cue::ANY_CODE) && scan.is_open(at) && text.phrase(at).end == at + 1 {
            let cue = scan.meaning_of_label(at);
            let is_inside_word = text.is_glued(at + 1) || text.is_joined_by(at + 1, &["_", "/", ".", "-"]);
            if !is_inside_word
                && cue != Cue::THING
                && !find_value(scan, at + 1, cue)
                && !cue.contains(Cue::WEAK)
            {
                find_value_before(scan, text.phrase(at).start, cue);
            }
        } else if matches!(text.folded(at), "u" | "user")
            && text.gap(at).ends_with('-')
            && text.gap(at + 1) == " "
            && at + 1 < text.len()
        {
            // curl -u name:password
            let password = (at + 2..text.len())
                .take(8)
                .find(|&next| !text.is_joined_by(next, &["", "_", "-", ".", "@"]));
            if let Some(password) = password.filter(|&password| text.gap(password) == ":") {
                scan.report_bytes(value_at(scan, password), Kind::Secret, "connection string".into());
            }
        }
    }
}

/// Looks for the value of a label that ends before token `from`, a few words on at most.
fn find_value(scan: &mut Scan, from: usize, cue: Cue) -> bool {
    let text = scan.text;
    let is_scheme = cue.contains(Cue::TOKEN) && text.folded(from) == "basic";
    if is_scheme {
        scan.claim(from..from + 1, Claim::Kept);
    }
    let direct = scan.past_fillers(from + usize::from(is_scheme));
    let reach = if cue.contains(Cue::WEAK) {
        1
    } else if cue.intersects(Cue::SECRETS) {
        16
    } else {
        10
    };
    let (mut at, mut distance) = (direct, 0);
    while at < text.len() && distance < reach {
        let gap = text.gap(at);
        let is_cut_off = at > 0 && text.starts_sentence(at) && !gap.contains([':', '=']) && at > direct;
        if is_cut_off || scan.is_personal(at) && !text.gap(at + 1).contains([' ', '@', '.']) {
            return false;
        }
        if text.shape(at).is_unspaced() || !scan.is_open(at) {
            if text.has(at, Cue::THING) || scan.claims[at] == Claim::Replaced && text.written(at) == "SECRET"
            {
                return false;
            }
            (at, distance) = (at + 1, distance + 1);
            continue;
        }
        let bytes = value_at(scan, at);
        let tokens = text.tokens_in(&bytes);
        let is_announced =
            gap.contains([':', '=']) || text.has(at.wrapping_sub(1), Cue::FILLER) || at == direct;
        let found = if cue.intersects(Cue::PIN | Cue::ANY_CODE) {
            code_at(scan, at, cue)
                .filter(|_| is_announced || cue.contains(Cue::PIN))
                .map(|code| text.bytes(&code))
        } else {
            let is_secret = match cue.contains(Cue::TOKEN) {
                true => is_token(&text.source[bytes.clone()], cue, at == direct),
                false => is_password(scan, &bytes, cue, from, at == direct, is_announced),
            };
            is_secret.then_some(bytes)
        };
        if let Some(mut bytes) = found {
            // Only the start of a very long value was looked at.
            if bytes.len() + 4 >= LONGEST_PASSWORD {
                let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/_-.".contains(byte);
                bytes.end += text.source[bytes.end..].bytes().take_while(is_part).count();
            }
            return scan.report_bytes(bytes, Kind::Secret, "label".into());
        }
        if text.has(at, Cue::THING | Cue::PHONE | Cue::CARD | Cue::USERNAME | Cue::SECRETS) {
            return false;
        }
        (at, distance) = (tokens.end.max(at + 1), distance + 2);
    }
    false
}

/// The quoted string or the run without spaces that starts at token `at`.
fn value_at(scan: &Scan, at: usize) -> Range<usize> {
    let text = scan.text;
    let gap = text.gap(at);
    let symbols = gap.bytes().rev().take(8).take_while(|byte| b"!@#$%^&*_~+".contains(byte)).count();
    let is_emphasis = gap.ends_with("**") || scan.claims[at] == Claim::Link;
    let start = text.start(at) - if is_emphasis { 0 } else { symbols };
    let rest = &text.source[start..text.source.floor_char_boundary(start + LONGEST_PASSWORD)];
    let quote = text.source[..start].chars().next_back().filter(|c| matches!(c, '"' | '\'' | '`'));
    if let Some(length) = quote.and_then(|quote| rest.find([quote, '\n'])).filter(|&length| length <= 80) {
        return start..start + length;
    }
    let in_query = gap.ends_with('=');
    let ends = |c: char| {
        c.is_whitespace()
            || matches!(c, '"' | '`' | '<' | '。' | '、')
            || (in_query && matches!(c, '&' | ';'))
            || Shape::of(c).is_some_and(Shape::is_unspaced)
    };
    let run = rest.split(ends).next().unwrap_or_default();
    let run = run.trim_end_matches(['.', ',', ';', ':', '?', ')', ']', '}', '\'']);
    start..start + if is_emphasis { run.trim_end_matches('*') } else { run }.len()
}

fn is_token(value: &str, cue: Cue, is_direct: bool) -> bool {
    let has = |test: fn(&u8) -> bool| value.as_bytes().iter().skip(1).any(test);
    let is_generated =
        has(u8::is_ascii_digit) || (has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase));
    let shortest = if is_direct && !cue.contains(Cue::WEAK) { 8 } else { SHORTEST_KEY };
    let is_opaque =
        is_generated || (is_direct && value.len() >= 20 && value.bytes().all(|b| b.is_ascii_alphabetic()));
    value.len() >= shortest && is_opaque && !value.contains("://") && !value.starts_with(['$', '/'])
}

fn is_password(
    scan: &Scan,
    bytes: &Range<usize>,
    cue: Cue,
    from: usize,
    is_direct: bool,
    is_announced: bool,
) -> bool {
    let text = scan.text;
    let (value, tokens) = (&text.source[bytes.clone()], text.tokens_in(bytes));
    if value.chars().count() < 4
        || tokens.is_empty()
        || value.contains("://")
        || !tokens.clone().all(|at| scan.is_open(at))
    {
        return false;
    }
    let gap = text.gap(tokens.start);
    let digits = tokens.clone().filter(|&at| text.is_digits(at)).count();
    let has_symbol =
        value.trim_end_matches('!').contains(['!', '@', '#', '$', '%', '^', '&', '*', '_', '+', '~']);
    let is_assigned = is_direct && gap.contains([':', '=']) && !gap.contains('\n');
    if digits == tokens.len() {
        let is_number = tokens.len() == 1 && !scan.is_quantity(tokens.start, tokens.end);
        return is_number
            && (is_direct || is_announced && value.len() >= 6)
            && (is_assigned || !cue.contains(Cue::WEAK));
    }
    if digits > 0 || has_symbol || (tokens.len() > 1 && tokens.clone().skip(1).all(|at| text.is_glued(at))) {
        // "24-hour", "2FA" and "iPhone" come up in talk about passwords.
        let is_word = tokens.clone().any(|at| text.has(at, Cue::MEASURE | Cue::LABELS)) && !is_direct;
        return !is_word && (is_announced && digits > 0 || is_direct || digits > 0 && value.len() >= 8);
    }
    let is_quoted = gap.ends_with(['"', '\'', '`']) && text.gap(tokens.end).starts_with(['"', '\'', '`']);
    let is_stated = tokens.start > from
        && !matches!(text.folded(tokens.start - 1), "to" | "on" | "at" | "of" | "the" | "my");
    let word = text.tokens[tokens.start].word;
    let is_description = word.is(Use::ENGLISH | Use::FREQUENT)
        || (word.is(Use::WORD)
            && (!text.languages.is_english()
                || ["ed", "ing", "ly", "ble"].iter().any(|end| value.ends_with(end))));
    let is_last = text.starts_clause(tokens.end) || text.has(tokens.end, Cue::AND);
    is_direct
        && !(tokens.len() <= 2 && text.has(tokens.start, Cue::STATE | Cue::LABELS))
        && if cue.contains(Cue::WEAK) {
            is_assigned && (gap == "=" || is_last && !is_description)
        } else {
            (is_quoted && (is_stated || is_assigned))
                || (is_assigned && is_last && !word.is(Use::FREQUENT))
                || ((is_stated || from == 0) && is_last && (!is_description || tokens.len() > 2))
        }
}

/// A one-time code or PIN that starts at token `at`.
fn code_at(scan: &Scan, at: usize, cue: Cue) -> Option<Range<usize>> {
    let text = scan.text;
    let mut end = text.joined_end(at, &["", "-"]);
    let first = text.folded(at).len();
    while text.is_digits(at)
        && first <= 4
        && end - at < 8
        && text.is_digits(end)
        && text.gap(end) == " "
        && text.folded(end).len() == first
    {
        end += 1;
    }
    let code = text.folded_all(&(at..end));
    let digits = code.bytes().filter(u8::is_ascii_digit).count();
    let is_code = match cue.contains(Cue::PIN) {
        true => (3..=12).contains(&code.len()) && (digits == code.len() || digits > 0 && code.len() >= 5),
        false => {
            digits == code.len()
                && matches!(digits, 4 | 6)
                && !scan.is_wary
                && !(digits == 4 && code.starts_with("20"))
        }
    };
    let is_time = text.gap(end) == ":" || text.gap(end) == "/";
    (is_code && !is_time && !scan.is_quantity(at, end) && !text.has(end - 1, Cue::MEASURE)).then_some(at..end)
}

/// "482913 is your verification code" and "I tried Summer26! as my password".
fn find_value_before(scan: &mut Scan, label: usize, cue: Cue) {
    let text = scan.text;
    let Some(digits) = (label.saturating_sub(6)..label).rfind(|&at| text.is_digits(at)) else { return };
    let first = (digits.saturating_sub(8)..=digits)
        .rfind(|&at| at == 0 || text.gap(at).contains(' '))
        .unwrap_or(digits);
    let bytes = value_at(scan, first);
    let value = text.tokens_in(&bytes);
    let is_stated =
        text.has(value.end, Cue::FILLER) && (value.end + 1..=label).all(|next| !text.starts_clause(next));
    let is_secret = match cue.contains(Cue::PASSWORD) {
        true => value.len() > 1 && bytes.len() >= 6 && is_password(scan, &bytes, cue, 0, false, true),
        false => cue.contains(Cue::PIN) && value.len() == 1 && (4..=8).contains(&bytes.len()),
    };
    if is_stated && is_secret && value.end <= label && !text.has(first.wrapping_sub(1), Cue::LABELS) {
        scan.report_bytes(bytes, Kind::Secret, "label".into());
    }
}
