//! Holds a transcript's effects against the required ones.

use std::cmp::Reverse;

use pawl_schemas::task::Effect;

use crate::arguments::{Difference, differences, leaves, satisfies};
use crate::calls::Call;
use crate::pairing::pair;

/// One way in which the effects are not the required ones.
#[derive(Debug, Clone, PartialEq)]
pub enum Mismatch<'a> {
    /// Nothing like it happened.
    Missing(&'a Effect),
    /// The right tool, with wrong arguments.
    Altered {
        effect: &'a Effect,
        call: &'a Call<'a>,
        differences: Vec<Difference>,
    },
    /// A required effect, once more.
    Repeated(&'a Call<'a>),
    Unexpected(&'a Call<'a>),
}

/// Empty when exactly the required effects happened.
pub fn mismatches<'a>(required: &'a [Effect], calls: &'a [Call<'a>]) -> Vec<Mismatch<'a>> {
    let happened: Vec<&Call> = calls.iter().filter(|call| call.is_effect).collect();
    let partners = pair(required.len(), happened.len(), |i, j| satisfies(&required[i], &happened[j].action));
    let missing: Vec<&Effect> = required
        .iter()
        .zip(&partners)
        .filter(|(_, partner)| partner.is_none())
        .map(|(effect, _)| effect)
        .collect();
    let mut paired = vec![false; happened.len()];
    partners.iter().flatten().for_each(|&j| paired[j] = true);
    let surplus = happened.into_iter().zip(paired).filter(|(_, paired)| !paired).map(|(call, _)| call);
    let (repeated, strays): (Vec<_>, Vec<_>) =
        surplus.partition(|call| required.iter().any(|effect| satisfies(effect, &call.action)));

    let mut found: Vec<_> = repeated.into_iter().map(Mismatch::Repeated).collect();
    let likeliest = likeliest_pairs(&missing, &strays);
    let mut missing: Vec<_> = missing.into_iter().map(Some).collect();
    let mut strays: Vec<_> = strays.into_iter().map(Some).collect();
    for (i, j) in likeliest {
        if let (Some(effect), Some(call)) = (missing[i], strays[j]) {
            (missing[i], strays[j]) = (None, None);
            found.push(Mismatch::Altered { effect, call, differences: differences(effect, &call.action) });
        }
    }
    found.extend(strays.into_iter().flatten().map(Mismatch::Unexpected));
    found.extend(missing.into_iter().flatten().map(Mismatch::Missing));
    found
}

/// Each missing effect with each stray call of its tool, those that share the most values first.
fn likeliest_pairs(missing: &[&Effect], strays: &[&Call]) -> Vec<(usize, usize)> {
    let given: Vec<_> = strays.iter().map(|call| leaves(&call.action.arguments)).collect();
    let mut pairs = Vec::new();
    for (i, effect) in missing.iter().enumerate() {
        let wanted = leaves(&effect.arguments);
        for j in (0..strays.len()).filter(|&j| strays[j].action.name == effect.name) {
            pairs.push((Reverse(wanted.iter().filter(|leaf| given[j].contains(leaf)).count()), i, j));
        }
    }
    pairs.sort_unstable();
    pairs.into_iter().map(|(_, i, j)| (i, j)).collect()
}
