//! Real changes are found, once each, with the right verdict.

use std::cell::Cell;

use pawl_schemas::report::Verdict::{DemandGrowth, FailureGrowth, NewDemand, Regression};
use pawl_schemas::report::{Denominator, Note, Verdict};

use super::simulation::{Request, WORLD, World, day, week};
use super::{Settings, analyse, gist, holds};

const THREE: [(Verdict, &str); 3] = [(Regression, "type-2"), (NewDemand, "type-0"), (DemandGrowth, "type-1")];

fn three_changes(request: &mut Request) {
    match (request.kind, request.day >= 0) {
        (0, current) => request.volume = if current { 1.5 } else { 0.0 },
        (1, true) => request.volume = 3.5,
        (2, true) => request.failure_rate = 0.4,
        _ => {}
    }
}

#[test]
fn new_demand_growth_and_regression_are_told_apart_in_traffic_of_any_shape() {
    let (all, false_ones) = (Cell::new(0), Cell::new(0));
    for world in [
        WORLD,
        World { types: 4, ..WORLD },
        World { types: 40, ..WORLD },
        World { requests: 500.0, skew: 1.0, ..WORLD },
        World { wordings: u64::MAX, ..WORLD },
        World { wordings: 1, ..WORLD },
        World { wordings: 6, ..WORLD },
        World { labelled: true, ..WORLD },
        World { labelled: true, requests: 5000.0, wobble: 0.15, ..WORLD },
    ] {
        holds(world, three_changes, |_, findings| {
            let mut found = gist(findings);
            found.retain(|&(_, subject)| {
                subject == "spread" || THREE.iter().any(|&(_, changed)| changed == subject)
            });
            all.update(|count| count + findings.len());
            false_ones.update(|count| count + findings.len() - found.len());
            found == THREE
        });
    }
    assert!(20 * false_ones.get() <= all.get(), "{false_ones:?} of {all:?} findings are false");
}

#[test]
fn failures_alone_never_make_a_regression() {
    let scenario = |request: &mut Request| {
        three_changes(request);
        request.success_sample_rate = 0.0;
    };
    holds(WORLD, scenario, |report, findings| {
        let mut found = gist(findings);
        found.sort();
        found == [(FailureGrowth, "type-1"), (FailureGrowth, "type-2"), (NewDemand, "type-0")]
            && (report.denominator, report.rate_split, report.current.failure_rate)
                == (Denominator::None, None, None)
    });
}

#[test]
fn traffic_counts_stand_in_for_successes() {
    let scenario = |request: &mut Request| {
        three_changes(request);
        request.success_sample_rate = 0.0;
    };
    holds(World { labelled: true, counted: true, ..WORLD }, scenario, |report, findings| {
        gist(findings) == THREE && report.denominator == Denominator::TrafficCounts
    });
    holds(World { counted: true, ..WORLD }, scenario, |report, _| {
        report.denominator == Denominator::None && report.notes == [Note::TrafficCountsUnused]
    });
}

#[test]
fn changes_are_found_across_a_change_of_sample_rate_and_an_outage() {
    let scenario = |request: &mut Request| {
        three_changes(request);
        request.success_sample_rate = match request.day {
            ..0 => 0.15,
            2 | 3 => 0.0,
            _ => 0.4,
        };
    };
    holds(WORLD, scenario, |_, findings| gist(findings) == THREE);
}

#[test]
fn a_rate_that_rises_while_traffic_falls_is_a_regression() {
    let scenario = |request: &mut Request| {
        if request.kind == 2 && request.day >= 0 {
            (request.volume, request.failure_rate) = (0.4, 0.4);
        }
    };
    holds(World { requests: 800.0, labelled: true, ..WORLD }, scenario, |_, findings| {
        gist(findings) == [(Regression, "type-2")]
    });
}

#[test]
fn a_regression_of_the_dominant_type_is_pinned_on_that_type() {
    let scenario = |request: &mut Request| {
        if request.kind == 0 && request.day >= 0 {
            request.failure_rate = 0.3;
        }
    };
    for labelled in [false, true] {
        let world = World { types: 3, requests: 600.0, skew: 1.5, labelled, ..WORLD };
        holds(world, scenario, |_, findings| gist(findings) == [(Regression, "type-0")]);
    }
}

#[test]
fn a_regression_spread_over_all_types_is_one_finding() {
    let scenario = |request: &mut Request| request.failure_rate = if request.day >= 0 { 0.19 } else { 0.1 };
    for types in [1, 10] {
        holds(World { types, requests: 2000.0 / types as f64, ..WORLD }, scenario, |report, findings| {
            gist(findings) == [(Regression, "spread")] && findings[0].current == report.current
        });
    }
}

/// Types 0 to 4 are hard and the others easy; the week's traffic moves by `to_hard` and its rates by `worse`.
fn simpson(request: &mut Request, to_hard: f64, worse: f64) {
    let is_hard = request.kind < 5;
    request.failure_rate = if is_hard { 0.4 } else { 0.04 };
    if request.day >= 0 {
        request.volume = if is_hard { to_hard } else { 2.0 - to_hard };
        request.failure_rate *= worse;
    }
}

#[test]
fn a_rate_that_rises_by_mix_alone_is_no_regression() {
    holds(
        World { requests: 300.0, ..WORLD },
        |request| simpson(request, 1.8, 0.75),
        |report, findings| {
            let split = report.rate_split.unwrap();
            split.current_rate > split.baseline_rate
                && split.mix > 0.0
                && split.within_types < 0.0
                && findings.iter().all(|finding| !finding.verdict.blames_agent())
        },
    );
}

#[test]
fn a_regression_is_found_though_the_mix_lowers_the_overall_rate() {
    holds(
        World { requests: 600.0, ..WORLD },
        |request| simpson(request, 0.3, 1.7),
        |report, findings| {
            let split = report.rate_split.unwrap();
            split.current_rate < split.baseline_rate
                && split.mix < 0.0
                && split.within_types > 0.0
                && findings.iter().any(|finding| finding.verdict == Regression)
        },
    );
}

#[test]
fn daily_checks_give_one_change_one_key() {
    let data = World { requests: 400.0, ..WORLD }.simulate(1, three_changes);
    let keys = |now| {
        let (report, findings) = analyse(&data, &Settings::default(), week(), day(now));
        assert_eq!(report.provisional, now < 7);
        assert_eq!(gist(&findings), THREE);
        findings.into_iter().map(|finding| finding.key).collect::<Vec<_>>()
    };
    assert_eq!(keys(4), keys(6));
    assert_eq!(keys(4), keys(8));
}
