//! `pawl completions`.

use std::process::ExitCode;

use clap::CommandFactory;

use crate::output;

#[derive(clap::Args)]
#[command(after_help = "For bash: pawl completions bash > ~/.local/share/bash-completion/completions/pawl")]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut crate::Cli::command(), "pawl", &mut script);
    output::print(String::from_utf8(script)?)?;
    Ok(ExitCode::SUCCESS)
}
