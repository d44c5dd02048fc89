//! `pawl tasks`, `pawl grade` and `pawl findings`.

mod edit;
mod grade;
mod show;

use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use pawl_builder::{Builder, Drafted};
use pawl_drift::request_types::Worker;
use pawl_review::verdicts::{self, Outcome};
use pawl_review::{findings, tasks};
use pawl_schemas::task::{Access, Status, Suite};
use pawl_store::tasks::TaskFilter;
use strum::VariantNames;

use super::judge::Who;
use crate::context::Context;
use crate::output::{Format, print, print_json};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Draft, read, edit and approve tasks
    #[command(subcommand)]
    Tasks(Box<TaskCommand>),
    /// Grade trials: one {"task_id", "trial", "messages"} a line
    Grade(grade::Args),
    /// Decide on a report's findings
    #[command(subcommand)]
    Findings(FindingCommand),
}

#[derive(clap::Subcommand)]
pub enum TaskCommand {
    /// Draft one task for each confirmed case that has none, and rebuild drafts whose case has changed
    Draft {
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
    /// List the tasks
    List {
        #[arg(long, value_parser = word::<Status>())]
        status: Option<Status>,
        #[arg(long, value_parser = word::<Suite>())]
        suite: Option<Suite>,
        #[arg(long)]
        agent: Option<String>,
        /// Only the tasks of this case
        #[arg(long, value_name = "CASE")]
        case: Option<String>,
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
    /// Show a task with all that is needed to decide on it
    Show(show::Args),
    /// Make a new version of a task, and prove it
    Edit(Box<edit::Args>),
    /// Approve tasks whose proof holds
    Approve {
        #[command(flatten)]
        seen: Seen,
    },
    /// Reject tasks; one that was approved leaves the exports
    Reject {
        #[command(flatten)]
        seen: Seen,
        #[arg(long)]
        reason: String,
    },
    /// Say once for all whether a tool reads, writes or hands off
    Tool {
        name: String,
        #[arg(value_parser = word::<Access>())]
        access: Access,
        /// Needed when there are several agents
        #[arg(long)]
        agent: Option<String>,
        #[command(flatten)]
        who: Who,
    },
}

#[derive(clap::Args)]
pub struct Seen {
    #[arg(required = true, value_name = "TASK")]
    ids: Vec<String>,
    /// The version that you read; the command is refused if there is a newer one [default: the newest]
    #[arg(long, value_name = "N")]
    version: Option<i64>,
    #[command(flatten)]
    who: Who,
}

#[derive(clap::Subcommand)]
pub enum FindingCommand {
    /// Confirm a finding, and with it a small, varied set of its cases
    Confirm {
        /// The finding's key, as the report gives it
        key: String,
        /// How many of its cases should be confirmed in all
        #[arg(long, default_value_t = findings::DEFAULT_CASES, value_name = "N")]
        cases: usize,
        #[command(flatten)]
        who: Who,
    },
    /// Mark a finding as needing no action
    Dismiss {
        key: String,
        #[command(flatten)]
        who: Who,
    },
}

/// Parses an enum by the names that it has in JSON, and lists them in the help.
fn word<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantNames + std::str::FromStr<Err = strum::ParseError> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).try_map(|word| word.parse::<T>())
}

pub async fn run(command: Command, context: &Context) -> anyhow::Result<ExitCode> {
    match command {
        Command::Tasks(command) => return run_on_tasks(*command, context).await,
        Command::Grade(args) => return grade::run(args, context).await,
        Command::Findings(FindingCommand::Confirm { key, cases, who }) => {
            let confirmed = findings::confirm(context.store().await?, &key, cases, &who.by).await?;
            confirmed.iter().try_for_each(|case_id| print(format_args!("confirmed {case_id}")))?;
            eprintln!("`pawl tasks draft` drafts their tasks, as `pawl serve` does by itself.");
        }
        Command::Findings(FindingCommand::Dismiss { key, who }) => {
            findings::dismiss(context.store().await?, &key, &who.by).await?;
            print(format_args!("dismissed {key}"))?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

async fn run_on_tasks(command: TaskCommand, context: &Context) -> anyhow::Result<ExitCode> {
    let builder = context.builder().await?;
    let (store, review) = (builder.store(), &context.config.review);
    match command {
        TaskCommand::Draft { format } => {
            find_types(context).await?;
            return report(builder.catch_up().await?, format);
        }
        TaskCommand::List { status, suite, agent, case, format } => {
            let filter = TaskFilter { status, suite, agent, case_id: case, ..Default::default() };
            let summaries = store.task_summaries(&filter).await?;
            if format == Format::Json { print_json(&summaries)? } else { show::list(&summaries)? }
        }
        TaskCommand::Show(args) => show::run(args, &builder).await?,
        TaskCommand::Edit(args) => edit::run(*args, &builder).await?,
        TaskCommand::Approve { seen } => return decide(&builder, review, seen, None).await,
        TaskCommand::Reject { seen, reason } => return decide(&builder, review, seen, Some(&reason)).await,
        TaskCommand::Tool { name, access, agent, who } => {
            let agent = match (agent, store.agents().await?.as_slice()) {
                (Some(agent), _) => agent,
                (None, [only]) => only.clone(),
                (None, agents) => anyhow::bail!("name the agent with --agent; there are {}", agents.len()),
            };
            tasks::set_tool_access(store, &agent, &name, access, &who.by).await?;
            return report(builder.catch_up().await?, Format::Text);
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// Controls are found by request type. Without successes there are none to find, and no need of the embedding model.
async fn find_types(context: &Context) -> anyhow::Result<()> {
    let store = context.store().await?;
    let counts = store.case_counts().await?;
    if context.config.tasks.controls && counts.cases > counts.failures {
        let worker = Worker::new(store.clone(), context.config.embedding.clone());
        if let Err(error) = worker.catch_up().await {
            tracing::warn!("controls will wait until request types can be found: {error}");
        }
    }
    Ok(())
}

fn report(drafted: Drafted, format: Format) -> anyhow::Result<ExitCode> {
    let Drafted { awaiting_review, needs_work, duplicate, controls, failed } = drafted;
    match format {
        Format::Json => print_json(&drafted)?,
        Format::Text => print(format_args!(
            "drafted {}: awaiting review {awaiting_review} (controls {controls}), needs work {needs_work}, duplicate {duplicate}",
            drafted.total()
        ))?,
    }
    Ok(if failed == 0 { ExitCode::SUCCESS } else { crate::SOME_REJECTED.into() })
}

/// Approves, or with a reason rejects. One task that cannot be decided does not stop the others.
async fn decide(
    builder: &Builder,
    review: &pawl_review::Settings,
    seen: Seen,
    rejection: Option<&str>,
) -> anyhow::Result<ExitCode> {
    let (store, by) = (builder.store(), &seen.who.by);
    let mut code = ExitCode::SUCCESS;
    for id in &seen.ids {
        let decided = async {
            let version = seen.version.unwrap_or(tasks::find(store, id).await?.summary.version);
            let outcome = match rejection {
                None => verdicts::approve(builder, review, id, version, by).await,
                Some(reason) => verdicts::reject(store, review, id, version, reason, by).await,
            };
            outcome.map(|outcome| (outcome, version))
        };
        match decided.await {
            Ok((Outcome { status: Status::AwaitingReview, approvals, quorum }, version)) => {
                print(format_args!("{id} version {version} has {approvals} of {quorum} approvals"))?;
            }
            Ok((outcome, version)) => print(format_args!("{} {id} version {version}", outcome.status))?,
            Err(error @ pawl_review::Error::Store(_)) => return Err(error.into()),
            Err(error) => {
                eprintln!("{id}: {}", show::harmless(&error.to_string()));
                code = crate::SOME_REJECTED.into();
            }
        }
    }
    Ok(code)
}
