//! Users, tokens and the audit log.

use std::process::ExitCode;

use crate::context::Context;

#[derive(clap::Subcommand)]
pub enum Command {}

pub async fn run(command: Command, _context: &Context) -> anyhow::Result<ExitCode> {
    match command {}
}
