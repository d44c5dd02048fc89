//! Finds groups of like requests without being told how many there are.
//!
//! k-means first cuts the requests into many small cells, which bounds the work. Cells are then joined by
//! average linkage until the closest two groups are no closer than the closest of that many would be by chance.

use std::collections::HashMap;

use rayon::prelude::*;

use crate::vectors::{Vectors, add_scaled};

/// Careful seeding costs a pass over the rows for each cell, so more rows than this are first cut in parts.
const MAX_ROWS_SEEDED: usize = 500;
const PARTS: usize = 8;

/// Each row averaged with its neighbours. Equal rows count as one,
/// or a much repeated wording would be its own neighbourhood, and so a type.
pub(super) fn smoothed(rows: &Vectors) -> Vectors {
    let (mut places, mut distinct) = (HashMap::new(), Vec::new());
    let place = |(index, row): (usize, &[f32])| {
        *places.entry(row.iter().map(|value| value.to_bits()).collect::<Vec<_>>()).or_insert_with(|| {
            distinct.push(index);
            distinct.len() - 1
        })
    };
    let places: Vec<usize> = rows.rows().enumerate().map(place).collect();
    let distinct = rows.select(distinct);
    distinct.smoothed(&distinct.graph()).select(places)
}

/// Small sets of rows that are much alike. None is empty.
pub(super) fn cells(rows: &Vectors) -> Vec<Vec<usize>> {
    if rows.is_empty() {
        return Vec::new();
    }
    let rows_per_cell = (rows.len().isqrt() / 4).max(1);
    let mut cells = rows.k_means_from(Vectors::from_rows(seeds(rows, rows_per_cell))).members();
    cells.retain(|cell| !cell.is_empty());
    cells
}

fn seeds(rows: &Vectors, rows_per_cell: usize) -> Vec<Vec<f32>> {
    let parts = if rows.len() > MAX_ROWS_SEEDED { rows.k_means(PARTS, 0).members() } else { Vec::new() };
    if parts.is_empty() || parts.iter().any(|part| part.len() == rows.len()) {
        let centres = rows.k_means(rows.len().div_ceil(rows_per_cell), 0).centres;
        return centres.rows().map(<[f32]>::to_vec).collect();
    }
    let parts = parts.into_par_iter().filter(|part| !part.is_empty());
    parts.flat_map(|part| seeds(&rows.select(part), rows_per_cell)).collect()
}

/// The cells of each group. `affinity` is added to the similarity of two cells; minus infinity keeps them apart.
pub(super) fn groups(
    rows: &Vectors,
    cells: &[Vec<usize>],
    affinity: impl Fn(usize, usize) -> f32,
) -> Vec<Vec<usize>> {
    // The mean similarity of two sets' rows is the product of their means.
    let mut means = Vectors::zeros(cells.len(), rows.dimensions());
    for (mean, cell) in means.rows_mut().zip(cells) {
        cell.iter().for_each(|&row| add_scaled(mean, rows.row(row), 1.0 / cell.len() as f32));
    }
    let mut links = means.similarities(&means);
    for (a, row) in links.rows_mut().enumerate() {
        row.iter_mut().enumerate().for_each(|(b, link)| *link += affinity(a, b));
        row[a] = f32::NEG_INFINITY;
    }

    let closest = |row: &[f32]| (0..row.len()).max_by(|&a, &b| row[a].total_cmp(&row[b])).unwrap_or_default();
    let mut partners: Vec<usize> = links.rows().map(closest).collect();
    let mut sizes: Vec<f32> = cells.iter().map(|cell| cell.len() as f32).collect();
    let mut groups: Vec<Vec<usize>> = (0..cells.len()).map(|cell| vec![cell]).collect();
    let mut open: Vec<usize> = (0..cells.len()).collect();
    loop {
        let link = |a: usize| links.row(a)[partners[a]];
        let best = open.iter().copied().max_by(|&a, &b| link(a).total_cmp(&link(b)));
        let Some(a) = best.filter(|&a| link(a) >= chance_similarity(open.len())) else { break };
        let b = partners[a];
        open.retain(|&group| group != b);
        for &other in &open {
            let link =
                (sizes[a] * links.row(a)[other] + sizes[b] * links.row(b)[other]) / (sizes[a] + sizes[b]);
            links.row_mut(a)[other] = link;
            links.row_mut(other)[a] = link;
            links.row_mut(other)[b] = f32::NEG_INFINITY;
        }
        for &other in &open {
            if partners[other] == a || partners[other] == b {
                partners[other] = closest(links.row(other));
            }
        }
        sizes[a] += sizes[b];
        let joined = std::mem::take(&mut groups[b]);
        groups[a].extend(joined);
    }
    groups.retain(|group| !group.is_empty());
    groups
}

/// The more distinct types there are, the closer the closest two of them lie.
fn chance_similarity(groups: usize) -> f32 {
    (0.15 + 0.1 * (groups as f32).ln()).min(0.6)
}
