//! `pawl backup` and `pawl copy-to`.

use std::fs::{self, File};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context as _;
use pawl_store::Store;

use crate::context::{self, Context};
use crate::output;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write a consistent copy of the SQLite database, without the key
    Backup {
        /// A file that does not exist yet
        file: PathBuf,
    },
    /// Copy the SQLite database into an empty PostgreSQL database
    CopyTo {
        /// A postgres:// URL; its password can be given in PGPASSWORD
        url: String,
    },
}

pub async fn run(command: Command, context: &Context) -> anyhow::Result<ExitCode> {
    let store = context.store().await?;
    match command {
        Command::Backup { file } => {
            let created = File::options().write(true).create_new(true).mode(0o600).open(&file);
            created.with_context(|| format!("cannot create {}", file.display()))?;
            // Half a backup must not be left looking like a whole one.
            store.backup(&file).await.inspect_err(|_| _ = fs::remove_file(&file))?;
            output::print(format_args!(
                "wrote {}; it opens only with this key, so keep a copy of that apart",
                file.display()
            ))?;
        }
        Command::CopyTo { url } => {
            let target = Store::open(&context::postgres(&url)?, store.redactor().clone()).await?;
            let rows = store.copy_to(&target).await?;
            output::print(format_args!(
                "copied {rows} rows; set PAWL_DATABASE_URL, and give every worker this key"
            ))?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
