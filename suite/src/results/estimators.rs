//! Unbiased estimates of a task's reliability, and intervals for their mean over tasks.

use pawl_schemas::report::Estimate;
use statrs::distribution::{ContinuousCDF, StudentsT};

const Z: f64 = 1.959_964;

/// The chance that `k` of `trials`, drawn without replacement, are all among the `chosen`.
pub fn all_among(chosen: u64, trials: u64, k: u64) -> f64 {
    (0..k).map(|drawn| chosen.saturating_sub(drawn) as f64 / (trials - drawn) as f64).product()
}

/// The mean of one share for each task, with Wilson's interval at the sample size that the spread between tasks
/// shows. That size runs from the number of tasks, when a task's trials always agree, up to `independent`.
pub fn mean_over_tasks(shares: &[f64], independent: f64) -> Estimate {
    let tasks = shares.len() as f64;
    let mean = shares.iter().sum::<f64>() / tasks;
    let size = match StudentsT::new(0.0, 1.0, tasks - 1.0) {
        Ok(t) if mean > 0.0 && mean < 1.0 => {
            let variance =
                shares.iter().map(|share| (share - mean).powi(2)).sum::<f64>() / (tasks - 1.0) / tasks;
            // The spread is itself an estimate, which few tasks make a poor one.
            let doubt = (Z / t.inverse_cdf(0.975)).powi(2);
            ((mean * (1.0 - mean) / variance).min(independent) * doubt).max(tasks)
        }
        _ => tasks,
    };
    let centre = (mean + Z * Z / (2.0 * size)) / (1.0 + Z * Z / size);
    let reach = Z / (1.0 + Z * Z / size) * (mean * (1.0 - mean) / size + Z * Z / (4.0 * size * size)).sqrt();
    Estimate { value: mean, low: (centre - reach).clamp(0.0, mean), high: (centre + reach).clamp(mean, 1.0) }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn the_estimate_of_k_passes_in_a_row_is_unbiased() {
        for (chance, trials, k) in [(0.3_f64, 4, 2), (0.8, 5, 5), (0.5, 8, 3)] {
            let weighed = |outcomes: u64| {
                let passed = outcomes.count_ones();
                let likelihood = chance.powi(passed as i32) * (1.0 - chance).powi(trials - passed as i32);
                likelihood * all_among(passed.into(), trials as u64, k as u64)
            };
            let expectation: f64 = (0..1 << trials).map(weighed).sum();
            assert!((expectation - chance.powi(k)).abs() < 1e-12);
        }
    }

    #[test]
    fn intervals_cover_the_truth_however_alike_a_tasks_trials_are() {
        let mut rng = StdRng::seed_from_u64(1);
        // Each task is easy or hard, and the mean is 0.6.
        for (tasks, easy, hard) in [(50, 0.6, 0.6), (50, 0.9, 0.15), (50, 1.0, 0.0), (8, 0.9, 0.15)] {
            let mut covers = || {
                let mut share = || {
                    let chance = if rng.random_bool(0.6) { easy } else { hard };
                    (0..4).filter(|_| rng.random_bool(chance)).count() as f64 / 4.0
                };
                let shares: Vec<f64> = (0..tasks).map(|_| share()).collect();
                let found = mean_over_tasks(&shares, 4.0 * tasks as f64);
                (found.low..=found.high).contains(&0.6)
            };
            let covered = (0..1000).filter(|_| covers()).count();
            assert!((925..=990).contains(&covered), "{covered} of 1000 with {tasks} tasks at {easy}");
        }
    }
}
