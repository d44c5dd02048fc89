//! A report with its quotations, ready to render.

use std::collections::HashMap;

use askama::Template;
use pawl_schemas::report::{AgentReport, Comparison, Finding, Report};
use pawl_store::Store;
use schemars::JsonSchema;
use serde::Serialize;

use crate::{charts, wording};

const LONGEST_QUOTATION: usize = 200;

#[derive(Serialize, JsonSchema)]
pub struct Document {
    pub report: Report,
    /// `None` for a week that is not over.
    pub revision: Option<i64>,
    /// What the users asked in the findings' example cases, by case id.
    pub quotations: HashMap<String, String>,
}

#[derive(Template)]
#[template(path = "report.html")]
struct Html<'a> {
    doc: &'a Document,
}

#[derive(Template)]
#[template(path = "body.html")]
struct Fragment<'a> {
    doc: &'a Document,
}

#[derive(Template)]
#[template(path = "report.md", escape = "markdown")]
struct Markdown<'a> {
    doc: &'a Document,
}

impl Document {
    pub async fn load(store: &Store, report: Report, revision: Option<i64>) -> pawl_store::Result<Self> {
        let ids = report.findings.iter().flat_map(|finding| finding.example_case_ids.clone()).collect();
        let mut quotations = store.requests(ids).await?;
        for text in quotations.values_mut() {
            if let Some((end, _)) = text.char_indices().nth(LONGEST_QUOTATION) {
                text.replace_range(end.., "…");
            }
        }
        Ok(Self { report, revision, quotations })
    }

    pub fn html(&self) -> String {
        Html { doc: self }.to_string()
    }

    /// The HTML without its head, for a page that has [`STYLES`](crate::STYLES) and an element of class `stack wide`.
    pub fn fragment(&self) -> String {
        Fragment { doc: self }.to_string()
    }

    pub fn markdown(&self) -> String {
        Markdown { doc: self }.to_string()
    }

    pub fn alarms(&self) -> Vec<&Finding> {
        self.report.findings.iter().filter(|finding| finding.verdict.is_alarm()).collect()
    }

    pub fn watched(&self) -> Vec<&Finding> {
        self.report.findings.iter().filter(|finding| !finding.verdict.is_alarm()).collect()
    }

    /// Case ids with what the user asked, leaving out cases that were erased since.
    pub fn examples<'a>(&'a self, finding: &'a Finding) -> Vec<(&'a String, &'a String)> {
        finding.example_case_ids.iter().filter_map(|id| self.quotations.get_key_value(id)).collect()
    }

    pub fn is_provisional(&self) -> bool {
        self.report.agents.iter().any(|agent| agent.provisional)
    }

    /// The opening sentence. Where nothing could be compared, it must not read as "nothing changed".
    pub fn headline(&self) -> String {
        let compared = |agent: &&AgentReport| agent.comparison == Comparison::Made;
        let (agents, compared) =
            (self.report.agents.len(), self.report.agents.iter().filter(compared).count());
        match self.alarms().len() {
            0 if agents == 0 => "No cases are stored for this week.".into(),
            0 if compared == 0 => "There is not enough data yet to say what changed.".into(),
            0 if compared < agents => {
                "Nothing changed beyond chance, but some agents have too little data to say.".into()
            }
            0 => "Nothing changed beyond ordinary week-to-week movement.".into(),
            1 => "One change needs attention.".into(),
            count => format!("{count} changes need attention."),
        }
    }
}

/// Keeps users' text from being read as Markdown, HTML, a link or a table's border.
#[derive(Clone, Copy)]
pub struct MarkdownEscaper;

impl askama::filters::Escaper for MarkdownEscaper {
    fn write_escaped_str<W: std::fmt::Write>(&self, mut out: W, text: &str) -> std::fmt::Result {
        let mut characters = text.chars().peekable();
        while let Some(character) = characters.next() {
            // `https://…` and `www.…` would become links by themselves.
            let starts_link = match (character, characters.peek()) {
                (':', Some('/')) => true,
                ('.', Some(next)) => next.is_ascii_alphabetic(),
                _ => false,
            };
            if starts_link || r"\`*_[]<>|#&~$@".contains(character) {
                out.write_char('\\')?;
            }
            out.write_char(if character.is_control() { ' ' } else { character })?;
        }
        Ok(())
    }
}
