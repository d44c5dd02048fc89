//! Pairs two lists as fully as possible.

/// For each of `left` items, the one of `right` items that it gets. Taking the first that fits is not enough:
/// a loose item could take the only partner of a strict one.
pub fn pair(left: usize, right: usize, fits: impl Fn(usize, usize) -> bool) -> Vec<Option<usize>> {
    let mut owners = vec![None; right];
    for item in 0..left {
        claim(item, &mut owners, &mut vec![false; right], &fits);
    }
    let mut partners = vec![None; left];
    for (partner, owner) in owners.into_iter().enumerate() {
        if let Some(owner) = owner {
            partners[owner] = Some(partner);
        }
    }
    partners
}

fn claim(
    item: usize,
    owners: &mut [Option<usize>],
    tried: &mut [bool],
    fits: &impl Fn(usize, usize) -> bool,
) -> bool {
    if let Some(free) = (0..owners.len()).find(|&other| owners[other].is_none() && fits(item, other)) {
        owners[free] = Some(item);
        return true;
    }
    for other in 0..owners.len() {
        if let Some(owner) = owners[other].filter(|_| !tried[other] && fits(item, other)) {
            tried[other] = true;
            if claim(owner, owners, tried, fits) {
                owners[other] = Some(item);
                return true;
            }
        }
    }
    false
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_loose_item_gives_way_to_a_strict_one() {
        assert_eq!(super::pair(2, 2, |item, other| item == 0 || other == 0), [Some(1), Some(0)]);
    }
}
