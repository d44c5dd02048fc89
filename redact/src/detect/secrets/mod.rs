//! Keys, tokens and embedded files that show what they are by their shape.

mod labelled;

use std::ops::Range;

pub(super) use labelled::find_by_label;
use memchr::memmem;

use super::{Claim, Scan};
use crate::Kind;
use crate::document::Setting;
use crate::lexicon::Cue;
use crate::text::Shape;

const KEY_PREFIXES: [&str; 44] = [
    "sk-",
    "sk_live_",
    "sk_test_",
    "rk_live_",
    "rk_test_",
    "pk_live_",
    "whsec_",
    "ghp_",
    "gho_",
    "ghu_",
    "ghs_",
    "ghr_",
    "github_pat_",
    "glpat-",
    "xoxb-",
    "xoxp-",
    "xoxa-",
    "xoxs-",
    "xapp-",
    "AKIA",
    "ASIA",
    "AIza",
    "ya29.",
    "GOCSPX-",
    "hf_",
    "npm_",
    "pypi-",
    "SG.",
    "shpat_",
    "shpss_",
    "sq0atp-",
    "sq0csp-",
    "dop_v1_",
    "gsk_",
    "xai-",
    "pplx-",
    "r8_",
    "lin_api_",
    "ntn_",
    "secret_",
    "dckr_pat_",
    "ATATT",
    "LTAI",
    "hvs.",
];
/// How PNG, JPEG, GIF, PDF, ZIP, RIFF, MP3 and Ogg files begin in base64.
const FILE_PREFIXES: [&str; 8] =
    ["iVBORw0K", "/9j/", "R0lGOD", "JVBERi0", "UEsDB", "UklGR", "SUQz", "T2dnUw"];
const SHORTEST_KEY: usize = 16;
const SHORTEST_FILE: usize = 120;

pub(super) fn keep_markers(scan: &mut Scan) {
    let text = scan.text;
    for at in (0..text.len()).filter(|&at| text.shape(at) == Shape::Upper) {
        let is_bracketed = || text.gap(at).ends_with('[') && text.gap(at + 1).starts_with(']');
        if matches!(text.written(at), "SECRET" | "FILE") && is_bracketed() {
            scan.claim(at..at + 1, Claim::Replaced);
        }
    }
}

pub(super) fn find_by_shape(scan: &mut Scan) {
    let source = scan.text.source.as_str();
    if source.len() < SHORTEST_KEY {
        return;
    }
    find_private_keys(scan);
    let is_key_byte = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/_-.".contains(byte);
    let mut start = 0;
    while start < source.len() {
        let mut end = start + source.as_bytes()[start..].iter().take_while(|byte| is_key_byte(byte)).count();
        let is_inline = start >= 8 && &source.as_bytes()[start - 8..start] == b";base64,";
        if end - start >= SHORTEST_KEY || (is_inline && end > start) {
            if let Some(file_end) = file_end(source, start..end, is_inline) {
                end = file_end;
                scan.report_bytes(start..end, Kind::File, "base64".into());
            } else {
                find_key(scan, start..start + source[start..end].trim_end_matches(['.', '-']).len());
            }
        }
        start = end + 1;
    }
}

fn find_private_keys(scan: &mut Scan) {
    let source = scan.text.source.as_str();
    let mut searched = 0;
    for start in memmem::find_iter(source.as_bytes(), "-----BEGIN ") {
        let heading = &source.as_bytes()[start..source.len().min(start + 48)];
        if start < searched || memmem::find(heading, b"PRIVATE KEY").is_none() {
            continue;
        }
        let is_armour = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/=-:,. \r\n\t".contains(byte);
        let rest = &source.as_bytes()[start..];
        let closing =
            rest.windows(9).take_while(|next| is_armour(&next[0])).position(|next| next == b"-----END ");
        let closed = closing
            .and_then(|at| Some(at + 14 + memmem::find(&rest[at + 9..rest.len().min(at + 64)], b"-----")?));
        searched = start + closed.unwrap_or_else(|| rest.iter().take_while(|byte| is_armour(byte)).count());
        scan.report_bytes(start..searched, Kind::Secret, "private key".into());
    }
}

/// Where the base64 that starts with `run` ends, with its further lines and padding, if it is a file.
fn file_end(source: &str, run: Range<usize>, is_inline: bool) -> Option<usize> {
    let first = source[run.clone()].trim_end_matches('.');
    let is_base64 = |line: &str| {
        let separators = line.bytes().filter(|byte| b"/_-".contains(byte)).count();
        let has = |test: fn(&u8) -> bool| line.as_bytes().iter().any(test);
        !line.contains('.')
            && separators * 10 < line.len()
            && has(u8::is_ascii_uppercase)
            && has(u8::is_ascii_lowercase)
    };
    let is_declared = is_inline || FILE_PREFIXES.iter().any(|prefix| first.starts_with(prefix));
    if !is_declared && (first.len() < 60 || !is_base64(first) || has_key_prefix(first)) {
        return None;
    }
    let (mut end, mut line) = (run.start + first.len(), first.len());
    while line >= 60 && line == first.len() {
        let next =
            source[end..].strip_prefix("\r\n").or(source[end..].strip_prefix('\n')).unwrap_or_default();
        line = next.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(byte)).count();
        if line > 0 && !next[line..].starts_with([' ', ',', ':']) {
            end = source.len() - next.len() + line;
        } else {
            break;
        }
    }
    end += source[end..].bytes().take(2).take_while(|&byte| byte == b'=').count();
    (is_declared || end - run.start >= SHORTEST_FILE).then_some(end)
}

fn has_key_prefix(run: &str) -> bool {
    let is_key = |prefix: &&str| {
        let body = run.strip_prefix(prefix).unwrap_or_default();
        let is_generated = body.contains(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase());
        body.len() >= 12 && (is_generated || body.len() >= 20 && !body.contains(['-', '_']))
    };
    KEY_PREFIXES.iter().any(is_key) || (run.starts_with("eyJ") && run.contains('.'))
}

fn find_key(scan: &mut Scan, run: Range<usize>) {
    let text = scan.text;
    let whole = &text.source[run.clone()];
    let segments = whole.match_indices('/').map(|(at, _)| at + 1).take(16);
    if let Some(start) = [0].into_iter().chain(segments).find(|&at| has_key_prefix(&whole[at..])) {
        scan.report_bytes(run.start + start..run.end, Kind::Secret, "key format".into());
        return;
    }
    // Ids look random too, but say what they are with a prefix, a label or a key.
    let tokens = text.tokens_in(&run);
    let has_all =
        [Shape::Digits, Shape::Lower].iter().all(|&shape| tokens.clone().any(|at| text.shape(at) == shape))
            && tokens.clone().any(|at| text.shape(at).is_capitalised());
    let is_random =
        whole.len() >= 32 && has_all && tokens.len() * 7 > whole.len() * 2 && !whole.contains('.');
    if is_random && !scan.is_wary && matches!(scan.place.setting, Setting::Reply | Setting::Prose) {
        let has_prefix = text.is_joined_by(tokens.start + 1, &["_", "-"]);
        if !has_prefix && !whole.starts_with('/') && !scan.label_before(tokens.start).within(Cue::THING, 2) {
            scan.report_bytes(run, Kind::Secret, "random string".into());
        }
    }
}
