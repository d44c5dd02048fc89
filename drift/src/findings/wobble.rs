//! How much types vary from week to week beyond chance, as the baseline weeks show it.

use super::contrast::{Contrast, Trials};
use super::tally::{Periods, Tally};

/// A squared z-score counts for at most this, so that a real change in a baseline week is not taken for wobble.
const CAP: f64 = 4.0;
/// The mean and standard deviation of a squared standard normal value under that cap.
const CAPPED_MEAN: f64 = 0.92;
const CAPPED_DEVIATION: f64 = 1.11;

/// Failure rates are taken to be steadier than volumes: their least wobble is this share of the other.
pub const RATE_SHARE: f64 = 0.5;

/// Variances of the log ratio between a week and its baseline.
#[derive(Debug, Clone, Copy)]
pub struct Wobble {
    pub volume: f64,
    pub rate: f64,
}

impl Wobble {
    /// `groups` holds each group's tally for each baseline week; `least` is a standard deviation for one week.
    pub fn estimate(groups: &[Vec<Tally>], least: f64) -> Self {
        let weeks = groups.first().map_or(1, Vec::len);
        let (mut volumes, mut rates) = (Vec::new(), Vec::new());
        for week in 0..weeks {
            let groups: Vec<Periods> = groups.iter().map(|tallies| against_others(tallies, week)).collect();
            let usual: Periods = groups.iter().copied().sum();
            for &group in &groups {
                let [failures, successes] = Trials::of(group, usual.without(group));
                volumes.push(failures.contrast().pooled(successes.contrast()));
                rates.push(failures.against(successes));
            }
        }
        Self {
            volume: excess_variance(&volumes, weeks, least),
            rate: excess_variance(&rates, weeks, RATE_SHARE * least),
        }
    }
}

/// One baseline week as if it were the week, with the others as its baseline.
pub fn against_others(tallies: &[Tally], week: usize) -> Periods {
    let mut periods = Periods { current: tallies[week], ..Periods::default() };
    tallies
        .iter()
        .enumerate()
        .filter(|&(other, _)| other != week)
        .for_each(|(_, &tally)| periods.baseline += tally);
    periods
}

/// `least`, unless the baseline weeks' contrasts exceed it by a standard error. Then it is their own variance,
/// on the high side, as too low an estimate costs false alarms.
pub fn excess_variance(contrasts: &[Contrast], weeks: usize, least: f64) -> f64 {
    let contrasts: Vec<_> = contrasts.iter().filter(|contrast| contrast.variance >= 1.0).collect();
    let (count, weeks) = (contrasts.len() as f64, weeks as f64);
    let squares = |deviation: f64| {
        let variance = deviation.powi(2) * weeks / (weeks - 1.0);
        contrasts.iter().map(|contrast| contrast.allowing(variance).z().powi(2).min(CAP)).sum::<f64>()
    };
    let (expected, error) = (CAPPED_MEAN * count, CAPPED_DEVIATION * count.sqrt());
    let mut deviation = least;
    if weeks > 1.0 && squares(least) > expected + error {
        while deviation < 2.0 && squares(deviation) > expected - 0.5 * error {
            deviation += 0.01;
        }
    }
    deviation.powi(2) * (1.0 + 1.0 / weeks)
}
