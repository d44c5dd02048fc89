//! `pawl types`.

use std::process::ExitCode;

use anyhow::bail;
use pawl_review::request_types::{self as edits, Split};
use pawl_schemas::request_type::RequestType;
use pawl_store::Store;
use pawl_store::request_types::Members;
use serde::Serialize;

use crate::analysis::Analysis;
use crate::context::Context;
use crate::output::{self, Format, Output};

#[derive(clap::Subcommand)]
pub enum Command {
    /// See, rename, merge and split request types
    #[command(subcommand)]
    Types(Action),
}

#[derive(clap::Subcommand)]
pub enum Action {
    /// Bring the types up to date, and print them, the largest first
    List {
        /// Only this agent's
        #[arg(long)]
        agent: Option<String>,
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
    /// Print a sample of a type's cases, with what each asked for
    Cases {
        type_id: String,
        #[arg(long, default_value_t = 20)]
        limit: u32,
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
    /// Give a type a name that lasts
    Rename { type_id: String, name: String },
    /// Move the cases of other types, and those like them from now on, to the first
    Merge {
        type_id: String,
        #[arg(required = true)]
        others: Vec<String>,
        /// A new name for the merged type
        #[arg(long)]
        name: Option<String>,
    },
    /// Divide a type, and print its parts
    Split {
        type_id: String,
        /// The number of parts
        #[arg(long, default_value_t = 2, value_name = "N")]
        into: usize,
        /// Split off these cases, and those like them
        #[arg(long, num_args = 1.., value_name = "CASE_ID", conflicts_with = "into")]
        like: Vec<String>,
    },
}

#[derive(Serialize)]
struct Listed {
    agent: String,
    version: i64,
    #[serde(flatten)]
    request_type: RequestType,
    cases: i64,
    /// The requests of `example_case_ids`.
    examples: Vec<String>,
}

pub async fn run(Command::Types(action): Command, context: &Context) -> anyhow::Result<ExitCode> {
    let store = context.store().await?;
    let by = super::accounts::operator();
    let changed = match action {
        Action::List { agent, format } => {
            if let Some(agent) = &agent
                && !store.agents().await?.contains(agent)
            {
                bail!("there are no cases of the agent {agent}");
            }
            Analysis::new(context).await?.catch_up().await?;
            let mut types = listed(store).await?;
            types.retain(|listed| agent.as_ref().is_none_or(|agent| listed.agent == *agent));
            print_types(&types, format)?;
            return Ok(ExitCode::SUCCESS);
        }
        Action::Cases { type_id, limit, format } => {
            print_cases(store, &type_id, limit as usize, format).await?;
            return Ok(ExitCode::SUCCESS);
        }
        Action::Rename { type_id, name } => {
            edits::rename(store, &type_id, &name, &by).await.map(|()| vec![type_id])?
        }
        Action::Merge { type_id, others, name } => {
            edits::merge(store, &type_id, &others, name.as_deref(), &by).await.map(|()| vec![type_id])?
        }
        Action::Split { type_id, into, like } => {
            let how = if like.is_empty() { Split::Into(into) } else { Split::Like(like) };
            edits::split(store, &type_id, &how, &by).await?
        }
    };
    let mut types = listed(store).await?;
    types.retain(|listed| changed.contains(&listed.request_type.id));
    print_types(&types, Format::Text)?;
    Ok(ExitCode::SUCCESS)
}

async fn listed(store: &Store) -> anyhow::Result<Vec<Listed>> {
    let mut all = Vec::new();
    for agent in store.agents().await? {
        let (published, sizes) = (store.request_types(&agent).await?, store.type_sizes(&agent).await?);
        let ids = published.types.iter().flat_map(|request_type| request_type.example_case_ids.clone());
        let requests = store.requests(ids.collect()).await?;
        all.extend(published.types.into_iter().map(|request_type| Listed {
            agent: agent.clone(),
            version: published.version,
            cases: sizes.get(&request_type.id).copied().unwrap_or_default(),
            examples:
                request_type.example_case_ids.iter().filter_map(|id| requests.get(id).cloned()).collect(),
            request_type,
        }));
    }
    all.sort_by(|a, b| a.agent.cmp(&b.agent).then(b.cases.cmp(&a.cases)));
    Ok(all)
}

fn print_types(types: &[Listed], format: Format) -> anyhow::Result<()> {
    if format == Format::Json {
        return output::print_json(&types);
    }
    if types.is_empty() {
        eprintln!("There are no request types yet: they come from cases that have a transcript.");
    }
    let mut output = Output::new();
    for of_agent in types.chunk_by(|a, b| a.agent == b.agent) {
        output.line(format_args!("{}, version {}", one_line(&of_agent[0].agent), of_agent[0].version))?;
        for Listed { request_type: RequestType { id, name, .. }, cases, examples, .. } in of_agent {
            let example =
                examples.first().map(|text| format!("  \"{}\"", one_line(text))).unwrap_or_default();
            output.line(format_args!("  {id:<9} {cases:>7}  {}{example}", one_line(name)))?;
        }
    }
    output.finish()
}

async fn print_cases(store: &Store, type_id: &str, limit: usize, format: Format) -> anyhow::Result<()> {
    let Some(Listed { agent, .. }) =
        listed(store).await?.into_iter().find(|listed| listed.request_type.id == type_id)
    else {
        bail!(edits::Error::NoSuchType(type_id.into()));
    };
    let model = store.embedding_model().await?.unwrap_or_default();
    let members = store.members(&agent, &model, Members::OfType(type_id), limit).await?;
    if format == Format::Json {
        let cases =
            members.iter().map(|case| serde_json::json!({"case_id": case.case_id, "request": case.request}));
        return output::print_json(&cases.collect::<Vec<_>>());
    }
    let mut output = Output::new();
    for member in members {
        output.line(format_args!("{}  {}", member.case_id.escape_debug(), one_line(&member.request)))?;
    }
    output.finish()
}

/// Short, and without the control characters by which a user's text could steer the terminal.
fn one_line(text: &str) -> String {
    let mut shown = text.chars().map(|c| if c.is_control() { ' ' } else { c });
    let line: String = shown.by_ref().take(edits::MAX_NAME_CHARS).collect();
    if shown.next().is_some() { line + "…" } else { line }
}
