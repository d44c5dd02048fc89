//! Many ways to divide the requests into clusters, coarse and fine.

use std::collections::BTreeMap;

use rayon::prelude::*;

use crate::vectors::Vectors;

const FEWEST_CLUSTERS: f64 = 3.5;
const MOST_CLUSTERS: usize = 150;
const RESOLUTION_STEP: f64 = 1.5;
/// The finest partition has about this many records in a cluster.
const RECORDS_PER_CLUSTER: f64 = 14.0;
/// Runs of k-means for each view at each resolution.
const REPEATS: usize = 2;
/// Communities are built of cells of this many requests, each of which is linked to this many others.
const CELL_SIZE: usize = 12;
const LINKS: usize = 15;
/// Far less than any link counts, so that likeness decides only between cells that have none.
const LIKENESS_WEIGHT: f64 = 1e-7;
/// A word divides a cluster if this many of the cluster's requests have it, and a share in that range.
const LEAST_PART: usize = 12;
const DIVIDING_SHARE: std::ops::RangeInclusive<f64> = 0.12..=0.7;

/// The numbers of clusters to try, since the number of types is unknown.
pub fn resolutions(records: f64, texts: usize) -> Vec<usize> {
    let finest = ((records / RECORDS_PER_CLUSTER) as usize).min(2 * texts).clamp(5, MOST_CLUSTERS);
    let steps = (0..).map(|step| (FEWEST_CLUSTERS * RESOLUTION_STEP.powi(step)) as usize);
    steps.take_while(|&k| k <= finest).collect()
}

/// It begins with the first view's, one for each resolution.
pub fn partitions(views: &[Vectors], resolutions: &[usize]) -> Vec<Partition> {
    let runs: Vec<_> = views.iter().flat_map(|view| resolutions.iter().map(move |&k| (view, k))).collect();
    let round = runs.repeat(REPEATS).into_par_iter().enumerate();
    let round = round.map(|(seed, (view, k))| Partition::new(view.k_means(k, seed as u64).assignments));
    round.chain(views.par_iter().flat_map_iter(|view| communities(view, resolutions))).collect()
}

/// k-means finds round clusters, but a request that has several wordings is a chain of them. This joins small
/// cells, those with the most links for their size first, and keeps the partition at each resolution.
fn communities(view: &Vectors, resolutions: &[usize]) -> Vec<Partition> {
    let cells = view.k_means((view.len() / CELL_SIZE).max(5), 0);
    let (count, mut of_site) = (cells.centres.len(), cells.assignments);
    let (neighbours, mut links) = (view.neighbours(LINKS), vec![vec![0.0; count]; count]);
    for (site, &cell) in of_site.iter().enumerate() {
        for other in neighbours.of(site).iter().map(|near| of_site[near.index]) {
            links[cell][other] += 1.0;
            links[other][cell] += 1.0;
        }
    }
    let mut sizes: Vec<f64> = links.iter().map(|links| links.iter().sum()).collect();
    for (a, likeness) in cells.centres.similarities(&cells.centres).rows().enumerate() {
        (0..count)
            .for_each(|b| links[a][b] += LIKENESS_WEIGHT * sizes[a] * sizes[b] * f64::from(likeness[b]));
    }

    let mut open: Vec<usize> = (0..count).filter(|&cell| sizes[cell] > 0.0).collect();
    let mut partitions = Vec::new();
    while open.len() > resolutions[0] {
        let (mut density, mut a, mut b) = (-1.0, 0, 0);
        for (place, &one) in open.iter().enumerate() {
            for &other in &open[..place] {
                let possible = sizes[one] * sizes[other];
                if links[one][other] > density * possible {
                    (density, a, b) = (links[one][other] / possible, one, other);
                }
            }
        }
        open.retain(|&cell| cell != b);
        for &other in &open {
            links[a][other] += links[b][other];
            links[other][a] = links[a][other];
        }
        sizes[a] += sizes[b];
        of_site.iter_mut().filter(|cell| **cell == b).for_each(|cell| *cell = a);
        if resolutions.contains(&open.len()) {
            let renumbered = of_site.iter().map(|cell| open.partition_point(|other| other < cell));
            partitions.push(Partition::new(renumbered.collect()));
        }
    }
    partitions
}

pub struct Partition {
    pub of_site: Vec<usize>,
    pub members: Vec<Vec<usize>>,
}

impl Partition {
    fn new(of_site: Vec<usize>) -> Self {
        let mut members = vec![Vec::new(); of_site.iter().max().map_or(0, |last| last + 1)];
        of_site.iter().enumerate().for_each(|(site, &cluster)| members[cluster].push(site));
        Self { of_site, members }
    }

    /// Near 1 if one of its clusters is this set, and near 0 if none is like it.
    pub fn support(&self, sites: &[usize]) -> f64 {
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
    pub fn divided_by(&self, words: &[Vec<usize>]) -> Vec<Vec<usize>> {
        let mut parts = Vec::new();
        for holders in words.iter().filter(|holders| 3 * holders.len() < self.of_site.len()) {
            let mut by_cluster: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
            holders.iter().for_each(|&site| by_cluster.entry(self.of_site[site]).or_default().push(site));
            let divides = |cluster: usize, part: &[usize]| {
                part.len() >= LEAST_PART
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
