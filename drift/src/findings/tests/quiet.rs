//! What is no change raises no alarm.

use chrono::{DateTime, TimeDelta, Utc};
use pawl_schemas::report::{Comparison, Note, Verdict};
use pawl_schemas::request_type::Observation;

use super::simulation::{Request, WORLD, World, alarms, day, week};
use super::{Settings, analyse, gist, holds};

#[test]
fn quiet_weeks_keep_to_the_false_discovery_rate() {
    let worlds = [
        World { requests: 60.0, ..WORLD },
        World { requests: 200.0, skew: 1.0, wordings: 5, ..WORLD },
        World { types: 20, requests: 500.0, wobble: 0.2, labelled: true, ..WORLD },
    ];
    let weeks = worlds.iter().flat_map(|world| (0..50).map(|seed| world.simulate(seed, |_| {})));
    let with_alarms = weeks.filter(|data| !alarms(data).1.is_empty()).count();
    // A rate of 0.05 gives more than this once in a hundred tries.
    assert!(with_alarms <= 14, "{with_alarms} of 150");
}

#[test]
fn a_busier_or_quieter_week_is_no_finding() {
    for volume in [0.4, 3.0] {
        let scenario = |request: &mut Request| request.volume = if request.day >= 0 { volume } else { 1.0 };
        holds(WORLD, scenario, |report, findings| findings.is_empty() && report.notes.is_empty());
    }
}

#[test]
fn the_fall_of_a_large_type_does_not_make_the_others_grow() {
    let scenario = |request: &mut Request| request.volume = f64::from(request.kind > 0 || request.day < 0);
    holds(World { requests: 1500.0, skew: 1.5, ..WORLD }, scenario, |_, findings| findings.is_empty());
}

#[test]
fn a_change_of_sample_rate_is_no_finding() {
    let fewer_successes =
        |request: &mut Request| request.success_sample_rate = if request.day >= 0 { 0.04 } else { 0.3 };
    holds(WORLD, fewer_successes, |report, findings| {
        let rate = report.current.failure_rate.unwrap();
        findings.is_empty()
            && matches!(report.notes[..], [Note::SampleRateChanged { .. }])
            && rate.low < 0.1
            && 0.1 < rate.high
    });
    let more_of_one_type = |request: &mut Request| {
        let factor = if request.kind == 3 && request.day >= 0 { 4.0 } else { 1.0 };
        (request.failure_sample_rate, request.success_sample_rate) = (0.25 * factor, 0.05 * factor);
    };
    holds(World { requests: 500.0, ..WORLD }, more_of_one_type, |_, findings| findings.is_empty());
}

#[test]
fn an_outage_of_the_success_feed_is_a_note_and_no_finding() {
    for days in [2..5, 0..7, -9..-3] {
        let scenario =
            |request: &mut Request| request.success_sample_rate *= f64::from(!days.contains(&request.day));
        holds(WORLD, scenario, |report, findings| {
            let [Note::SuccessFeedOutage { from, to }] = report.notes[..] else { return false };
            let near = |time: chrono::DateTime<_>, of| (time - day(of)).abs() < TimeDelta::hours(8);
            let is_fair = report.current.failure_rate.is_none_or(|rate| rate.value < 0.14);
            findings.is_empty() && near(from, days.start) && near(to, days.end) && is_fair
        });
    }
}

#[test]
fn successes_lost_without_a_word_are_watched_and_not_blamed_on_the_agent() {
    let mut data = World { requests: 400.0, ..WORLD }.simulate(1, |_| {});
    let mut count = 0;
    data.observations.retain(|case| {
        count += 1;
        case.kind.is_failure() || case.occurred_at < day(0) || count % 3 == 0
    });
    let (report, findings) = analyse(&data, &Settings::default(), week(), day(100));
    assert_eq!(gist(&findings), [(Verdict::Watch, "spread")]);
    assert!(matches!(report.notes[..], [Note::SuccessFeedShift { ratio }] if (0.25..0.45).contains(&ratio)));
}

#[test]
fn an_agent_that_fails_every_request_for_a_day_is_no_outage_of_the_feed() {
    let scenario = |request: &mut Request| request.failure_rate = if request.day == 3 { 1.0 } else { 0.1 };
    holds(WORLD, scenario, |report, findings| {
        report.notes.is_empty() && gist(findings) == [(Verdict::Regression, "spread")]
    });
}

#[test]
fn a_part_week_is_compared_with_the_same_days_of_other_weeks() {
    let scenario = |request: &mut Request| {
        let on_mondays = if request.day.rem_euclid(7) == 0 { 5.0 } else { 0.1 };
        request.volume = f64::from(request.day < 2) * if request.kind == 0 { on_mondays } else { 1.0 };
    };
    holds(World { requests: 400.0, ..WORLD }, scenario, |report, findings| {
        findings.is_empty()
            && report.provisional
            && report.notes == [Note::PartWeek { last_day: day(1).date_naive() }]
    });
}

#[test]
fn late_reworks_neither_flatter_the_newest_week_nor_blame_types_that_fail_at_once() {
    for seed in 0..4 {
        let data = World { requests: 600.0, ..WORLD }.simulate(seed, |request| {
            request.reported_after = TimeDelta::days(if request.kind < 8 { 5 } else { 0 });
        });
        // As the store has them on Monday morning: a rework yet to come is a success, if it was sampled.
        let (mut known, now) = (data.clone(), day(7) + TimeDelta::hours(1));
        let mut count = 0;
        known.observations.retain_mut(|case| {
            if case.failed_at.is_none_or(|at| at <= now) {
                return true;
            }
            (case.kind, case.failed_at, case.sample_rate) = (pawl_schemas::Kind::Success, None, 0.15);
            count += 1;
            count % 20 < 3
        });
        let (young, findings) = analyse(&known, &Settings::default(), week(), now);
        assert!(findings.iter().all(|finding| !finding.verdict.is_alarm()), "{:?}", gist(&findings));
        assert!(young.provisional);
        let [current, baseline] =
            [&young.current, &young.baseline].map(|figures| figures.failure_rate.unwrap().value);
        assert!(baseline < 0.06 && (current / baseline).ln().abs() < 0.25, "{current} against {baseline}");

        let mature = alarms(&super::AgentData { last_later_case: Some(day(20)), ..data }).0;
        assert!(!mature.provisional && mature.baseline.failure_rate.unwrap().value > 0.09);
    }
}

#[test]
fn a_rework_that_comes_as_one_event_shows_its_delay_by_when_it_was_stored() {
    let now = day(7) + TimeDelta::hours(1);
    let simulated = World { requests: 600.0, ..WORLD }.simulate(1, |request| {
        request.reported_after = TimeDelta::days(if request.kind < 8 { 5 } else { 0 });
    });
    let baseline_rate = |stored_at: &dyn Fn(&Observation) -> DateTime<Utc>| {
        let mut data = simulated.clone();
        data.observations.retain_mut(|case| {
            case.stored_at = stored_at(case);
            case.failed_at = case.failed_at.and(Some(case.occurred_at));
            case.stored_at <= now
        });
        let (report, findings) = analyse(&data, &Settings::default(), week(), now);
        assert!(findings.iter().all(|finding| !finding.verdict.is_alarm()), "{:?}", gist(&findings));
        (report.provisional, report.baseline.failure_rate.unwrap().value)
    };
    let (provisional, live) = baseline_rate(&|case| case.failed_at.unwrap_or(case.occurred_at));
    assert!(provisional && live < 0.06, "{live}");

    let loaded_at_once = |case: &Observation| now - TimeDelta::seconds(case.case_id.len() as i64);
    let loaded_nightly = |case: &Observation| day((case.occurred_at - day(-70)).num_days() - 69);
    for (provisional, rate) in [baseline_rate(&loaded_at_once), baseline_rate(&loaded_nightly)] {
        assert!(!provisional && rate > 0.09, "{rate}");
    }
}

#[test]
fn beginning_to_send_labels_is_no_new_demand() {
    holds(
        WORLD,
        |request| request.labelled = request.day >= 0,
        |report, findings| findings.is_empty() && report.notes == [Note::LabelsUneven],
    );
    holds(
        WORLD,
        |request| request.labelled = request.kind == 0 && request.day >= 0,
        |_, findings| findings.is_empty(),
    );
}

#[test]
fn no_baseline_and_too_little_data_are_said() {
    holds(
        WORLD,
        |request| request.volume = if request.day >= 0 { 1.0 } else { 0.0 },
        |report, findings| {
            report.comparison == Comparison::NoBaseline
                && findings.is_empty()
                && report.current.failed_cases > 0
        },
    );
    holds(
        World { requests: 1.0, ..WORLD },
        |_| {},
        |report, findings| report.comparison == Comparison::TooLittleData && findings.is_empty(),
    );
}
