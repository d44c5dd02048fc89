//! Splits a file or request body into records, however it was saved.

mod json_records;
mod table;

use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::ops::ControlFlow;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use serde::de::DeserializeOwned;

use crate::formats::{Formats, Notes};
use crate::record::Body;
use crate::{Encoding, MAX_BATCH_BYTES, json};

/// Enough to hold a title, a header and the start of the first record.
const START_BYTES: usize = 1 << 16;

/// Where a record is in its file, counting from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Line(usize),
    Item(usize),
}

impl Place {
    pub fn number(self) -> usize {
        let (Self::Line(number) | Self::Item(number)) = self;
        number
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line(number) => write!(f, "line {number}"),
            Self::Item(number) => write!(f, "item {number}"),
        }
    }
}

/// A JSON record's bytes, or why they could not be had.
pub type Record = Result<Vec<u8>, String>;

/// `-` is standard input.
pub fn open(path: &Path) -> io::Result<Box<dyn Read + Send>> {
    Ok(if path == Path::new("-") { Box::new(io::stdin()) } else { Box::new(File::open(path)?) })
}

/// The input as UTF-8, going by its byte-order mark if it has one.
pub fn text(input: impl Read) -> impl Read {
    decoded(input, None)
}

/// The input, unpacked if it is gzip.
pub fn unpacked<'a>(input: impl Read + 'a) -> Box<dyn Read + 'a> {
    let (start, input) = peek(input, 2);
    if is_gzip(&start) { Box::new(MultiGzDecoder::new(input)) } else { Box::new(input) }
}

pub fn is_gzip(start: &[u8]) -> bool {
    start.starts_with(&[0x1f, 0x8b])
}

/// Hands each JSON record, parsed, to `take`, until the input ends or `take` breaks.
pub fn read_json<T: DeserializeOwned>(
    input: impl Read,
    mut take: impl FnMut(Place, Result<T, String>) -> ControlFlow<()>,
) -> io::Result<()> {
    read(input, |place, bytes| take(place, bytes.and_then(|bytes| json::parse(&bytes))))
}

/// Hands each JSON record's bytes to `take`, until the input ends or `take` breaks.
pub fn read(input: impl Read, take: impl FnMut(Place, Record) -> ControlFlow<()>) -> io::Result<()> {
    let (start, text) = peek(text(unpacked(input)), START_BYTES);
    json_records::read(&start, text, take)
}

/// Hands each record of JSON, CSV or OTLP protobuf to `take`, until the input ends or `take` breaks.
pub(crate) fn read_any(
    input: impl Read,
    formats: &Formats,
    mut take: impl FnMut(Place, crate::Record) -> ControlFlow<()>,
) -> io::Result<Notes> {
    let mut hand_over = |place: Place, body| take(place, crate::Record::at(place.number(), body));
    let (start, input) = peek(unpacked(input), 512);
    if let Some(body) = binary(&start) {
        let mut bytes = Vec::new();
        input.take(MAX_BATCH_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        let _ = hand_over(Place::Item(1), body(bytes));
        return Ok(Notes::new());
    }

    let (start, text) = peek(decoded(input, formats.settings.encoding), START_BYTES);
    let is_json_line = |line: &[u8]| line.trim_ascii_start().starts_with(b"{");
    if !start.trim_ascii().is_empty() && !is_json_line(&start) && !json_records::is_document(&start) {
        match table::Header::find(&start, formats) {
            Ok(header) => return table::read(text, header, hand_over),
            // JSON Lines whose first line is broken.
            Err(_) if start.split(|&byte| byte == b'\n').any(is_json_line) => {}
            Err(cause) => {
                let _ = hand_over(Place::Line(1), Body::Unreadable(cause));
                return Ok(Notes::new());
            }
        }
    }
    let body = |bytes: Record| bytes.map_or_else(Body::Unreadable, Body::Bytes);
    json_records::read(&start, text, |place, bytes| hand_over(place, body(bytes)))?;
    Ok(Notes::new())
}

/// What to make of a file that is not text.
fn binary(start: &[u8]) -> Option<fn(Vec<u8>) -> Body> {
    match start {
        [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => Some(|_| {
            Body::Unreadable("this is a workbook or a zip archive; save it as CSV, or unpack it".into())
        }),
        // OTLP opens with the byte of a line feed, and goes on with bytes that no text has.
        [b'\n', rest @ ..] if rest.iter().any(|byte| (0x0e..0x1b).contains(byte)) => Some(Body::Bytes),
        _ => None,
    }
}

fn decoded(input: impl Read, encoding: Option<Encoding>) -> impl Read {
    // Decoding UTF-8 as such would replace bad bytes without a word.
    let encoding = encoding.map(|encoding| encoding.0).filter(|&encoding| encoding != encoding_rs::UTF_8);
    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder.encoding(encoding).bom_override(true).utf8_passthru(true).strip_bom(true).build(input)
}

/// The first bytes of the input, and all of the input.
fn peek(mut input: impl Read, length: usize) -> (Vec<u8>, impl BufRead) {
    let mut start = Vec::new();
    let failed = input.by_ref().take(length as u64).read_to_end(&mut start).err();
    let rest = Failing(failed).chain(input);
    (start.clone(), BufReader::with_capacity(START_BYTES, io::Cursor::new(start).chain(rest)))
}

/// An error met while looking ahead, put back in its place so that a cut file still gives what it has.
struct Failing(Option<io::Error>);

impl Read for Failing {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0.take().map_or(Ok(0), Err)
    }
}
