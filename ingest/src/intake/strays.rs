//! Moves spans that were stored under their trace's id into their conversation, once that is known.

use std::collections::BTreeMap;

use pawl_redact::Redactor;
use pawl_store::Store;
use pawl_store::case_writes::{CaseRecord, CaseWrite};
use rayon::prelude::*;

use super::case_update::reassemble;
use super::compute;
use crate::assembly;

/// Each step can be done twice, so after a crash the record that is sent again finishes the move.
pub(super) async fn bring_home(store: &Store, names: Vec<String>) -> pawl_store::Result<()> {
    loop {
        let mut strays = store.strays(names.clone()).await?;
        if strays.is_empty() {
            return Ok(());
        }
        let ids = strays.iter().flat_map(|stray| [stray.id.clone(), stray.home.clone()]).collect();
        let mut records = store.case_records(ids).await?;
        let mut homes = BTreeMap::new();
        // One that is gone was erased or moved meanwhile, and the next round sees that.
        strays.retain(|stray| {
            if let Some(home) = records.remove(&stray.home) {
                homes.insert(stray.home.clone(), (home, Vec::new()));
            }
            let both = homes.get_mut(&stray.home).zip(records.remove(&stray.id));
            both.map(|((_, its_strays), record)| its_strays.push(record)).is_some()
        });

        let redactor = store.redactor().clone();
        let join = move |(_, (home, strays))| joined(home, strays, &redactor);
        let writes = compute(move || homes.into_par_iter().map(join).collect::<Result<Vec<_>, _>>()).await?;
        let refused = store.write_cases(writes).await?;
        strays.retain(|stray| !refused.contains(&stray.home));
        store.remove_strays(strays).await?;
    }
}

fn joined(
    home: CaseRecord,
    strays: Vec<CaseRecord>,
    redactor: &Redactor,
) -> Result<CaseWrite, pawl_redact::Error> {
    let (base, id) = (home.base(), home.history.id().to_owned());
    let CaseRecord { mut history, mut ledger, .. } = home;
    for stray in strays {
        let moved = redactor.rehome(stray.history, stray.ledger, &id, &mut ledger)?.into_inner();
        for fragment in assembly::unshared(&moved) {
            if !history.contains(&fragment.fingerprint) {
                history = assembly::add(Some(history), fragment);
            }
        }
        history.add_events_of(moved);
    }
    let history = reassemble(history, true, &mut ledger, redactor)?;
    Ok(CaseWrite::new(history, ledger, Some(base)))
}
