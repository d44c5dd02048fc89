//! Decides when a new version of an agent's types is due, and makes it from a bounded sample.

use std::collections::BTreeMap;

use chrono::{TimeDelta, Utc};
use pawl_models::language::Client;
use pawl_store::Store;
use pawl_store::request_types::{Catalogue, Freshness, Member, Members, Scope, Standing};

use super::assignment::MAX_LABELS;
use super::model_names::name_types;
use super::revision::revise;
use super::{Error, compute};

/// The sample has up to this many of the cases that came since the last version, and as many of all cases.
const SAMPLE: usize = 2500;
const STRAYS_SAMPLED: usize = 1000;
/// A rare type is topped up to this many cases, so that it neither vanishes nor loses its name.
const CASES_PER_TYPE: usize = 30;

/// How long new cases wait for a version that may have a type for them, when no report asks for one.
const PATIENCE: TimeDelta = TimeDelta::hours(1);
/// Fewer new cases than this cannot make a type.
const FEW: i64 = 3;

pub(super) fn is_due(freshness: &Freshness, model: &str, for_a_report: bool) -> bool {
    let Freshness { version, provisional, .. } = *freshness;
    let is_old = for_a_report || Utc::now() - freshness.published_at > PATIENCE;
    (version == 0 && freshness.untyped > 0)
        || (version > 0 && freshness.model != model)
        || freshness.lost_examples
        || (provisional > 0 && provisional * 4 >= freshness.cases)
        || (provisional >= FEW && is_old)
}

/// Publishes the version after `version`. False when that, or the model, is no longer the current one.
pub(super) async fn publish(
    store: &Store,
    agent: &str,
    model: &str,
    version: i64,
    namer: Option<&Client>,
) -> Result<bool, Error> {
    let catalogue = store.catalogue(agent).await?;
    if catalogue.version != version {
        return Ok(false);
    }
    let labels = store.unsettled_labels(agent, 2 * MAX_LABELS).await?;
    let sample = sample(store, agent, model, &catalogue).await?;
    let model = model.to_owned();
    let mut revision = compute(move || revise(catalogue, &model, &labels, &sample)).await;
    if let Some(client) = namer {
        name_types(store, client, &mut revision).await?;
    }
    let ids = store.new_type_ids(revision.new_types()).await?;
    Ok(store.publish_catalogue(agent, revision.into_publication(ids)).await?)
}

async fn sample(
    store: &Store,
    agent: &str,
    model: &str,
    catalogue: &Catalogue,
) -> Result<Vec<Member>, Error> {
    let size = if catalogue.version == 0 { 2 * SAMPLE } else { SAMPLE };
    let mut reads = vec![(Members::All, size)];
    reads.extend(
        [Standing::New, Standing::Provisional].map(|newest| (Members::Standing(newest, i64::MIN), SAMPLE)),
    );
    let each = (SAMPLE / catalogue.types.len().max(1)).clamp(CASES_PER_TYPE / 3, CASES_PER_TYPE);
    for entry in &catalogue.types {
        reads.push((
            Members::OfType(&entry.id),
            if entry.scope == Scope::Strays { STRAYS_SAMPLED } else { each },
        ));
    }
    let mut sample = BTreeMap::new();
    for (which, limit) in reads {
        sample.extend(
            store.members(agent, model, which, limit).await?.into_iter().map(|member| (member.draw, member)),
        );
    }
    Ok(sample.into_values().collect())
}
