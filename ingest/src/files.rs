//! Splits a file into JSON records: JSON Lines, an array, or indented objects one after another.

use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::ops::ControlFlow;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::de::{self, DeserializeOwned, Deserializer, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::{MAX_RECORD_BYTES, json, too_large};

/// Where a record is in its file, counting from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Line(usize),
    Item(usize),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line(number) => write!(f, "line {number}"),
            Self::Item(number) => write!(f, "item {number}"),
        }
    }
}

/// A record's bytes, or why they could not be had.
pub type Record = Result<Vec<u8>, String>;

/// `-` is standard input.
pub fn open(path: &Path) -> io::Result<Box<dyn Read + Send>> {
    Ok(if path == Path::new("-") { Box::new(io::stdin()) } else { Box::new(File::open(path)?) })
}

/// The input as UTF-8, going by its byte-order mark if it has one.
pub fn text(input: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input)
}

/// Hands each record, parsed, to `take`, until the input ends or `take` breaks.
pub fn read_json<T: DeserializeOwned>(
    input: impl Read,
    mut take: impl FnMut(Place, Result<T, String>) -> ControlFlow<()>,
) -> io::Result<()> {
    read(input, |place, record| take(place, record.and_then(|bytes| json::parse(&bytes))))
}

/// Hands each record's bytes to `take`, until the input ends or `take` breaks.
pub fn read(input: impl Read, take: impl FnMut(Place, Record) -> ControlFlow<()>) -> io::Result<()> {
    let mut text = text(input);
    let mut start = Vec::new();
    text.by_ref().take(256).read_to_end(&mut start)?;
    let is_document = is_document(&start);
    let text = BufReader::with_capacity(1 << 16, io::Cursor::new(start).chain(text));
    if is_document { read_document(text, take) } else { read_lines(text, take) }
}

fn is_document(start: &[u8]) -> bool {
    match start.trim_ascii_start() {
        [b'[', rest @ ..] => matches!(rest.trim_ascii_start().first(), Some(b'{' | b']')),
        [b'{', rest @ ..] => rest.iter().find(|byte| !b" \t\r".contains(byte)) == Some(&b'\n'),
        _ => false,
    }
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
            line.truncate(line.trim_ascii_end().len());
            if line.is_empty() {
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

fn read_document(
    mut text: impl BufRead,
    take: impl FnMut(Place, Record) -> ControlFlow<()>,
) -> io::Result<()> {
    let mut items = Items { take, count: 0, stopped: false };
    while let Some(&next) = text.fill_buf()?.first() {
        if next.is_ascii_whitespace() {
            text.consume(1);
            continue;
        }
        let mut parser = serde_json::Deserializer::from_reader(&mut text);
        let result = match next {
            b'[' => parser.deserialize_seq(&mut items),
            _ => de::Deserialize::deserialize(&mut parser).and_then(|item| items.hand_over(item)),
        };
        match result {
            Ok(()) => continue,
            Err(_) if items.stopped => {}
            Err(error) if error.is_io() => return Err(error.into()),
            Err(error) => {
                // Unlike lines, a broken document has no safe place to start again.
                let cause = format!("{}; nothing after it could be read", json::syntax(&error));
                let _ = (items.take)(Place::Item(items.count + 1), Err(cause));
            }
        }
        break;
    }
    Ok(())
}

/// Streams an array's items, so that a large export never has to fit in memory.
struct Items<F> {
    take: F,
    count: usize,
    stopped: bool,
}

impl<F: FnMut(Place, Record) -> ControlFlow<()>> Items<F> {
    fn hand_over<E: de::Error>(&mut self, item: Box<RawValue>) -> Result<(), E> {
        self.count += 1;
        let bytes = Box::<str>::from(item).into_string().into_bytes();
        self.stopped = (self.take)(Place::Item(self.count), Ok(bytes)).is_break();
        if self.stopped { Err(E::custom("stopped")) } else { Ok(()) }
    }
}

impl<'de, F: FnMut(Place, Record) -> ControlFlow<()>> Visitor<'de> for &mut Items<F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut array: A) -> Result<(), A::Error> {
        while let Some(item) = array.next_element()? {
            self.hand_over(item)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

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
            "[{\"a\":\"冰箱\"},{\"a\":2}]".as_bytes(),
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
}
