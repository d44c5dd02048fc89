//! The vectors that stand for a type, and its typical cases.

use pawl_store::request_types::Member;

use crate::vectors::{Vectors, dot, normalise};

const EXAMPLES: usize = 5;

/// Short of the mean itself, so that requests which are all alike are not left with only their differences.
pub(super) fn centre_of(members: &[&Member]) -> Vec<f32> {
    let share = (members.len() as f32 / (members.len() as f32 + 5.0)).min(0.9);
    let mean = Vectors::from_rows(members.iter().map(|member| &member.vector)).mean();
    mean.into_iter().map(|value| value * share).collect()
}

/// The vectors of members that all have one, relative to `centre`.
pub(super) fn centred(members: &[&Member], centre: &[f32]) -> Vectors {
    let mut rows = Vectors::from_rows(members.iter().map(|member| &member.vector));
    rows.centre_on(centre);
    rows
}

/// The direction of some of the rows.
pub(super) fn prototype(rows: &Vectors, chosen: &[usize]) -> Vec<f32> {
    let mut mean = rows.select(chosen.iter().copied()).mean();
    normalise(&mut mean);
    mean
}

/// The ids of the most central of the chosen members, with no request twice.
pub(super) fn examples(members: &[&Member], rows: &Vectors, chosen: &[usize]) -> Vec<String> {
    let middle = prototype(rows, chosen);
    let mut ranked: Vec<_> = chosen.iter().map(|&row| (dot(rows.row(row), &middle), members[row])).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut seen = std::collections::HashSet::new();
    let distinct = ranked.into_iter().filter(|(_, member)| seen.insert(&member.request));
    distinct.take(EXAMPLES).map(|(_, member)| member.case_id.clone()).collect()
}
