//! Whether a regression that the tasks show as fixed has also fallen in production.

use std::collections::BTreeMap;

use chrono::{DateTime, TimeDelta, Utc};
use pawl_schemas::report::Estimate;
use pawl_schemas::run::{Fix, FixVerdict};
use pawl_schemas::task::Suite;
use pawl_store::runs::{ApprovedTask, Traffic};
use pawl_store::{Result, Store};

/// The longest stretch that is looked at on each side of a fix.
const WINDOW: TimeDelta = TimeDelta::days(28);
/// After this a fix is old news.
const REPORTED_FOR: TimeDelta = TimeDelta::days(42);
/// A shorter stretch says more about the time of day than about the fix.
const SHORTEST: TimeDelta = TimeDelta::days(1);

/// `last_case` is where the agent's production data ends.
pub async fn in_production(
    store: &Store,
    agent: &str,
    tasks: &[ApprovedTask],
    last_case: Option<DateTime<Utc>>,
) -> Result<Vec<Fix>> {
    let Some(last_case) = last_case else { return Ok(Vec::new()) };
    let mut by_type = BTreeMap::<&String, Vec<(&ApprovedTask, DateTime<Utc>)>>::new();
    for task in tasks.iter().filter(|task| task.suite == Suite::Regression && !task.is_control) {
        let passing_since = task.runs.iter().rev().take_while(|run| run.passed == run.trials).last();
        if let Some((type_id, run)) = task.type_id.as_ref().zip(passing_since)
            && last_case - run.started_at <= REPORTED_FOR
        {
            by_type.entry(type_id).or_default().push((task, run.started_at));
        }
    }
    let mut fixes = Vec::new();
    for (type_id, fixed) in by_type {
        let fixed_at = fixed.iter().map(|&(_, at)| at).max().unwrap_or(last_case);
        // The weeks before the regression began would water down the rate that the fix is to lower.
        let first_seen = fixed.iter().map(|(task, _)| task.occurred_at).min().unwrap_or(fixed_at);
        let before = first_seen.clamp(fixed_at - WINDOW, fixed_at - SHORTEST)..fixed_at;
        let after = fixed_at..last_case.clamp(fixed_at, fixed_at + WINDOW);
        let spans = [&before, &after].map(|period| period.end - period.start);
        let traffic = [
            store.type_traffic(agent, type_id, before).await?,
            store.type_traffic(agent, type_id, after).await?,
        ];
        let per_request = traffic.iter().all(|[_, successes]| successes.weight > 0.0);
        let ratio = (spans[1] >= SHORTEST).then(|| ratio(traffic, per_request, spans)).flatten();
        let task_ids: Vec<String> = fixed.iter().map(|(task, _)| task.id.clone()).collect();
        fixes.push(Fix {
            agent: agent.into(),
            request_type: store
                .task_type_names(task_ids.clone())
                .await?
                .into_values()
                .next()
                .unwrap_or(type_id.clone()),
            task_ids,
            fixed_on: fixed_at.date_naive(),
            verdict: match ratio {
                Some(ratio) if ratio.high < 1.0 => FixVerdict::Fell,
                Some(ratio) if ratio.low > 0.5 => FixVerdict::NotFallen,
                _ => FixVerdict::TooEarly,
            },
            ratio,
            per_request,
        });
    }
    Ok(fixes)
}

/// Failures after against before, with the usual interval on the log scale. Each side is failures and successes.
fn ratio(traffic: [[Traffic; 2]; 2], per_request: bool, spans: [TimeDelta; 2]) -> Option<Estimate> {
    let [failures_before, _] = traffic[0];
    // Half a case on each side keeps a period with no failure from claiming certainty.
    let one_case =
        Some(failures_before.variance / failures_before.weight).filter(|weight| weight.is_finite())?;
    let [(before, before_variance), (after, after_variance)] = [0, 1].map(|side| {
        let [failures, successes] = traffic[side];
        let (count, variance) =
            (failures.weight + one_case / 2.0, failures.variance + one_case.powi(2) / 2.0);
        if per_request {
            let requests = count + successes.weight;
            let noise = variance * (successes.weight / count).powi(2) + successes.variance;
            (count / requests, noise / requests.powi(2))
        } else {
            (count / spans[side].as_seconds_f64(), variance / count.powi(2))
        }
    });
    let (value, reach) = (after / before, (1.96 * (before_variance + after_variance).sqrt()).exp());
    Some(Estimate { value, low: value / reach, high: value * reach })
}
