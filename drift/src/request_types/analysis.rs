//! Reads what analysis needs from a batch of transcripts.

use std::sync::Arc;

use pawl_models::embedding::{Embedder, Error};
use pawl_schemas::Embedding;
use pawl_store::request_types::{Analysis, Unanalysed};

use super::request::request;

/// `embedder` is called only if some request has no vector yet.
pub(super) fn analyse(
    cases: Vec<Unanalysed>,
    embedder: impl FnOnce() -> Result<Arc<Embedder>, Error>,
) -> Result<Vec<Analysis>, Error> {
    let mut analyses: Vec<Analysis> = cases.into_iter().map(read).collect();
    let mut unembedded: Vec<_> =
        analyses.iter_mut().filter(|a| a.embedding.is_empty() && !a.request.is_empty()).collect();
    if !unembedded.is_empty() {
        let vectors =
            embedder()?.embed(&unembedded.iter().map(|a| a.request.as_str()).collect::<Vec<_>>())?;
        unembedded
            .iter_mut()
            .zip(vectors)
            .for_each(|(analysis, vector)| analysis.embedding = Embedding::new(&vector));
    }
    Ok(analyses)
}

fn read(case: Unanalysed) -> Analysis {
    let Unanalysed { event, ledger, revision, .. } = &case;
    let stand_ins: Vec<&str> = ledger.stand_ins().map(|(stand_in, _)| stand_in).collect();
    // As the store would keep it, so that an unchanged request compares equal.
    let request = request(&event.messages, &stand_ins).replace('\0', " ");
    let request_changed = case.request.as_ref() != Some(&request);
    Analysis {
        case_id: event.id.clone(),
        revision: *revision,
        agent: event.agent().into(),
        label: event.request_type.clone().filter(|label| !label.trim().is_empty()),
        mode: event.kind.is_failure().then(|| pawl_grade::failure_mode(event)).flatten(),
        embedding: case.embedding.filter(|_| !request_changed).unwrap_or_default(),
        request,
        request_changed,
    }
}
