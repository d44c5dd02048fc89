//! A run in figures.

use std::collections::BTreeMap;

use pawl_schemas::run::{Class, Latency, Summary, TrialResult, TypeSummary};

use super::Tally;
use super::estimators::{all_among, mean_over_tasks};

const LARGEST_K: u64 = 100;

/// Every task weighs the same, however many trials it had.
pub fn summarize(results: &[TrialResult]) -> Summary {
    let mut summary = figures(&results.iter().collect::<Vec<_>>());
    // A trial that broke off early may not name its type, though others of its task do.
    let types: BTreeMap<&str, &String> = (results.iter())
        .filter_map(|result| Some((result.graded.task_id.as_str(), result.request_type.as_ref()?)))
        .collect();
    if !types.is_empty() {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for result in results {
            groups.entry(types.get(result.graded.task_id.as_str()).copied()).or_default().push(result);
        }
        summary.by_request_type = (groups.into_iter())
            .map(|(name, results)| TypeSummary { request_type: name.cloned(), summary: figures(&results) })
            .collect();
        let rate = |row: &TypeSummary| row.summary.pass_rate.unwrap_or(-1.0);
        summary.by_request_type.sort_by(|a, b| rate(a).total_cmp(&rate(b)));
    }
    summary
}

fn figures(results: &[&TrialResult]) -> Summary {
    let mut tallies: Vec<Tally> = Tally::by_task(results.iter().copied()).into_values().collect();
    let at_worst = tallies.iter().map(|tally| tally.passed as f64 / tally.trials as f64).sum::<f64>();
    let mut summary = Summary {
        tasks: tallies.len() as u64,
        trials: results.len() as u64,
        ungraded: tallies.iter().map(|tally| tally.trials - tally.graded).sum(),
        pass_rate_at_worst: (!tallies.is_empty()).then(|| at_worst / tallies.len() as f64),
        unrecorded_reads: results
            .iter()
            .fold(0, |sum: u64, r| sum.saturating_add(r.graded.unrecorded_reads as u64)),
        latency: latency(results.iter().filter_map(|result| result.seconds).collect()),
        ..Summary::default()
    };
    for result in results {
        *summary.classes.entry(result.class()).or_default() += 1;
    }

    for k in 1..=LARGEST_K {
        tallies.retain(|tally| tally.graded >= k);
        if tallies.is_empty() {
            break;
        }
        let independent = tallies.iter().map(|tally| tally.graded as f64 / k as f64).sum();
        let mean = |share: &dyn Fn(&Tally) -> f64| {
            mean_over_tasks(&tallies.iter().map(share).collect::<Vec<_>>(), independent)
        };
        let all = mean(&|tally| all_among(tally.passed, tally.graded, k));
        // For one trial the two are one figure, which rounding must not part.
        let any = if k == 1 { all } else { mean(&|t| 1.0 - all_among(t.graded - t.passed, t.graded, k)) };
        summary.pass_at_k.insert(k, any.value);
        summary.pass_hat_k.insert(k, all.value);
        summary.pass_at_k_intervals.insert(k, any);
        summary.pass_hat_k_intervals.insert(k, all);
        summary.tasks_at_k.insert(k, tallies.len() as u64);
    }
    summary.pass_rate = summary.pass_hat_k.get(&1).copied();
    summary.pass_rate_interval = summary.pass_hat_k_intervals.get(&1).copied();

    summary.total_cost = results.iter().filter_map(|result| result.cost).reduce(|sum, cost| sum + cost);
    let successes =
        results.iter().filter(|result| result.cost.is_some() && result.class() == Class::Pass).count();
    summary.cost_per_success =
        summary.total_cost.filter(|_| successes > 0).map(|cost| cost / successes as f64);
    summary
}

fn latency(mut seconds: Vec<f64>) -> Option<Latency> {
    seconds.sort_by(f64::total_cmp);
    let percentile =
        |percent: usize| seconds.get((seconds.len() * percent).div_ceil(100).checked_sub(1)?).copied();
    let mean = seconds.iter().sum::<f64>() / seconds.len() as f64;
    Some(Latency { mean, p50: percentile(50)?, p95: percentile(95)? })
}

#[cfg(test)]
mod tests {
    use pawl_schemas::trial::Verdict::{self, Error, Fail, Pass, Unknown};
    use proptest::prelude::*;

    use super::*;

    fn results(tasks: &[&[Verdict]]) -> Vec<TrialResult> {
        let mut results = Vec::new();
        for (task, verdicts) in tasks.iter().enumerate() {
            results.extend(
                (1..).zip(*verdicts).map(|(n, &verdict)| TrialResult::bare(format!("t{task}"), n, verdict)),
            );
        }
        results
    }

    #[test]
    fn gives_the_figures_that_counting_by_hand_gives() {
        let summary = summarize(&results(&[&[Pass, Pass, Pass, Fail], &[Pass, Fail, Fail, Fail]]));
        let rounded =
            |figures: &BTreeMap<u64, f64>| figures.values().map(|x| (x * 1e3).round()).collect::<Vec<_>>();
        assert_eq!(rounded(&summary.pass_hat_k), [500.0, 250.0, 125.0, 0.0]);
        assert_eq!(rounded(&summary.pass_at_k), [500.0, 750.0, 875.0, 1000.0]);
    }

    #[test]
    fn an_ungraded_trial_is_neither_a_failure_nor_dropped_silently() {
        let summary = summarize(&results(&[&[Pass, Error], &[Unknown, Error]]));
        assert_eq!((summary.pass_rate, summary.pass_rate_at_worst), (Some(1.0), Some(0.25)));
        assert_eq!((summary.ungraded, summary.classes[&Class::Error], summary.tasks_at_k[&1]), (3, 2, 1));
        assert_eq!(summarize(&results(&[&[Error]])).pass_rate, None);
    }

    #[test]
    fn a_success_bears_the_cost_of_the_failures() {
        let mut results = results(&[&[Pass, Fail, Fail], &[Pass]]);
        for (result, spent) in results.iter_mut().zip([1.0, 2.0, 6.0]) {
            (result.cost, result.seconds) = (Some(spent), Some(spent));
        }
        let summary = summarize(&results);
        assert_eq!(summary.cost_per_success, Some(9.0));
        assert_eq!(summary.latency, Some(Latency { mean: 3.0, p50: 2.0, p95: 6.0 }));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn more_trials_make_one_pass_likelier_and_all_passing_less_likely(
            tasks in prop::collection::vec(prop::array::uniform4(prop::sample::select(vec![Pass, Fail])), 1..20),
        ) {
            let summary = summarize(&results(&tasks.iter().map(|task| &task[..]).collect::<Vec<_>>()));
            for k in 1..4 {
                prop_assert!(summary.pass_at_k[&k] <= summary.pass_at_k[&(k + 1)] + 1e-12);
                prop_assert!(summary.pass_hat_k[&k] + 1e-12 >= summary.pass_hat_k[&(k + 1)]);
            }
            for found in summary.pass_at_k_intervals.values().chain(summary.pass_hat_k_intervals.values()) {
                prop_assert!([0.0, found.low, found.value, found.high, 1.0].is_sorted() && found.low < found.high);
            }
        }
    }
}
