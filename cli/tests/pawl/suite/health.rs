//! Proposals and audits, from runs to a person's decision.

use super::*;

fn proposals(pawl: &Pawl) -> Vec<Value> {
    pawl.run(&["suite", "health", "--format", "json"]).json()["proposals"].as_array().unwrap().clone()
}

fn only_proposal(pawl: &Pawl, kind: &str) -> String {
    let proposals = proposals(pawl);
    assert!(proposals.len() == 1 && proposals[0]["kind"] == kind, "{proposals:?}");
    proposals[0]["key"].as_str().unwrap().into()
}

#[test]
fn a_steady_capability_task_graduates_only_when_a_person_accepts() {
    for pawl in [Pawl::new(), Pawl::on_postgres()].map(without_holdout) {
        let id = approve(&pawl, &[failed_pickup("a", "")]).remove(0);
        pawl.run(&["tasks", "edit", &id, "--suite", "capability"]).ok();
        pawl.run(&["tasks", "approve", &id]).ok();
        for _ in 0..3 {
            assert!(proposals(&pawl).is_empty());
            pawl.run(&["run", "--command", &demo_agent("mended"), "-k", "1"]).ok();
        }
        let key = only_proposal(&pawl, "graduate");
        let regression_tasks = || pawl.run(&["export", "--suite", "regression"]).ok();
        assert!(regression_tasks().starts_with("Exported 0"));
        pawl.run(&["suite", "accept", &key]).ok();
        assert!(regression_tasks().starts_with("Exported 1") && proposals(&pawl).is_empty());
        assert_eq!(pawl.run(&["suite", "accept", &key]).code, 2);
    }
}

#[test]
fn a_dismissed_proposal_stays_away() {
    let (pawl, _) = with_pickup("");
    let run = || pawl.run(&["run", "--command", r#"echo '{"content": "No."}'"#, "-k", "1"]).ok();
    let _ = [run(), run(), run()];
    pawl.run(&["suite", "dismiss", &only_proposal(&pawl, "never_passes")]).ok();
    run();
    assert!(proposals(&pawl).is_empty());
}

#[test]
fn a_pass_that_an_auditor_disputes_sends_its_task_back_to_review() {
    let (pawl, id) = with_pickup("");
    pawl.run(&["run", "--command", &demo_agent("faulty"), "--name", "bad"]).ok();
    pawl.run(&["run", "--command", &demo_agent("mended"), "--name", "good"]).ok();
    let samples = pawl.run(&["suite", "samples"]).json();
    assert!(samples.as_array().unwrap().len() == 1 && samples[0]["run_id"] == "good", "{samples}");
    assert_eq!(pawl.run(&["suite", "audit", "bad", &id, "1", "disagree"]).code, 2);
    pawl.run(&["suite", "audit", "good", &id, &samples[0]["trial"].to_string(), "disagree"]).ok();
    pawl.run(&["suite", "accept", &only_proposal(&pawl, "false_pass")]).ok();
    assert_eq!(pawl.run(&["tasks", "list", "--format", "json"]).json()[0]["status"], "awaiting_review");
}
