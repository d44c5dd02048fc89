//! Seeded simulations of whole weeks.

mod causes;
mod changes;
mod contents;
mod quiet;
mod simulation;

use pawl_schemas::report::{AgentReport, Finding, Verdict};
use simulation::{Request, World, alarms};

use super::{AgentData, Settings, analyse};

/// A week may have a false alarm by design, so a guarantee must hold for seven seeds in eight. When the first
/// few fall short of that, which chance does to one scenario in twenty, the many decide.
const FEW_SEEDS: u64 = 8;
const MANY_SEEDS: u64 = 48;

#[track_caller]
fn holds(world: World, scenario: impl Fn(&mut Request), check: impl Fn(&AgentReport, &[Finding]) -> bool) {
    let mut broken = Vec::new();
    for seed in 0..MANY_SEEDS {
        if seed == FEW_SEEDS && broken.len() <= 1 {
            return;
        }
        let (report, findings) = alarms(&world.simulate(seed, &scenario));
        if !check(&report, &findings) {
            let causes: Vec<_> =
                findings.iter().map(|finding| (finding.onset, &finding.concentrations)).collect();
            broken.push(format!(
                "seed {seed}: {:?} {causes:?} {:?} {:?}",
                gist(&findings),
                report.notes,
                report.rate_split
            ));
        }
    }
    assert!(broken.len() as u64 <= MANY_SEEDS / 8, "{}", broken.join("\n"));
}

/// Each finding's verdict, and its main type or "spread".
fn gist(findings: &[Finding]) -> Vec<(Verdict, &str)> {
    findings
        .iter()
        .map(|finding| (finding.verdict, if finding.spread { "spread" } else { &finding.types[0].id }))
        .collect()
}
