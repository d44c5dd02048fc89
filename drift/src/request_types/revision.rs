//! Makes the next version of a catalogue from a sample of the agent's cases.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use pawl_schemas::request_type::NameSource;
use pawl_store::request_types::{Catalogue, Entry, Member, Publication, Scope, Standing};

use super::assignment::{MAX_LABELS, Rules};
use super::grouping::{cells, smoothed};
use super::history::History;
use super::names::{distinct_name, key_phrase_names, witnesses};
use super::prototypes::{centre_of, centred, examples, prototype};

/// A catalogue whose new types have no ids yet. Types are named by their place in it.
pub(super) struct Revision {
    pub catalogue: Catalogue,
    /// The place of the type that takes over each type's cases; its own, unless it was merged.
    heirs: Vec<usize>,
    /// A sample of each type's requests.
    pub requests: Vec<Vec<String>>,
    dropped: BTreeSet<usize>,
    known_types: usize,
}

/// `labels` are those of the cases that are not settled yet, of which `sample` may have only some.
pub(super) fn revise(
    mut catalogue: Catalogue,
    model: &str,
    labels: &[String],
    sample: &[Member],
) -> Revision {
    // Another model would draw other borders; the types are carried over to it as they are.
    let carry_over = catalogue.model != model;
    let known_types = catalogue.types.len();
    catalogue.model = model.into();
    catalogue.types.iter_mut().for_each(|entry| entry.parents.clear());
    add_given_types(&mut catalogue.types, labels);

    let rules = Rules::of(&catalogue);
    let present_type = |member: &Member| {
        let settled = member.type_id.as_deref().filter(|_| member.standing >= Standing::Subdivide);
        let settled = settled.and_then(|id| rules.place(id)).filter(|&place| Some(place) != rules.strays);
        rules.given_type(member).or(settled)
    };
    let mut in_use: BTreeSet<usize> = sample.iter().filter_map(present_type).collect();
    in_use.extend(labels.iter().filter_map(|label| rules.labelled(label)));
    let members: Vec<&Member> = sample.iter().filter(|member| !member.vector.is_empty()).collect();
    let before: Vec<Option<usize>> = members.iter().map(|member| present_type(member)).collect();
    let fixed = catalogue.types.iter().map(|entry| carry_over || entry.edited || !entry.labels.is_empty());
    let history = History::new(&members, before, fixed.collect());

    catalogue.centre = centre_of(&members);
    let rows = centred(&members, &catalogue.centre);
    let smooth = smoothed(&rows);
    let cells = cells(&smooth);
    let (after, heirs) = history.retype(history.groups(&smooth, &cells), &mut catalogue.types);

    let mut requests = Vec::new();
    let mut dropped = BTreeSet::new();
    let mut rows_of = vec![Vec::new(); catalogue.types.len()];
    for (row, place) in after.iter().enumerate() {
        if let Some(place) = *place {
            rows_of[place].push(row);
        }
    }
    let prototypes = prototype_rows(&cells, &after);
    for (place, (entry, own)) in catalogue.types.iter_mut().zip(&rows_of).enumerate() {
        entry.prototypes =
            prototypes.get(&place).into_iter().flatten().map(|part| prototype(&rows, part)).collect();
        entry.examples = examples(&members, &rows, own);
        requests.push(own.iter().map(|&row| members[row].request.clone()).collect());
        let is_kept =
            entry.scope != Scope::Alike || entry.edited || in_use.contains(&place) || !own.is_empty();
        if heirs[place] != place || !is_kept {
            dropped.insert(place);
        }
    }
    let mut revision = Revision { catalogue, heirs, requests, dropped, known_types };
    revision.name_by_key_phrases();
    // Erasing an example makes a new version due. With a case for each phrase among the examples, no phrase
    // outlives the last case that had it.
    for place in revision.named_by_key_phrases() {
        let entry = &mut revision.catalogue.types[place];
        let mut cases: Vec<&Member> = rows_of[place].iter().map(|&row| members[row]).collect();
        cases.sort_by_key(|case| !entry.examples.contains(&case.case_id));
        for index in witnesses(&entry.name, &cases.iter().map(|case| &*case.request).collect::<Vec<_>>()) {
            if !entry.examples.contains(&cases[index].case_id) {
                entry.examples.push(cases[index].case_id.clone());
            }
        }
    }
    revision
}

/// The types that need no finding: the two that every agent has, and one for each label.
fn add_given_types(types: &mut Vec<Entry>, labels: &[String]) {
    if types.is_empty() {
        for (scope, name) in [(Scope::Strays, "Other requests"), (Scope::NoRequest, "No request")] {
            types.push(Entry { scope, name: name.into(), named_by: NameSource::Pawl, ..Entry::default() });
        }
    }
    let known: BTreeSet<String> = types.iter().flat_map(|entry| entry.labels.clone()).collect();
    for label in
        labels.iter().filter(|label| !known.contains(*label)).take(MAX_LABELS.saturating_sub(known.len()))
    {
        let (name, labels) = (label.clone(), vec![label.clone()]);
        types.push(Entry { name, labels, named_by: NameSource::Producer, ..Entry::default() });
    }
}

/// For each type, the sets of rows that make its prototypes: its part of each cell, unless that is a few rows
/// among another type's.
fn prototype_rows(cells: &[Vec<usize>], types: &[Option<usize>]) -> BTreeMap<usize, Vec<Vec<usize>>> {
    let mut parts: BTreeMap<usize, Vec<(Vec<usize>, usize)>> = BTreeMap::new();
    for cell in cells {
        for place in cell.iter().filter_map(|&row| types[row]).collect::<BTreeSet<_>>() {
            let rows = cell.iter().copied().filter(|&row| types[row] == Some(place)).collect();
            parts.entry(place).or_default().push((rows, cell.len()));
        }
    }
    let choose = |parts: Vec<(Vec<usize>, usize)>| {
        let (large, small): (Vec<_>, Vec<_>) =
            parts.into_iter().partition(|(rows, cell)| 4 * rows.len() >= *cell);
        if large.is_empty() { small } else { large }.into_iter().map(|(rows, _)| rows).collect()
    };
    parts.into_iter().map(|(place, parts)| (place, choose(parts))).collect()
}

impl Revision {
    pub fn new_types(&self) -> usize {
        self.catalogue.types.len() - self.known_types
    }

    /// The places of the types that go on, and whose names are key phrases.
    pub fn named_by_key_phrases(&self) -> Vec<usize> {
        let has_phrases = |place: &usize| self.catalogue.types[*place].named_by == NameSource::KeyPhrases;
        (0..self.heirs.len()).filter(|place| !self.dropped.contains(place)).filter(has_phrases).collect()
    }

    /// Gives the type this name, numbered if another type that goes on has it.
    pub fn rename(&mut self, place: usize, name: &str) {
        let types = &self.catalogue.types;
        let others = || (0..types.len()).filter(|other| *other != place && !self.dropped.contains(other));
        let name = distinct_name(name, |name| others().any(|other| types[other].name == name));
        self.catalogue.types[place].name = name;
    }

    fn name_by_key_phrases(&mut self) {
        let types = self.requests.iter().zip(&self.catalogue.types);
        let types: Vec<_> = types
            .map(|(requests, entry)| (requests.iter().map(String::as_str).collect(), &*entry.name))
            .collect();
        let names = key_phrase_names(&types);
        for place in self.named_by_key_phrases() {
            self.rename(place, &names[place]);
        }
    }

    /// `ids` are for the new types.
    pub fn into_publication(self, ids: Vec<String>) -> Publication {
        let Self { mut catalogue, heirs, dropped, known_types, .. } = self;
        let types = &mut catalogue.types;
        types[known_types..].iter_mut().zip(ids).for_each(|(entry, id)| entry.id = id);
        let merged = heirs.iter().enumerate().filter(|(place, heir)| place != *heir);
        let merged: Vec<_> =
            merged.map(|(place, &heir)| (types[place].id.clone(), types[heir].id.clone())).collect();

        let heir_of: HashMap<_, _> = merged.iter().cloned().collect();
        let mut split = BTreeSet::new();
        for parent in types[known_types..].iter_mut().flat_map(|entry| &mut entry.parents) {
            *parent = heir_of.get(parent).unwrap_or(parent).clone();
            split.insert(parent.clone());
        }
        let reconsider =
            types.iter().find(|entry| entry.scope == Scope::Strays).map(|entry| entry.id.clone());
        let mut places = 0..;
        types.retain(|_| places.next().is_some_and(|place| !dropped.contains(&place)));
        Publication { catalogue, merged, split: split.into_iter().collect(), reconsider, deed: None }
    }
}
