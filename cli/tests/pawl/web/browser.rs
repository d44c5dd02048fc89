//! Headless Chromium, driven through WebDriver.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::client::Client;
use crate::server::wait_for;

/// WebDriver's name for the field that holds an element's id.
const ELEMENT: &str = "element-6066-11e4-a52e-4f735466cecf";
pub const ENTER: &str = "\u{e007}";

pub struct Browser {
    site: String,
    session: Client,
    driver: Child,
    _profile: TempDir,
}

impl Browser {
    /// Uses `chromedriver` from the PATH, or `PAWL_TEST_CHROMEDRIVER`.
    pub fn new(site: &str) -> Self {
        let program = std::env::var("PAWL_TEST_CHROMEDRIVER").unwrap_or("chromedriver".into());
        let spawned =
            Command::new(program).arg("--port=0").stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let mut driver =
            spawned.expect("run the tests with scripts/test, or install Chromium and its chromedriver");
        let mut lines = BufReader::new(driver.stdout.take().unwrap()).lines().map_while(Result::ok);
        let port = lines.find_map(|line| {
            Some(line.split_once("successfully on port ")?.1.trim_end_matches('.').to_owned())
        });
        std::thread::spawn(move || lines.for_each(drop));
        let url = format!("http://127.0.0.1:{}/session", port.expect("chromedriver did not start"));

        let profile = TempDir::new().unwrap();
        let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
            --disable-component-update --disable-sync --disable-dev-shm-usage --no-proxy-server --window-size=1440,1000";
        let mut flags: Vec<String> = flags.split_whitespace().map(String::from).collect();
        flags.push(format!("--user-data-dir={}", profile.path().display()));
        // Chromium will not start its sandbox as root.
        if std::os::unix::fs::MetadataExt::uid(&profile.path().metadata().unwrap()) == 0 {
            flags.push("--no-sandbox".into());
        }
        let wanted = json!({"goog:chromeOptions": {"args": flags}, "goog:loggingPrefs": {"browser": "ALL"}});
        let mut browser = Self { site: site.into(), session: Client::new(&url), driver, _profile: profile };
        let started = browser.command("", json!({"capabilities": {"alwaysMatch": wanted}})).unwrap();
        browser.session = Client::new(&format!("{url}/{}", started["sessionId"].as_str().unwrap()));
        browser
    }

    pub fn open(&self, path: &str) {
        self.command("/url", json!({"url": format!("{}{path}", self.site)})).unwrap();
    }

    #[track_caller]
    pub fn click(&self, selector: &str) {
        self.on(selector, "click", json!({}));
    }

    /// Replaces what a field holds, by typing.
    #[track_caller]
    pub fn fill(&self, selector: &str, text: &str) {
        self.on(selector, "clear", json!({}));
        self.on(selector, "value", json!({"text": text}));
    }

    /// Picks the option with this text.
    #[track_caller]
    pub fn choose(&self, selector: &str, option: &str) {
        self.on(selector, "value", json!({"text": option}));
    }

    /// Presses keys, wherever the focus is.
    pub fn press(&self, keys: &str) {
        let strokes = keys
            .chars()
            .flat_map(|key| ["keyDown", "keyUp"].map(|stroke| json!({"type": stroke, "value": key})));
        let actions = json!([{"type": "key", "id": "keyboard", "actions": strokes.collect::<Vec<_>>()}]);
        self.command("/actions", json!({"actions": actions})).unwrap();
    }

    /// Waits until the page has loaded and shows `text` in an element that matches `selector`.
    #[track_caller]
    pub fn sees(&self, selector: &str, text: &str) {
        let script = "return document.readyState === 'complete'
            && [...document.querySelectorAll(arguments[0])].some((found) => found.innerText.includes(arguments[1]))";
        wait_for(&format!("{text:?} in {selector}"), || {
            self.command("/execute/sync", json!({"script": script, "args": [selector, text]}))
                .ok()
                .filter(|seen| seen == true)
        });
    }

    #[track_caller]
    pub fn evaluate(&self, script: &str) -> Value {
        self.command("/execute/sync", json!({"script": script, "args": []})).unwrap()
    }

    /// The console's errors since the last call: script faults, refused requests and breaches of the policy.
    pub fn complaints(&self) -> Vec<String> {
        let log = self.command("/se/log", json!({"type": "browser"})).unwrap();
        let severe = log.as_array().unwrap().iter().filter(|entry| entry["level"] == "SEVERE");
        severe.map(|entry| entry["message"].to_string()).collect()
    }

    #[track_caller]
    fn on(&self, selector: &str, action: &str, body: Value) {
        self.sees(selector, "");
        let found = self.command("/element", json!({"using": "css selector", "value": selector})).unwrap();
        self.command(&format!("/element/{}/{action}", found[ELEMENT].as_str().unwrap()), body).unwrap();
    }

    fn command(&self, path: &str, body: Value) -> Result<Value, String> {
        let answer = self.session.request("POST", path, &body.to_string());
        if answer.status == 200 { Ok(answer.json()["value"].take()) } else { Err(answer.body) }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let shown = self
                .command("/execute/sync", json!({"script": "return document.body.innerText", "args": []}));
            eprintln!("the page showed: {shown:?}");
        }
        self.session.request("DELETE", "", "");
        let _ = self.driver.kill().and_then(|()| self.driver.wait());
    }
}
