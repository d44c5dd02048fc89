//! `pawl ingest`.

use std::collections::VecDeque;
use std::io::{IsTerminal, Read};
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use pawl_ingest::files::Place;
use pawl_ingest::{Batch, Counts, DateOrder, Defaults, Encoding, Intake, Notes, Rejection, Settings, Zone};
use pawl_schemas::Kind;
use pawl_store::{Location, Store};
use tokio::sync::mpsc;

use crate::context::Context;
use crate::input::Input;
use crate::output::{self, Format};

/// One batch is redacted while the one before it is written.
const BATCHES_IN_FLIGHT: usize = 2;
/// Where standard error is no terminal, progress is a line now and then.
const PROGRESS_LINE_EVERY: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub struct Args {
    /// Events as JSON or JSON Lines, OTLP, Langfuse exports or CSV, plain or gzip; `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The kind of records that give none: escalation, rework, failure or success
    #[arg(long, value_parser = |text: &str| text.to_lowercase().parse::<Kind>().or(Err("expected escalation, rework, failure or success")))]
    kind: Option<Kind>,
    /// Store nothing: print the cases that these files make, redacted, and what would be rejected
    #[arg(long)]
    dry_run: bool,
    /// The field mapping to use, by its name in the configuration
    #[arg(long, value_name = "NAME")]
    mapping: Option<String>,
    /// Who wrote a help desk's messages, such as agent=staff,robo=assistant
    #[arg(long, value_name = "WORD=ROLE", value_delimiter = ',', value_parser = role)]
    roles: Vec<(String, String)>,
    /// How to read 03/04/2026: day-first or month-first
    #[arg(long, value_name = "ORDER")]
    date_order: Option<DateOrder>,
    /// The zone of times that give none, such as Europe/Berlin [default: UTC]
    #[arg(long, value_name = "ZONE")]
    time_zone: Option<Zone>,
    /// The encoding of files without a byte-order mark, such as windows-1252 [default: UTF-8]
    #[arg(long, value_name = "NAME")]
    encoding: Option<Encoding>,
    /// How to print the counts
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

fn role(text: &str) -> Result<(String, String), &'static str> {
    let (theirs, ours) = text.split_once('=').ok_or("expected WORD=ROLE, such as agent=staff")?;
    Ok((theirs.trim().into(), ours.trim().into()))
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<ExitCode> {
    if !args.dry_run {
        let (counts, code) = ingest(&args, context.store().await?, context).await?;
        match args.format {
            Format::Text => output::print(counts)?,
            Format::Json => output::print_json(&counts)?,
        }
        return Ok(code);
    }
    // The real path into a database that is thrown away, so that a dry run cannot differ from a real one.
    let folder = tempfile::tempdir()?;
    let location = Location::Sqlite(folder.path().join("dry-run.db"));
    let store = Store::open(&location, Arc::new(context.standalone_redactor()?)).await?;
    let (counts, code) = ingest(&args, &store, context).await?;
    super::cases::print_all(&store).await?;
    store.close().await;
    eprintln!("dry run, nothing was stored; in an empty database: {counts}");
    Ok(code)
}

async fn ingest(args: &Args, store: &Store, context: &Context) -> anyhow::Result<(Counts, ExitCode)> {
    let configured = context.config.ingest.clone();
    let settings = Settings {
        date_order: args.date_order.or(configured.date_order),
        time_zone: args.time_zone.or(configured.time_zone),
        encoding: args.encoding.or(configured.encoding),
        roles: configured.roles.clone().into_iter().chain(args.roles.clone()).collect(),
        ..configured
    };
    let defaults = Defaults { kind: args.kind, mapping: args.mapping.clone() };
    let intake = Intake::new(store.clone(), &settings).with_defaults(defaults)?;
    let style = ProgressStyle::with_template("{bar:30} {percent}% {msg} ({elapsed})")?;
    let sizes = args
        .files
        .iter()
        .map(|path| path.metadata().ok().filter(|file| file.is_file()).map(|file| file.len()));
    let progress = match sizes.sum() {
        Some(bytes) => ProgressBar::new(bytes).with_style(style),
        None => {
            ProgressBar::no_length().with_style(ProgressStyle::with_template("{spinner} {msg} ({elapsed})")?)
        }
    };

    let mut run = Run { intake, counts: Counts::default(), progress, last_line: Instant::now() };
    let mut unreadable = false;
    for path in &args.files {
        if let Err(error) = run.file(Input::new(path)).await? {
            run.progress.suspend(|| eprintln!("pawl: {error:#}"));
            unreadable = true;
        }
    }
    run.progress.finish_and_clear();
    let code = match (unreadable, run.counts.rejected) {
        (true, _) => crate::FAILED.into(),
        (false, 0) => ExitCode::SUCCESS,
        (false, _) => crate::SOME_REJECTED.into(),
    };
    Ok((run.counts, code))
}

struct Run {
    intake: Intake,
    counts: Counts,
    progress: ProgressBar,
    last_line: Instant,
}

impl Run {
    /// The inner error is the file's own, and does not stop the other files.
    async fn file(&mut self, mut input: Input) -> anyhow::Result<anyhow::Result<()>> {
        let reader = match input.open() {
            Ok(reader) => self.progress.wrap_read(reader),
            Err(error) => return Ok(Err(error)),
        };
        let (sender, mut batches) = mpsc::channel(1);
        let intake = self.intake.clone();
        // Not a tokio task: the runtime would wait at exit for one that is blocked on standard input.
        let reading = std::thread::spawn(move || send_batches(&intake, reader, &sender));
        let (mut in_flight, mut notes, before) = (VecDeque::new(), Notes::new(), self.counts);
        loop {
            while in_flight.len() < BATCHES_IN_FLIGHT
                && let Some(Batch { positions, records, .. }) = batches.recv().await
            {
                let intake = self.intake.clone();
                in_flight.push_back((positions, tokio::spawn(async move { intake.ingest(records).await })));
            }
            let Some((places, storing)) = in_flight.pop_front() else { break };
            let receipt = storing.await??;
            self.counts += receipt.counts;
            notes.extend(receipt.notes);
            for Rejection { record, cause } in receipt.rejections {
                self.progress.suspend(|| input.reject(places[record], cause));
            }
            self.show_progress();
        }
        let read = input.checked(reading.join().expect("reading does not panic"));
        notes.extend((read.is_ok() && self.counts == before).then(|| "it holds no records".into()));
        for note in read.iter().flatten().chain(&notes) {
            self.progress.suspend(|| eprintln!("{}: note: {note}", input.name()));
        }
        Ok(read.map(drop))
    }

    fn show_progress(&mut self) {
        self.progress.set_message(self.counts.to_string());
        if !std::io::stderr().is_terminal() && self.last_line.elapsed() >= PROGRESS_LINE_EVERY {
            eprintln!("so far: {}", self.counts);
            self.last_line = Instant::now();
        }
    }
}

fn send_batches(
    intake: &Intake,
    reader: impl Read,
    batches: &mpsc::Sender<Batch<Place>>,
) -> std::io::Result<Notes> {
    let mut batch = Batch::default();
    let read = intake.split(reader, |place, record| {
        batch.push(place, record);
        let receiver_gone = batch.is_full() && batches.blocking_send(std::mem::take(&mut batch)).is_err();
        if receiver_gone { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    // What was read before an error is stored all the same. The receiver goes only with an error of its own.
    let _ = batches.blocking_send(batch);
    read
}
