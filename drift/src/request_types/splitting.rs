//! Divides a type's cases when a person asks for that.

use pawl_store::request_types::Member;

use super::grouping::{cells, smoothed};
use super::prototypes::{centre_of, centred, examples, prototype};
use crate::vectors::Vectors;

const K_MEANS_TRIALS: u64 = 5;

/// What is needed to make a type of some of another type's cases.
#[derive(Debug, Clone)]
pub struct Part {
    pub prototypes: Vec<Vec<f32>>,
    pub examples: Vec<String>,
    pub requests: Vec<String>,
}

/// Up to `count` parts, the largest first. Requests that are the same stay together.
pub fn parts_of(members: &[Member], centre: &[f32], count: usize) -> Vec<Part> {
    let members: Vec<_> = members.iter().filter(|member| !member.vector.is_empty()).collect();
    if members.is_empty() {
        return Vec::new();
    }
    let rows = smoothed(&centred(&members, &centre_of(&members)));
    let trials = (0..K_MEANS_TRIALS).map(|seed| {
        let clustering = rows.k_means(count, seed);
        let nearest = rows.nearest_in(&clustering.centres, 1);
        ((0..rows.len()).map(|row| nearest.of(row)[0].similarity).sum::<f32>(), clustering)
    });
    let mut sides = trials.max_by(|a, b| a.0.total_cmp(&b.0)).expect("there are trials").1.members();
    sides.retain(|side| !side.is_empty());
    sides.sort_by_key(|side| std::cmp::Reverse(side.len()));
    parts(&members, centre, sides)
}

/// The rest, and then the members that are more like `chosen` than like the rest; `chosen` themselves too.
pub fn parts_like(members: &[Member], centre: &[f32], chosen: &[Member]) -> Vec<Part> {
    let chosen: Vec<_> = chosen.iter().filter(|member| !member.vector.is_empty()).collect();
    let is_other =
        |member: &&Member| !member.vector.is_empty() && chosen.iter().all(|c| c.request != member.request);
    let members: Vec<_> = chosen.iter().copied().chain(members.iter().filter(is_other)).collect();
    if chosen.is_empty() || members.len() == chosen.len() {
        return Vec::new();
    }
    let rows = centred(&members, &centre_of(&members));
    let mut sides = vec![(chosen.len()..members.len()).collect::<Vec<_>>(), (0..chosen.len()).collect()];
    // The second round compares with the rest proper, which the first has rid of the cases that leave.
    for _ in 0..2 {
        let nearest = rows.assign_to(&Vectors::from_rows(sides.iter().map(|side| prototype(&rows, side))));
        let (leaving, staying): (Vec<_>, Vec<_>) =
            (0..members.len()).partition(|&row| row < chosen.len() || nearest[row] == 1);
        if !staying.is_empty() {
            sides = vec![staying, leaving];
        }
    }
    let mut parts = parts(&members, centre, sides);
    parts[1].prototypes.extend(centred(&chosen, centre).rows().map(<[f32]>::to_vec));
    parts
}

/// A part for each of `labels` in turn, and then one for the members that have none of them, if any.
pub fn parts_by_label(members: &[Member], centre: &[f32], labels: &[String]) -> Vec<Part> {
    let members: Vec<_> = members.iter().filter(|member| !member.vector.is_empty()).collect();
    let mut sides = vec![Vec::new(); labels.len() + 1];
    for (row, member) in members.iter().enumerate() {
        let side = labels.iter().position(|label| member.label.as_ref() == Some(label));
        sides[side.unwrap_or(labels.len())].push(row);
    }
    sides.pop_if(|unlabelled| unlabelled.is_empty());
    parts(&members, centre, sides)
}

fn parts(members: &[&Member], centre: &[f32], sides: Vec<Vec<usize>>) -> Vec<Part> {
    let part = |side: Vec<usize>| {
        let members: Vec<_> = side.iter().map(|&row| members[row]).collect();
        let rows = centred(&members, centre);
        Part {
            prototypes: cells(&rows).iter().map(|cell| prototype(&rows, cell)).collect(),
            examples: examples(&members, &rows, &(0..members.len()).collect::<Vec<_>>()),
            requests: members.iter().map(|member| member.request.clone()).collect(),
        }
    };
    sides.into_iter().map(part).collect()
}
