//! Splits CSV into rows, with commas, semicolons, tabs or bars, and a title above the header or none.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read};
use std::ops::ControlFlow;
use std::sync::Arc;

use csv::ByteRecord;
use serde_json::{Map, Value};

use super::{Place, START_BYTES};
use crate::formats::mapping::{Mapping, columns};
use crate::formats::{Formats, Notes};
use crate::record::{Body, Row};
use crate::{MAX_RECORD_BYTES, json, too_large};

const MOST_TITLE_ROWS: usize = 30;
const MOST_ROWS_REMEMBERED: usize = 10_000;
/// Follows the text as a row of its own. If it turns up inside a cell, that cell's quote was never closed.
const END: &[u8] = b"\n\x04";

pub(super) struct Header {
    delimiter: u8,
    /// How many rows come before it.
    title_rows: usize,
    cells: ByteRecord,
    names: Vec<String>,
    id_column: Option<usize>,
    mappings: Arc<[Mapping]>,
    notes: Notes,
}

impl Header {
    /// The first row that names a column for the id and one for the time.
    pub fn find(start: &[u8], formats: &Formats) -> Result<Self, String> {
        let rows = |delimiter| {
            let rows = reader(start, delimiter).into_byte_records().map_while(Result::ok);
            rows.take(MOST_TITLE_ROWS + 1).enumerate().map(move |(index, row)| (index, delimiter, row))
        };
        let mut candidates: Vec<_> = b",;\t|".iter().copied().flat_map(rows).collect();
        candidates.sort_by_key(|(index, ..)| *index);
        for (title_rows, delimiter, cells) in candidates {
            let names: Vec<String> =
                cells.iter().map(|name| String::from_utf8_lossy(name).trim().into()).collect();
            let mut mappings: Vec<_> =
                formats.mappings().filter(|mapping| mapping.fits(&names)).cloned().collect();
            let mut notes = Notes::new();
            if mappings.is_empty()
                && formats.defaults.mapping.is_none()
                && let Some(usual) = columns::mapping(&names, &mut notes)?
            {
                mappings.push(usual);
            }
            if let Some(first) = mappings.first() {
                let id_column = first.id_column(&names);
                return Ok(Self {
                    delimiter,
                    title_rows,
                    cells,
                    names,
                    id_column,
                    mappings: mappings.into(),
                    notes,
                });
            }
        }
        Err(if start.contains(&0) {
            "not UTF-8 text; name its encoding with --encoding, such as utf-16le".into()
        } else if formats.defaults.mapping.is_some() {
            "no row has the columns that the mapping names for `id` and `occurred_at`".into()
        } else {
            "neither JSON, nor CSV with a column for the id and one for the time; \
             name those columns in `ingest.mappings`"
                .into()
        })
    }

    fn cells(&self, row: &ByteRecord) -> Result<Map<String, Value>, String> {
        if row.iter().skip(self.names.len()).any(|cell| !cell.trim_ascii().is_empty()) {
            return Err(
                "the row has more cells than the header; is a separator inside a cell unquoted?".into()
            );
        }
        let mut cells = Map::new();
        for (index, (name, cell)) in self.names.iter().zip(row).enumerate() {
            let text = str::from_utf8(cell)
                .map_err(|error| format!("column {}: {}", index + 1, json::not_utf8(error.valid_up_to())))?
                .trim();
            // Exporters write ="007" so that a spreadsheet keeps the zeros.
            let text = text.strip_prefix("=\"").and_then(|text| text.strip_suffix('"')).unwrap_or(text);
            if !text.is_empty() {
                cells.entry(name).or_insert_with(|| text.into());
            }
        }
        Ok(cells)
    }
}

fn reader<R: Read>(text: R, delimiter: u8) -> csv::Reader<R> {
    csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text)
}

pub(super) fn read(
    text: impl Read,
    header: Header,
    mut take: impl FnMut(Place, Body) -> ControlFlow<()>,
) -> io::Result<Notes> {
    let allowance = (MAX_RECORD_BYTES + START_BYTES) as u64;
    let mut rows =
        reader(LineFeeds { text, after_return: false }.chain(END).take(allowance), header.delimiter);
    let (mut row, mut repeats) = (ByteRecord::new(), Repeats::default());
    for index in 0.. {
        rows.get_mut().set_limit(allowance);
        if !rows.read_byte_record(&mut row)? || row.as_slice() == &END[1..] {
            break;
        }
        let is_blank = row.as_slice().trim_ascii().is_empty();
        if index <= header.title_rows || is_blank || row == header.cells {
            continue;
        }
        // Counted back from its end, since the reader's own start includes the blank lines before it.
        let unclosed = row.as_slice().ends_with(END);
        let breaks = row.as_slice().iter().filter(|&&byte| byte == b'\n').count();
        let overlong = rows.get_ref().limit() == 0;
        let line =
            (rows.position().line() as usize).saturating_sub(breaks + usize::from(!unclosed && !overlong));
        let cells = if overlong {
            Err(format!("{}; nothing after it could be read", too_large()))
        } else if unclosed {
            Err("a quote is never closed; nothing after it could be read".into())
        } else {
            header.cells(&row)
        };
        let body = cells.map_or_else(Body::Unreadable, |cells| {
            let repeat = repeats.count(header.id_column.and_then(|column| row.get(column)), &row);
            Body::Row(Row { cells, mappings: header.mappings.clone(), repeat, bytes: row.as_slice().len() })
        });
        if take(Place::Line(line), body).is_break() || overlong {
            break;
        }
    }
    Ok(header.notes)
}

/// Text in which CRLF and CR have become LF, so that lines are counted as an editor counts them.
struct LineFeeds<R> {
    text: R,
    after_return: bool,
}

impl<R: Read> Read for LineFeeds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let (length, mut kept) = (self.text.read(buffer)?, 0);
            for at in 0..length {
                let byte = buffer[at];
                if byte != b'\n' || !self.after_return {
                    buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                    kept += 1;
                }
                self.after_return = byte == b'\r';
            }
            if kept > 0 || length == 0 {
                return Ok(kept);
            }
        }
    }
}

/// Tells a message that was said again later from a row that was exported twice.
#[derive(Default)]
struct Repeats {
    hasher: RandomState,
    ticket: u64,
    previous: u64,
    counts: HashMap<u64, u32>,
}

impl Repeats {
    fn count(&mut self, ticket: Option<&[u8]>, row: &ByteRecord) -> u32 {
        let (ticket, row) = (self.hasher.hash_one(ticket), self.hasher.hash_one(row.as_slice()));
        if ticket != self.ticket || self.counts.len() > MOST_ROWS_REMEMBERED {
            self.counts.clear();
        }
        let said_again = u32::from(row != self.previous);
        (self.ticket, self.previous) = (ticket, row);
        *self.counts.entry(row).and_modify(|count| *count += said_again).or_default()
    }
}
