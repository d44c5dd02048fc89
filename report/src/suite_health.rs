//! The report's section on the suites' health.

use askama::Template;
use pawl_schemas::run::{Fix, FixVerdict, Proposal, SuiteHealth, SuiteSize};

use crate::wording;

/// The most proposals that the report lists. `pawl suite health` lists them all.
const LISTED: usize = 30;

#[derive(Template)]
#[template(path = "suite_health.html")]
struct Html<'a> {
    health: &'a SuiteHealth,
}

#[derive(Template)]
#[template(path = "suite_health.md", escape = "markdown")]
struct Markdown<'a> {
    health: &'a SuiteHealth,
}

/// A `<section>`, or nothing while no task is approved.
pub fn html(health: &SuiteHealth) -> String {
    if health.suites.is_empty() { String::new() } else { Html { health }.to_string() }
}

/// Begins with a blank line, or is empty while no task is approved.
pub fn markdown(health: &SuiteHealth) -> String {
    if health.suites.is_empty() { String::new() } else { format!("\n\n{}", Markdown { health }) }
}

/// For a terminal.
pub fn text(health: &SuiteHealth) -> String {
    if health.suites.is_empty() {
        return "No task is approved yet.".into();
    }
    let suites =
        health.suites.iter().map(|size| format!("{}, {} suite: {}.", size.agent, size.suite, standing(size)));
    let fixes = health.fixes.iter().map(|found| format!("{}: {}", found.request_type, fix(found)));
    let proposals = health.proposals.iter().map(|proposal| {
        let Proposal { key, kind, reason, .. } = proposal;
        format!("{key}  {}: {reason} If accepted: {}", subject(proposal), kind.action())
    });
    let lines = suites.chain(notes(health)).chain(fixes).chain(proposals);
    lines.map(|line| line.replace(char::is_control, " ")).collect::<Vec<_>>().join("\n")
}

pub fn fix(fix: &Fix) -> String {
    let tasks = match fix.task_ids.len() {
        1 => "Its task has".into(),
        count => format!("{count} of its tasks have"),
    };
    let unit = if fix.per_request { "per request" } else { "per day" };
    let found = fix.ratio.map_or(String::new(), |ratio| {
        format!(
            " Failures {unit} are {:.2} times what they were ({:.2} to {:.2}).",
            ratio.value, ratio.low, ratio.high
        )
    });
    let meaning = match fix.verdict {
        FixVerdict::Fell => "It fell in production too.",
        FixVerdict::NotFallen => {
            "It has not fallen in production: the fix is not deployed, or the tasks miss the cause."
        }
        FixVerdict::TooEarly => "It is too early to tell in production.",
    };
    format!("{tasks} passed since {}. {meaning}{found}", fix.fixed_on)
}

fn standing(size: &SuiteSize) -> String {
    let tasks = format!("{} {}", size.tasks, if size.tasks == 1 { "task" } else { "tasks" });
    match size.pass_rate {
        Some(rate) => format!("{tasks}, {} run, passing {}", size.tasks_run, wording::percent(&rate)),
        None => format!("{tasks}, not run yet"),
    }
}

fn subject(proposal: &Proposal) -> &str {
    proposal.task_id.as_ref().unwrap_or(&proposal.agent)
}

fn listed(health: &SuiteHealth) -> &[Proposal] {
    &health.proposals[..health.proposals.len().min(LISTED)]
}

fn notes(health: &SuiteHealth) -> Vec<String> {
    let SuiteHealth { audits_pending: pending, audits_agreed: agreed, audits_disagreed: disagreed, .. } =
        health;
    let notes = [
        (*pending, format!("Passing trials that await an audit: {pending}.")),
        (
            agreed + disagreed,
            format!("Auditors agreed with {agreed} of the {} passes that they read.", agreed + disagreed),
        ),
        (health.holdout_uses, format!("Uses of the holdout tasks so far: {}.", health.holdout_uses)),
    ];
    notes.into_iter().filter(|&(count, _)| count > 0).map(|(_, note)| note).collect()
}

#[cfg(test)]
mod tests {
    use pawl_schemas::run::ProposalKind;
    use pawl_schemas::task::Suite;

    use super::*;

    #[test]
    fn shows_nothing_without_tasks_and_keeps_names_as_text() {
        assert_eq!(html(&SuiteHealth::default()) + &markdown(&SuiteHealth::default()), "");
        let hostile = || "<script>|x".to_owned();
        let health = SuiteHealth {
            suites: vec![SuiteSize {
                agent: hostile(),
                suite: Suite::Capability,
                tasks: 2,
                tasks_run: 0,
                pass_rate: None,
            }],
            proposals: vec![Proposal {
                key: "k".into(),
                kind: ProposalKind::PolicyChanged,
                agent: hostile(),
                task_id: None,
                task_version: None,
                reason: hostile(),
            }],
            fixes: vec![Fix {
                agent: hostile(),
                request_type: hostile(),
                task_ids: vec!["t".into()],
                fixed_on: Default::default(),
                verdict: FixVerdict::TooEarly,
                ratio: None,
                per_request: true,
            }],
            ..SuiteHealth::default()
        };
        for shown in [html(&health), markdown(&health)] {
            assert!(
                shown.contains("Send the task back to review.") && shown.contains("too early"),
                "{shown}"
            );
            assert!(!shown.contains("<script>"), "{shown}");
        }
    }
}
