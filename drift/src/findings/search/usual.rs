//! The strata that moved together. Measuring against them keeps a busier week from being a finding, and a large
//! type's fall from making all the others seem to grow.

use crate::findings::contrast::Trials;
use crate::findings::tally::{Periods, Sum, Tally};
use crate::findings::wobble::Wobble;

/// A stratum further than this from the others is not one of them.
const MOST_Z: f64 = 3.0;
const ROUNDS: usize = 3;
/// The weight of "nothing changed" against the strata's 1, which settles a tie such as that of two types.
const STEADY_VOTE: f64 = 0.5;

pub fn usual(strata: &[Periods], wobble: Wobble, baseline_weeks: usize) -> Periods {
    let all: Periods = strata.iter().copied().sum();
    let mut usual = all;
    let steady = 1.0 / baseline_weeks as f64;
    let rescale = |sum: &mut Sum, of: fn(Tally) -> Sum| {
        let factor = median_growth(strata, all, of, steady) / all.growth(of);
        if factor.is_finite() {
            *sum = Sum { weight: sum.weight * factor, variance: sum.variance * factor };
        }
    };
    rescale(&mut usual.current.failures, |tally| tally.failures);
    rescale(&mut usual.current.successes, |tally| tally.successes);

    for _ in 0..ROUNDS {
        let is_usual = |stratum: &Periods| {
            Trials::of(*stratum, usual)
                .iter()
                .all(|trials| trials.contrast().allowing(wobble.volume).z().abs() <= MOST_Z)
        };
        usual = strata.iter().copied().filter(is_usual).sum();
        let classes = |periods: Periods| Trials::of(periods, periods).map(|trials| trials.all > 0.0);
        if classes(usual) != classes(all) {
            return all;
        }
    }
    usual
}

fn median_growth(strata: &[Periods], all: Periods, of: fn(Tally) -> Sum, steady: f64) -> f64 {
    // The square root keeps one dominant type from outvoting all the others.
    let vote =
        |stratum: &Periods| (stratum.padded(all).growth(of), of(stratum.baseline).effective_count().sqrt());
    let mut votes: Vec<(f64, f64)> = strata.iter().map(vote).collect();
    let total: f64 = votes.iter().map(|(_, weight)| weight).sum();
    votes.push((steady, STEADY_VOTE * total));
    votes.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut left = (1.0 + STEADY_VOTE) * total / 2.0;
    let median = votes.into_iter().find(|(_, weight)| {
        left -= weight;
        left <= 0.0
    });
    median.map_or(steady, |(growth, _)| growth)
}
