use pawl_schemas::trial::{Grade, Grader, Verdict};
use rand::prelude::*;

use super::*;

/// Each word is a task, and each letter a trial: pass, fail, error or unknown.
fn side(tasks: &str) -> Side {
    let mut results = Vec::new();
    for (task, trials) in tasks.split_whitespace().enumerate() {
        results.extend((1..).zip(trials.chars()).map(|(number, letter)| {
            let verdict = [Verdict::Pass, Verdict::Fail, Verdict::Error, Verdict::Unknown]
                ["pfeu".find(letter).unwrap()];
            TrialResult::bare(format!("t{task}"), number, verdict)
        }));
    }
    Side { results, planned: BTreeMap::new() }
}

fn decision(baseline: &str, candidate: &str) -> Decision {
    decide(&side(baseline), &side(candidate), &Settings::default()).decision
}

#[test]
fn pairs_tasks_by_what_most_of_their_trials_did() {
    let gate = decide(&side("ppf pff ppp fff eee"), &side("ppp ppf pff pff ppp"), &Settings::default());
    let changes: Vec<_> = gate.tasks.iter().map(|pair| pair.change).collect();
    assert_eq!(
        changes,
        [Change::BothPass, Change::Fixed, Change::Regressed, Change::BothFail, Change::Unpaired]
    );
}

#[test]
fn a_candidate_that_is_nowhere_worse_passes() {
    assert_eq!(decision("ppp fff", "ppp fff"), Decision::Pass);
    assert_eq!(decision("fff pff", "ppp ppp"), Decision::Pass);
}

#[test]
fn missing_or_ungraded_trials_never_pass() {
    for candidate in
        ["ppp ppp", "ppp ppp pp", "pp pp pp", "ppp ppp ppe", "ppp ppp ppu", "ppp ppp ppp ppp", ""]
    {
        assert_eq!(decision("ppp ppp ppp", candidate), Decision::NotEnoughEvidence, "{candidate}");
    }
    for (baseline, candidate) in [("", ""), ("ppe", "ppp"), ("ppp ppp p", "ppp ppp p")] {
        assert_eq!(decision(baseline, candidate), Decision::NotEnoughEvidence, "{baseline}");
    }
    let unfinished = Side { planned: [("t0".into(), 3), ("t1".into(), 3)].into(), ..side("ppp") };
    assert_eq!(decide(&unfinished, &unfinished, &Settings::default()).decision, Decision::NotEnoughEvidence);
}

#[test]
fn a_task_that_changed_between_the_runs_is_not_compared() {
    let at_version = |version| {
        let mut side = side("ppp");
        side.results.iter_mut().for_each(|result| result.graded.task_version = Some(version));
        side
    };
    let gate = decide(&at_version(1), &at_version(2), &Settings::default());
    assert_eq!((gate.decision, gate.tasks[0].change), (Decision::NotEnoughEvidence, Change::Unpaired));
}

#[test]
fn gains_elsewhere_do_not_hide_broken_tasks() {
    let (mended, failing) = ("ppp ".repeat(30), "fff ".repeat(30));
    assert_eq!(
        decision(
            &format!("ppp ppp ppp ppp ppp ppp ppp {failing}"),
            &format!("fff fff fff fff fff fff fff {mended}")
        ),
        Decision::Regression
    );
    assert_eq!(decision(&format!("ppp ppp {mended}"), &format!("fff fff {mended}")), Decision::Regression);
}

#[test]
fn one_broken_task_asks_for_more_trials_which_then_decide() {
    for (trials, expected) in
        [(1, Decision::NotEnoughEvidence), (3, Decision::NotEnoughEvidence), (5, Decision::Regression)]
    {
        let (passes, fails) = ("p".repeat(trials), "f".repeat(trials));
        let others = format!("{passes} ").repeat(99);
        assert_eq!(decision(&format!("{others} {passes}"), &format!("{others} {fails}")), expected);
    }
}

#[test]
fn the_first_layer_that_objects_decides() {
    let slow = |tasks: &str| {
        let mut side = side(tasks);
        side.results.iter_mut().for_each(|result| result.seconds = Some(9.0));
        side
    };
    let settings = Settings { max_p95_seconds: Some(5.0), ..Settings::default() };
    let decision = |candidate: &Side| decide(&side("ppp ppp ppp"), candidate, &settings).decision;
    let mut candidate = slow("fff fff ppe");
    assert_eq!(decision(&candidate), Decision::Regression);
    let breach = Grade { grader: Grader::ForbiddenTools, verdict: Verdict::Fail, reason: String::new() };
    candidate.results[0].graded.graders.push(breach);
    assert_eq!(decision(&candidate), Decision::MustPassBroken);
    assert_eq!(decision(&slow("ppp ppp ppe")), Decision::OverLimit);
    assert_eq!(decision(&side("ppp ppp ppp")), Decision::NotEnoughEvidence, "the latency is not known");
}

#[test]
fn a_must_pass_task_holds_whatever_the_baseline_did() {
    let decision = |id: &str| {
        let settings = Settings { must_pass_tasks: vec![id.into()], ..Settings::default() };
        decide(&side("ppp fff"), &side("ppp ppf"), &settings).decision
    };
    assert_eq!(
        ["t0", "t1", "t2"].map(decision),
        [Decision::Pass, Decision::MustPassBroken, Decision::NotEnoughEvidence]
    );
}

#[test]
fn a_task_id_stays_text_in_markdown_and_xml() {
    let hostile =
        |verdict| Side { results: vec![TrialResult::bare("<b>|\"\u{1}@all", 1, verdict)], ..Side::default() };
    let gate = decide(&hostile(Verdict::Pass), &hostile(Verdict::Fail), &Settings::default());
    assert!(markdown(&gate).contains(r#"| \<b\>\|" \@all | regressed | 1/1 | 0/1 |"#), "{}", markdown(&gate));
    assert!(junit(&gate).contains(r#"name="&#60;b&#62;|&#34; @all"><failure"#), "{}", junit(&gate));
}

/// Prints the figures of docs/suites.md with `--nocapture`.
#[test]
fn equal_noisy_agents_rarely_look_like_a_regression_and_a_15_point_drop_is_caught() {
    const RELEASES: usize = 1000;
    type Chance = fn(&mut StdRng) -> f64;
    let suites: [(&str, Chance); 4] = [
        ("every task 50%", |_| 0.5),
        ("every task 85%", |_| 0.85),
        ("tasks from 15% to 100%", |rng| rng.random_range(0.15..1.0)),
        ("70 tasks near 97%, 30 near 30%", |rng| if rng.random_bool(0.7) { 0.97 } else { 0.3 }),
    ];
    let mut rng = StdRng::seed_from_u64(6);
    for (name, chance) in suites {
        let mut decisions = |drop: f64| {
            let mut counts = BTreeMap::<Decision, usize>::new();
            for _ in 0..RELEASES {
                let chances: Vec<f64> = (0..100).map(|_| chance(&mut rng)).collect();
                let [baseline, candidate] = [0.0, drop].map(|drop| {
                    let mut trial = |chance: f64| if rng.random_bool(chance - drop) { 'p' } else { 'f' };
                    chances
                        .iter()
                        .flat_map(|&chance| [trial(chance), trial(chance), trial(chance), ' '])
                        .collect::<String>()
                });
                *counts.entry(decision(&baseline, &candidate)).or_default() += 1;
            }
            counts
        };
        let (equal, worse) = (decisions(0.0), decisions(0.15));
        println!("{name}: equal {equal:?}; 15 points worse {worse:?}");
        assert!(equal[&Decision::Regression] <= RELEASES * 5 / 100, "{name}: {equal:?}");
        assert!(equal[&Decision::Pass] >= RELEASES * 70 / 100, "{name}: {equal:?}");
        assert!(worse[&Decision::Regression] >= RELEASES * 80 / 100, "{name}: {worse:?}");
    }
}
