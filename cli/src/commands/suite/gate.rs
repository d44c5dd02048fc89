//! `pawl gate`.

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context as _, anyhow, bail};
use pawl_suite::gate::{self, Side};

use super::sources::Results;
use crate::context::Context;
use crate::output::{PipeClosed, print, print_json};

#[derive(clap::Args)]
#[command(after_help = "Exit codes: 0 pass, 3 a must-pass check is broken, 4 regression, \
    5 over a cost or latency limit, 6 not enough evidence; 2 if the runs could not be read.")]
pub struct Args {
    /// A file of results, or a stored run's id
    baseline: PathBuf,
    /// Likewise
    candidate: PathBuf,
    #[arg(long, value_enum, default_value_t = Format::Md)]
    format: Format,
    /// Also write JUnit XML to this file
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// A task that the candidate must pass in every trial; may be repeated
    #[arg(long, value_name = "ID")]
    must_pass: Vec<String>,
    /// The least pass rate that the candidate may have, from 0 to 1
    #[arg(long, value_name = "RATE")]
    min_pass_rate: Option<f64>,
    /// The fall in the pass rate that the trials must rule out [default: 0.1]
    #[arg(long)]
    margin: Option<f64>,
    /// The most that a success may cost
    #[arg(long, value_name = "COST")]
    max_cost_per_success: Option<f64>,
    /// The same, as a multiple of the baseline's
    #[arg(long, value_name = "RATIO")]
    max_cost_ratio: Option<f64>,
    /// The longest that the 95th percentile of trials may take
    #[arg(long, value_name = "SECONDS")]
    max_p95_seconds: Option<f64>,
    /// The same, as a multiple of the baseline's
    #[arg(long, value_name = "RATIO")]
    max_latency_ratio: Option<f64>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Md,
    Json,
    Junit,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<ExitCode> {
    let configured = context.config.gate.clone();
    let settings = gate::Settings {
        must_pass_tasks: [configured.must_pass_tasks, args.must_pass].concat(),
        min_pass_rate: args.min_pass_rate.or(configured.min_pass_rate),
        margin: args.margin.unwrap_or(configured.margin),
        max_cost_per_success: args.max_cost_per_success.or(configured.max_cost_per_success),
        max_cost_ratio: args.max_cost_ratio.or(configured.max_cost_ratio),
        max_p95_seconds: args.max_p95_seconds.or(configured.max_p95_seconds),
        max_latency_ratio: args.max_latency_ratio.or(configured.max_latency_ratio),
        ..configured
    };
    settings.check().map_err(|cause| anyhow!(cause))?;

    let (mut sides, mut run_ids) = (Vec::new(), Vec::new());
    for name in [&args.baseline, &args.candidate] {
        let Results { trials, has_rejects, run } = Results::named(name, context).await?;
        if has_rejects {
            bail!("the gate cannot decide while {} has records that cannot be read", name.display());
        }
        let (id, planned) = run.unzip();
        run_ids.extend(id);
        sides.push(Side { results: trials, planned: planned.unwrap_or_default() });
    }
    let result = gate::decide(&sides[0], &sides[1], &settings);
    if let [baseline, candidate] = &run_ids[..] {
        context.store().await?.keep_gate(baseline, candidate, &result).await?;
    }
    if let Some(path) = args.junit {
        fs::write(&path, gate::junit(&result)).with_context(|| format!("cannot write {}", path.display()))?;
    }
    let printed = match args.format {
        Format::Md => print(gate::markdown(&result)),
        Format::Json => print_json(&result),
        Format::Junit => print(gate::junit(&result)),
    };
    match printed {
        // Elsewhere a closed pipe is a success, which here would open the gate.
        Err(error) if !error.is::<PipeClosed>() => Err(error),
        _ => Ok(gate::exit_code(result.decision).into()),
    }
}
