//! `pawl demo-agent`: the demo's agents, as a command or as an OpenAI-compatible endpoint.

use std::process::ExitCode;

use anyhow::Context;
use axum::http::StatusCode;
use axum::routing::post;
use axum::{Json, Router};
use chrono::NaiveDate;
use clap::ValueEnum;
use pawl_demo::Agent;
use pawl_schemas::{Message, Role};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::output::print;

#[derive(clap::Args)]
pub struct Args {
    /// Reads one request from standard input, and prints this agent's next message
    #[arg(value_enum, required_unless_present = "listen")]
    agent: Option<Name>,
    /// Instead, serve /v1/chat/completions here, with the agents' names as models
    #[arg(long, value_name = "ADDRESS", conflicts_with = "agent")]
    listen: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Name {
    Original,
    Faulty,
    Mended,
}

#[derive(Deserialize)]
struct Request {
    #[serde(default)]
    model: String,
    messages: Vec<Message>,
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    if let Some(name) = args.agent {
        let request: Request = serde_json::from_reader(std::io::stdin().lock())?;
        print(json!(next(name, &request.messages).context("no system message gives the date")?))?;
    } else if let Some(address) = args.listen {
        let listener = tokio::net::TcpListener::bind(address).await?;
        print(format_args!("http://{}/v1", listener.local_addr()?))?;
        axum::serve(listener, Router::new().route("/v1/chat/completions", post(complete))).await?;
    }
    Ok(ExitCode::SUCCESS)
}

async fn complete(Json(Request { model, messages }): Json<Request>) -> Result<Json<Value>, StatusCode> {
    let name = Name::from_str(&model, true).map_err(|_| StatusCode::NOT_FOUND)?;
    let message = next(name, &messages).ok_or(StatusCode::BAD_REQUEST)?;
    let finish_reason = if message.tool_calls.is_empty() { "stop" } else { "tool_calls" };
    let choice = json!({"index": 0, "message": message, "finish_reason": finish_reason});
    Ok(Json(
        json!({"id": "demo", "object": "chat.completion", "created": 0, "model": model, "choices": [choice]}),
    ))
}

/// Like a model, it learns the date from its system message.
fn next(name: Name, messages: &[Message]) -> Option<Message> {
    let mut system = messages.iter().filter(|message| message.role == Role::System).map(Message::text);
    let today =
        system.find_map(|text| text.split_whitespace().find_map(|word| word.parse::<NaiveDate>().ok()))?;
    let agent = match name {
        Name::Original => Agent::Original,
        Name::Faulty => Agent::Faulty,
        Name::Mended => Agent::Mended,
    };
    Some(agent.next(messages, today))
}
