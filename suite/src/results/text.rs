//! A summary for a terminal.

use pawl_schemas::report::Estimate;
use pawl_schemas::run::Summary;

/// The most values of k that the table shows.
const ROWS: usize = 10;

/// One line.
pub fn outline(summary: &Summary) -> String {
    format!("{} trials of {} tasks: {}.", summary.trials, summary.tasks, classes(summary))
}

pub fn table(summary: &Summary) -> String {
    let mut lines = vec![outline(summary)];
    if let Some(rate) = &summary.pass_rate_interval {
        lines.push(format!("Pass rate {}. Ranges are 95% intervals.", with_interval(rate)));
    }
    if let Some(at_worst) = summary.pass_rate_at_worst.filter(|_| summary.ungraded > 0) {
        let (ungraded, at_worst) = (summary.ungraded, percent(at_worst));
        lines.push(format!(
            "Rates leave out {ungraded} ungraded trials. Had they failed, it would be {at_worst}."
        ));
    }
    lines.extend(summary.cost_per_success.map(|cost| format!("Cost per success {cost:.4}.")));
    lines.extend(
        summary.latency.map(|s| format!("Latency {:.2} s at the median, {:.2} s at p95.", s.p50, s.p95)),
    );
    if summary.tasks_at_k.len() > 1 {
        lines.push(format!("\n  k  tasks  {:<26}pass^k (all of k pass)", "pass@k (one of k passes)"));
        lines.extend(summary.tasks_at_k.iter().take(ROWS).map(|(k, tasks)| {
            let [any, all] =
                [&summary.pass_at_k_intervals, &summary.pass_hat_k_intervals].map(|of| with_interval(&of[k]));
            format!("{k:>3}  {tasks:>5}  {any:<26}{all}")
        }));
    }
    if !summary.by_request_type.is_empty() {
        lines.push(format!("\ntasks  {:<26}request type", "pass rate"));
        lines.extend(summary.by_request_type.iter().map(|row| {
            let rate = row.summary.pass_rate_interval.as_ref().map_or("not graded".into(), with_interval);
            let name = row.request_type.as_deref().unwrap_or("(not known)").replace(char::is_control, " ");
            format!("{:>5}  {rate:<26}{name}", row.summary.tasks)
        }));
    }
    lines.join("\n")
}

pub fn classes(summary: &Summary) -> String {
    let counts: Vec<_> =
        summary.classes.iter().map(|(class, count)| format!("{count} {}", class.label())).collect();
    if counts.is_empty() { "none".into() } else { counts.join(", ") }
}

pub fn percent(fraction: f64) -> String {
    format!("{:.1}%", fraction * 100.0)
}

fn with_interval(rate: &Estimate) -> String {
    format!("{} ({:.1} to {:.1})", percent(rate.value), rate.low * 100.0, rate.high * 100.0)
}
