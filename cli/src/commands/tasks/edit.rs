//! `pawl tasks edit`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context as _, bail};
use pawl_builder::Builder;
use pawl_grade::arguments::same_call;
use pawl_review::tasks::{self, ActionChanges};
use pawl_schemas::Action;
use pawl_schemas::task::{Cause, Edits, Fixture, HandOff, Stage, Suite};

use super::{Who, show, word};
use crate::input::Input;

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "TASK")]
    id: String,
    /// The version that you read; the edit is refused if there is a newer one [default: the newest]
    #[arg(long, value_name = "N")]
    version: Option<i64>,
    #[command(flatten)]
    who: Who,
    /// A JSON object of edits, for all that has no flag; `-` is standard input
    #[arg(long, value_name = "FILE")]
    file: Option<PathBuf>,
    /// The calls at this step of the production run were right
    #[arg(long, value_name = "STEP", value_delimiter = ',')]
    keep: Vec<usize>,
    /// The calls at this step of the production run were wrong
    #[arg(long, value_name = "STEP", value_delimiter = ',')]
    drop: Vec<usize>,
    /// Add a call that should have been made
    #[arg(long, num_args = 2, value_names = ["TOOL", "JSON"])]
    action: Vec<String>,
    /// Start from no calls; alone, it says that nothing should change
    #[arg(long)]
    clear_actions: bool,
    /// Add the result of a read
    #[arg(long, num_args = 3, value_names = ["TOOL", "JSON", "RESULT"])]
    fixture: Vec<String>,
    /// A fact that the customer must be told; together they replace the task's
    #[arg(long, value_name = "FACT")]
    must_tell: Option<Vec<String>>,
    /// Add something that the customer reveals when asked
    #[arg(long, value_name = "TEXT")]
    when_asked: Vec<String>,
    /// The reference's closing reply
    #[arg(long, value_name = "TEXT")]
    reply: Option<String>,
    /// What a language model is to judge; empty text removes it
    #[arg(long, value_name = "TEXT")]
    rubric: Option<String>,
    #[arg(long, value_parser = word::<HandOff>())]
    hand_off: Option<HandOff>,
    /// The first wrong step; the task starts just before it
    #[arg(long, value_name = "STEP")]
    step: Option<usize>,
    #[arg(long, value_parser = word::<Stage>())]
    stage: Option<Stage>,
    #[arg(long, value_parser = word::<Cause>())]
    cause: Option<Cause>,
    #[arg(long, value_parser = word::<Suite>())]
    suite: Option<Suite>,
}

pub async fn run(args: Args, builder: &Builder) -> anyhow::Result<()> {
    let store = builder.store();
    let stored = tasks::find(store, &args.id).await?;
    let case = store.case(&stored.summary.case_id).await?.context("the task's case has just been erased")?;
    let from_file = args.file.as_deref().map(|path| read(Input::new(path))).transpose()?.unwrap_or_default();

    let add = args.action.chunks(2).map(|pair| call("--action", pair)).collect::<anyhow::Result<_>>()?;
    let changes = ActionChanges { clear: args.clear_actions, keep: args.keep, drop: args.drop, add };
    let mut fixtures = from_file.fixtures.clone().or(stored.edits.fixtures).unwrap_or_default();
    for given in args.fixture.chunks(3) {
        let call = call("--fixture", given)?;
        fixtures.retain(|fixture| !same_call(&fixture.call, &call));
        fixtures.push(Fixture { call, result: given[2].clone(), after: Vec::new() });
    }
    let brief = (!args.when_asked.is_empty()).then(|| {
        let mut brief = from_file.brief.clone().unwrap_or(stored.task.input.brief.clone());
        brief.when_asked.extend(args.when_asked);
        brief
    });
    let from_flags = Edits {
        actions: changes.apply(&stored.task, &case.event)?,
        fixtures: (!args.fixture.is_empty()).then_some(fixtures),
        brief,
        must_tell: args.must_tell,
        reply: args.reply,
        rubric: args.rubric,
        hand_off: args.hand_off,
        first_wrong_step: args.step,
        stage: args.stage,
        cause: args.cause,
        suite: args.suite,
        ..Edits::default()
    };
    let version = args.version.unwrap_or(stored.summary.version);
    show::proof(&tasks::edit(builder, &args.id, version, from_file.then(from_flags), &args.who.by).await?)
}

fn call(flag: &str, given: &[String]) -> anyhow::Result<Action> {
    let arguments =
        serde_json::from_str(&given[1]).with_context(|| format!("{flag}: the arguments are not JSON"))?;
    Ok(Action { name: given[0].clone(), arguments })
}

fn read(mut input: Input) -> anyhow::Result<Edits> {
    let mut edits = Edits::default();
    input.for_each(|_, later| {
        edits = std::mem::take(&mut edits).then(later);
        Ok(())
    })?;
    if input.exit_code() != ExitCode::SUCCESS {
        bail!("the task is unchanged");
    }
    Ok(edits)
}
