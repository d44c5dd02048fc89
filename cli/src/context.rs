//! What every command starts from: the data folder, the configuration, the key and the store.

use std::fs::DirBuilder;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context as _, bail};
use pawl_builder::Builder;
use pawl_ingest::Intake;
use pawl_redact::{Key, Redactor};
use pawl_store::{Location, Store};
use tokio::sync::OnceCell;

use crate::config::{self, Config};

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Global options")]
pub struct Options {
    /// Where the SQLite database and the key are kept; made on first use [default: pawl-data]
    #[arg(long, global = true, env = "PAWL_DATA_DIR", value_name = "DIR")]
    pub data_dir: Option<PathBuf>,
    /// The configuration file [default: pawl.toml in the data folder, if there is one]
    #[arg(long, global = true, env = "PAWL_CONFIG", value_name = "FILE")]
    pub config: Option<PathBuf>,
}

pub struct Context {
    pub config: Config,
    pub data_dir: PathBuf,
    store: OnceCell<Store>,
}

impl Context {
    pub fn new(options: Options, default_data_dir: &str) -> anyhow::Result<Self> {
        let data_dir = options.data_dir.unwrap_or(default_data_dir.into());
        let file = options.config.or(Some(data_dir.join("pawl.toml")).filter(|file| file.exists()));
        let config = Config::load(file.as_deref())?;
        Ok(Self { config, data_dir, store: OnceCell::new() })
    }

    /// Opens the store on first use, making the data folder and the key if need be.
    pub async fn store(&self) -> anyhow::Result<&Store> {
        self.store.get_or_try_init(|| self.open_store()).await
    }

    pub async fn intake(&self) -> anyhow::Result<Intake> {
        Ok(Intake::new(self.store().await?.clone(), &self.config.ingest))
    }

    pub async fn builder(&self) -> anyhow::Result<Builder> {
        Ok(Builder::new(self.store().await?.clone(), self.config.tasks.clone(), &self.config.language_model)?)
    }

    /// For commands that store nothing: uses the supplied or saved key if there is one, else a throwaway key.
    pub fn standalone_redactor(&self) -> anyhow::Result<Redactor> {
        let key = match supplied_key()? {
            Some(key) => key,
            None if self.key_file().exists() => Key::load_or_create(&self.key_file())?,
            None => Key::generate(),
        };
        Ok(Redactor::new(key, &self.config.redaction)?)
    }

    pub async fn close(&self) {
        if let Some(store) = self.store.get() {
            store.close().await;
        }
    }

    async fn open_store(&self) -> anyhow::Result<Store> {
        let location = match &self.config.database.url {
            Some(url) => postgres(url)?,
            None => Location::Sqlite(self.made_data_dir()?.join("pawl.db")),
        };
        let key = match supplied_key()? {
            Some(key) => key,
            None => {
                self.made_data_dir()?;
                Key::load_or_create(&self.key_file())?
            }
        };
        let redactor = Redactor::new(key, &self.config.redaction)?;
        Ok(Store::open(&location, Arc::new(redactor)).await?)
    }

    fn key_file(&self) -> PathBuf {
        self.data_dir.join("key")
    }

    fn made_data_dir(&self) -> anyhow::Result<&PathBuf> {
        let mut folder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        let made = folder.recursive(true).create(&self.data_dir);
        made.with_context(|| format!("cannot make the data folder {}", self.data_dir.display()))?;
        Ok(&self.data_dir)
    }
}

pub fn postgres(url: &str) -> anyhow::Result<Location> {
    if !url.starts_with("postgres://") && !url.starts_with("postgresql://") {
        bail!("a database URL must begin with postgres://; SQLite needs none");
    }
    Ok(Location::Postgres(url.into()))
}

/// Only from the environment: a flag would show in the process list.
fn supplied_key() -> anyhow::Result<Option<Key>> {
    let hex = config::variable("PAWL_KEY", |name| std::env::var(name).ok())?;
    hex.map(|hex| Key::from_hex(hex.trim()).context("PAWL_KEY")).transpose()
}
