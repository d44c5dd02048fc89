//! Sites: the bounded set of places that the search works on. Each record belongs to one.

use std::collections::{BTreeMap, HashMap};

use pawl_schemas::request_type::Observation;

use crate::findings::tally::Periods;
use crate::findings::window::{Record, Window};
use crate::vectors::{Vectors, add_scaled, normalise};

/// Beyond this many distinct requests, the others join the nearest of a sample.
const MOST_TEXTS: usize = 6000;
/// How much likelier than others a request that failed is to be in that sample.
const FAILURE_PREFERENCE: u64 = 8;
const MODEL_DIMENSIONS: usize = 96;
const PLACED_AT_ONCE: usize = 8192;

/// First a site for each distinct request, then one for each of the producer's labels, then one for the cases
/// that asked for nothing.
pub struct Sites<'a> {
    pub requests: Vec<&'a str>,
    /// The requests' embeddings, centred and reduced.
    pub vectors: Vectors,
    /// For each site after the requests', the id of its type, if it is a label's.
    pub label_types: Vec<Option<&'a str>>,
    pub of_record: Vec<usize>,
    pub periods: Vec<Periods>,
}

impl<'a> Sites<'a> {
    pub fn new(window: &Window<'a>) -> Self {
        let by_text = |record: &Record<'a>| {
            record.case.filter(|case| record.label.is_none() && !case.embedding.is_empty())
        };
        let mut distinct: HashMap<&str, (&Observation, bool)> = HashMap::new();
        for (record, case) in window.records.iter().filter_map(|record| Some((record, by_text(record)?))) {
            distinct.entry(&case.request).or_insert((case, false)).1 |= record.failed;
        }
        // Hashed, so that neither the order nor the sample depends on when a request came.
        let mut texts: Vec<(&Observation, bool)> = distinct.into_values().collect();
        texts.sort_by_cached_key(|&(case, failed)| {
            (super::words::hash(&case.request) / if failed { FAILURE_PREFERENCE } else { 1 }, &case.request)
        });
        let (sample, others) = texts.split_at(texts.len().min(MOST_TEXTS));

        let vectors_of = |texts: &[(&Observation, bool)]| {
            Vectors::from_rows(texts.iter().map(|(case, _)| case.embedding.to_vec()))
        };
        let mut full = vectors_of(sample);
        let centre = full.mean();
        full.centre_on(&centre);
        let axes = full.main_axes(MODEL_DIMENSIONS);
        let vectors = full.along(&axes);
        let nearest = others.chunks(PLACED_AT_ONCE).flat_map(|chunk| {
            let mut chunk = vectors_of(chunk);
            chunk.centre_on(&centre);
            chunk.along(&axes).assign_to(&vectors)
        });
        let requests = texts.iter().map(|(case, _)| case.request.as_str());
        let text_sites: HashMap<&str, usize> =
            requests.clone().zip((0..sample.len()).chain(nearest)).collect();

        let labels: BTreeMap<&str, Option<&str>> =
            window.records.iter().filter_map(|record| Some((record.label?, record.type_id))).collect();
        let label_sites: HashMap<&str, usize> = labels.keys().copied().zip(sample.len()..).collect();
        let no_request = sample.len() + labels.len();

        let site = |record: &Record<'a>| match (record.label, by_text(record)) {
            (Some(label), _) => label_sites[label],
            (None, Some(case)) => text_sites[case.request.as_str()],
            (None, None) => no_request,
        };
        let of_record: Vec<usize> = window.records.iter().map(site).collect();
        let mut periods = vec![Periods::default(); no_request + 1];
        window.records.iter().zip(&of_record).for_each(|(record, &site)| periods[site].count(record));
        let label_types = labels.into_values().chain([None]).collect();
        Self { requests: requests.take(sample.len()).collect(), vectors, label_types, of_record, periods }
    }

    pub fn len(&self) -> usize {
        self.periods.len()
    }

    pub fn sum(&self, sites: impl IntoIterator<Item = usize>) -> Periods {
        sites.into_iter().map(|site| self.periods[site]).sum()
    }

    /// The mean direction of some sites' requests; zero for the producer's labels.
    pub fn centre(&self, sites: &[usize]) -> Vec<f32> {
        let mut centre = vec![0.0; self.vectors.dimensions()];
        let texts = sites.iter().filter(|&&site| site < self.requests.len());
        texts.for_each(|&site| add_scaled(&mut centre, self.vectors.row(site), 1.0));
        normalise(&mut centre);
        centre
    }

    /// About the number of records at each site.
    pub fn sizes(&self) -> Vec<f64> {
        let size = |periods: &Periods| {
            let classes = [periods.current, periods.baseline].map(|tally| [tally.failures, tally.successes]);
            classes.as_flattened().iter().map(|sum| sum.effective_count()).sum()
        };
        self.periods.iter().map(size).collect()
    }
}
