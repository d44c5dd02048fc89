//! Seeded simulations of whole weeks.

mod causes;
mod changes;
mod contents;
mod quiet;
mod simulation;

use pawl_schemas::report::{AgentReport, Finding, Verdict};
use simulation::{Request, World, alarms};

use super::{AgentData, Settings, analyse};

/// A week's alarms may hold a false one by design, so a guarantee must hold for all of these seeds but one.
const SEEDS: std::ops::Range<u64> = 0..8;

#[track_caller]
fn holds(world: World, scenario: impl Fn(&mut Request), check: impl Fn(&AgentReport, &[Finding]) -> bool) {
    let mut broken = Vec::new();
    for seed in SEEDS {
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
    assert!(broken.len() <= 1, "{}", broken.join("\n"));
}

/// Each finding's verdict, and its main type or "spread".
fn gist(findings: &[Finding]) -> Vec<(Verdict, &str)> {
    findings
        .iter()
        .map(|finding| (finding.verdict, if finding.spread { "spread" } else { &finding.types[0].id }))
        .collect()
}
