//! Results, which alone go to standard output, and progress.

use std::fmt::Display;
use std::io::{self, BufWriter, Stdout, Write};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

/// The reader has had enough, as with `| head`; that is no failure.
#[derive(Debug, thiserror::Error)]
#[error("standard output was closed")]
pub struct PipeClosed;

/// Buffered, for many lines; end with [`Output::finish`].
pub struct Output(BufWriter<Stdout>);

impl Output {
    pub fn new() -> Self {
        Self(BufWriter::with_capacity(1 << 16, io::stdout()))
    }

    pub fn line(&mut self, text: impl Display) -> anyhow::Result<()> {
        checked(writeln!(self.0, "{text}"))
    }

    pub fn json_line(&mut self, value: &impl Serialize) -> anyhow::Result<()> {
        checked(serde_json::to_writer(&mut self.0, value).map_err(io::Error::from))?;
        self.line("")
    }

    pub fn finish(mut self) -> anyhow::Result<()> {
        checked(self.0.flush())
    }
}

pub fn print(text: impl Display) -> anyhow::Result<()> {
    checked(writeln!(io::stdout().lock(), "{text}"))
}

pub fn print_json(value: &impl Serialize) -> anyhow::Result<()> {
    print(serde_json::to_string_pretty(value)?)
}

/// A running count on standard error, shown in a terminal only and cleared when dropped.
pub fn counter(what: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {human_pos} {msg}").expect("a valid template");
    ProgressBar::no_length().with_style(style).with_message(what).with_finish(ProgressFinish::AndClear)
}

fn checked(written: io::Result<()>) -> anyhow::Result<()> {
    written.map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => PipeClosed.into(),
        _ => anyhow::Error::new(error).context("cannot write to standard output"),
    })
}
