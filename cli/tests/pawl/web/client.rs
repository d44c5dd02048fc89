//! An HTTP client that follows no redirect and keeps no cookie, so that tests see each answer as it is.

use serde_json::Value;
use ureq::http::{HeaderMap, Request};

#[derive(Clone)]
pub struct Client {
    url: String,
    headers: Vec<(String, String)>,
}

pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
}

impl Client {
    pub fn new(url: &str) -> Self {
        Self { url: url.into(), headers: Vec::new() }
    }

    pub fn with(&self, header: &str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.push((header.into(), value.into()));
        client
    }

    pub fn request(&self, method: &str, path: &str, body: &str) -> Answer {
        let request = Request::builder().method(method).uri(format!("{}{path}", self.url));
        let request = self.headers.iter().fold(request, |request, (name, value)| request.header(name, value));
        let config = ureq::Agent::config_builder().http_status_as_error(false).max_redirects(0).proxy(None);
        let agent = config.build().new_agent();
        let answer = if body.is_empty() {
            agent.run(request.body(()).unwrap())
        } else {
            agent.run(request.body(body).unwrap())
        };
        let (parts, mut body) = answer.unwrap().into_parts();
        Answer { status: parts.status.as_u16(), headers: parts.headers, body: body.read_to_string().unwrap() }
    }

    pub fn page(&self, path: &str) -> Answer {
        self.request("GET", path, "")
    }

    /// The fields must need no escaping but for spaces.
    pub fn form(&self, path: &str, fields: &[(&str, &str)]) -> Answer {
        let fields: Vec<_> =
            fields.iter().map(|(name, value)| format!("{name}={}", value.replace(' ', "+"))).collect();
        self.request("POST", path, &fields.join("&"))
    }

    /// `line` is a method and a path under /api/v1.
    pub fn api(&self, line: &str, body: Value) -> Answer {
        let (method, path) = line.split_once(' ').unwrap();
        self.with("content-type", "application/json").request(
            method,
            &format!("/api/v1{path}"),
            &body.to_string(),
        )
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.page(&format!("/api/v1{path}")).json()
    }
}

impl Answer {
    /// The body of an answer that must be a success.
    #[track_caller]
    pub fn json(&self) -> Value {
        assert_eq!(self.status, 200, "{}", self.body);
        serde_json::from_str(&self.body).unwrap()
    }

    #[track_caller]
    pub fn header(&self, name: &str) -> &str {
        self.headers
            .get(name)
            .unwrap_or_else(|| panic!("no {name} in a {}: {}", self.status, self.body))
            .to_str()
            .unwrap()
    }

    #[track_caller]
    pub fn cookie(&self) -> &str {
        self.header("set-cookie").split(';').next().unwrap()
    }

    pub fn csrf_token(&self) -> &str {
        self.body.split_once("data-csrf=\"").unwrap().1.split('"').next().unwrap()
    }
}
