//! A PostgreSQL server of a test's own, which it may crash.

use std::process::Command;

pub struct Postgres {
    folder: String,
}

impl Postgres {
    pub fn create() -> Self {
        Self { folder: script(&["create"]).trim().into() }
    }

    pub fn url(&self) -> String {
        format!("postgres://postgres@localhost/postgres?host={}", self.folder)
    }

    pub fn crash(&self) {
        script(&["crash", &self.folder]);
    }

    pub fn start(&self) {
        script(&["start", &self.folder]);
    }

    pub fn dump(&self) -> String {
        script(&["dump", &self.folder])
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        script(&["remove", &self.folder]);
    }
}

fn script(args: &[&str]) -> String {
    let output = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/postgres"))
        .args(args)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into()
}
