//! Emails, handles, the personal parts of URLs, and IP and MAC addresses.

use std::net::{Ipv4Addr, Ipv6Addr};
use std::ops::Range;

use memchr::{memchr_iter, memmem};

use super::{Claim, Scan};
use crate::Kind;
use crate::document::Setting;
use crate::lexicon::{Cue, Use};
use crate::text::{Shape, Text};

/// Sites whose first path segment is an account.
const PROFILE_SITES: [&str; 14] = [
    "facebook.com",
    "fb.com",
    "instagram.com",
    "twitter.com",
    "x.com",
    "t.me",
    "wa.me",
    "paypal.me",
    "github.com",
    "gitlab.com",
    "vk.com",
    "weibo.com",
    "calendly.com",
    "blog.naver.com",
];
/// Path segments that an account follows.
const PROFILE_FOLDERS: [&str; 10] =
    ["in", "u", "user", "users", "profile", "profiles", "people", "member", "members", "home"];
const SECRET_LINKS: [&str; 12] = [
    "reset",
    "verify",
    "confirm",
    "activate",
    "invite",
    "magic",
    "login",
    "auth",
    "token",
    "unsubscribe",
    "hooks",
    "webhooks",
];
const MAIL_HOSTS: [&str; 8] = ["gmail", "yahoo", "hotmail", "outlook", "icloud", "aol", "protonmail", "qq"];
const MOST_PARTS: usize = 24;

pub(super) fn find(scan: &mut Scan) {
    let text = scan.text;
    let links = links(text);
    for link in &links {
        find_credentials(scan, link.clone());
    }
    for sign in memchr_iter(b'@', text.source.as_bytes()) {
        let at = text.tokens_in(&(sign..sign + 1)).start;
        if text.start(at) - sign <= 2 && !find_email(scan, at) {
            find_handle(scan, at);
        }
    }
    for at in 1..text.len() {
        if matches!(text.folded(at), "at" | "arroba") {
            find_spelled_email(scan, at);
        } else if text.gap(at + 1).len() == 1 && text.gap(at).ends_with(['/', '\\']) {
            find_account_in_path(scan, at);
        }
    }
    for link in links {
        let tokens = text.tokens_in(&link);
        let address = text.source[link].rsplit("//").next().unwrap_or_default().trim_start_matches("www.");
        let is_profile = address.split_once('/').is_some_and(|(host, _)| PROFILE_SITES.contains(&host));
        if let Some(account) = tokens.clone().skip(1).find(|&at| text.gap(at) == "/").filter(|_| is_profile) {
            scan.report(
                account..text.joined_end(account, &["", "_", "-", "."]),
                Kind::Username,
                "profile link",
            );
        }
        find_secret_in_path(scan, tokens.clone());
        scan.claim(tokens, Claim::Link);
    }
}

/// The random segment of a webhook or of a link that signs someone in.
fn find_secret_in_path(scan: &mut Scan, link: Range<usize>) {
    let text = scan.text;
    let Some(purpose) = link.clone().find(|&at| SECRET_LINKS.contains(&text.folded(at))) else { return };
    for first in (purpose + 1..link.end).filter(|&at| text.gap(at) == "/") {
        let segment = first..text.joined_end(first, &["", "-", "_"]);
        if text.folded_all(&segment).len() >= 16 && segment.clone().any(|at| text.tokens[at].is_noise) {
            scan.report(segment, Kind::Secret, "secret link");
        }
    }
}

/// The bytes of each URL.
fn links(text: &Text) -> Vec<Range<usize>> {
    let source = text.source.as_str();
    let ends = |c: char| c.is_whitespace() || "\"<>`。、".contains(c);
    let mut links: Vec<Range<usize>> = Vec::new();
    for slash in memchr_iter(b'/', source.as_bytes()) {
        if links.last().is_some_and(|link| slash < link.end) {
            continue;
        }
        let Some(before) = text.tokens_in(&(slash..slash + 1)).start.checked_sub(1) else { continue };
        let has_scheme = text.end(before) + 1 == slash && source[slash - 1..].starts_with("://");
        let is_host = text.end(before) == slash
            && text.gap(before) == "."
            && matches!(text.folded(before), "com" | "org" | "net" | "me" | "io" | "co" | "uk" | "de" | "cn");
        if has_scheme || is_host {
            let first =
                (1..=before).rev().take(MOST_PARTS).find(|&at| !text.is_joined_by(at, &["", ".", "-", "+"]));
            let start = text.start(first.unwrap_or(before.saturating_sub(MOST_PARTS)));
            let mut length = source[slash..].find(ends).unwrap_or(source.len() - slash);
            // Chinese and Korean run on from a URL without a space, but its query may hold them too.
            let tail = &source[slash..slash + length];
            let runs_on = |(at, c): &(usize, char)| !c.is_ascii() && !tail[..*at].ends_with(['=', '/']);
            if let Some((at, _)) = tail.char_indices().find(|(_, c)| !c.is_ascii()).filter(runs_on) {
                length = at;
            }
            links.push(start..slash + length);
        }
    }
    links
}

/// The user and password of `scheme://user:password@host`.
fn find_credentials(scan: &mut Scan, link: Range<usize>) {
    let url = &scan.text.source[link.clone()];
    let Some(start) = memmem::find(url.as_bytes(), b"://").map(|at| at + 3) else { return };
    let Some((user, rest)) = url[start..].split_once(':').filter(|(user, _)| !user.contains(['/', '?']))
    else {
        return;
    };
    let authority =
        &rest[..rest.find('@').map_or(0, |sign| sign + rest[sign..].find('/').unwrap_or(rest.len() - sign))];
    let is_port = rest.split(['/', '?']).next().is_some_and(|port| port.parse::<u16>().is_ok());
    if let Some(length) = authority.rfind('@').filter(|_| !is_port) {
        let password = link.start + start + user.len() + 1;
        scan.report_bytes(password..password + length, Kind::Secret, "connection string".into());
    }
}

/// `domain` is the token after the at sign.
fn find_email(scan: &mut Scan, domain: usize) -> bool {
    let text = scan.text;
    if !text.is_joined_by(domain, &["@", " @ ", " @", "@ ", "_@", "-@", ".@"]) {
        return false;
    }
    let mut end = (domain + 1..=text.len())
        .take(MOST_PARTS)
        .find(|&at| !text.is_joined_by(at, &["", ".", "-"]))
        .unwrap_or(domain + 1);
    // Stop at the last label that can be a top-level domain, not at the next sentence of "a@b.com.Thanks".
    let is_top_level = |at: usize| {
        text.gap(at) == "."
            && text.shape(at).is_word()
            && text.folded(at).len() >= 2
            && (text.shape(at) != Shape::Title || !(domain + 1..at).any(|earlier| text.gap(earlier) == "."))
    };
    match (domain + 1..end).rfind(|&at| is_top_level(at)) {
        Some(last) if !matches!(text.folded(last), "png" | "jpg" | "jpeg" | "gif" | "svg" | "webp") => {
            end = last + 1
        }
        None if text.gap(domain) == "@" && MAIL_HOSTS.contains(&text.folded(domain)) => end = domain + 1,
        _ => return false,
    }
    let first = local_part(text, domain - 1);
    // "follow @shop.name" is a handle.
    if text.gap(domain).contains(' ')
        && text.gap(domain) != " @ "
        && first + 1 == domain
        && scan.is_plain_word(first)
    {
        return false;
    }
    scan.report(first..end, Kind::Email, "email");
    true
}

fn local_part(text: &Text, last: usize) -> usize {
    let joins = ["", ".", "_", "-", "+", "'", "__", "._", "_.", "%"];
    (0..=last).rev().take(MOST_PARTS).find(|&at| !text.is_joined_by(at, &joins)).unwrap_or(last)
}

/// "ann dot lee at example dot com" and "ann[at]example.com".
fn find_spelled_email(scan: &mut Scan, sign: usize) {
    let text = scan.text;
    let is_dot = |at: usize| matches!(text.folded(at), "dot" | "punto" | "point" | "punkt" | "ponto");
    let is_bracketed =
        text.gap(sign).contains(['[', '(', '{']) && text.gap(sign + 1).contains([']', ')', '}']);
    let (mut end, mut is_spelled) = (sign + 2, false);
    while end < text.len() && end - sign < MOST_PARTS {
        if is_dot(end) && end + 1 < text.len() {
            (end, is_spelled) = (end + 2, true);
        } else if text.is_joined_by(end, &["", ".", "-"]) {
            end += 1;
        } else {
            break;
        }
    }
    let has_dot = end <= text.len() && (is_spelled || (sign + 2..end).any(|at| text.gap(at) == "."));
    let is_mail_host = MAIL_HOSTS.contains(&text.folded(sign + 1));
    if has_dot
        && text.folded(end - 1).len() <= 4
        && (is_bracketed || is_mail_host || is_spelled && !scan.is_plain_word(sign - 1))
    {
        let mut first = local_part(text, sign - 1);
        while first >= 2
            && sign - first < MOST_PARTS
            && (is_dot(first - 1) || text.folded(first - 1) == "underscore")
        {
            first = local_part(text, first - 2);
        }
        scan.report(first..end, Kind::Email, "spelled-out email");
    }
}

fn find_handle(scan: &mut Scan, at: usize) {
    let text = scan.text;
    let gap = text.gap(at);
    if !gap.ends_with('@')
        || gap.ends_with("]@")
        || !text.is(at, Shape::is_word)
        || text.is_joined_by(at, &["@"])
    {
        return;
    }
    let end = (at + 1..=text.len())
        .take(MOST_PARTS)
        .find(|&next| !text.is_joined_by(next, &["", "_", "."]))
        .unwrap_or(at + 1);
    // Decorators, packages and JSON-LD keys: `@property`, `@scope/name`, `@type`.
    let is_word = end == at + 1 && text.tokens[at].word.is(Use::WORD) && text.name_odds(at) < -3.0;
    let is_code = text.gap(end).starts_with(['(', '/', '@']) && !gap.ends_with("/@");
    let is_data = matches!(scan.place.setting, Setting::Key | Setting::Symbol | Setting::Schema);
    if !is_word && !is_code && !is_data && text.folded_all(&(at..end)).len() >= 3 {
        scan.report(at..end, Kind::Username, "handle");
    }
}

/// `/users/annlee`, `/in/ann-lee-85` and `C:\Users\ann`.
fn find_account_in_path(scan: &mut Scan, folder: usize) {
    let text = scan.text;
    let account = folder + 1;
    if PROFILE_FOLDERS.contains(&text.folded(folder)) && text.is_joined_by(account, &["/", "\\"]) {
        let end = text.joined_end(account, &["", "_", "-", "."]);
        if super::names::is_made_of_names(scan, account..end) {
            scan.report(account..end, Kind::Username, "profile link");
        }
    }
}

pub(super) fn find_machine_addresses(scan: &mut Scan) {
    let text = scan.text;
    let source = text.source.as_str();
    let is_part = |byte: &u8| byte.is_ascii_hexdigit() || b".:-".contains(byte);
    let mut start = 0;
    while start < source.len() {
        let length = source.as_bytes()[start..].iter().take_while(|byte| is_part(byte)).count();
        if length >= 7 {
            find_machine_address(scan, start..start + length);
        }
        start += length + 1;
    }
}

fn find_machine_address(scan: &mut Scan, run: Range<usize>) {
    let text = scan.text;
    let mut tokens = text.tokens_in(&run);
    // The run may begin or end inside a word, as in `source:10.0.0.1`.
    while !tokens.is_empty() && (text.start(tokens.start) < run.start || text.is_glued(tokens.start)) {
        tokens.start += 1;
    }
    while !tokens.is_empty() && (text.end(tokens.end - 1) > run.end || text.is_glued(tokens.end)) {
        tokens.end -= 1;
    }
    if tokens.len() < 3 {
        return;
    }
    let written = text.written_all(&tokens);
    let groups = || written.split([':', '-']).map(str::len);
    if groups().eq([8, 4, 4, 4, 12]) {
        scan.claim(tokens, Claim::Kept);
    } else if groups().eq([2; 6])
        && (written.contains(':') || written.contains(char::is_alphabetic))
        && !written.contains('.')
    {
        scan.report(tokens, Kind::IpAddress, "MAC address");
    } else if written.parse::<Ipv6Addr>().is_ok() && groups().count() >= 3 {
        scan.report(tokens, Kind::IpAddress, "IP address");
    } else {
        let mut first = tokens.start;
        while first < tokens.end {
            let end = text.joined_end(first, &["."]).min(tokens.end);
            if let Ok(address) = text.written_all(&(first..end)).parse::<Ipv4Addr>() {
                let is_nobodys = address.is_loopback() || matches!(address.octets()[0], 0 | 255);
                let is_version = scan.label_before(first).within(Cue::THING, 0)
                    && (1..=2).any(|back| {
                        matches!(text.folded(first.wrapping_sub(back)), "version" | "build" | "release")
                    });
                if is_nobodys || is_version || !scan.report(first..end, Kind::IpAddress, "IP address") {
                    scan.claim(first..end, Claim::Kept);
                }
            }
            first = end;
        }
    }
}
