//! A transcript as numbered steps.

use askama::Template;
use askama::filters::HtmlSafe;
use pawl_grade::Outcome;
use pawl_grade::arguments::spelt;
use pawl_schemas::{Action, Exchange, Message, Role};
use serde_json::Value;

use super::marked::{Marked, Marker};

/// A tool's result or a system prompt that is longer than this is folded.
const LONGEST_UNFOLDED: usize = 200;

#[derive(Template, Default)]
#[template(path = "parts/steps.html")]
pub struct Steps {
    pub steps: Vec<Step>,
}

impl HtmlSafe for Steps {}

pub struct Step {
    /// Its index among the messages.
    pub index: usize,
    pub role: Role,
    pub text: Option<Marked>,
    /// The start of a folded text.
    pub preview: Option<Marked>,
    pub calls: Vec<ShownCall>,
    /// It is a tool's answer that reports an error.
    pub failed: bool,
    /// Why this is the first wrong step.
    pub wrong: Option<String>,
}

pub struct ShownCall {
    pub name: String,
    pub arguments: Vec<Argument>,
    /// How it differs from the other transcript: a tone, and a few words.
    pub remark: Option<(&'static str, &'static str)>,
}

pub struct Argument {
    pub name: String,
    pub value: Marked,
    pub differs: bool,
}

impl Steps {
    pub fn new(messages: &[Message], marker: &Marker) -> Self {
        let step = |(index, message): (usize, &Message)| {
            let text = message.text();
            let text = text.trim();
            let folds = matches!(message.role, Role::Tool | Role::System);
            let end = text.char_indices().nth(LONGEST_UNFOLDED).filter(|_| folds).map(|(end, _)| end);
            // Besides being easier to read, this undoes the `\u4e2d` escapes that hide Chinese text.
            let json = serde_json::from_str::<Value>(text)
                .ok()
                .filter(|json| folds && (json.is_object() || json.is_array()));
            let shown = match &json {
                Some(json) if end.is_some() => format!("{json:#}"),
                Some(json) => json.to_string(),
                None => text.into(),
            };
            Step {
                index,
                role: message.role,
                text: (!text.is_empty()).then(|| marker.mark(&shown)),
                preview: end
                    .map(|_| marker.mark(&shown.chars().take(2 * LONGEST_UNFOLDED).collect::<String>())),
                calls: message.tool_calls.iter().map(|call| ShownCall::new(&call.action(), marker)).collect(),
                failed: false,
                wrong: None,
            }
        };
        let mut steps: Vec<Step> = messages.iter().enumerate().map(step).collect();
        for exchange in Exchange::all(messages) {
            if let Some((index, result)) = exchange.result {
                steps[index].failed = Outcome::of(&exchange.call.function.name, result).is_error();
            }
        }
        Self { steps }
    }

    pub fn mark_wrong(&mut self, index: usize, why: String) {
        if let Some(step) = self.steps.get_mut(index) {
            step.wrong = Some(why);
        }
    }

    /// Takes the steps from `at` on.
    pub fn split_off(&mut self, at: usize) -> Self {
        Self { steps: self.steps.split_off(at.min(self.steps.len())) }
    }
}

impl Step {
    fn tone(&self) -> &'static str {
        if self.failed { "result fail" } else { "result" }
    }

    pub fn class(&self) -> &'static str {
        match self.role {
            Role::System => "system",
            Role::User => "user",
            Role::Assistant => "agent",
            Role::Tool => "tool",
        }
    }
}

impl ShownCall {
    pub fn new(action: &Action, marker: &Marker) -> Self {
        let argument = |name: &str, value: &Value| {
            let long = value.to_string().len() > LONGEST_UNFOLDED && !value.is_string();
            let value = marker.mark(&if long { format!("{value:#}") } else { spelt(value) });
            Argument { name: name.into(), value, differs: false }
        };
        let arguments = match &action.arguments {
            Value::Object(fields) => fields.iter().map(|(name, value)| argument(name, value)).collect(),
            unreadable => vec![argument("(not an object)", unreadable)],
        };
        Self { name: action.name.clone(), arguments, remark: None }
    }
}
