//! A regression is traced to its day, version, segment and mode, when the data supports that.

use pawl_schemas::report::{Finding, Verdict};

use super::simulation::{Request, WORLD, World, day};
use super::{gist, holds};

const BUSY: World = World { requests: 400.0, ..WORLD };

fn concentrated_in(findings: &[Finding], values: &[&str]) -> bool {
    let [finding] = findings else { return false };
    let mut found: Vec<&str> = finding.concentrations.iter().map(|found| found.value.as_str()).collect();
    found.sort_unstable();
    finding.verdict == Verdict::Regression && found == values
}

#[test]
fn a_release_is_named_with_its_day_and_mode() {
    let scenario = |request: &mut Request| {
        if request.day >= 2 {
            request.prompt = "v2";
            if request.kind == 2 {
                (request.failure_rate, request.mode) = (0.5, "wrong_argument");
            }
        }
    };
    holds(BUSY, scenario, |_, findings| {
        concentrated_in(findings, &["v2", "wrong_argument"]) && findings[0].onset == Some(day(2).date_naive())
    });
}

#[test]
fn a_canary_is_named() {
    let scenario = |request: &mut Request| {
        if request.day >= 0 && request.lot < 0.3 {
            request.prompt = "v2";
            request.failure_rate = if request.kind == 2 { 0.8 } else { 0.1 };
        }
    };
    holds(BUSY, scenario, |_, findings| concentrated_in(findings, &["v2"]));
}

#[test]
fn a_release_after_the_onset_and_a_move_between_channels_are_not_blamed() {
    let scenario = |request: &mut Request| {
        request.prompt = if request.day >= 3 { "v2" } else { "v1" };
        if request.day >= 0 {
            request.channel = if request.lot < 0.8 { "phone" } else { "web" };
            request.failure_rate = if request.kind == 2 { 0.4 } else { 0.1 };
        }
    };
    holds(BUSY, scenario, |_, findings| concentrated_in(findings, &[]));
}

#[test]
fn a_segment_is_named_within_a_type_and_across_types() {
    for (kinds, rate, subject) in [(2..3, 0.9, "type-2"), (0..10, 0.3, "spread")] {
        let scenario = |request: &mut Request| {
            if request.day >= 0 && request.channel == "phone" && kinds.contains(&request.kind) {
                request.failure_rate = rate;
            }
        };
        holds(BUSY, scenario, |_, findings| {
            concentrated_in(findings, &["phone"]) && gist(findings)[0].1 == subject
        });
    }
}

#[test]
fn one_bug_in_two_types_is_one_finding_and_two_bugs_are_two() {
    for (second_mode, expected) in [("wrong_argument", 1), ("repeated_write", 2)] {
        let scenario = |request: &mut Request| {
            if request.day >= 0 && request.kind < 2 {
                (request.failure_rate, request.mode) = (0.5, ["wrong_argument", second_mode][request.kind]);
            }
        };
        holds(World { labelled: true, ..BUSY }, scenario, |_, findings| {
            findings.len() == expected
                && findings.iter().map(|finding| finding.types.len()).sum::<usize>() == 2
        });
    }
}
