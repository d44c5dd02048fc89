//! An agent that is a program. It is started for each step, so that no state outlives a trial and a script of
//! five lines will do.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::Error;
use super::agent::{Failure, LARGEST_REPLY, Step};

const LONGEST_NAP: Duration = Duration::from_millis(20);

pub fn step(line: &str, step: &Step) -> Result<Value, Failure> {
    let broken = |cause: io::Error| Failure::fatal(cause.to_string());
    let (mut process, mut output) = start(line, step).map_err(broken)?;
    let started = Instant::now();
    let status = loop {
        let status = process.0.try_wait().map_err(broken)?;
        if output.metadata().map_err(broken)?.len() > LARGEST_REPLY {
            return Err(Failure::Crash(format!("printed more than {} MiB", LARGEST_REPLY >> 20)));
        } else if let Some(status) = status {
            break status;
        } else if step.stopped.load(Ordering::Relaxed) {
            return Err(Failure::Fatal(Error::Stopped));
        } else if started.elapsed() >= step.time_left {
            return Err(Failure::Timeout);
        }
        std::thread::sleep((started.elapsed() / 10).min(LONGEST_NAP));
    };
    drop(process);
    succeeded(status)?;

    let mut printed = Vec::new();
    output.rewind().and_then(|()| output.take(LARGEST_REPLY).read_to_end(&mut printed)).map_err(broken)?;
    // Libraries print to standard output too, so the last line will do.
    let last_line = printed.trim_ascii_end().rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
    let answer = serde_json::from_slice(&printed).or_else(|_| serde_json::from_slice(last_line));
    answer.map_err(|_| Failure::Crash("printed no JSON".into()))
}

/// Its input and output are files, which cannot block as a full or inherited pipe can.
fn start(line: &str, step: &Step) -> io::Result<(Process, File)> {
    let request = json!({
        "task_id": step.task.id,
        "trial": step.trial,
        "now": step.task.environment.clock,
        "messages": step.messages,
        "tools": step.tools,
        "mcp_url": step.mcp_url,
    });
    let (mut input, output) = (tempfile::tempfile()?, tempfile::tempfile()?);
    input.write_all(format!("{request}\n").as_bytes())?;
    input.rewind()?;

    let [shell, flag] = if cfg!(windows) { ["cmd", "/C"] } else { ["sh", "-c"] };
    let mut command = Command::new(shell);
    // They hold the redaction key and the database's password.
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"PAWL_")) {
        command.env_remove(name);
    }
    command.args([flag, line]).env("PAWL_MCP_URL", step.mcp_url).env("PAWL_TRIAL_DIR", step.scratch);
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    Ok((Process(command.stdin(input).stdout(output.try_clone()?).spawn()?), output))
}

fn succeeded(status: ExitStatus) -> Result<(), Failure> {
    match status.code() {
        Some(0) => Ok(()),
        Some(126 | 127) => Err(Failure::fatal("the shell cannot find or start its command")),
        _ => Err(Failure::Crash(format!("ended with {status}"))),
    }
}

/// Dropping it ends the process, and all that it started.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        #[cfg(unix)]
        {
            use rustix::process::{Pid, Signal, kill_process_group};
            let _ = kill_process_group(Pid::from_child(&self.0), Signal::KILL);
        }
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
