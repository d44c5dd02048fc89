//! Two exact tests of whether the candidate is worse than the baseline.
//!
//! The first takes each task as one observation, and finds a broad fall. The second counts the tasks that broke
//! outright, which gains on other tasks cannot hide.

use pawl_schemas::report::Estimate;
use statrs::distribution::{ContinuousCDF, Normal, StudentsT};
use statrs::function::factorial::ln_binomial;

use crate::results::Tally;

/// The false-alarm rates of the two tests. Together they stay under 5%.
const FALL_LEVEL: f64 = 0.03;
const BREAK_LEVEL: f64 = 0.01;
/// Broken tasks that chance explains no better than this are worth more trials.
const SUSPICION_LEVEL: f64 = 0.1;
/// Past this many changed tasks, the normal curve is as good as counting.
const COUNTED_EXACTLY: usize = 200;
/// Differences are counted in steps of 1/120, which is exact for up to six trials.
const STEPS: f64 = 120.0;

pub struct Shift {
    pub difference: Option<Estimate>,
    pub p_value: f64,
    pub any_worse: bool,
    any_better: bool,
    broken: usize,
    broken_p_value: f64,
}

impl Shift {
    /// Each pair is a task's graded trials in the baseline and in the candidate.
    pub fn between(pairs: &[(Tally, Tally)]) -> Self {
        let differences: Vec<f64> =
            pairs.iter().map(|(before, after)| after.rate() - before.rate()).collect();
        let broken = pairs.iter().filter(|&&(before, after)| broke(before, after)).count();
        // Between equal agents, a task's passes are as likely to fall on any of its trials.
        let could_break =
            pairs.iter().filter(|(before, after)| before.passed + after.passed == before.graded);
        let chances = could_break.map(|(a, b)| (-ln_binomial(a.graded + b.graded, a.graded)).exp());
        Self {
            difference: mean(&differences),
            p_value: sign_flip(&differences),
            any_worse: differences.iter().any(|&difference| difference < 0.0),
            any_better: differences.iter().any(|&difference| difference > 0.0),
            broken,
            broken_p_value: at_least(broken, chances),
        }
    }

    pub fn fell(&self) -> bool {
        self.p_value <= FALL_LEVEL
    }

    pub fn broke_tasks(&self) -> bool {
        self.broken_p_value <= BREAK_LEVEL
    }

    /// When no task got better, nothing shows that the agents are noisy at all.
    pub fn may_have_broken_tasks(&self) -> bool {
        self.broken > 0 && (self.broken_p_value <= SUSPICION_LEVEL || !self.any_better)
    }
}

/// It always passed, and now never does.
pub fn broke(before: Tally, after: Tally) -> bool {
    before.passed == before.graded && after.passed == 0
}

fn mean(differences: &[f64]) -> Option<Estimate> {
    let tasks = differences.len() as f64;
    let value = differences.iter().copied().reduce(|a, b| a + b)? / tasks;
    let squares: f64 = differences.iter().map(|difference| (difference - value).powi(2)).sum();
    let reach = StudentsT::new(0.0, 1.0, tasks - 1.0)
        .map_or(f64::INFINITY, |t| t.inverse_cdf(0.95) * (squares / (tasks - 1.0) / tasks).sqrt());
    Some(Estimate { value, low: (value - reach).max(-1.0), high: (value + reach).min(1.0) })
}

/// The chance of a sum this low, were each difference as likely to have had the other sign.
fn sign_flip(differences: &[f64]) -> f64 {
    let steps = differences.iter().map(|difference| (difference * STEPS).round());
    let steps: Vec<f64> = steps.filter(|&step| step != 0.0).collect();
    if steps.len() > COUNTED_EXACTLY {
        let spread = steps.iter().map(|step| step * step).sum::<f64>().sqrt();
        return Normal::standard().cdf(steps.iter().sum::<f64>() / spread);
    }
    let gains = steps.iter().filter(|&&step| step > 0.0).sum::<f64>() as usize;
    let mut chance_of_gains = vec![0.0; gains + 1];
    chance_of_gains[0] = 1.0;
    for step in steps.iter().map(|step| step.abs() as usize) {
        for sum in (0..=gains).rev() {
            let with_it = sum.checked_sub(step).map_or(0.0, |rest| chance_of_gains[rest]);
            chance_of_gains[sum] = (chance_of_gains[sum] + with_it) / 2.0;
        }
    }
    chance_of_gains.iter().sum::<f64>().min(1.0)
}

/// The chance that `count` or more of some independent events happen.
fn at_least(count: usize, chances: impl Iterator<Item = f64>) -> f64 {
    let mut reached = vec![0.0; count + 1];
    reached[0] = 1.0;
    for chance in chances {
        for n in (1..=count).rev() {
            reached[n] += chance * (reached[n - 1] - reached[n]);
        }
    }
    reached[count]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn p_values_match_counting_by_hand() {
        assert_eq!(sign_flip(&[-1.0, -0.5, 0.0, -0.25]), 1.0 / 8.0);
        assert_eq!(sign_flip(&[-1.0, -0.5, 0.25]), 2.0 / 8.0);
        assert_eq!(sign_flip(&[0.0]), 1.0);
        assert_eq!(at_least(2, [0.5; 3].into_iter()), 0.5);
        assert_eq!(at_least(0, [].into_iter()), 1.0);
    }

    #[test]
    fn the_normal_curve_takes_over_smoothly() {
        let differences =
            |tasks: usize| (0..tasks).map(|i| if i < 88 { 1.0 } else { -1.0 }).collect::<Vec<_>>();
        let [counted, curved] = [COUNTED_EXACTLY, COUNTED_EXACTLY + 1].map(|n| sign_flip(&differences(n)));
        assert!((0.03..counted).contains(&curved) && counted < 0.06, "{counted} {curved}");
    }
}
