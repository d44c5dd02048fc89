//! The figures of the report beside its findings.

use chrono::TimeDelta;
use pawl_schemas::Judgement;
use pawl_schemas::request_type::{NameSource, RequestType};
use pawl_store::traffic::ApprovedTask;
use proptest::prelude::*;

use super::simulation::{WORLD, World, alarms, day, week};
use super::{Settings, analyse};

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_traffic_gives_a_report_that_adds_up_and_survives_json(
        (seed, types, requests, now) in (0..1000_u64, 1..6_usize, 0.2..60.0, -2..12_i64),
        (labelled, counted, wordings) in (any::<bool>(), any::<bool>(), 1..50_u64),
        cells in prop::collection::vec((prop::sample::select(&[0.0, 1.0, 4.0]), prop::sample::select(&[0.0, 0.2, 1.0]), prop::sample::select(&[0.0, 0.1, 1.0])), 10),
    ) {
        let mut data = World { types, requests, labelled, counted, wordings, ..WORLD }.simulate(seed, |request| {
            (request.volume, request.failure_rate, request.success_sample_rate) = cells[2 * request.kind + usize::from(request.day >= 0)];
        });
        data.observations.iter_mut().step_by(7).for_each(|case| case.embedding.0.clear());
        let analysed = analyse(&data, &Settings::default(), week(), day(now));
        // JSON has no NaN or infinity, so neither survives.
        prop_assert_eq!(&analysed, &serde_json::from_str(&serde_json::to_string(&analysed).unwrap()).unwrap());
        prop_assert_eq!(&analysed, &analyse(&data, &Settings::default(), week(), day(now)));

        let (report, findings) = analysed;
        if let Some(split) = report.rate_split {
            let sum = split.baseline_rate + split.mix + split.new_types + split.within_types;
            prop_assert!((sum - report.current.failure_rate.unwrap().value).abs() < 1e-12);
        }
        let by_type: u64 = report.types.iter().map(|figures| figures.current.failed_cases).sum();
        prop_assert_eq!(by_type, report.current.failed_cases);
        for finding in findings {
            prop_assert_eq!(finding.case_ids.len() as u64, finding.current.failed_cases);
        }
    }
}

#[test]
fn the_interval_of_a_rate_allows_for_sampling() {
    let world = World { types: 1, requests: 1000.0, labelled: true, ..WORLD };
    let rates =
        (0..200).map(|seed| alarms(&world.simulate(seed, |request| request.success_sample_rate = 0.02)).0);
    let covered = rates
        .filter_map(|report| report.current.failure_rate)
        .filter(|rate| rate.low < 0.1 && 0.1 < rate.high);
    assert!((182..=198).contains(&covered.count()));
}

#[test]
fn judgements_are_counted_apart_and_modes_ranked_across_types() {
    let mut data =
        WORLD.simulate(1, |request| request.mode = if request.lot < 0.7 { "gave_up" } else { "tool_error" });
    let failures =
        data.observations.iter_mut().filter(|case| case.kind.is_failure() && case.occurred_at >= day(0));
    let judgements = [[Judgement::Confirmed; 3].as_slice(), &[Judgement::Right; 2]].concat();
    failures.zip(judgements).for_each(|(case, judgement)| case.judgement = judgement);
    let report = alarms(&data).0;
    let figures = &report.current;
    assert_eq!([figures.confirmed, figures.right, figures.unreviewed], [3, 2, figures.failed_cases - 5]);
    assert_eq!(
        report.modes.iter().map(|mode| mode.mode.as_str()).collect::<Vec<_>>(),
        ["gave_up", "tool_error"]
    );
    assert_eq!(report.modes[0].types.len(), 10);
}

#[test]
fn the_refresh_adds_confirmed_cases_first_to_types_that_lack_tasks() {
    let mut data = World { types: 2, ..WORLD }.simulate(1, |_| {});
    let task = |n| ApprovedTask { case_id: format!("old-{n}"), type_id: "type-0".into() };
    data.approved_tasks = (0..30).map(task).collect();
    let mut failures = data
        .observations
        .iter_mut()
        .rev()
        .filter(|case| case.kind.is_failure() && case.request.starts_with('1'));
    let [confirmed, right] = [Judgement::Confirmed, Judgement::Right].map(|judgement| {
        let case = failures.next().unwrap();
        case.judgement = judgement;
        case.case_id.clone()
    });
    let [lacking, covered] = &alarms(&data).0.capability_refresh[..] else { panic!("two types") };
    assert_eq!((lacking.type_id.as_str(), lacking.task_share, covered.task_share), ("type-1", 0.0, 1.0));
    assert!(lacking.add_case_ids[0] == confirmed && !lacking.add_case_ids.contains(&right));
    assert!(covered.add_case_ids.is_empty());
}

#[test]
fn a_finding_that_is_only_part_of_its_type_is_named_by_its_own_requests() {
    let mut data = WORLD.simulate(1, |request| {
        request.failure_rate = if request.kind == 3 && request.day >= 0 { 0.5 } else { 0.1 };
    });
    for case in &mut data.observations {
        let wish = if case.request.starts_with("3 ") { "collect the fridge" } else { "fridge manual" };
        (case.request, case.type_id) = (format!("{wish} {}", case.request), Some("all".into()));
    }
    for (named_by, title) in [(NameSource::KeyPhrases, "collect the fridge"), (NameSource::Person, "fridge")]
    {
        data.types.types =
            vec![RequestType { id: "all".into(), name: "fridge".into(), named_by, ..Default::default() }];
        assert_eq!(alarms(&data).1[0].title, title);
    }
}

#[test]
fn weeks_begin_at_midnight_of_the_zone() {
    let zone = |name: &str| Settings { time_zone: name.parse().unwrap(), ..Settings::default() };
    assert_eq!(zone("Asia/Tokyo").bounds(week()).start, day(0) - TimeDelta::hours(9));
    assert_eq!(zone("Asia/Tokyo").week_containing(day(0) - TimeDelta::hours(1)), week());
    // Tehran's clocks went from midnight to one o'clock on this Monday.
    assert_eq!(
        zone("Asia/Tehran").bounds("2021-W12".parse().unwrap()).start.to_rfc3339(),
        "2021-03-21T20:30:00+00:00"
    );
}
