//! When each failure became known, on the data's own clock.

use chrono::{DateTime, Utc};
use pawl_schemas::Kind;
use pawl_schemas::request_type::Observation;

/// A time for each of `cases`, which are in order of time.
///
/// A rework that is an event of its own says when it was made. One that comes with its transcript bears the
/// conversation's time, and only shows its delay by being stored after conversations that began later. That is
/// not so of history that was loaded, of a daily import, or of a backlog, which hold up all cases alike.
pub fn reported_at(cases: &[&Observation]) -> Vec<DateTime<Utc>> {
    let feed_began = cases.iter().map(|case| case.stored_at).min();
    let mut feed_passed = DateTime::<Utc>::MAX_UTC;
    let mut times = Vec::with_capacity(cases.len());
    for case in cases.iter().rev() {
        feed_passed = feed_passed.min(case.stored_at);
        let stated = case.failed_at.unwrap_or(case.occurred_at);
        let is_live = case.kind == Kind::Rework && feed_began <= Some(case.occurred_at);
        let delay = case.stored_at - feed_passed.max(case.occurred_at);
        times.push(if is_live { stated.max(case.occurred_at + delay) } else { stated });
    }
    times.reverse();
    times
}
