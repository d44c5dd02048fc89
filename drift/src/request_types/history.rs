//! What earlier cases and types mean for a new grouping.
//!
//! A sample is grouped afresh, but with a pull towards the types that its cases already have. So types split,
//! merge and appear on clear evidence, and stay as they are under the noise of another sample. Types are named
//! here by their place in the catalogue.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use chrono::{DateTime, TimeDelta, Utc};
use pawl_store::request_types::{Entry, Member};

use super::grouping::groups;
use super::prototypes::prototype;
use crate::vectors::Vectors;

/// Added to the similarity of two cells of one type, or of two cells of new demand.
const PULL: f32 = 0.1;
/// Taken from the similarity of two cells of different types.
const PUSH: f32 = 0.15;
/// Taken from the similarity of a cell of new demand and a cell of known demand.
const NOVELTY: f32 = 0.4;
/// Demand is new where this many earlier cases were to be expected, and hardly any is found.
const MISSING_CASES: f32 = 4.0;

pub(super) struct History {
    /// Each row's type, unless the row is new or a stray.
    before: Vec<Option<usize>>,
    /// Whether each row has a type, or is from before the latest week, as when a history is loaded at once.
    earlier: Vec<bool>,
    /// For each type, whether it must keep its cases.
    fixed: Vec<bool>,
}

/// Whose ground a cell is on.
#[derive(Clone, Copy)]
enum Owner {
    Type(usize),
    /// It has no type yet, but it has earlier cases.
    KnownDemand,
    /// Chance would have put earlier cases among so many new ones, had there been any like them.
    NewDemand,
    Unknown,
}

pub(super) struct Group {
    rows: Vec<usize>,
    fixed_type: Option<usize>,
}

impl History {
    pub fn new(members: &[&Member], before: Vec<Option<usize>>, fixed: Vec<bool>) -> Self {
        let week_start = latest_week_start(members);
        let earlier = members
            .iter()
            .zip(&before)
            .map(|(member, before)| before.is_some() || Some(member.occurred_at) < week_start);
        Self { earlier: earlier.collect(), before, fixed }
    }

    pub fn groups(&self, rows: &Vectors, cells: &[Vec<usize>]) -> Vec<Group> {
        let owners = self.owners(rows, cells);
        let group = |joined: Vec<usize>| Group {
            fixed_type: joined.iter().find_map(|&cell| match owners[cell] {
                Owner::Type(place) if self.fixed[place] => Some(place),
                _ => None,
            }),
            rows: joined.iter().flat_map(|&cell| cells[cell].iter().copied()).collect(),
        };
        groups(rows, cells, |a, b| self.affinity(owners[a], owners[b])).into_iter().map(group).collect()
    }

    fn owners(&self, rows: &Vectors, cells: &[Vec<usize>]) -> Vec<Owner> {
        let typed_share = self.before.iter().flatten().count() as f32 / rows.len() as f32;
        let earlier_share =
            self.earlier.iter().filter(|&&earlier| earlier).count() as f32 / rows.len() as f32;
        let expected = |cell: usize| earlier_share * cells[cell].len() as f32;
        let is_new = |cell: usize| {
            cells[cell].iter().filter(|&&row| self.earlier[row]).count() as f32 <= 0.15 * expected(cell)
        };
        let nearest = Vectors::from_rows(cells.iter().map(|cell| prototype(rows, cell))).neighbours(8);
        // Small cells are evidence only together with the new cells around them.
        let missing_around = |cell: usize| {
            let around = nearest.of(cell).iter().map(|near| near.index).take_while(|&near| is_new(near));
            expected(cell) + around.map(expected).sum::<f32>()
        };
        let owner = |cell: usize| match commonest(cells[cell].iter().filter_map(|&row| self.before[row])) {
            Some((place, count)) if count as f32 >= 0.3 * typed_share * cells[cell].len() as f32 => {
                Owner::Type(place)
            }
            _ if !is_new(cell) => Owner::KnownDemand,
            _ if missing_around(cell) >= MISSING_CASES => Owner::NewDemand,
            _ => Owner::Unknown,
        };
        (0..cells.len()).map(owner).collect()
    }

    fn affinity(&self, a: Owner, b: Owner) -> f32 {
        match (a, b) {
            (Owner::Type(a), Owner::Type(b)) if a == b => PULL,
            (Owner::Type(a), Owner::Type(b)) if self.fixed[a] && self.fixed[b] => f32::NEG_INFINITY,
            (Owner::Type(_), Owner::Type(_)) => -PUSH,
            (Owner::Type(_) | Owner::KnownDemand, Owner::NewDemand)
            | (Owner::NewDemand, Owner::Type(_) | Owner::KnownDemand) => -NOVELTY,
            (Owner::NewDemand, Owner::NewDemand) => PULL,
            _ => 0.0,
        }
    }

    /// Each row's type from now on, and each type's heir. A type lives on in the group that has most of its
    /// rows; a group in which no type lives on is added to `types`, if it is large enough.
    pub fn retype(&self, mut groups: Vec<Group>, types: &mut Vec<Entry>) -> (Vec<Option<usize>>, Vec<usize>) {
        groups.sort_by_key(|group| Reverse(group.rows.len()));
        let mut groups_of_type: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for (index, group) in groups.iter().enumerate() {
            for place in group.rows.iter().filter_map(|&row| self.movable_type(row)) {
                groups_of_type.entry(place).or_default().push(index);
            }
        }
        let mut residents = vec![Vec::new(); groups.len()];
        for (place, found_in) in groups_of_type {
            let (home, count) = commonest(found_in).expect("the type has rows");
            residents[home].push((Reverse(count), place));
        }

        let smallest_type = ((self.before.len() as f32).ln() - 2.0).max(2.0) as usize;
        let mut heirs: Vec<usize> = (0..types.len()).collect();
        let mut after = self.before.clone();
        let mut newcomers = Vec::new();
        for (Group { rows, fixed_type }, residents) in groups.into_iter().zip(residents) {
            if let Some(place) = fixed_type.or(residents.iter().min().map(|resident| resident.1)) {
                residents.iter().for_each(|resident| heirs[resident.1] = place);
                newcomers.extend(
                    rows.into_iter().filter(|&row| self.before[row].is_none()).map(|row| (row, place)),
                );
                continue;
            }
            let rows: Vec<usize> = rows
                .into_iter()
                .filter(|&row| self.before[row].is_none_or(|place| !self.fixed[place]))
                .collect();
            if rows.len() >= smallest_type {
                let parents: BTreeSet<_> = rows.iter().filter_map(|&row| self.before[row]).collect();
                let parents = parents.into_iter().map(|parent| types[parent].id.clone()).collect();
                rows.iter().for_each(|&row| after[row] = Some(types.len()));
                heirs.push(types.len());
                types.push(Entry { parents, ..Entry::default() });
            }
        }
        newcomers.into_iter().for_each(|(row, place)| after[row] = Some(place));
        (after.into_iter().map(|place| place.map(|place| heirs[place])).collect(), heirs)
    }

    fn movable_type(&self, row: usize) -> Option<usize> {
        self.before[row].filter(|&place| !self.fixed[place])
    }
}

/// A few cases with a wrong clock do not move it.
fn latest_week_start(members: &[&Member]) -> Option<DateTime<Utc>> {
    let mut times: Vec<_> = members.iter().map(|member| member.occurred_at).collect();
    times.sort_unstable();
    times.get(times.len() * 99 / 100)?.checked_sub_signed(TimeDelta::weeks(1))
}

/// The commonest value and its count; of two that tie, the lower.
fn commonest(values: impl IntoIterator<Item = usize>) -> Option<(usize, usize)> {
    let mut counts = BTreeMap::new();
    values.into_iter().for_each(|value| *counts.entry(value).or_insert(0) += 1);
    counts.into_iter().max_by_key(|&(value, count)| (count, Reverse(value)))
}
