//! Counts false alarms in simulated weeks without change, which needs no model.

#[expect(dead_code, reason = "the tests use the rest")]
#[path = "../src/findings/tests/simulation.rs"]
mod simulation;

use pawl_drift::findings::{AgentData, Settings, analyse};
use simulation::{WORLD, World, alarms};

const QUIET_WEEKS: u64 = 200;

fn main() {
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
