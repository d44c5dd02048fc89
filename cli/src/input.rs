//! Files of JSON records that commands read, and the report of the records that they reject.

use std::fmt::Display;
use std::io::{self, Read};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use pawl_ingest::files::{self, Place};
use serde::de::DeserializeOwned;

/// One input file, or standard input for `-`.
pub struct Input {
    path: PathBuf,
    rejected: u64,
}

impl Input {
    pub fn new(path: &Path) -> Self {
        Self { path: path.into(), rejected: 0 }
    }

    pub fn name(&self) -> String {
        if self.path == Path::new("-") { "standard input".into() } else { self.path.display().to_string() }
    }

    pub fn open(&self) -> anyhow::Result<Box<dyn Read + Send>> {
        self.checked(files::open(&self.path))
    }

    pub fn checked<T>(&self, read: io::Result<T>) -> anyhow::Result<T> {
        read.with_context(|| format!("cannot read {}", self.name()))
    }

    /// Hands each record that parses to `take`, and rejects the others.
    pub fn for_each<T: DeserializeOwned>(
        &mut self,
        mut take: impl FnMut(Place, T) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let mut result = Ok(());
        let read = files::read_json(self.open()?, |place, record| {
            match record {
                Ok(record) => result = take(place, record),
                Err(cause) => self.reject(place, cause),
            }
            if result.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        self.checked(read).and(result)
    }

    /// `cause` must hold none of the record's text.
    pub fn reject(&mut self, place: Place, cause: impl Display) {
        self.rejected += 1;
        eprintln!("{}, {place}: {cause}", self.name());
    }

    pub fn exit_code(&self) -> ExitCode {
        if self.rejected == 0 { ExitCode::SUCCESS } else { crate::SOME_REJECTED.into() }
    }
}
