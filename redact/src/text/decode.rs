//! Undoes the spellings that hide a value from a reader of plain text, and remembers where each byte came from.

use std::borrow::Cow;
use std::ops::Range;

use unicode_normalization::char::{compose, decompose_compatible};

/// Where each byte of a derived text lies in the text that it was derived from.
#[derive(Debug, Clone)]
pub enum Origin {
    Shifted(usize),
    /// One offset for each byte, and one for the end.
    Mapped(Vec<u32>),
}

impl Origin {
    pub fn of(&self, offset: usize) -> usize {
        match self {
            Self::Shifted(by) => offset + by,
            Self::Mapped(offsets) => offsets[offset] as usize,
        }
    }

    pub fn of_range(&self, range: &Range<usize>) -> Range<usize> {
        self.of(range.start)..self.of(range.end)
    }

    /// The origin of a text that `inner` derives from this text's `part`.
    pub fn then(&self, part: Range<usize>, inner: Self) -> Self {
        match (self, inner) {
            (Self::Shifted(by), Self::Shifted(more)) => Self::Shifted(by + part.start + more),
            (_, Self::Shifted(more)) => {
                Self::Mapped((part.start + more..=part.end).map(|at| self.of(at) as u32).collect())
            }
            (_, Self::Mapped(mut offsets)) => {
                offsets.iter_mut().for_each(|at| *at = self.of(part.start + *at as usize) as u32);
                Self::Mapped(offsets)
            }
        }
    }
}

/// The content of a JSON string literal, with exactly one level of escapes undone.
pub fn unescape(literal: &str) -> (Cow<'_, str>, Origin) {
    if !literal.contains('\\') {
        return (literal.into(), Origin::Shifted(0));
    }
    rewrite(literal, |rest| {
        let (c, length) = escape(rest.strip_prefix('\\')?)?;
        Some((Some(c), length + 1))
    })
}

/// Text as a person would read it: without backslash, percent and HTML escapes or invisible characters,
/// and with ordinary forms of wide letters, digits, spaces and dashes.
pub fn readable(raw: &str) -> (Cow<'_, str>, Origin) {
    let may_hide = |byte: u8| matches!(byte, b'\\' | b'%' | b'&' | 0x1b) || !byte.is_ascii();
    // Not `any`: without an early exit the loop is vectorised.
    if !raw.bytes().fold(false, |found, byte| found | may_hide(byte)) {
        return (raw.into(), Origin::Shifted(0));
    }
    rewrite(raw, |rest| {
        let (c, length) = match rest.as_bytes()[0] {
            b'\\' => escape_at_any_depth(rest)?,
            b'%' => percent_escape(rest)?,
            b'&' => entity(rest)?,
            0x1b => (' ', colour_code(rest)?),
            byte if byte.is_ascii() => return None,
            _ => {
                let (c, length) = composed(rest)?;
                return Some((plain(c), length)).filter(|&changed| changed != (Some(c), c.len_utf8()));
            }
        };
        Some((plain(c), length))
    })
}

/// `step` says what the start of the remaining text stands for and how long it is, or `None` to keep one character.
fn rewrite(raw: &str, step: impl Fn(&str) -> Option<(Option<char>, usize)>) -> (Cow<'_, str>, Origin) {
    let (mut text, mut offsets) = (String::new(), Vec::new());
    let (mut copied, mut at) = (0, 0);
    while let Some(next) = raw[at..].chars().next() {
        let Some((meant, length)) = step(&raw[at..]) else {
            at += next.len_utf8();
            continue;
        };
        text.push_str(&raw[copied..at]);
        offsets.extend(copied as u32..at as u32);
        text.extend(meant);
        offsets.resize(text.len(), at as u32);
        at += length;
        copied = at;
    }
    if copied == 0 {
        return (raw.into(), Origin::Shifted(0));
    }
    text.push_str(&raw[copied..]);
    offsets.extend(copied as u32..=raw.len() as u32);
    (text.into(), Origin::Mapped(offsets))
}

/// What follows a backslash.
fn escape(rest: &str) -> Option<(char, usize)> {
    let c = match rest.as_bytes().first()? {
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        b'b' | b'f' => ' ',
        &literal @ (b'"' | b'\'' | b'/' | b'\\') => literal.into(),
        b'x' => return Some((char::from_u32(hex(rest, 1..3)?)?, 3)),
        b'u' => {
            let unit = hex(rest, 1..5)?;
            let low = hex(rest, 7..11).filter(|_| rest.get(5..7) == Some("\\u"));
            let c = char::decode_utf16([unit as u16, low.unwrap_or(0) as u16]).next()?;
            let c = c.unwrap_or(char::REPLACEMENT_CHARACTER);
            return Some((c, if c.len_utf16() == 2 { 11 } else { 5 }));
        }
        _ => return None,
    };
    Some((c, 1))
}

/// Logs quote JSON that quotes JSON, which doubles the backslashes each time.
fn escape_at_any_depth(rest: &str) -> Option<(char, usize)> {
    let backslashes = rest.bytes().take(16).take_while(|&byte| byte == b'\\').count();
    let after = &rest[backslashes..];
    // In `C:\Users\tom\notes` the backslashes separate folders.
    let is_folder = after.starts_with(['b', 'f'])
        || (after.starts_with(['t', 'r']) && after[1..].starts_with(|c: char| c.is_ascii_lowercase()));
    let (c, length) = escape(after).filter(|_| !is_folder)?;
    Some((c, backslashes + length))
}

fn percent_escape(rest: &str) -> Option<(char, usize)> {
    let byte_at = |at: usize| {
        let twice = rest.get(at..at + 3) == Some("%25") && hex(rest, at + 3..at + 5).is_some();
        let digits = at + if twice { 3 } else { 1 };
        (rest.as_bytes().get(at) == Some(&b'%')).then_some((hex(rest, digits..digits + 2)? as u8, digits + 2))
    };
    let (mut bytes, mut end) = ([0; 4], 0);
    for length in 1..=4 {
        (bytes[length - 1], end) = byte_at(end)?;
        if let Ok(text) = str::from_utf8(&bytes[..length]) {
            return text.chars().next().filter(|&c| c >= ' ' || c == '\n').map(|c| (c, end));
        }
    }
    None
}

fn entity(rest: &str) -> Option<(char, usize)> {
    let end = rest.bytes().take(10).position(|byte| byte == b';')?;
    let c = match &rest[1..end] {
        "amp" => '&',
        "quot" => '"',
        "apos" => '\'',
        "lt" => '<',
        "gt" => '>',
        "nbsp" => ' ',
        "commat" => '@',
        name => char::from_u32(match name.strip_prefix("#x") {
            Some(digits) => u32::from_str_radix(digits, 16).ok()?,
            None => name.strip_prefix('#')?.parse().ok()?,
        })?,
    };
    Some((c, end + 1))
}

/// The length of a terminal's colour code, whose last letter would otherwise join the word after it.
fn colour_code(rest: &str) -> Option<usize> {
    let parameters = rest.strip_prefix("\x1b[")?;
    let end = parameters.bytes().take(32).position(|byte| !byte.is_ascii_digit() && byte != b';')?;
    parameters.as_bytes()[end].is_ascii_alphabetic().then_some(end + 3)
}

fn hex(text: &str, range: Range<usize>) -> Option<u32> {
    text.get(range)?.chars().try_fold(0, |value, digit| Some(value * 16 + digit.to_digit(16)?))
}

/// The next character, joined with the Hangul jamo or kana voicing mark that follows it.
fn composed(rest: &str) -> Option<(char, usize)> {
    let mut letters = rest.chars();
    let mut c = letters.next()?;
    let mut length = c.len_utf8();
    for next in letters.take_while(|next| matches!(next, '\u{1160}'..='\u{11ff}' | '\u{3099}' | '\u{309a}')) {
        let Some(joined) = compose(c, next) else { break };
        (c, length) = (joined, length + next.len_utf8());
    }
    Some((c, length))
}

/// The ordinary form of a character, or `None` if it is invisible.
fn plain(c: char) -> Option<char> {
    // The zeros of Arabic, Persian, Devanagari, Bengali and Thai.
    const ZEROS: [u32; 5] = [0x660, 0x6f0, 0x966, 0x9e6, 0xe50];
    Some(match c {
        '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{180e}' | '\u{200b}'..='\u{200f}' | '\u{feff}' => return None,
        '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{fe00}'..='\u{fe0f}' => return None,
        '\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{202f}' | '\u{3000}' => ' ',
        '\u{2010}'..='\u{2013}' | '\u{2212}' => '-',
        '‘' | '’' | 'ʼ' => '\'',
        '“' | '”' | '„' => '"',
        '\u{ff01}'..='\u{ff9d}' | '\u{1d400}'..='\u{1d7ff}' => {
            let mut ordinary = c;
            decompose_compatible(c, |part| ordinary = part);
            ordinary
        }
        '\u{660}'..='\u{e59}' => {
            let digit = ZEROS.iter().find_map(|zero| char::from_digit(u32::from(c).checked_sub(*zero)?, 10));
            digit.unwrap_or(c)
        }
        _ => c,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hidden_spellings_read_as_plain_text() {
        for (raw, read) in [
            (r"Jos\u00e9\nLee", "José\nLee"),
            (r#"\\\"\\u674e\\\" \ud83d\ude00"#, "\"李\" 😀"),
            ("a%40b%2Ecom %E6%9D%8E %2540", "a@b.com 李 @"),
            ("a&#64;b&#x2e;c &amp; d", "a@b.c & d"),
            ("\x1b[1;32mAnn\x1b[0m", " Ann "),
            ("１３８\u{200b}００ ٤١٥", "13800 415"),
            ("\u{1100}\u{1175}\u{11b7}", "김"),
            (r"100% of C:\Users\tom & more", r"100% of C:\Users\tom & more"),
        ] {
            assert_eq!(readable(raw).0, read);
        }
    }

    #[test]
    fn a_range_of_the_readable_text_maps_to_whole_escapes() {
        let raw = r"to Jos\u00e9%2C ok";
        let (text, origin) = readable(raw);
        let start = text.find("José").unwrap();
        assert_eq!(&raw[origin.of_range(&(start..start + "José".len()))], r"Jos\u00e9");
    }
}
