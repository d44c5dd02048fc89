//! A running `pawl serve`.

use std::fs;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use tempfile::NamedTempFile;
use tokio::runtime::Runtime;

use crate::binary::Pawl;

/// Generous, since it only bounds how long a failing test takes.
const PATIENCE: Duration = Duration::from_secs(240);

/// Killed when dropped.
pub struct Server {
    /// Such as `http://127.0.0.1:40123`.
    pub url: String,
    process: Child,
    log: NamedTempFile,
}

impl Pawl {
    /// Starts `pawl serve` on a free port, with more arguments.
    pub fn serve(&self, args: &[&str]) -> Server {
        Server::start(self.command(&[&["serve", "--listen", "127.0.0.1:0"], args].concat()))
    }
}

impl Server {
    pub fn start(mut command: Command) -> Self {
        let log = NamedTempFile::new().unwrap();
        let process =
            command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(log.reopen().unwrap()).spawn().unwrap();
        let mut server = Self { url: String::new(), process, log };
        server.url = wait_for("the server to listen", || {
            let exit = server.process.try_wait().unwrap();
            let log = server.log();
            let address = log
                .split_once("listening on ")
                .map(|(_, rest)| rest.split(['\n', '"']).next().unwrap().into());
            assert!(address.is_some() || exit.is_none(), "the server ended: {log}");
            address
        });
        server
    }

    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    /// All of its standard error so far.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap()).into()
    }

    pub fn wait_for_log(&self, text: &str) {
        wait_for(text, || self.log().contains(text).then_some(()));
    }

    /// The status and body of a GET without sign-in.
    pub fn get(&self, path: &str) -> (u16, String) {
        let request =
            ureq::get(format!("{}{path}", self.url)).config().http_status_as_error(false).proxy(None).build();
        let mut response = request.call().unwrap();
        (response.status().as_u16(), response.body_mut().read_to_string().unwrap())
    }

    /// Sends SIGTERM, and waits for it to end.
    pub fn stop(&mut self) -> ExitStatus {
        assert!(Command::new("sh").args(["-c", &format!("kill {}", self.pid())]).status().unwrap().success());
        self.ended()
    }

    /// Sends SIGKILL.
    pub fn kill(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }

    pub fn ended(&mut self) -> ExitStatus {
        wait_for("the server to end", || self.process.try_wait().unwrap())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            let log = self.log();
            eprintln!(
                "the server's last words:\n{}",
                &log[log.floor_char_boundary(log.len().saturating_sub(1200))..]
            );
        }
    }
}

/// Serves `routes` on loopback, for Pawl to call, until the runtime is dropped. Gives its URL.
pub fn local_server(routes: axum::Router) -> (String, Runtime) {
    let runtime = Runtime::new().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    runtime.spawn(axum::serve(listener, routes).into_future());
    (url, runtime)
}

/// Polls until `ready` gives something.
#[track_caller]
pub fn wait_for<T>(what: &str, mut ready: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = ready() {
            return found;
        }
        assert!(started.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep((started.elapsed() / 5).clamp(Duration::from_millis(20), Duration::from_secs(1)));
    }
}
