//! Decisions on findings.

use std::collections::HashSet;

use chrono::{Days, NaiveTime};
use pawl_schemas::report::Finding;
use pawl_schemas::request_type::Observation;
use pawl_schemas::task::Suite;
use pawl_schemas::{Embedding, Judgement};
use pawl_store::Store;
use pawl_store::audit::{Act, Deed};

use crate::{Error, Result, cases};

/// How many of a finding's cases are confirmed with it, unless the reviewer asks for another number.
pub const DEFAULT_CASES: usize = 5;
/// How many of the most typical cases are read to choose from.
const SHORTLIST: usize = 256;

/// Confirms a finding, and with it a small, varied set of its cases, so that `count` of them are confirmed in all.
/// Its cases' tasks go to the capability suite if demand changed, and to the regression suite if the agent did.
/// Gives the ids of the cases that it confirmed.
pub async fn confirm(store: &Store, key: &str, count: usize, by: &str) -> Result<Vec<String>> {
    let finding = find(store, key).await?;
    let mut members = members(store, &finding).await?;
    let centre = Embedding::mean(members.iter().map(|case| &case.embedding));
    members.sort_by(|a, b| b.embedding.cosine(&centre).total_cmp(&a.embedding.cosine(&centre)));
    let (confirmed, mut open): (Vec<_>, Vec<_>) =
        members.into_iter().partition(|case| case.judgement == Judgement::Confirmed);
    open.retain(|case| case.judgement == Judgement::Unreviewed);
    open.truncate(SHORTLIST.max(count));
    let read = store.cases(open.iter().map(|case| case.case_id.clone()).collect()).await?;
    let resolved =
        read.into_iter().filter(|case| case.event.resolution.is_some()).map(|case| case.event.id).collect();
    let picked = varied(open, confirmed, &centre, &resolved, count);

    let suite = if finding.verdict.blames_agent() || !finding.verdict.is_alarm() {
        Suite::Regression
    } else {
        Suite::Capability
    };
    store.set_case_suites(finding.case_ids, suite).await?;
    cases::decide(store, picked.clone(), Judgement::Confirmed, by).await?;
    store.decide_finding(key, true, by).await?;
    store.audit([Deed::new(by, Act::ConfirmedFinding, key).with(format!("{} cases", picked.len()))]).await?;
    Ok(picked)
}

/// Marks a finding as needing no action. Its cases stay as they are.
pub async fn dismiss(store: &Store, key: &str, by: &str) -> Result<()> {
    find(store, key).await?;
    store.decide_finding(key, false, by).await?;
    Ok(store.audit([Deed::new(by, Act::DismissedFinding, key)]).await?)
}

async fn find(store: &Store, key: &str) -> Result<Finding> {
    store.finding(key).await?.ok_or_else(|| Error::NotFound("finding", key.into()))
}

async fn members(store: &Store, finding: &Finding) -> Result<Vec<Observation>> {
    let Some(last) = finding.weekly.last() else { return Ok(Vec::new()) };
    // A day either side covers the week in any time zone.
    let from = last.week.monday().and_time(NaiveTime::MIN).and_utc() - Days::new(1);
    let ids: HashSet<&String> = finding.case_ids.iter().collect();
    let mut week = store.observations(&finding.agent, from, from + Days::new(9)).await?;
    week.retain(|case| ids.contains(&case.case_id));
    Ok(week)
}

/// Adds to `chosen`, one at a time, the case that is most typical of the finding and least like those it has. A new
/// failure mode or type counts for most, and then a resolution, from which a task can be built unaided.
fn varied(
    mut open: Vec<Observation>,
    mut chosen: Vec<Observation>,
    centre: &Embedding,
    resolved: &HashSet<String>,
    count: usize,
) -> Vec<String> {
    let already = chosen.len();
    while chosen.len() < count {
        let worth = |case: &Observation| {
            let is_new =
                !chosen.iter().any(|other| (&other.mode, &other.type_id) == (&case.mode, &case.type_id));
            let likeness =
                chosen.iter().map(|other| other.embedding.cosine(&case.embedding)).fold(0.0, f32::max);
            f32::from(is_new)
                + 0.5 * f32::from(resolved.contains(&case.case_id))
                + case.embedding.cosine(centre)
                - likeness
        };
        let Some(best) = (0..open.len()).rev().max_by(|&a, &b| worth(&open[a]).total_cmp(&worth(&open[b])))
        else {
            break;
        };
        chosen.push(open.remove(best));
    }
    chosen.into_iter().skip(already).map(|case| case.case_id).collect()
}

#[cfg(test)]
mod tests {
    use pawl_schemas::Kind;

    use super::*;

    fn case(id: &str, mode: &str, vector: [f32; 2]) -> Observation {
        Observation {
            case_id: id.into(),
            occurred_at: Default::default(),
            failed_at: None,
            stored_at: Default::default(),
            kind: Kind::Failure,
            sample_rate: 1.0,
            judgement: Judgement::Unreviewed,
            label: None,
            type_id: None,
            mode: Some(mode.into()),
            versions: Default::default(),
            segments: Default::default(),
            request: String::new(),
            embedding: Embedding::new(&vector),
        }
    }

    #[test]
    fn a_rare_mode_and_another_wording_come_before_a_copy() {
        let mut open: Vec<_> = (0..6).map(|i| case(&format!("copy-{i}"), "gave_up", [1.0, 0.0])).collect();
        open.extend([case("reworded", "gave_up", [0.8, 0.6]), case("rare", "tool_error", [1.0, 0.0])]);
        let centre = Embedding::mean(open.iter().map(|case| &case.embedding));
        let resolved = HashSet::from(["copy-3".to_owned()]);
        assert_eq!(varied(open.clone(), Vec::new(), &centre, &resolved, 3), ["copy-3", "rare", "reworded"]);
        assert!(varied(open.clone(), open, &centre, &resolved, 3).is_empty());
    }
}
