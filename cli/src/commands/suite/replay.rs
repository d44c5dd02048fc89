//! `pawl replay`: the tools and the customer of an exported task, one step at a time and with no state.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use pawl_schemas::task::Task;
use pawl_schemas::{Message, Role};
use pawl_suite::export;
use pawl_suite::run::{Cast, Episode, Turn};
use serde::Deserialize;
use serde_json::{Value, json};

use super::sources::cast;
use crate::context::Context;
use crate::input::Input;
use crate::output::Output;

#[derive(clap::Args)]
pub struct Args {
    /// Lines of {"task_id"}, to start a trial, or {"task_id", "messages"}, to go on; `-` is standard input
    file: PathBuf,
    /// An exported folder
    #[arg(long, value_name = "DIR")]
    tasks: PathBuf,
}

#[derive(Deserialize)]
struct Request {
    task_id: String,
    messages: Option<Vec<Message>>,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<ExitCode> {
    let (mut input, mut requests) = (Input::new(&args.file), Vec::new());
    input.for_each(|place, request: Request| {
        requests.push((place, request));
        Ok(())
    })?;
    let ids: BTreeSet<&str> = requests.iter().map(|(_, request)| request.task_id.as_str()).collect();
    let catalogue = export::read_some(&args.tasks, &ids)?;
    let cast = cast(context, false).await?;

    let mut output = Output::new();
    for (place, Request { task_id, messages }) in requests {
        let task = catalogue.task(&task_id).ok_or("the folder has no task with that id");
        let system_prompt = context.config.run.system_prompt.as_deref();
        let answer = task.map(|task| Arc::new(task.clone())).and_then(|task| match messages {
            None => Ok(opening(&Episode::new(task, system_prompt))),
            Some(messages) => tokio::task::block_in_place(|| answer(task, messages, &cast)),
        });
        match answer {
            Ok(answer) => output.json_line(&answer)?,
            Err(cause) => input.reject(place, cause),
        }
    }
    output.finish()?;
    Ok(input.exit_code())
}

fn opening(episode: &Episode) -> Value {
    let ((messages, tools), environment) = (episode.for_agent(), &episode.task.environment);
    json!({
        "task_id": episode.task.id,
        "now": environment.clock,
        "max_seconds": environment.limits.max_seconds,
        "messages": messages,
        "tools": tools,
    })
}

fn answer(task: Arc<Task>, mut messages: Vec<Message>, cast: &Cast) -> Result<Value, &'static str> {
    let known = messages.len();
    let last =
        messages.pop_if(|last| last.role == Role::Assistant).ok_or("the last message must be the agent's")?;
    let mut episode = Episode::resume(task, messages);
    let turn = episode.take(last, cast);
    Ok(json!({
        "task_id": episode.task.id,
        "answers": episode.messages[known..],
        "over": turn != Ok(Turn::Agent),
        "error": turn.err(),
    }))
}
