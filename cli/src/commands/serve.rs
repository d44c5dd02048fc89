//! `pawl serve`.

use std::net::SocketAddr;
use std::process::ExitCode;

use crate::context::Context;
use crate::serve::{self, Role};

#[derive(clap::Args)]
pub struct Args {
    /// The address of the pages, the API, and the health and metrics endpoints [default: 127.0.0.1:7295]
    #[arg(long, value_name = "ADDRESS")]
    listen: Option<SocketAddr>,
    /// What this process does
    #[arg(long, env = "PAWL_ROLES", value_enum, value_delimiter = ',', default_values_t = serve::ALL_ROLES)]
    roles: Vec<Role>,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<ExitCode> {
    serve::run(context, args.listen.unwrap_or(context.config.web.listen), &args.roles).await?;
    Ok(ExitCode::SUCCESS)
}
