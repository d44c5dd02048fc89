//! The posterior weight of each candidate, on the sites that are still free.

use rayon::prelude::*;

use super::candidates::Candidate;
use super::evidence::Scale;
use super::sites::Sites;

/// A candidate with less than this share of its sites left is not what it was drawn up as.
const LEAST_LEFT: f64 = 0.3;

#[derive(Clone)]
pub struct Scored {
    /// What is left of the candidate.
    pub candidate: Candidate,
    /// The log of its prior times its Bayes factor.
    pub score: f64,
}

pub struct Scores {
    pub all: Vec<Scored>,
    sites: usize,
}

impl Scores {
    pub fn new<'c>(
        sites: &Sites,
        candidates: impl Iterator<Item = &'c Candidate>,
        scale: &Scale,
        free: &[bool],
    ) -> Self {
        let score = |candidate: &Candidate| {
            let left = || candidate.sites.iter().copied().filter(|&site| free[site]);
            let score = scale.score(sites.sum(left()), candidate);
            (score.is_finite() && left().count() as f64 >= LEAST_LEFT * candidate.sites.len() as f64)
                .then(|| Scored { candidate: Candidate { sites: left().collect(), ..*candidate }, score })
        };
        let candidates: Vec<_> = candidates.collect();
        Self { all: candidates.into_par_iter().filter_map(score).collect(), sites: sites.len() }
    }

    /// For each site, the log of the summed weights of the candidates that hold it. Pooling them so does not
    /// depend on any one clustering's being right.
    pub fn pooled(&self) -> Vec<f64> {
        let top = self.all.iter().map(|scored| scored.score).fold(f64::MIN, f64::max);
        let mut pooled = vec![0.0; self.sites];
        for Scored { candidate, score } in &self.all {
            let weight = (score - top).exp();
            candidate.sites.iter().for_each(|&site| pooled[site] += weight);
        }
        pooled.into_iter().map(|weight| top + weight.ln()).collect()
    }

    /// The highest pooled score of a site, and the best candidate that holds that site.
    pub fn strongest(&self) -> Option<(f64, Scored)> {
        let (site, score) = self.pooled().into_iter().enumerate().max_by(|a, b| a.1.total_cmp(&b.1))?;
        let holding = self.all.iter().filter(|scored| scored.candidate.sites.binary_search(&site).is_ok());
        Some((score, holding.max_by(|a, b| a.score.total_cmp(&b.score))?.clone()))
    }
}
