//! The task editor: one form for each part of a task, beside its proof.

use std::collections::BTreeSet;

use askama::Template;
use pawl_grade::wording::excerpt;
use pawl_schemas::Role;
use pawl_schemas::task::{Access, Basis, Cause, Fault, HandOff, ProcessRule, Stage, Suite, TaskRole};
use pawl_store::queue::Ruling;
use serde::Deserialize;
use strum::VariantNames;

use crate::Result;
use crate::api::tasks::{self as api, TaskView, WhichVersion};
use crate::pages::Page;
use crate::routes::Call;
use crate::view::marked::Marker;
use crate::view::transcript::{ShownCall, Steps};
use crate::view::{differences, editor, format};

#[derive(Clone, Copy, Default, PartialEq, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
enum Part {
    #[default]
    Reference,
    Input,
    Brief,
    Fixtures,
    Graders,
    Diagnosis,
    Tools,
    Json,
}

const PARTS: [(Part, &str); 8] = [
    (Part::Reference, "Reference"),
    (Part::Input, "Input"),
    (Part::Brief, "Brief"),
    (Part::Fixtures, "Fixtures"),
    (Part::Graders, "Graders"),
    (Part::Diagnosis, "Diagnosis"),
    (Part::Tools, "Tools"),
    (Part::Json, "JSON"),
];

#[derive(Deserialize)]
pub struct WhichPart {
    #[serde(default)]
    part: Part,
}

#[derive(Template)]
#[template(path = "task/edit.html")]
struct EditPage<'a> {
    part: Part,
    view: &'a TaskView,
    marker: &'a Marker,
}

pub async fn page(call: Call, WhichPart { part }: WhichPart) -> Result<Page> {
    let view = &api::one(call.clone(), WhichVersion::default()).await?;
    Page::new(
        "/queue",
        format!("Edit {}", call.id),
        EditPage { part, view, marker: &Marker::new(&view.stand_ins) },
    )
}

impl EditPage<'_> {
    /// The configuration may forbid a tool that this case never had, and saving must not drop it.
    fn tool_names(&self) -> BTreeSet<&String> {
        let task = &self.view.task;
        task.environment.tools.iter().map(|tool| &tool.name).chain(&task.success.forbidden_tools).collect()
    }

    /// The step, stage and cause as the form spells them; blank where not known.
    fn diagnosis(&self) -> (String, String, String) {
        let Some(found) = &self.view.task.diagnosis else { return Default::default() };
        (
            found.step.to_string(),
            found.stage.to_string(),
            found.cause.map(|cause| cause.to_string()).unwrap_or_default(),
        )
    }

    fn agent_steps(&self) -> Vec<(usize, String)> {
        let agents =
            self.view.case.messages.iter().enumerate().filter(|(_, message)| message.role == Role::Assistant);
        let gists = agents.map(|(step, message)| match message.tool_calls.first() {
            Some(call) => (step, format!("calls {}", call.function.name)),
            None => (step, excerpt(&message.text(), 90)),
        });
        gists.collect()
    }
}

fn reads(rows: &[editor::CallRow]) -> usize {
    rows.iter().filter(|row| row.is_read).count()
}

fn blank_fault() -> Fault {
    Fault {
        tool: String::new(),
        when: Default::default(),
        after: Vec::new(),
        having: Default::default(),
        times: None,
        result: String::new(),
        takes_effect: false,
    }
}
