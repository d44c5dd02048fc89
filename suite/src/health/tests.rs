use chrono::TimeDelta;
use pawl_schemas::run::{FixVerdict, ProposalKind};
use pawl_schemas::{Event, Kind, Message, Role};
use pawl_store::runs::TaskRun;
use pawl_store::testing::TestDatabase;

use super::proposals::{Production, for_suite, for_task};
use super::*;

fn day(number: i64) -> DateTime<Utc> {
    "2026-09-01T00:00:00Z".parse::<DateTime<Utc>>().unwrap() + TimeDelta::days(number)
}

/// Each number is the passes of one run of three trials, a day after the one before.
fn task(suite: Suite, passes: &[i64]) -> ApprovedTask {
    let run = |(n, &passed)| TaskRun {
        started_at: day(n),
        trials: 3,
        passed,
        wrong: 3 - passed,
        ..TaskRun::default()
    };
    ApprovedTask {
        id: "t".into(),
        version: 1,
        agent: "default".into(),
        suite,
        is_control: false,
        reopened: false,
        occurred_at: day(0),
        versions: [("policy".into(), "p1".into()), ("prompt".into(), "v1".into())].into(),
        type_id: None,
        runs: (10..).zip(passes).map(run).collect(),
    }
}

fn proposed(task: &ApprovedTask, production: &Production) -> Option<ProposalKind> {
    for_task(task, production, &Settings::default()).map(|proposal| proposal.kind)
}

#[test]
fn only_an_unbroken_streak_graduates_and_only_no_pass_at_all_is_suspect() {
    let proposed = |suite, passes: &[i64]| proposed(&task(suite, passes), &Production::default());
    assert_eq!(proposed(Suite::Capability, &[0, 3, 3, 3]), Some(ProposalKind::Graduate));
    assert_eq!(proposed(Suite::Capability, &[3, 3, 2, 3]), None);
    assert_eq!(proposed(Suite::Regression, &[3, 3, 3]), None);
    assert_eq!(proposed(Suite::Regression, &[0, 0, 0]), Some(ProposalKind::NeverPasses));
    assert_eq!(proposed(Suite::Regression, &[1, 0, 0, 0]), None);
}

#[test]
fn a_capability_suite_is_saturated_only_when_all_of_it_was_run() {
    let is_saturated = |suite, last: &[i64]| {
        let tasks = [vec![task(suite, &[3]); 7], vec![task(suite, last)]].concat();
        let tasks: Vec<_> = tasks.iter().collect();
        for_suite(&size("default", suite, &tasks), &tasks, &Settings::default()).is_some()
    };
    assert!(is_saturated(Suite::Capability, &[2]));
    assert!(!is_saturated(Suite::Capability, &[0]) && !is_saturated(Suite::Capability, &[]));
    assert!(!is_saturated(Suite::Regression, &[3]));
}

/// Stores `count` cases a day, and gives the id of their type.
async fn add_cases(
    db: &TestDatabase,
    label: &str,
    kind: Kind,
    days: std::ops::Range<i64>,
    count: usize,
) -> String {
    for (n, number) in days.flat_map(|day| vec![day; count]).enumerate() {
        let id = format!("{label}-{kind}-d{number}-n{n}");
        db.add(Event {
            messages: vec![Message::new(Role::User, "Hello")],
            sample_rate: (kind == Kind::Success).then_some(0.1),
            versions: [("policy".into(), "p2".into()), ("prompt".into(), "v2".into())].into(),
            ..Event::new(&id, day(number), kind)
        })
        .await;
        db.set_case_type_for_test(&id, label).await;
    }
    label.into()
}

pawl_store::on_both_engines! {
    async fn a_vanished_type_and_a_new_policy_are_noticed_but_a_stopped_feed_is_not(db: TestDatabase) {
        let gone = add_cases(&db, "gone", Kind::Rework, 0..10, 1).await;
        let steady = add_cases(&db, "steady", Kind::Rework, 0..50, 1).await;
        let rare = add_cases(&db, "rare", Kind::Rework, 3..4, 1).await;
        let production = Production::read(&db, "default", &Settings::default(), day(200)).await.unwrap();
        let current = |type_id| ApprovedTask { type_id: Some(type_id), versions: BTreeMap::new(), ..task(Suite::Regression, &[]) };
        let found = [gone, steady, rare].map(|type_id| proposed(&current(type_id), &production));
        assert_eq!(found, [Some(ProposalKind::TypeVanished), None, None]);

        let mut task = task(Suite::Regression, &[]);
        assert_eq!(proposed(&task, &production), Some(ProposalKind::PolicyChanged));
        task.versions.insert("policy".into(), "p2".into());
        assert_eq!(proposed(&task, &production), None, "a new prompt is no new policy");
    }

    async fn a_fix_is_held_against_the_failure_rate_and_not_the_count(db: TestDatabase) {
        // Each type fails 8 times a day until the tasks pass on day 11.
        let mut found = Vec::new();
        for (label, failures, successes) in [("fixed", 1, 6), ("unfixed", 8, 6), ("quieter", 3, 2)] {
            add_cases(&db, label, Kind::Rework, 4..11, 8).await;
            add_cases(&db, label, Kind::Success, 4..11, 6).await;
            add_cases(&db, label, Kind::Rework, 11..21, failures).await;
            let type_id = Some(add_cases(&db, label, Kind::Success, 11..21, successes).await);
            let tasks = [ApprovedTask { type_id, ..task(Suite::Regression, &[0, 3, 3]) }];
            for last_case in [11, 21] {
                found.push(fixes::in_production(&db, "default", &tasks, Some(day(last_case))).await.unwrap()[0].verdict);
            }
        }
        use FixVerdict::{Fell, NotFallen, TooEarly};
        assert_eq!(found, [TooEarly, Fell, TooEarly, NotFallen, TooEarly, NotFallen]);
    }
}
