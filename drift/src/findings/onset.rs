//! The day on which a set began to fail more.

use std::collections::BTreeMap;

use chrono::NaiveDate;

use super::contrast::binomial_gain;
use super::window::Record;

/// The probability that the onset is within a day of the one given.
const SURE: f64 = 0.8;

/// A change's failures, and records that show how much traffic there was to fail, each weighing about 1.
pub struct Exposed<'r> {
    pub failures: Vec<(&'r Record<'r>, f64)>,
    pub reference: Vec<(&'r Record<'r>, f64)>,
}

impl<'r> Exposed<'r> {
    pub fn new(failures: Vec<&'r Record<'r>>, reference: Vec<&'r Record<'r>>) -> Self {
        let scaled = |records: Vec<&'r Record<'r>>| {
            let unit = records.iter().map(|r| r.variance).sum::<f64>()
                / records.iter().map(|r| r.weight).sum::<f64>();
            records.into_iter().map(|record| (record, record.weight / unit)).collect()
        };
        Self { failures: scaled(failures), reference: scaled(reference) }
    }

    /// The log likelihood ratio of a higher rate among the records that `is_inside` picks.
    pub fn gain(&self, is_inside: impl Fn(&Record) -> bool) -> f64 {
        let sums = |records: &[(&Record, f64)]| {
            records.iter().fold([0.0; 2], |mut sums, &(record, weight)| {
                sums[usize::from(is_inside(record))] += weight;
                sums
            })
        };
        let ([failed_out, failed_in], [other_out, other_in]) = (sums(&self.failures), sums(&self.reference));
        let (inside, outside) = (failed_in + other_in, failed_out + other_out);
        let chance = (failed_in + failed_out) / (inside + outside);
        let gain = binomial_gain(failed_in, inside, chance) + binomial_gain(failed_out, outside, chance);
        if failed_in > chance * inside { gain } else { 0.0 }
    }
}

pub struct Onset {
    pub day: Option<NaiveDate>,
    /// The log likelihood ratio of the likeliest day, sure or not.
    pub gain: f64,
}

pub fn onset(exposed: &Exposed) -> Onset {
    let mut gains = BTreeMap::new();
    for (record, _) in exposed.failures.iter().chain(&exposed.reference) {
        gains.entry(record.day).or_insert_with(|| exposed.gain(|other| other.day >= record.day));
    }
    let Some((&day, &gain)) = gains.iter().max_by(|a, b| a.1.total_cmp(b.1)) else {
        return Onset { day: None, gain: 0.0 };
    };
    let mass = |days: i64| {
        let near = gains.iter().filter(|&(&other, _)| (other - day).num_days().abs() <= days);
        near.map(|(_, other)| (other - gain).exp()).sum::<f64>()
    };
    Onset { day: (gain > 0.0 && mass(1) >= SURE * mass(i64::MAX)).then_some(day), gain }
}
