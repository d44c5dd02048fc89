//! Measures the analysis on simulated traffic, which needs no model.
//!
//! `simulations quiet` counts false alarms in weeks without change; `simulations scale CASES` times one analysis.

#[expect(dead_code, reason = "the tests use the rest")]
#[path = "../src/findings/tests/simulation.rs"]
mod simulation;

use std::time::Instant;

use pawl_drift::findings::{AgentData, Settings, analyse};
use simulation::{WORLD, World, alarms};

const QUIET_WEEKS: u64 = 200;

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match &arguments[..] {
        [command] if command == "quiet" => quiet(),
        [command, cases] if command == "scale" => scale(cases.parse().expect("a number of cases")),
        _ => eprintln!("usage: simulations quiet | simulations scale CASES"),
    }
}

fn quiet() {
    for (name, world) in [
        ("10 types", WORLD),
        ("10 types, 15 requests a week each", World { requests: 15.0, ..WORLD }),
        ("skewed sizes, 5 wordings each", World { requests: 500.0, skew: 1.0, wordings: 5, ..WORLD }),
        ("10 types, wobble 0.25", World { wobble: 0.25, wordings: 20, ..WORLD }),
        ("30 labels, wobble 0.2", World { types: 30, requests: 500.0, wobble: 0.2, labelled: true, ..WORLD }),
        ("10 labels, traffic counts", World { wobble: 0.1, labelled: true, counted: true, ..WORLD }),
    ] {
        let raised = (0..QUIET_WEEKS).filter(|&seed| !alarms(&world.simulate(seed, |_| {})).1.is_empty());
        println!("{name}: {} of {QUIET_WEEKS} weeks had an alarm", raised.count());
    }
}

fn scale(cases: f64) {
    // Five weeks of 50 types, of whose requests 23.5% fail or are sampled.
    let world =
        World { types: 50, requests: cases / (250.0 * 0.235), wordings: u64::MAX, dimensions: 384, ..WORLD };
    let data = world.simulate(1, |request| {
        if request.kind == 7 && request.day >= 0 {
            request.failure_rate = 0.4;
        }
    });
    let started = Instant::now();
    let (_, findings) = alarms(&data);
    let found: Vec<_> = findings.iter().map(|finding| (finding.verdict, &finding.title)).collect();
    println!("{} cases in {:.2?}: {found:?}", data.observations.len(), started.elapsed());
}
