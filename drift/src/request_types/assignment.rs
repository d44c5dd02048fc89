//! Gives waiting cases their types under the current catalogue. Any number of workers may do so at once.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use pawl_store::Store;
use pawl_store::request_types::{Catalogue, Member, Members, Scope, Standing};

use super::prototypes::centred;
use super::{Error, compute};
use crate::vectors::Vectors;

/// Labels beyond this many are free text rather than types, and their cases are typed by their requests.
pub(super) const MAX_LABELS: usize = 500;
/// A request that is less like every prototype than this is a stray.
const NEAR_ENOUGH: f32 = 0.35;
const PAGE: usize = 4096;

/// Types every waiting case that the catalogue has a place for. Gives whether any has a new label, and so waits
/// for the next version.
pub async fn assign_waiting(store: &Store, agent: &str) -> Result<bool, Error> {
    'version: loop {
        let catalogue = Arc::new(store.catalogue(agent).await?);
        let mut new_labels = false;
        for standing in [Standing::Subdivide, Standing::Reconsider, Standing::New] {
            let mut from = Some(i64::MIN);
            while let Some(first) = from {
                let members =
                    store.members(agent, &catalogue.model, Members::Standing(standing, first), PAGE).await?;
                from = members.get(PAGE - 1).and_then(|last| last.draw.checked_add(1));
                let shared = catalogue.clone();
                let typed = compute(move || choose_types(&shared, &members).into_iter().zip(members)).await;
                let mut cases: BTreeMap<&str, Vec<String>> = BTreeMap::new();
                for (place, member) in typed {
                    match place {
                        Some(place) => {
                            cases.entry(&catalogue.types[place].id).or_default().push(member.case_id)
                        }
                        None => new_labels = true,
                    }
                }
                if !cases.is_empty() && !store.assign_types(agent, catalogue.version, standing, cases).await?
                {
                    continue 'version;
                }
            }
        }
        return Ok(new_labels);
    }
}

/// What a catalogue decides without comparing vectors. Types are named by their place in it.
pub(super) struct Rules {
    places: HashMap<String, usize>,
    labels: HashMap<String, usize>,
    pub strays: Option<usize>,
    no_request: Option<usize>,
}

impl Rules {
    pub fn of(Catalogue { types, .. }: &Catalogue) -> Self {
        let labels = types
            .iter()
            .zip(0..)
            .flat_map(|(entry, place)| entry.labels.iter().map(move |label| (label.clone(), place)));
        Self {
            places: types.iter().map(|entry| entry.id.clone()).zip(0..).collect(),
            labels: labels.collect(),
            strays: types.iter().position(|entry| entry.scope == Scope::Strays),
            no_request: types.iter().position(|entry| entry.scope == Scope::NoRequest),
        }
    }

    pub fn place(&self, type_id: &str) -> Option<usize> {
        self.places.get(type_id).copied()
    }

    pub fn labelled(&self, label: &str) -> Option<usize> {
        self.labels.get(label).copied()
    }

    pub fn given_type(&self, member: &Member) -> Option<usize> {
        let labelled = member.label.as_deref().and_then(|label| self.labelled(label));
        labelled.or(self.no_request.filter(|_| member.vector.is_empty()))
    }

    fn awaits_its_label(&self, member: &Member) -> bool {
        self.labels.len() < MAX_LABELS
            && member.label.as_deref().is_some_and(|label| self.labelled(label).is_none())
    }
}

/// The place of each member's type in the catalogue.
fn choose_types(catalogue: &Catalogue, members: &[Member]) -> Vec<Option<usize>> {
    let (rules, types) = (Rules::of(catalogue), &catalogue.types);
    let mut chosen: Vec<_> = members.iter().map(|member| rules.given_type(member)).collect();

    // The cases that are typed by their vectors, by the split type whose parts they must stay within.
    let mut by_family: BTreeMap<Option<usize>, Vec<usize>> = BTreeMap::new();
    for (index, member) in members.iter().enumerate() {
        if rules.awaits_its_label(member) {
            chosen[index] = None;
        } else if chosen[index].is_none() {
            let split = member.type_id.as_deref().filter(|_| member.standing == Standing::Subdivide);
            by_family.entry(split.and_then(|id| rules.place(id))).or_default().push(index);
        }
    }
    for (split, indices) in by_family {
        let candidates = (0..types.len()).filter(|&place| {
            split.is_none_or(|split| place == split || types[place].parents.contains(&types[split].id))
        });
        let (places, prototypes): (Vec<usize>, Vec<_>) = candidates
            .flat_map(|place| types[place].prototypes.iter().map(move |vector| (place, vector)))
            .unzip();
        let rows =
            centred(&indices.iter().map(|&index| &members[index]).collect::<Vec<_>>(), &catalogue.centre);
        let nearest = rows.nearest_in(&Vectors::from_rows(prototypes), 1);
        for (row, index) in indices.into_iter().enumerate() {
            let near =
                nearest.of(row).first().filter(|near| split.is_some() || near.similarity >= NEAR_ENOUGH);
            chosen[index] = near.map(|near| places[near.index]).or(split).or(rules.strays);
        }
    }
    chosen
}
