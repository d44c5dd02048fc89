//! Holds a transcript's effects against the required ones.

use pawl_schemas::task::Effect;

use crate::arguments::{Difference, differences, leaves, same, satisfies};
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
    let mut missing: Vec<&Effect> = required
        .iter()
        .zip(&partners)
        .filter(|(_, partner)| partner.is_none())
        .map(|(effect, _)| effect)
        .collect();
    let mut paired = vec![false; happened.len()];
    partners.iter().flatten().for_each(|&j| paired[j] = true);
    let surplus = happened.into_iter().zip(paired).filter(|(_, paired)| !paired).map(|(call, _)| call);
    let (repeated, mut strays): (Vec<_>, Vec<_>) =
        surplus.partition(|call| required.iter().any(|effect| satisfies(effect, &call.action)));

    let mut found: Vec<_> = repeated.into_iter().map(Mismatch::Repeated).collect();
    while let Some((i, j)) = closest(&missing, &strays) {
        let (effect, call) = (missing.remove(i), strays.remove(j));
        found.push(Mismatch::Altered { effect, call, differences: differences(effect, &call.action) });
    }
    found.extend(strays.into_iter().map(Mismatch::Unexpected));
    found.extend(missing.into_iter().map(Mismatch::Missing));
    found
}

/// The missing effect and stray call of one tool that share the most values.
fn closest(missing: &[&Effect], strays: &[&Call]) -> Option<(usize, usize)> {
    let pairs = (0..missing.len()).flat_map(|i| (0..strays.len()).map(move |j| (i, j)));
    pairs.filter(|&(i, j)| missing[i].name == strays[j].action.name).rev().max_by_key(|&(i, j)| {
        let given = leaves(&strays[j].action.arguments);
        let shared = |(key, value): &&(&str, &serde_json::Value)| {
            given.iter().any(|(k, v)| k == key && same(value, v))
        };
        leaves(&missing[i].arguments).iter().filter(shared).count()
    })
}
