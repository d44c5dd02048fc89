//! Tasks as text, for a reviewer at a terminal.

use std::fmt::Display;

use anyhow::Context as _;
use pawl_builder::Builder;
use pawl_grade::calls::{Call, quoted};
use pawl_grade::wording::excerpt;
use pawl_review::tasks;
use pawl_schemas::task::{Basis, Origin, ProcessRule, Task, TaskSummary};
use pawl_schemas::{Action, Event, Message, Role};
use pawl_store::tasks::StoredTask;

use crate::output::{Format, Output, print_json};

const WIDTH: usize = 110;
/// How much of a message is shown without `--full`. Tool results and far-off turns get less.
const NEAR: usize = 700;
const FAR: usize = 180;

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "TASK")]
    id: String,
    /// An earlier version
    #[arg(long, value_name = "N")]
    version: Option<i64>,
    /// Cut no message short
    #[arg(long)]
    full: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

/// `text` without the characters that a terminal would obey.
pub fn harmless(text: &str) -> String {
    let is_obeyed =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.replace(is_obeyed, " ")
}

pub fn list(summaries: &[TaskSummary]) -> anyhow::Result<()> {
    let mut output = Output::new();
    output.line(format_args!(
        "{:22}  {:15}  {:10}  {:7}  {:>4}  {:21}  CASE",
        "TASK", "STATUS", "SUITE", "SPLIT", "STEP", "MODE"
    ))?;
    for task in summaries {
        let TaskSummary { id, status, suite, split, .. } = task;
        let step = task.first_wrong_step.map_or("-".into(), |step| step.to_string());
        let mode = task.mode.map_or("-", Into::into);
        let likeness = match (&task.duplicate_of, task.duplicates) {
            (Some(other), _) => format!(" (like {other})"),
            (None, 0) => String::new(),
            (None, count) => format!(" (and {count} like it)"),
        };
        let case = harmless(&task.case_id);
        output.line(format_args!(
            "{id:22}  {status:15}  {suite:10}  {split:7}  {step:>4}  {mode:21}  {case}{likeness}"
        ))?;
    }
    output.finish()
}

pub async fn run(args: Args, builder: &Builder) -> anyhow::Result<()> {
    let store = builder.store();
    let mut stored = tasks::find(store, &args.id).await?;
    if let Some(version) = args.version {
        stored = store
            .task_version(&args.id, version)
            .await?
            .with_context(|| format!("the task has no version {version}"))?;
    }
    if args.format == Format::Json {
        return print_json(&stored);
    }
    let task = &stored.task;
    let case = store.case(&task.source.case_id).await?.context("the task's case has just been erased")?;
    let mut page = Page { text: String::new(), full: args.full };
    page.header(&stored);
    page.source(&stored, &case.event);
    page.production(task, &case.event);
    page.reference(task);
    if let Some(guide) = tasks::guide(builder, task).await? {
        page.heading(format_args!("As a guide: the calls of {}, a like case that went well", guide.event.id));
        for call in Call::in_environment(&guide.event.messages, &task.environment) {
            page.row("", quoted(&call.action));
        }
    }
    page.conditions(task);
    page.customer(task);
    page.environment(task);
    page.proof(task);
    crate::output::print(page.text.trim_end())
}

/// Where a task stands after an edit.
pub fn proof(stored: &StoredTask) -> anyhow::Result<()> {
    let mut page = Page { text: String::new(), full: false };
    page.header(stored);
    page.proof(&stored.task);
    crate::output::print(page.text.trim_end())
}

struct Page {
    text: String,
    full: bool,
}

impl Page {
    fn heading(&mut self, title: impl Display) {
        self.text += &format!("\n{}\n", harmless(&title.to_string()));
    }

    /// A label, and text that wraps beside it.
    fn row(&mut self, label: impl Display, text: impl Display) {
        let mut line = format!("  {:15}", label.to_string());
        for word in harmless(&text.to_string()).split_whitespace() {
            if line.chars().count() + word.chars().count() >= WIDTH && line.len() > 17 {
                self.text += &format!("{line}\n");
                line = " ".repeat(17);
            }
            line = format!("{line} {word}");
        }
        self.text += &format!("{line}\n");
    }

    fn header(&mut self, stored: &StoredTask) {
        let StoredTask { summary, task, .. } = stored;
        let status =
            if task.version == summary.version { summary.status.to_string() } else { "superseded".into() };
        let Task { id, version, role, suite, split, .. } = task;
        self.text += &format!("{id}, version {version}: {status} ({role}, {suite} suite, {split})\n");
    }

    fn source(&mut self, stored: &StoredTask, event: &Event) {
        let StoredTask { summary, task, .. } = stored;
        let versions: String =
            event.versions.iter().map(|(name, value)| format!(", {name} {value}")).collect();
        let when = event.occurred_at.format("%F %R");
        self.row(
            "case",
            format_args!("{}: {} of {} on {when}{versions}", event.id, event.kind, event.agent()),
        );
        let decided = |decision: &Option<pawl_store::tasks::Decision>| {
            let decision = decision.as_ref()?;
            let reason = decision.reason.as_ref().map_or(String::new(), |reason| format!(": {reason}"));
            Some(format!("{} on {}{reason}", decision.by, decision.at.format("%F")))
        };
        let rows = [
            ("source", task.source.source_url.clone()),
            ("reason", event.reason.clone()),
            ("note", event.resolution.as_ref().and_then(|resolution| resolution.note.clone())),
            ("duplicate of", summary.duplicate_of.clone()),
            ("duplicates", (summary.duplicates > 0).then(|| summary.duplicates.to_string())),
            ("control", summary.control_id.clone()),
            ("edited by", stored.author.clone()),
            ("approved by", decided(&stored.approval)),
            ("rejected by", decided(&stored.rejection)),
        ];
        rows.into_iter()
            .filter_map(|(label, text)| Some((label, text?)))
            .for_each(|(label, text)| self.row(label, text));
        if let Some(diagnosis) = &task.diagnosis {
            let doubt = if diagnosis.sure { "" } else { "; a guess, on the early side" };
            let cause = diagnosis.cause.map_or(String::new(), |cause| format!("; cause: {cause}"));
            self.heading(format_args!(
                "First wrong step: {} ({}{cause}{doubt})",
                diagnosis.step, diagnosis.stage
            ));
            self.row("evidence", &diagnosis.evidence);
        }
    }

    fn message(&mut self, label: String, message: &Message, length: usize) {
        let length = if self.full { usize::MAX } else { length };
        let text = message.text();
        if !text.trim().is_empty() || message.tool_calls.is_empty() {
            self.row(&label, excerpt(&text, length));
        }
        for Action { name, arguments } in message.tool_calls.iter().map(|call| call.action()) {
            self.row(&label, format_args!("-> {name} {}", excerpt(&arguments.to_string(), length)));
        }
    }

    fn production(&mut self, task: &Task, event: &Event) {
        self.heading("Production run");
        let wrong = task.diagnosis.as_ref().map(|diagnosis| diagnosis.step);
        let spoken = event.messages.iter().enumerate().filter(|(_, message)| message.role != Role::System);
        for (count, (step, message)) in spoken.enumerate() {
            if count == task.input.messages.len() {
                self.row("", "---- the task starts here ----");
            }
            let is_near = wrong.is_none_or(|wrong| step.abs_diff(wrong) <= 2) && message.role != Role::Tool;
            let mark = if wrong == Some(step) { ">>" } else { "" };
            self.message(
                format!("{mark:2}{step:3} {}", speaker(message)),
                message,
                if is_near { NEAR } else { FAR },
            );
        }
    }

    fn reference(&mut self, task: &Task) {
        let Some(reference) = &task.reference else { return };
        let origin = match &reference.origin {
            Origin::Resolution => "from the resolution".into(),
            Origin::Continuation => "from the human's continuation".into(),
            Origin::CorrectedState => "from the corrected records".into(),
            Origin::Production => return self.heading("Reference: the production run itself"),
            Origin::Reviewer => "from a reviewer".into(),
            Origin::Model { model, prompt_version } => {
                format!("DRAFTED BY A MODEL ({model}, prompt {prompt_version})")
            }
        };
        let wording = if reference.stock_reply { ", with a stock reply" } else { "" };
        self.heading(format_args!("Reference, {origin}{wording}"));
        for message in reference.messages.iter().skip(task.input.messages.len()) {
            self.message(
                format!("      {}", speaker(message)),
                message,
                if message.role == Role::Tool { FAR } else { NEAR },
            );
        }
    }

    fn conditions(&mut self, task: &Task) {
        let success = &task.success;
        self.heading("To pass");
        match success.effects.as_deref() {
            None => self.row("effects", "nobody has said"),
            Some([]) => self.row("effects", "none: nothing may change"),
            Some(effects) => {
                for effect in effects {
                    let list = |title, keys: &[String]| {
                        if keys.is_empty() {
                            String::new()
                        } else {
                            format!(" ({title}: {})", keys.join(", "))
                        }
                    };
                    let notes = list("any wording", &effect.free) + &list("not set", &effect.unset);
                    self.row("effect", format_args!("{} {}{notes}", effect.name, effect.arguments));
                }
            }
        }
        success.must_tell.iter().for_each(|fact| self.row("must tell", fact));
        success.forbidden_tools.iter().for_each(|tool| self.row("never call", tool));
        success.rubric.iter().for_each(|rubric| self.row("rubric", rubric));
        success.state.iter().for_each(|state| self.row("final state", excerpt(&state.to_string(), NEAR)));
        for rule in &success.process {
            match rule {
                ProcessRule::ConfirmBeforeWrite { tools } if tools.is_empty() => {
                    self.row("process", "confirm before a write")
                }
                ProcessRule::ConfirmBeforeWrite { tools } => {
                    self.row("process", format!("confirm before {}", tools.join(", ")))
                }
                ProcessRule::Before { first, then } => self.row("process", format!("{first} before {then}")),
            }
        }
        if success.sourced_figures {
            self.row("figures", "each must have a source");
        }
        self.row("hand-off", success.hand_off);
    }

    fn customer(&mut self, task: &Task) {
        let brief = &task.input.brief;
        let need = if task.input.needs_customer { " (the task needs more from them than a yes)" } else { "" };
        self.heading(format_args!("Customer's brief{need}"));
        self.row("goal", &brief.goal);
        brief.facts.iter().for_each(|fact| self.row("brings up", fact));
        brief.when_asked.iter().for_each(|fact| self.row("when asked", fact));
    }

    fn environment(&mut self, task: &Task) {
        let environment = &task.environment;
        self.heading("Environment");
        let tools = environment.tools.iter().map(|tool| {
            format!("{} ({}{})", tool.name, tool.access, if tool.basis == Basis::Guess { "?" } else { "" })
        });
        let guessed = environment.tools.iter().any(|tool| tool.basis == Basis::Guess);
        let legend = if guessed { "; ? marks a guess, which `pawl tasks tool` corrects" } else { "" };
        if !environment.tools.is_empty() {
            self.row("tools", tools.collect::<Vec<_>>().join(", ") + legend);
        }
        self.row(
            "recorded",
            format_args!(
                "{} results; the clock reads {}",
                environment.fixtures.len(),
                environment.clock.format("%F %R")
            ),
        );
        for fault in &environment.faults {
            let call = quoted(&Action { name: fault.tool.clone(), arguments: fault.when.clone().into() });
            let times = fault.times.map_or("always".into(), |times| format!("{times}x"));
            let having = fault.having.iter().map(|(key, item)| format!(" with {item} among {key}"));
            let after: String =
                having.chain(fault.after.iter().map(|write| format!(" after {}", write.name))).collect();
            let lands = if fault.takes_effect { ", though the write goes through" } else { "" };
            self.row(
                "fault",
                format_args!("{call}{after} answers \"{}\" ({times}{lands})", excerpt(&fault.result, FAR)),
            );
        }
        environment.unrecorded.iter().for_each(|read| self.row("not recorded", quoted(read)));
    }

    fn proof(&mut self, task: &Task) {
        self.heading("Proof");
        for check in &task.proof.checks {
            self.row(
                if check.holds { "ok" } else { "FAILS" },
                format_args!("{}: {}", check.name, check.detail),
            );
        }
    }
}

fn speaker(message: &Message) -> &'static str {
    match message.role {
        Role::System => "system",
        Role::User => "customer",
        Role::Assistant => "agent",
        Role::Tool => "tool",
    }
}
