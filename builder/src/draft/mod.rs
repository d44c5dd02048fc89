//! Builds a task from a case and its edits, with no I/O.

mod brief;
mod conditions;
mod corrected_state;
mod course;
mod recording;
mod reference;
mod tools;

use std::collections::BTreeMap;

pub use conditions::{facts_are_told, remarks};
pub use course::ModelDraft;
use pawl_grade::calls::Call;
use pawl_grade::wording::speech::turns;
use pawl_schemas::task::{
    Access, Edits, Environment, FORMAT, Input, Limits, Proof, Source, Split, Suite, Task, TaskRole,
};
use pawl_schemas::{Event, Message, Role};

use self::course::Course;
use crate::{Settings, diagnosis};

/// All that a task is built from.
#[derive(Clone, Copy)]
pub struct Material<'a> {
    pub event: &'a Event,
    pub role: TaskRole,
    pub edits: &'a Edits,
    /// Reviewers' corrections of how the agent's tools act.
    pub corrections: &'a BTreeMap<String, Access>,
    pub settings: &'a Settings,
    pub model_draft: Option<&'a ModelDraft>,
}

/// The same for a case wherever it is drafted.
pub fn task_id(case_id: &str, role: TaskRole) -> String {
    let prefix = if role == TaskRole::Failure { "task" } else { "control" };
    format!("{prefix}-{}", &blake3::hash(case_id.as_bytes()).to_hex()[..14])
}

/// Version 1 of the task, in the regression suite and the dev split, not yet proven.
pub fn draft(material: Material) -> Task {
    let Material { event, role, edits, settings, .. } = material;
    let system_prompt =
        turns(&event.messages, Role::System).map(|(_, text)| text).collect::<Vec<_>>().join("\n\n");
    let course = Course::of(material, &system_prompt);
    let faults = edits.faults.clone().unwrap_or_else(|| recording::faults(material, &course));
    let calls = Call::all(&event.messages, |name| material.access(name).0, &faults);
    let success = conditions::of(material, &course, &calls, &system_prompt);

    let found = (role == TaskRole::Failure).then(|| diagnosis::diagnose(event, &calls, &success)).flatten();
    let (found, earliest) = found.unzip();
    let diagnosis = diagnosis::as_edited(found, edits);
    let cut = diagnosis::cut(&event.messages, &calls, edits.first_wrong_step.or(earliest));
    let steps = event.messages.iter().filter(|message| message.role == Role::Assistant).count();
    let fixtures = recording::fixtures(material, &course, &calls);
    let environment = Environment {
        tools: tools::list(material, &course, &calls),
        unrecorded: recording::unrecorded(material, &course, &calls, &fixtures),
        faults,
        fixtures,
        clock: edits.clock.unwrap_or_else(|| recording::clock(event, &system_prompt)),
        limits: Limits {
            max_steps: edits.max_steps.unwrap_or(settings.max_steps.max(2 * steps)),
            max_seconds: settings.max_seconds,
        },
    };
    let mut task = Task {
        format: FORMAT,
        id: task_id(&event.id, role),
        version: 1,
        role,
        suite: edits.suite.unwrap_or(Suite::Regression),
        split: Split::Dev,
        source: Source {
            case_id: event.id.clone(),
            agent: event.agent().into(),
            kind: event.kind,
            occurred_at: event.occurred_at,
            request_type: None,
            source_url: event.source_url.clone(),
            versions: event.versions.clone(),
            segments: event.segments.clone(),
            system_prompt: Some(system_prompt).filter(|prompt| !prompt.is_empty()),
        },
        diagnosis,
        input: Input {
            messages: spoken(edits.input.as_deref().unwrap_or(&event.messages[..cut])),
            brief: edits.brief.clone().unwrap_or_else(|| brief::of(&event.messages, cut, &success, &course)),
            needs_customer: false,
        },
        environment,
        success,
        reference: None,
        proof: Proof::default(),
    };
    let from_customer = brief::needed_lines(&task);
    task.input.needs_customer = !from_customer.is_empty();
    task.reference = reference::of(material, &course, &task, &from_customer);
    task
}

/// The messages without the system prompt.
fn spoken(messages: &[Message]) -> Vec<Message> {
    messages.iter().filter(|message| message.role != Role::System).cloned().collect()
}
