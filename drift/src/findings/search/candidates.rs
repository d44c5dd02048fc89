//! The sets of sites that might be a kind of request, each with a prior probability of being one.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::partitions::{partitions, resolutions};
use super::sites::Sites;
use super::views::views;
use super::words::Words;

/// From this many records for each distinct request, as from buttons, averaging with neighbours may blur types together.
const MANY_COPIES: f64 = 3.0;
/// A candidate's prior grows with this power of its size.
const SIZE_EXPONENT: f64 = 0.5;
/// And with this power of the number of partitions that agree on it.
const SUPPORT_EXPONENT: f64 = 1.5;
/// A smaller set could never stand out from chance.
const LEAST_RECORDS: f64 = 8.0;
/// A word's requests are a candidate up to this share of all.
const RARE_WORD_SHARE: f64 = 0.08;
/// The prior of a set defined by a word, against a cluster's.
const WORD_PRIOR: f64 = 0.15;

#[derive(Clone)]
pub struct Candidate {
    /// In order.
    pub sites: Vec<usize>,
    /// That it is a known type which changed.
    pub prior: f64,
    /// That it is a new type, which has had only one week to be seen in: so it is smaller, and clusterings miss it more.
    pub prior_if_new: f64,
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
            family
                .iter_mut()
                .for_each(|candidate| candidate.prior *= size(&candidate.sites).powf(SIZE_EXPONENT));
            let share = records / (text_records + label_records);
            let total: f64 = family.iter().map(|candidate| candidate.prior).sum();
            let total_if_new: f64 = family.iter().map(|candidate| candidate.prior_if_new).sum();
            for candidate in &mut family {
                candidate.prior *= share / total;
                candidate.prior_if_new *= share / total_if_new;
            }
            all.extend(family);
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
        .map(|sites| Candidate { sites, prior: 1.0, prior_if_new: 1.0 })
        .collect()
}

/// The candidates, and the strata.
fn by_text(sites: &Sites, records: f64) -> (Vec<Candidate>, Vec<usize>) {
    let texts = sites.requests.len();
    let words = Words::new(&sites.requests);
    let mut views = views(&sites.vectors, &words.vectors());
    if records >= MANY_COPIES * texts as f64 {
        views.insert(0, sites.vectors.clone());
    }
    let resolutions = resolutions(records, texts);
    let partitions = partitions(&views, &resolutions);
    let [coarse, middling, fine] = [2, 3, 4].map(|fifths| &partitions[(resolutions.len() - 1) * fifths / 5]);

    let clusters = partitions.iter().flat_map(|partition| partition.members.iter().cloned());
    let rare = words.words.iter().filter(|holders| holders.len() as f64 <= RARE_WORD_SHARE * texts as f64);
    let divided = [coarse, middling].into_iter().flat_map(|partition| partition.divided_by(&words.words));
    let by_word = rare.cloned().chain(divided).chain((0..texts).map(|site| vec![site]));
    let sets: Vec<_> =
        clusters.map(|sites| (sites, false)).chain(by_word.map(|sites| (sites, true))).collect();

    let sizes = sites.sizes();
    let is_large_enough =
        |(sites, _): &(Vec<usize>, bool)| sites.iter().map(|&site| sizes[site]).sum::<f64>() >= LEAST_RECORDS;
    let candidate = |(sites, is_by_word): (Vec<usize>, bool)| {
        // A cluster supports itself; so does a word's set.
        let support =
            partitions.iter().map(|partition| partition.support(&sites)).sum::<f64>() + f64::from(is_by_word);
        Candidate {
            sites,
            prior: support.powf(SUPPORT_EXPONENT) * if is_by_word { WORD_PRIOR } else { 1.0 },
            prior_if_new: support.sqrt(),
        }
    };
    (sets.into_par_iter().filter(is_large_enough).map(candidate).collect(), fine.of_site.clone())
}
