//! People's decisions on cases, under `pawl cases`.

use std::process::ExitCode;

use pawl_review::cases;
use pawl_schemas::Judgement;

use crate::context::Context;
use crate::output::print;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Confirm that the agent was wrong, so that each case becomes a task
    Confirm(Cases),
    /// Mark the agent's behaviour as right, so that each case becomes a control
    Right(Cases),
    /// Set cases aside as not worth a task
    Dismiss(Cases),
    /// Name how cases failed, for the report's failure modes
    Tag {
        #[command(flatten)]
        cases: Cases,
        /// The name of the failure mode
        #[arg(long = "as", value_name = "TAG", required_unless_present = "clear")]
        tag: Option<String>,
        /// Go back to the failure mode that Pawl found
        #[arg(long, conflicts_with = "tag")]
        clear: bool,
    },
}

#[derive(clap::Args)]
pub struct Cases {
    #[arg(required = true, value_name = "CASE")]
    ids: Vec<String>,
    #[command(flatten)]
    who: Who,
}

#[derive(clap::Args)]
pub struct Who {
    /// Who decides, for the audit log [default: your login name]
    #[arg(long, default_value_t = super::accounts::operator(), hide_default_value = true, value_name = "NAME")]
    pub by: String,
}

pub async fn run(command: Command, context: &Context) -> anyhow::Result<ExitCode> {
    let store = context.store().await?;
    let (Cases { ids, who }, judgement) = match command {
        Command::Confirm(cases) => (cases, Judgement::Confirmed),
        Command::Right(cases) => (cases, Judgement::Right),
        Command::Dismiss(cases) => (cases, Judgement::Dismissed),
        Command::Tag { cases: Cases { ids, who }, tag, .. } => {
            cases::tag(store, ids.clone(), tag.as_deref(), &who.by).await?;
            print(format_args!("tagged {}", ids.len()))?;
            return Ok(ExitCode::SUCCESS);
        }
    };
    cases::decide(store, ids.clone(), judgement, &who.by).await?;
    print(format_args!("{judgement} {}", ids.len()))?;
    Ok(ExitCode::SUCCESS)
}
