//! The review application, through its API and in a real browser.

mod access;
mod browser;
mod client;
mod in_browser;
mod on_the_demo;
mod personal;
mod queue;

use client::Client;
use serde_json::{Value, json};

use crate::binary::Pawl;
use crate::server::Server;

const PASSWORD: &str = "a long walk in the rain";

/// A server with only the web role, so that no embedding model is loaded.
struct Site {
    server: Server,
    pawl: Pawl,
}

impl Site {
    fn new(configuration: &str, events: &[Value]) -> Self {
        Self::on(Pawl::new(), configuration, events)
    }

    fn on(pawl: Pawl, configuration: &str, events: &[Value]) -> Self {
        pawl.configure(configuration);
        if !events.is_empty() {
            pawl.ingest(events);
        }
        Self { server: pawl.serve(&["--roles", "web"]), pawl }
    }

    fn stranger(&self) -> Client {
        Client::new(&self.server.url)
    }

    /// Adds an account, and gives the path of its one-time link.
    fn invite(&self, name: &str, role: &str) -> String {
        let link = self.pawl.run(&["users", "add", name, "--role", role]).ok();
        link[link.find("/welcome").unwrap()..].trim().into()
    }

    /// Someone new, with a token that acts as them.
    fn person(&self, name: &str, role: &str) -> Client {
        self.invite(name, role);
        self.with_token(&["--role", role, "--owner", name])
    }

    fn with_token(&self, options: &[&str]) -> Client {
        let token = self.pawl.run(&[&["tokens", "create", "test"], options].concat()).ok();
        self.stranger().with("authorization", &format!("Bearer {}", token.trim()))
    }

    /// Someone new, signed in with a cookie.
    fn session(&self, name: &str, role: &str) -> Client {
        let link = self.invite(name, role);
        let welcomed = self
            .stranger()
            .form("/welcome", &[("code", link.split_once('=').unwrap().1), ("password", PASSWORD)]);
        self.stranger().with("cookie", welcomed.cookie())
    }
}

/// The agent ignores a refused booking and says that it is done. All that the team sends is a ticket note.
fn noted_case(id: &str, appliance: &str) -> Value {
    let pickup = json!({"type": "object", "required": ["contract", "date"], "properties": {
        "contract": {"type": "string"},
        "date": {"type": "string", "format": "date"},
        "window": {"type": "string", "enum": ["morning", "afternoon"]},
        "floors": {"type": "array", "items": {"type": "integer"}},
    }});
    let reminder =
        json!({"type": "object", "required": ["contract"], "properties": {"contract": {"type": "string"}}});
    let call = |id, name, arguments: Value| json!({"role": "assistant", "tool_calls": [{"id": id, "function": {"name": name, "arguments": arguments.to_string()}}]});
    json!({
        "id": id, "occurred_at": "2026-11-24T09:14:00Z", "kind": "rework", "subject_id": format!("customer-of-{id}"),
        "tools": [
            {"type": "function", "function": {"name": "book_pickup", "parameters": pickup}},
            {"type": "function", "function": {"name": "schedule_reminder", "parameters": reminder}},
            {"type": "function", "function": {"name": "cancel_contract", "parameters": reminder}},
        ],
        "messages": [
            {"role": "system", "content": "You help the customers of an appliance rental company."},
            {"role": "user", "content": format!("Please collect the {appliance} from floor 3 on 1 December 2026 in the morning, contract R-1107, and remind me. Mind the quillfeather by the door.")},
            call("c1", "book_pickup", json!({"contract": "R-1107", "date": "next Tuesday"})),
            {"role": "tool", "tool_call_id": "c1", "content": "Error: date must be ISO 8601"},
            call("c2", "cancel_contract", json!({"contract": "R-1107"})),
            {"role": "tool", "tool_call_id": "c2", "content": "{\"cancelled\": true}"},
            {"role": "assistant", "content": "All done, your pickup is booked."},
        ],
        "resolution": {"note": "No pickup was booked, and the contract was cancelled by mistake."},
    })
}

/// The same, confirmed and with the right call. Each `tool` gives a task that is no duplicate of the others.
fn resolved_case(id: &str, tool: &str) -> Value {
    let mut case: Value =
        serde_json::from_str(&noted_case(id, "fridge").to_string().replace("book_pickup", tool)).unwrap();
    case["confirmed"] = true.into();
    case["resolution"]["actions"] =
        json!([{"name": tool, "arguments": {"contract": "R-1107", "date": "2026-12-01"}}]);
    case
}

/// A site with `count` tasks that await review.
fn site_with_tasks(pawl: Pawl, configuration: &str, count: usize) -> Site {
    let tools =
        ["book_pickup", "book_repair", "book_delivery", "book_cleaning", "book_inspection", "book_exchange"];
    let cases: Vec<_> = tools[..count]
        .iter()
        .enumerate()
        .map(|(i, tool)| resolved_case(&format!("case-{i}"), tool))
        .collect();
    let site = Site::on(pawl, configuration, &cases);
    site.pawl.run(&["tasks", "draft"]).ok();
    site
}
