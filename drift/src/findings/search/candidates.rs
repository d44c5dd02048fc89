//! The sets of sites that might be a kind of request, each with a prior probability of being one.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::sites::Sites;
use super::views::views;
use super::words::Words;

const FEWEST_CLUSTERS: f64 = 3.0;
const MOST_CLUSTERS: usize = 200;
const RESOLUTION_STEP: f64 = 1.5;
/// The finest clustering has about this many records in a cluster.
const RECORDS_PER_CLUSTER: f64 = 25.0;
/// A smaller set could never stand out from chance.
const LEAST_RECORDS: f64 = 8.0;
/// A word's requests are a candidate up to this share of all.
const RARE_WORD_SHARE: f64 = 0.08;
/// A word divides a cluster if its share of the cluster's requests is in this range.
const DIVIDING_SHARE: std::ops::RangeInclusive<f64> = 0.12..=0.7;
/// The prior of a set defined by a word, against a cluster's.
const WORD_PRIOR: f64 = 0.4;

pub struct Candidate {
    pub sites: Vec<usize>,
    pub prior: f64,
}

pub struct Candidates {
    pub all: Vec<Candidate>,
    /// For each site, its group in one partition that is about as fine as the types.
    pub strata: Vec<usize>,
}

impl Candidates {
    pub fn new(sites: &Sites) -> Self {
        let sizes = sites.sizes();
        let size = |members: &[usize]| members.iter().map(|&site| sizes[site]).sum::<f64>();
        let (texts, labels) = sizes.split_at(sites.requests.len());
        let (text_records, label_records) = (texts.iter().sum::<f64>(), labels.iter().sum::<f64>());

        let (by_text, mut strata) =
            if texts.is_empty() { Default::default() } else { by_text(sites, text_records) };
        let next = strata.iter().max().map_or(0, |last| last + 1);
        strata.extend(next..next + labels.len());

        let mut all = Vec::new();
        for (mut family, records) in [(by_text, text_records), (by_label(sites), label_records)] {
            family.retain(|candidate| size(&candidate.sites) >= LEAST_RECORDS);
            // There are many more small sets than large ones, and not as many more small types.
            family.iter_mut().for_each(|candidate| candidate.prior *= size(&candidate.sites).sqrt());
            let scale =
                records / (text_records + label_records) / family.iter().map(|c| c.prior).sum::<f64>();
            all.extend(
                family.into_iter().map(|candidate| Candidate { prior: candidate.prior * scale, ..candidate }),
            );
        }
        Self { all, strata }
    }

    pub fn stratum_count(&self) -> usize {
        self.strata.iter().max().map_or(0, |last| last + 1)
    }
}

/// Each label, and the labels that people have merged into one type.
fn by_label(sites: &Sites) -> Vec<Candidate> {
    let mut types: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (site, type_id) in (sites.requests.len()..).zip(&sites.label_types) {
        type_id.iter().for_each(|type_id| types.entry(type_id).or_default().push(site));
    }
    let single = (sites.requests.len()..sites.len()).map(|site| vec![site]);
    single
        .chain(types.into_values().filter(|sites| sites.len() > 1))
        .map(|sites| Candidate { sites, prior: 1.0 })
        .collect()
}

/// The candidates, and the strata.
fn by_text(sites: &Sites, records: f64) -> (Vec<Candidate>, Vec<usize>) {
    let words = Words::new(&sites.requests);
    let views = views(&sites.vectors, &words.vectors());
    let finest = ((records / RECORDS_PER_CLUSTER) as usize).min(sites.requests.len()).min(MOST_CLUSTERS);
    let steps = (0..).map(|step| (FEWEST_CLUSTERS * RESOLUTION_STEP.powi(step)).round() as usize);
    let resolutions: Vec<usize> =
        steps.enumerate().take_while(|&(step, k)| step < 2 || k <= finest).map(|(_, k)| k).collect();

    // With few distinct requests, as from buttons, averaging with neighbours would blur types together.
    let repeats = records / sites.requests.len() as f64;
    let plain = (repeats >= 3.0).then_some(&sites.vectors);
    let runs: Vec<_> =
        views.iter().chain(plain).flat_map(|view| resolutions.iter().map(move |&k| (view, k))).collect();
    let clusterings: Vec<_> =
        runs.into_par_iter().enumerate().map(|(seed, (view, k))| view.k_means(k, seed as u64)).collect();
    let partitions: Vec<Partition> =
        clusterings.into_iter().map(|c| Partition { members: c.members(), of_site: c.assignments }).collect();

    let clusters =
        partitions.iter().flat_map(|partition| partition.members.iter().map(|sites| (sites.clone(), false)));
    let coarse = [resolutions.len() * 2 / 5, resolutions.len() * 3 / 5].map(|step| &partitions[step]);
    let rare = words
        .words
        .iter()
        .filter(|holders| holders.len() as f64 <= RARE_WORD_SHARE * sites.requests.len() as f64);
    let by_word =
        rare.cloned().chain(coarse.into_iter().flat_map(|partition| partition.divided_by(&words.words)));
    let single = (0..sites.requests.len()).map(|site| vec![site]);
    let sets: Vec<_> = clusters.chain(by_word.chain(single).map(|sites| (sites, true))).collect();
    let sizes = sites.sizes();
    let candidates = sets
        .into_par_iter()
        .filter(|(sites, _)| sites.iter().map(|&site| sizes[site]).sum::<f64>() >= LEAST_RECORDS)
        .map(|(sites, is_by_word)| {
            let support: f64 = partitions.iter().map(|partition| partition.support(&sites)).sum();
            Candidate { sites, prior: if is_by_word { WORD_PRIOR * (support + 1.0) } else { support } }
        })
        .collect();
    let view = if plain.is_some() { views.len() } else { 0 };
    let strata = &partitions[view * resolutions.len() + resolutions.len().saturating_sub(3).max(1)];
    (candidates, strata.of_site.clone())
}

struct Partition {
    of_site: Vec<usize>,
    members: Vec<Vec<usize>>,
}

impl Partition {
    /// Near 1 if one of its clusters is this set, and near 0 if none is like it.
    fn support(&self, sites: &[usize]) -> f64 {
        let mut shared = vec![0_usize; self.members.len()];
        sites.iter().for_each(|&site| shared[self.of_site[site]] += 1);
        let jaccard = |(&shared, members): (&usize, &Vec<usize>)| {
            shared as f64 / (sites.len() + members.len() - shared) as f64
        };
        shared
            .iter()
            .zip(&self.members)
            .filter(|&(&shared, _)| shared > 0)
            .map(|pair| jaccard(pair).powi(3))
            .sum()
    }

    /// The parts of clusters that have some word.
    fn divided_by(&self, words: &[Vec<usize>]) -> Vec<Vec<usize>> {
        let mut parts = Vec::new();
        for holders in words.iter().filter(|holders| 3 * holders.len() < self.of_site.len()) {
            let mut by_cluster: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
            holders.iter().for_each(|&site| by_cluster.entry(self.of_site[site]).or_default().push(site));
            let divides = |cluster: usize, part: &[usize]| {
                part.len() >= 12
                    && DIVIDING_SHARE.contains(&(part.len() as f64 / self.members[cluster].len() as f64))
            };
            parts.extend(
                by_cluster
                    .into_iter()
                    .filter(|(cluster, part)| divides(*cluster, part))
                    .map(|(_, part)| part),
            );
        }
        parts
    }
}
