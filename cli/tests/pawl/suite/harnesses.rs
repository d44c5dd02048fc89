//! Exports in the real Inspect AI, promptfoo and Google ADK, and `pawl run` with the official MCP client.
//!
//! Each harness runs in a network of its own, where the demo's agent is all that it can reach.

use std::fs;
use std::path::Path;
use std::process::Command;

use super::*;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
const HERE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/pawl/suite");
const ENDPOINT: &str = "http://127.0.0.1:8000/v1";
const TEMPLATE: &str = "{{ env.CANARY }} {% raw %} {canary} file://absent.js";

#[track_caller]
fn succeed(command: &mut Command) -> String {
    let ran = command.output().unwrap();
    let [stdout, stderr] = [ran.stdout, ran.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert!(ran.status.success(), "{command:?}\n{stdout}\n{stderr}");
    stdout.trim().into()
}

/// The folder of programs of a cached environment.
fn python(name: &str) -> PathBuf {
    let requirements = format!("{HERE}/environments/{name}.txt");
    let python = succeed(Command::new(format!("{ROOT}/scripts/python-env")).args([name, &requirements]));
    Path::new(&python).parent().unwrap().into()
}

fn node() -> PathBuf {
    let manifest = format!("{HERE}/environments/promptfoo.json");
    Path::new(&succeed(Command::new(format!("{ROOT}/scripts/node-env")).args(["promptfoo", &manifest])))
        .join("node_modules/.bin")
}

fn with_programs(command: &mut Command, programs: &Path) {
    command.env("PATH", format!("{}:{}", programs.display(), std::env::var("PATH").unwrap()));
}

/// `script` evaluates the agent named in `$AGENT` twice on each task, and leaves its results in `results.json`.
fn check(harness: &str, programs: &Path, script: &str) {
    let pawl = without_holdout(Pawl::new());
    let tasks = approve(&pawl, &[demo_events(), vec![failed_pickup("a", TEMPLATE)]].concat()).len();
    for (agent, verdict) in [("mended", "pass"), ("faulty", "fail")] {
        let folder = path(&pawl, &format!("{agent}_tasks"));
        pawl.run(&["export", folder.to_str().unwrap(), "--format", harness]).ok();
        let mut offline = Command::new(format!("{HERE}/offline"));
        with_programs(&mut offline, programs);
        let environment =
            [("AGENT", agent), ("CANARY", "leaked-secret"), ("PAWL_BINARY", BINARY), ("URL", ENDPOINT)];
        succeed(offline.arg(script).current_dir(&folder).envs(environment).env("HOME", path(&pawl, "home")));
        assert!(!folder.join("pawl-data").exists());

        let results = folder.join("results.json");
        let lines = pawl.run(&["results", "import", results.to_str().unwrap(), "--name", agent]).json_lines();
        assert_eq!(verdicts(&lines), vec![verdict; 2 * tasks], "{}", json!(lines));
        assert!(lines.iter().all(|line| line["graders"].as_array().unwrap().len() > 3));
        assert!(pawl.run(&["results", "show", agent, "--transcripts"]).ok().contains(TEMPLATE));
        assert!(!fs::read_to_string(results).unwrap().contains("leaked-secret"));
    }
    assert_eq!(pawl.run(&["gate", "mended", "faulty"]).code, 4);
    assert_eq!(pawl.run(&["gate", "faulty_tasks/results.json", "mended_tasks/results.json"]).code, 0);
}

#[test]
#[ignore = "installs and runs Inspect AI"]
fn inspect_gives_the_same_verdicts() {
    let script = "DEMO_BASE_URL=$URL DEMO_API_KEY=none inspect eval pawl_inspect.py --model openai-api/demo/$AGENT \
        --epochs 2 --log-format json --display none && mv logs/*.json results.json";
    check("inspect", &python("inspect"), script);
}

#[test]
#[ignore = "installs and runs promptfoo"]
fn promptfoo_gives_the_same_verdicts() {
    // It exits with 100 when a test fails.
    let script = "PROMPTFOO_DISABLE_TELEMETRY=1 PROMPTFOO_DISABLE_UPDATE=1 PAWL_RUN_ENDPOINT=$URL PAWL_RUN_MODEL=$AGENT \
        promptfoo eval --repeat 2 --no-cache --output results.json; test $? = $(test $AGENT = mended && echo 0 || echo 100)";
    check("promptfoo", &node(), script);
}

#[test]
#[ignore = "installs and runs Google ADK"]
fn adk_gives_the_same_verdicts() {
    let script = format!(
        "PYTHONDONTWRITEBYTECODE=1 LITELLM_LOCAL_MODEL_COST_MAP=True PYTHONPATH='{HERE}' PAWL_ADK_AGENT=adk_agent \
         adk eval \"$PWD\" pawl.evalset.json --num_runs 2; mv .adk/eval_history/*.json results.json"
    );
    check("adk", &python("adk"), &script);
}

#[test]
#[ignore = "installs and runs the official MCP client"]
fn the_official_mcp_client_uses_a_tasks_tools_under_both_revisions() {
    let (pawl, _) = with_pickup("");
    for mode in ["auto", "legacy"] {
        let command = format!("'{}/python' '{HERE}/mcp_agent.py' {mode}", python("inspect").display());
        let ran = pawl.run(&["run", "--command", &command, "-k", "1"]);
        assert!(ran.stderr.ends_with("1 passed.\n"), "{}{}", ran.stdout, ran.stderr);
    }
}

#[test]
#[ignore = "installs the linters and type checkers"]
fn the_exported_code_is_typed_and_linted() {
    let cache = tempfile::tempdir().unwrap();
    let modules = node().join("..");
    let checks = [
        (
            python("inspect"),
            format!(
                "mypy --config-file '{HERE}/environments/mypy.ini' pawl_inspect.py '{HERE}/mcp_agent.py'"
            ),
        ),
        (
            python("adk"),
            format!(
                "mypy --config-file '{HERE}/environments/mypy.ini' adk_entry.py pawl_adk.py '{HERE}/adk_agent.py'"
            ),
        ),
        (node(), "oxlint --deny-warnings pawl.mjs".into()),
        (
            node(),
            format!(
                "tsc --allowJs --checkJs --strict --noEmit --module nodenext --types node --typeRoots '{}/@types' pawl.mjs",
                modules.display()
            ),
        ),
    ];
    for (programs, line) in checks {
        let mut shell = Command::new("sh");
        with_programs(&mut shell, &programs);
        succeed(
            shell
                .args(["-c", &line])
                .current_dir(format!("{ROOT}/suite/harnesses"))
                .env("MYPY_CACHE_DIR", cache.path()),
        );
    }
}
