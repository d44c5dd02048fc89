//! Splits text into JSON records: JSON Lines, an array, or indented objects one after another.

use std::io::{self, BufRead, Read};
use std::ops::ControlFlow;

use super::{Place, Record};
use crate::{MAX_RECORD_BYTES, too_large};

/// `start` is the beginning of `text`, which has not been read yet.
pub(super) fn read(
    start: &[u8],
    text: impl BufRead,
    take: impl FnMut(Place, Record) -> ControlFlow<()>,
) -> io::Result<()> {
    if is_document(start) { read_document(text, take) } else { read_lines(text, take) }
}

/// Whether records run over several lines, or share one.
pub(super) fn is_document(start: &[u8]) -> bool {
    let remarks = start.split_inclusive(|&byte| byte == b'\n').take_while(|line| is_remark(line));
    let start = start[remarks.map(<[u8]>::len).sum()..].trim_ascii_start();
    let mut lines =
        start.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty());
    match start {
        [b'[', rest @ ..] => matches!(rest.trim_ascii_start().first(), Some(b'{' | b']')),
        [b'{', ..] => {
            let (first, second) = (lines.next().unwrap_or_default(), lines.next().unwrap_or(b"{"));
            match Scanner::default().end_of_value(first) {
                Some(end) => first[end..].trim_ascii_start().starts_with(b"{"),
                // Unless it is a line that was cut short, and the next record follows.
                None => !second.starts_with(b"{") && !first.ends_with(b":") || first.ends_with(b"["),
            }
        }
        _ => false,
    }
}

/// A blank line, a comment, or the fence around text that was copied from a chat.
fn is_remark(line: &[u8]) -> bool {
    matches!(line.trim_ascii_start(), [] | [b'/', b'/', ..] | [b'#', ..] | [b'`', b'`', b'`', ..])
}

fn read_lines(
    mut text: impl BufRead,
    mut take: impl FnMut(Place, Record) -> ControlFlow<()>,
) -> io::Result<()> {
    let longest = MAX_RECORD_BYTES + "\r\n".len();
    for number in 1.. {
        let mut line = Vec::new();
        let length = text.by_ref().take(longest as u64).read_until(b'\n', &mut line)?;
        let record = if length == 0 {
            break;
        } else if length == longest && !line.ends_with(b"\n") {
            text.skip_until(b'\n')?;
            Err(too_large())
        } else {
            // An array's items, one a line, have commas after them.
            line.truncate(
                line.iter().rposition(|byte| !b", \t\r\n".contains(byte)).map_or(0, |last| last + 1),
            );
            if is_remark(&line) {
                continue;
            }
            Ok(line)
        };
        if take(Place::Line(number), record).is_break() {
            break;
        }
    }
    Ok(())
}

/// Streams the objects of a document, so that a large export never has to fit in memory.
fn read_document(
    mut text: impl BufRead,
    mut take: impl FnMut(Place, Record) -> ControlFlow<()>,
) -> io::Result<()> {
    let (mut count, mut in_array) = (0, false);
    while let Some(&next) = text.fill_buf()?.first() {
        match (next, in_array) {
            (b'[', false) | (b']', true) => in_array = !in_array,
            (b',' | b' ' | b'\t' | b'\r' | b'\n', _) => {}
            (b'/' | b'#' | b'`', false) => {
                text.skip_until(b'\n')?;
                continue;
            }
            _ => {
                count += 1;
                let Some(item) = read_item(&mut text)? else {
                    // Unlike lines, a broken document has no safe place to start again.
                    let cause =
                        "invalid JSON: a bracket or quote is never closed; nothing after it could be read";
                    let _ = take(Place::Item(count), Err(cause.into()));
                    return Ok(());
                };
                if take(Place::Item(count), item).is_break() {
                    return Ok(());
                }
                continue;
            }
        }
        text.consume(1);
    }
    if in_array {
        let _ = take(
            Place::Item(count + 1),
            Err("invalid JSON: the array is never closed; is the file cut short?".into()),
        );
    }
    Ok(())
}

/// `None` when the text ends inside the item.
fn read_item(text: &mut impl BufRead) -> io::Result<Option<Record>> {
    let (mut scanner, mut item) = (Scanner::default(), Vec::new());
    loop {
        let chunk = text.fill_buf()?;
        if chunk.is_empty() {
            return Ok(None);
        }
        let end = scanner.end_of_value(chunk);
        let length = end.unwrap_or(chunk.len());
        if item.len() <= MAX_RECORD_BYTES {
            item.extend_from_slice(&chunk[..length]);
        }
        text.consume(length);
        if end.is_some() {
            return Ok(Some(if item.len() > MAX_RECORD_BYTES { Err(too_large()) } else { Ok(item) }));
        }
    }
}

/// Finds where a value ends without parsing it, so that what is wrong inside costs only that value.
#[derive(Default)]
struct Scanner {
    depth: usize,
    started: bool,
    in_string: bool,
    escaped: bool,
}

impl Scanner {
    /// Takes the text a chunk at a time.
    fn end_of_value(&mut self, chunk: &[u8]) -> Option<usize> {
        for (at, &byte) in chunk.iter().enumerate() {
            match byte {
                _ if self.escaped => self.escaped = false,
                b'"' => self.in_string = !self.in_string,
                b'\\' => self.escaped = self.in_string,
                _ if self.in_string => {}
                b'{' | b'[' => self.depth += 1,
                b'}' | b']' if self.depth == 1 => return Some(at + 1),
                b'}' | b']' if self.depth > 1 => self.depth -= 1,
                b',' | b']' | b'\n' if self.depth == 0 && self.started => return Some(at),
                _ => {}
            }
            self.started = true;
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::files::read_json;

    fn records(bytes: &[u8]) -> Vec<(Place, Result<Value, String>)> {
        let mut all = Vec::new();
        read_json(bytes, |place, record| {
            all.push((place, record));
            ControlFlow::Continue(())
        })
        .unwrap();
        all
    }

    #[test]
    fn files_as_people_save_them_give_the_same_records() {
        let lines = "{\"a\":\"冰箱\"}\r\n\r\n  \n{\"a\":2}";
        let utf16: Vec<u8> = format!("\u{feff}{lines}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        for saved in [
            lines.as_bytes(),
            format!("\u{feff}{lines}\n").as_bytes(),
            &utf16,
            "// export\n```json\n{\n \"a\": \"冰箱\"\n}\n{\n \"a\": 2\n}\n```\n".as_bytes(),
            "# export\n{\"a\":\"冰箱\"}\n// two\n{\"a\":2}".as_bytes(),
            "[{\"a\":\"冰箱\"},{\"a\":2}]".as_bytes(),
            "{\"a\":\"冰箱\"}{\"a\":2}".as_bytes(),
            "{\"a\":\"冰箱\"},\n{\"a\":2},\n".as_bytes(),
            "{\"a\": \"冰箱\"\n}\n{\"a\": 2\n}".as_bytes(),
            "\n[\n  {\"a\": \"冰箱\"},\n  {\"a\": 2}\n]\n".as_bytes(),
            "{\r\n  \"a\": \"冰箱\"\r\n}\r\n{\r\n  \"a\": 2\r\n}\r\n".as_bytes(),
        ] {
            let values: Vec<_> = records(saved).into_iter().map(|(_, record)| record.unwrap()).collect();
            assert_eq!(values, [json!({"a": "冰箱"}), json!({"a": 2})]);
        }
        assert!(records(b"").is_empty() && records(b"[]").is_empty());
    }

    #[test]
    fn a_bad_line_costs_only_itself() {
        let huge = vec![b'x'; MAX_RECORD_BYTES + 100];
        let all = records(&[b"{\"cut\":\n\"caf\xe9\"\n", &huge[..], b"\n{}\n"].concat());
        let causes: Vec<_> = all[..3].iter().map(|(_, record)| record.clone().unwrap_err()).collect();
        assert!(causes[0].starts_with("invalid JSON") && causes[1].starts_with("not UTF-8"), "{causes:?}");
        assert_eq!(causes[2], too_large());
        assert_eq!(all[3], (Place::Line(4), Ok(json!({}))));
    }

    #[test]
    fn a_cut_array_keeps_its_whole_items_and_says_so() {
        let all = records(b"[{\"a\":1},{\"a\":");
        assert_eq!(all[0], (Place::Item(1), Ok(json!({"a": 1}))));
        assert!(
            matches!(&all[1], (Place::Item(2), Err(cause)) if cause.ends_with("nothing after it could be read"))
        );
    }

    #[test]
    fn a_bad_item_costs_only_itself() {
        let huge = format!("{{\"a\":\"{}\"}}", "x".repeat(MAX_RECORD_BYTES));
        let all = records(format!(r#"[{{"a":"]\"}}"}}, {{"a":oops}}, 7, {huge}, {{}}]"#).as_bytes());
        let fine: Vec<_> = all.iter().map(|(_, record)| record.clone().ok()).collect();
        assert_eq!(fine, [Some(json!({"a": "]\"}"})), None, Some(json!(7)), None, Some(json!({}))]);
        assert_eq!(all[3], (Place::Item(4), Err(too_large())));
        assert!(records(b"[{},").pop().unwrap().1.unwrap_err().contains("cut short"));
    }
}
