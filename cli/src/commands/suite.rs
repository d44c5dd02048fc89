//! `pawl export`, `run`, `results` and `gate`.

use std::process::ExitCode;

use crate::context::Context;

#[derive(clap::Subcommand)]
pub enum Command {}

pub async fn run(command: Command, _context: &Context) -> anyhow::Result<ExitCode> {
    match command {}
}
