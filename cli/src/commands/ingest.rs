//! `pawl ingest`.

use std::collections::VecDeque;
use std::io::Read;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::process::ExitCode;

use indicatif::{ProgressBar, ProgressStyle};
use pawl_ingest::Defaults;
use pawl_ingest::files::{self, Place};
use pawl_ingest::intake::{Batch, Counts, Outcome, ingest};
use pawl_schemas::Kind;
use pawl_store::Store;
use tokio::sync::mpsc;

use crate::context::Context;
use crate::input::Input;
use crate::output::{self, Format};

/// One batch is redacted while the one before it is written.
const BATCHES_IN_FLIGHT: usize = 2;

#[derive(clap::Args)]
pub struct Args {
    /// JSON Lines or JSON arrays of events; `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The kind of events that give none: escalation, rework, failure or success
    #[arg(long)]
    kind: Option<Kind>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<ExitCode> {
    let store = context.store().await?;
    let style = ProgressStyle::with_template("{spinner} {human_pos} records ({per_sec:0})")?;
    let progress = ProgressBar::no_length().with_style(style);
    let mut run = Run { store, defaults: Defaults { kind: args.kind }, counts: Counts::default(), progress };
    let mut unreadable = false;
    for path in &args.files {
        if let Err(error) = run.file(Input::new(path)).await? {
            run.progress.suspend(|| eprintln!("pawl: {error:#}"));
            unreadable = true;
        }
    }
    run.progress.finish_and_clear();

    match args.format {
        Format::Text => output::print(run.counts)?,
        Format::Json => output::print_json(&run.counts)?,
    }
    Ok(match (unreadable, run.counts.rejected) {
        (true, _) => crate::FAILED.into(),
        (false, 0) => ExitCode::SUCCESS,
        (false, _) => crate::SOME_REJECTED.into(),
    })
}

struct Run<'a> {
    store: &'a Store,
    defaults: Defaults,
    counts: Counts,
    progress: ProgressBar,
}

impl Run<'_> {
    /// The inner error is the file's own, and does not stop the other files.
    async fn file(&mut self, mut input: Input) -> anyhow::Result<anyhow::Result<()>> {
        let reader = match input.open() {
            Ok(reader) => reader,
            Err(error) => return Ok(Err(error)),
        };
        let (sender, mut batches) = mpsc::channel(1);
        // Not a tokio task: the runtime would wait at exit for one that is blocked on standard input.
        let reading = std::thread::spawn(move || send_batches(reader, &sender));
        let mut in_flight = VecDeque::new();
        loop {
            while in_flight.len() < BATCHES_IN_FLIGHT
                && let Some(Batch { positions, records, .. }) = batches.recv().await
            {
                let (store, defaults) = (self.store.clone(), self.defaults);
                in_flight.push_back((
                    positions,
                    tokio::spawn(async move { ingest(&store, records, defaults).await }),
                ));
            }
            let Some((places, storing)) = in_flight.pop_front() else { break };
            for (place, outcome) in places.into_iter().zip(storing.await??) {
                self.counts.add(&outcome);
                if let Outcome::Rejected(cause) = outcome {
                    self.progress.suspend(|| input.reject(place, cause));
                }
            }
            self.progress.set_position(self.counts.total());
        }
        Ok(input.checked(reading.join().expect("reading does not panic")))
    }
}

fn send_batches(reader: impl Read, batches: &mpsc::Sender<Batch<Place>>) -> std::io::Result<()> {
    let mut batch = Batch::default();
    let read = files::read(reader, |place, record| {
        batch.push(place, record);
        let receiver_gone = batch.is_full() && batches.blocking_send(std::mem::take(&mut batch)).is_err();
        if receiver_gone { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    // What was read before an error is stored all the same. The receiver goes only with an error of its own.
    let _ = batches.blocking_send(batch);
    read
}
