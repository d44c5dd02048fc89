//! How strong the search's best find is when nothing has changed.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use super::candidates::Candidates;
use super::evidence::{Allowances, Scale, dealt_score};
use super::sites::Sites;
use crate::findings::contrast::Trials;
use crate::vectors::add_scaled;

const BATCHES: u64 = 16;
const DEALS_PER_BATCH: usize = 32;
/// Beyond the deal of this rank, too few are left to count, and the tail is extended.
const TAIL_RANK: usize = 20;
/// Above this many cases at one site, the normal distribution stands in for the binomial.
const MOST_DEALT_SINGLY: f64 = 100.0;

pub struct Calibration {
    /// The best score of each deal, highest first.
    best: Vec<f64>,
}

impl Calibration {
    /// Deals every site's cases to the week or the baseline at random, and scores all candidates, many times over.
    pub fn new(sites: &Sites, candidates: &Candidates, scale: &Scale) -> Self {
        let usual = scale.usual_without(Default::default()).periods;
        let allowances: Vec<Allowances> = candidates
            .all
            .iter()
            .map(|candidate| scale.allowances(sites.sum(candidate.sites.iter().copied())))
            .collect();
        let chances = Trials::of(usual, usual).map(|trials| trials.chance);
        let counts: Vec<[f64; 2]> = sites
            .periods
            .iter()
            .map(|&site| Trials::of(site, usual).map(|trials| trials.all.round()))
            .collect();
        let deal = |batch| best_scores(candidates, &allowances, &counts, chances, batch);
        let mut best: Vec<f64> = (0..BATCHES).into_par_iter().flat_map_iter(deal).collect();
        best.sort_by(|a, b| b.total_cmp(a));
        Self { best }
    }

    /// A score that a week without change reaches now and then.
    pub fn ordinary_best(&self) -> f64 {
        self.best[self.best.len() / 5]
    }

    /// How many separate places are expected to reach `score` in a week in which nothing changed.
    pub fn false_finds(&self, score: f64) -> f64 {
        let reached = self.best.partition_point(|&best| best >= score);
        let chance = (reached.max(TAIL_RANK) + 1) as f64 / (self.best.len() + 1) as f64;
        // By Markov's inequality, the tail of a Bayes factor falls at least as fast as its inverse.
        let beyond = if reached < TAIL_RANK { (self.best[TAIL_RANK - 1] - score).exp() } else { 1.0 };
        // Finds in separate places are nearly independent, so their number is about Poisson.
        -(-chance).ln_1p() * beyond
    }
}

fn best_scores(
    candidates: &Candidates,
    allowances: &[Allowances],
    counts: &[[f64; 2]],
    chances: [f64; 2],
    seed: u64,
) -> [f64; DEALS_PER_BATCH] {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut deal = |count, chance| std::array::from_fn(|_| binomial(&mut rng, count, chance) as f32);
    let dealt: Vec<[[f32; DEALS_PER_BATCH]; 2]> =
        counts.iter().map(|count| [0, 1].map(|class| deal(count[class], chances[class]))).collect();

    let mut pooled = vec![[0.0_f32; DEALS_PER_BATCH]; counts.len()];
    for (candidate, &allowances) in candidates.all.iter().zip(allowances) {
        let (mut current, mut all) = ([[0.0_f32; DEALS_PER_BATCH]; 2], [0.0; 2]);
        for &site in &candidate.sites {
            add_scaled(current.as_flattened_mut(), dealt[site].as_flattened(), 1.0);
            all = [all[0] + counts[site][0], all[1] + counts[site][1]];
        }
        let weights: [f32; DEALS_PER_BATCH] = std::array::from_fn(|deal| {
            let trials = |class: usize| Trials {
                current: current[class][deal].into(),
                all: all[class],
                chance: chances[class],
            };
            dealt_score([0, 1].map(trials), allowances, candidate).min(50.0).exp() as f32
        });
        candidate.sites.iter().for_each(|&site| add_scaled(&mut pooled[site], &weights, 1.0));
    }
    std::array::from_fn(|deal| {
        f64::from(pooled.iter().map(|site| site[deal]).fold(f32::MIN_POSITIVE, f32::max)).ln()
    })
}

fn binomial(rng: &mut Xoshiro256PlusPlus, count: f64, chance: f64) -> f64 {
    if count <= MOST_DEALT_SINGLY {
        return (0..count as usize).filter(|_| rng.random::<f64>() < chance).count() as f64;
    }
    let normal: f64 = (0..12).map(|_| rng.random::<f64>() - 0.5).sum();
    (count * chance + normal * (count * chance * (1.0 - chance)).sqrt()).clamp(0.0, count)
}
