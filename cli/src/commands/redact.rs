//! `pawl redact`: the redactor on its own, as a filter.

use std::io::{BufRead, BufReader, Read};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context as _, ensure};
use pawl_ingest::files;
use pawl_redact::{Key, LONGEST_STRING, Redacted, Redactor, Span};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::context::Context;
use crate::input::Input;
use crate::output::Output;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Replace the personal data in text or JSON, and store nothing
    Redact(Args),
}

#[derive(clap::Args)]
pub struct Args {
    /// Text, JSON or JSON Lines; `-` is standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Treat each line as a case of its own, so that input of any length can stream through
    #[arg(long, conflicts_with = "spans")]
    lines: bool,
    /// Read {"id", "text"} records, and print each redacted, with the spans that were replaced
    #[arg(long)]
    spans: bool,
}

#[derive(Deserialize)]
struct Row {
    id: Value,
    text: String,
}

#[derive(Serialize)]
struct RedactedRow {
    id: Value,
    text: Redacted<String>,
    spans: Vec<Span>,
}

pub async fn run(Command::Redact(args): Command, context: &Context) -> anyhow::Result<ExitCode> {
    let redactor = context.standalone_redactor()?;
    let (mut input, mut output) = (Input::new(&args.file), Output::new());
    if args.spans {
        input.for_each(|_, Row { id, text }| {
            let (text, spans) = redactor.redact_text(&id.to_string(), &text)?;
            output.json_line(&RedactedRow { id, text, spans })
        })?;
    } else {
        filter(&redactor, &input, args.lines, &mut output)?;
    }
    output.finish()?;
    Ok(input.exit_code())
}

fn filter(redactor: &Redactor, input: &Input, by_line: bool, output: &mut Output) -> anyhow::Result<()> {
    // Fresh case ids, so that the outputs of two runs cannot be linked.
    let run = Key::generate().id();
    let mut reader = BufReader::new(files::text(input.open()?));
    for number in 1_u64.. {
        let place = || if by_line { format!("{}, line {number}", input.name()) } else { input.name() };
        let (mut limited, mut case) = (reader.by_ref().take(LONGEST_STRING as u64 + 1), Vec::new());
        let length = input.checked(if by_line {
            limited.read_until(b'\n', &mut case)
        } else {
            limited.read_to_end(&mut case)
        })?;
        if length == 0 {
            break;
        }
        let hint = if by_line { "" } else { "; --lines has no such limit on the whole" };
        ensure!(length <= LONGEST_STRING, "{} is longer than {} MiB{hint}", place(), LONGEST_STRING >> 20);
        let text = str::from_utf8(&case).with_context(|| format!("{} is not UTF-8", place()))?;
        let (redacted, _) = redactor.redact_text(&format!("{run} {number}"), text)?;
        output.line(redacted.strip_suffix('\n').unwrap_or(&redacted))?;
    }
    Ok(())
}
