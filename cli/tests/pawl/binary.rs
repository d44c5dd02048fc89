//! Runs `pawl` on a data folder of its own.

use std::fs;
use std::io::{Seek, Write};
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub struct Pawl {
    folder: TempDir,
    database_url: Option<String>,
    /// A process whose view of the file system is to be used.
    namespace: Option<u32>,
}

pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Pawl {
    /// On SQLite.
    pub fn new() -> Self {
        Self { folder: TempDir::new().unwrap(), database_url: None, namespace: None }
    }

    pub fn on_postgres() -> Self {
        Self::on(new_postgres_url())
    }

    pub fn on(database_url: String) -> Self {
        Self { database_url: Some(database_url), ..Self::new() }
    }

    pub fn enter_namespace_of(&mut self, process: u32) {
        self.namespace = Some(process);
    }

    pub fn data_dir(&self) -> PathBuf {
        self.folder.path().join("data")
    }

    /// Writes a file in the working folder, and gives its name.
    pub fn file<'a>(&self, name: &'a str, content: impl AsRef<[u8]>) -> &'a str {
        fs::write(self.folder.path().join(name), content).unwrap();
        name
    }

    pub fn configure(&self, toml: &str) {
        fs::create_dir_all(self.data_dir()).unwrap();
        fs::write(self.data_dir().join("pawl.toml"), toml).unwrap();
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_pawl"));
        if let Some(process) = self.namespace {
            let program = std::mem::replace(&mut command, Command::new("nsenter"));
            command.args([
                "--user",
                "--mount",
                "--preserve-credentials",
                "--wd=.",
                "--target",
                &process.to_string(),
            ]);
            command.arg(program.get_program());
        }
        command.current_dir(self.folder.path()).arg("--data-dir").arg(self.data_dir()).args(args);
        for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("PAWL_")) {
            command.env_remove(name);
        }
        command.envs(self.database_url.iter().map(|url| ("PAWL_DATABASE_URL", url)));
        command
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        self.run_with_input(args, "")
    }

    pub fn run_with_input(&self, args: &[&str], input: &str) -> Ran {
        let mut stdin = tempfile::tempfile().unwrap();
        stdin.write_all(input.as_bytes()).and_then(|()| stdin.rewind()).unwrap();
        let output = self.command(args).stdin(stdin).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    /// Ingests events that must all be accepted, and gives the printed counts.
    pub fn ingest(&self, events: &[Value]) -> String {
        self.run_with_input(&["ingest", "-"], &json_lines(events)).ok()
    }

    /// Every byte in the data folder, as lower-case text.
    pub fn on_disk(&self) -> String {
        let root = self.namespace.map(|process| format!("/proc/{process}/root")).unwrap_or_default();
        let files = fs::read_dir(format!("{root}{}", self.data_dir().display()))
            .unwrap()
            .map(|entry| entry.unwrap().path());
        let bytes: Vec<u8> =
            files.filter(|path| path.is_file()).flat_map(|path| fs::read(path).unwrap()).collect();
        String::from_utf8_lossy(&bytes).to_lowercase()
    }
}

impl Ran {
    /// Standard output of a run that must have succeeded.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, 0, "{}", self.stderr);
        self.stdout
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.ok()).unwrap()
    }

    #[track_caller]
    pub fn json_lines(self) -> Vec<Value> {
        self.ok().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

pub fn json_lines(values: &[Value]) -> String {
    values.iter().map(|value| format!("{value}\n")).collect()
}

pub fn new_postgres_url() -> String {
    tokio::runtime::Runtime::new().unwrap().block_on(pawl_store::testing::new_postgres_url())
}
