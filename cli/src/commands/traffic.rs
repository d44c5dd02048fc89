//! `pawl traffic`.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context as _;
use chrono::NaiveDate;
use pawl_ingest::files::{self, Place};
use pawl_schemas::Week;
use pawl_schemas::report::TrafficCount;
use serde_json::Value;

use crate::context::Context;
use crate::input::Input;
use crate::output;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Give plain traffic counts, for failure rates without sampled successes
    #[command(subcommand)]
    Traffic(Action),
}

#[derive(clap::Subcommand)]
pub enum Action {
    /// Store counts of requests, replacing any of the same agent, day and request type
    Import {
        /// CSV or JSON Lines with `day` or `week`, `request_type`, `requests` and optionally `agent`;
        /// `-` is standard input
        file: PathBuf,
    },
}

/// A row's cells by column name.
type Row = BTreeMap<String, String>;

pub async fn run(command: Command, context: &Context) -> anyhow::Result<ExitCode> {
    let Command::Traffic(Action::Import { file }) = command;
    import(&file, context).await
}

async fn import(file: &Path, context: &Context) -> anyhow::Result<ExitCode> {
    let mut input = Input::new(file);
    let mut text = String::new();
    input.checked(files::text(input.open()?).read_to_string(&mut text))?;
    let is_json = text.trim_start().starts_with(['{', '[']);
    let rows = if is_json { json_rows(&text) } else { csv_rows(&text) }.with_context(|| input.name())?;

    // A count is `None` once two rows give it: one may be a copy of the other, or each a part of the whole.
    let mut counts: BTreeMap<_, (Place, Option<f64>)> = BTreeMap::new();
    for (place, row) in rows {
        let (agent, days) = match row.and_then(|row| parse(&row)) {
            Ok(parsed) => parsed,
            Err(cause) => {
                input.reject(place, cause);
                continue;
            }
        };
        let mut clash = None;
        for TrafficCount { request_type, day, requests } in days {
            let entry = counts.entry((agent.clone(), day, request_type));
            entry
                .and_modify(|(first, count)| (clash, *count) = (Some(*first), None))
                .or_insert((place, Some(requests)));
        }
        if let Some(first) = clash {
            input.reject(place, format!("{first} counts the same day and request_type; neither is stored"));
        }
    }

    let mut agents: BTreeMap<String, Vec<TrafficCount>> = BTreeMap::new();
    for ((agent, day, request_type), (_, requests)) in counts {
        agents.entry(agent).or_default().extend(requests.map(|requests| TrafficCount {
            request_type,
            day,
            requests,
        }));
    }
    let days = agents.values().map(Vec::len).sum::<usize>();
    let requests = agents.values().flatten().fold(0.0, |sum, count| sum + count.requests);
    for (agent, counts) in agents {
        context.store().await?.save_traffic(&agent, counts).await?;
    }
    output::print(format!("stored {days} daily counts, of {requests:.0} requests"))?;
    Ok(input.exit_code())
}

fn json_rows(text: &str) -> anyhow::Result<Vec<(Place, Result<Row, String>)>> {
    let cell = |(name, value): (String, Value)| match value {
        Value::String(text) => (column(&name), text),
        Value::Null => (column(&name), String::new()),
        other => (column(&name), other.to_string()),
    };
    let mut rows = Vec::new();
    files::read_json(text.as_bytes(), |place, record: Result<serde_json::Map<String, Value>, String>| {
        rows.push((place, record.map(|fields| fields.into_iter().map(cell).collect())));
        std::ops::ControlFlow::Continue(())
    })?;
    Ok(rows)
}

/// The header is the first row with a `request_type` column, and tells the delimiter.
fn csv_rows(text: &str) -> anyhow::Result<Vec<(Place, Result<Row, String>)>> {
    for delimiter in *b",;\t|" {
        let mut reader = csv::ReaderBuilder::new();
        reader.delimiter(delimiter).has_headers(false).flexible(true).trim(csv::Trim::All);
        let mut records = reader.from_reader(text.as_bytes()).into_records().flatten();
        let Some(header) = records.find(|record| record.iter().any(|name| column(name) == "request_type"))
        else {
            continue;
        };
        let row = |record: csv::StringRecord| {
            let place = Place::Line(record.position().map_or(0, |position| position.line() as usize));
            if record.iter().skip(header.len()).any(|cell| !cell.is_empty()) {
                return (place, Err("it has more cells than the header".into()));
            }
            (place, Ok(header.iter().map(column).zip(record.iter().map(String::from)).collect()))
        };
        return Ok(records.filter(|record| record.iter().any(|cell| !cell.is_empty())).map(row).collect());
    }
    anyhow::bail!("expected a header with the columns day (or week), request_type and requests")
}

fn column(name: &str) -> String {
    name.trim().to_lowercase().replace([' ', '-'], "_")
}

/// The row's agent and daily counts. A week's count is shared out evenly over its days.
fn parse(row: &Row) -> Result<(String, Vec<TrafficCount>), String> {
    let cell = |names: &[&str]| names.iter().filter_map(|&name| row.get(name)).find(|cell| !cell.is_empty());
    let request_type = cell(&["request_type"]).ok_or("request_type is missing")?;
    let requests = cell(&["requests", "count"]).ok_or("requests is missing")?;
    let requests = whole_number(requests).ok_or("requests: expected a whole number, such as 1234")?;
    let days: Vec<NaiveDate> = match (cell(&["day", "date"]), cell(&["week"])) {
        (Some(day), _) => vec![date(day).ok_or("day: expected year, month and day, such as 2026-11-24")?],
        (None, Some(week)) => week
            .parse::<Week>()
            .map_err(|error| format!("week: {error}"))?
            .monday()
            .iter_days()
            .take(7)
            .collect(),
        (None, None) => return Err("day or week is missing".into()),
    };
    let count = |&day| TrafficCount {
        request_type: request_type.clone(),
        day,
        requests: requests as f64 / days.len() as f64,
    };
    Ok((cell(&["agent"]).map_or("default", String::as_str).into(), days.iter().map(count).collect()))
}

/// Exports often give a day as its midnight.
fn date(text: &str) -> Option<NaiveDate> {
    let text = text.replace('/', "-");
    let (day, time) = text.split_once(['T', ' ']).unwrap_or((&text, ""));
    let is_midnight = time.chars().take_while(|c| !"+-Z ".contains(*c)).all(|c| "0:.".contains(c));
    day.parse().ok().filter(|_| is_midnight && day.find('-') == Some(4))
}

/// Takes `1,234` and `1234.0`, but not `1.234`, which may or may not be a whole number.
fn whole_number(text: &str) -> Option<u64> {
    let text = [".00", ".0"].iter().find_map(|zeros| text.strip_suffix(zeros)).unwrap_or(text);
    let groups: Vec<&str> = text.split([',', ' ', '\u{a0}', '\u{202f}']).collect();
    groups.concat().parse().ok().filter(|_| groups[1..].iter().all(|group| group.len() == 3))
}
