//! The week's cases by request type and by failure mode.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use pawl_schemas::Embedding;
use pawl_schemas::report::{LinkedType, ModeFigures, TypeFigures};
use pawl_schemas::request_type::{Observation, RequestTypes};

use super::tally::{Periods, period_figures};
use super::window::{Record, Window};

const EXAMPLES: usize = 5;

pub type ByType<'r> = BTreeMap<&'r str, Vec<&'r Record<'r>>>;

pub fn by_type<'r>(window: &'r Window) -> ByType<'r> {
    group(window.records.iter(), |record| record.type_id)
}

pub fn type_figures(by_type: &ByType, whole: Periods, types: &RequestTypes) -> Vec<TypeFigures> {
    let figures = |(&id, records): (&&str, &Vec<&Record>)| {
        let [current, baseline] = period_figures(records.iter().copied(), whole);
        TypeFigures { id: id.into(), name: name_of(id, types), current, baseline }
    };
    let mut figures: Vec<_> = by_type.iter().map(figures).collect();
    figures.sort_by(|a, b| b.current.failures.total_cmp(&a.current.failures));
    figures
}

pub fn mode_figures(window: &Window, whole: Periods, types: &RequestTypes) -> Vec<ModeFigures> {
    let failures = window.records.iter().filter(|record| record.failed);
    let mut modes = Vec::new();
    for (mode, records) in group(failures, |record| record.case?.mode.as_deref()) {
        let cases: Vec<_> = records.iter().filter_map(|record| record.current_failure()).collect();
        let Periods { current, baseline } = Periods::of(records);
        if !cases.is_empty() {
            modes.push(ModeFigures {
                mode: mode.into(),
                failed_cases: cases.len() as u64,
                share: current.failures.weight / whole.current.failures.weight,
                baseline_share: Some(baseline.failures.weight / whole.baseline.failures.weight)
                    .filter(|s| s.is_finite()),
                types: linked_types(&cases, types),
                example_case_ids: examples(&cases),
            });
        }
    }
    modes.sort_by(|a, b| b.share.total_cmp(&a.share));
    modes
}

pub fn linked_types(cases: &[&Observation], types: &RequestTypes) -> Vec<LinkedType> {
    let groups = group(cases.iter().copied(), |case| case.type_id.as_deref());
    let link = |(id, cases): (&str, Vec<_>)| LinkedType {
        id: id.into(),
        name: name_of(id, types),
        cases: cases.len() as u64,
    };
    let mut linked: Vec<_> = groups.into_iter().map(link).collect();
    linked.sort_by_key(|linked| Reverse(linked.cases));
    linked
}

pub fn examples(cases: &[&Observation]) -> Vec<String> {
    most_typical_first(cases).into_iter().take(EXAMPLES).map(|case| case.case_id.clone()).collect()
}

/// Cases that repeat an earlier one's request come last.
pub fn most_typical_first<'a>(cases: &[&'a Observation]) -> Vec<&'a Observation> {
    let centre = Embedding::mean(cases.iter().map(|case| &case.embedding));
    let mut ranked: Vec<_> = cases.iter().map(|&case| (case.embedding.cosine(&centre), case)).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut seen = HashSet::new();
    let (first, repeats): (Vec<_>, Vec<_>) =
        ranked.into_iter().map(|(_, case)| case).partition(|case| seen.insert(&case.request));
    [first, repeats].concat()
}

/// A type that was published after the list was read goes by its id.
pub fn name_of(id: &str, types: &RequestTypes) -> String {
    types.types.iter().find(|known| known.id == id).map_or(id, |known| &known.name).into()
}

fn group<'a, T: Copy>(
    items: impl Iterator<Item = T>,
    key: impl Fn(T) -> Option<&'a str>,
) -> BTreeMap<&'a str, Vec<T>> {
    let mut groups: BTreeMap<_, Vec<T>> = BTreeMap::new();
    items
        .filter_map(|item| Some((key(item)?, item)))
        .for_each(|(key, item)| groups.entry(key).or_default().push(item));
    groups
}
