"""The commands that follow ingest, and how they grow with the number of cases."""

import json
import shlex
import time
from collections.abc import Iterator

from conversations import LAST_WEEK, events
from processes import COST_HEADINGS, Bench, Cost, Pawl, expect, row, table

IDLE_SECONDS = 20
MOST_TASKS_RUN = 200


def analysed(bench: Bench, pawl: Pawl, count: int) -> Iterator[tuple[str, Cost]]:
    yield "`ingest`", pawl.ingest(bench.file(f"cases-{count}.jsonl", events(count, bench.options.seed)), count)
    yield "`types list`, which embeds and finds types", pawl.run("types", "list")
    report = pawl.run("report", f"--week={LAST_WEEK}", "--format=json")
    if count >= 10_000:
        expect("regressions", "regression" in [finding["verdict"] for finding in report.json()["findings"]], True)
    yield "`report` on embedded cases", report


def commands(bench: Bench, pawl: Pawl, count: int) -> Iterator[tuple[str, Cost]]:
    yield from analysed(bench, pawl, count)
    yield (
        "`report --format html` of a kept revision",
        pawl.run("report", f"--week={LAST_WEEK}", "--format=html", "--revision=1"),
    )
    drafting = pawl.run("tasks", "draft")
    listing = pawl.run("tasks", "list", "--format=json")
    yield f"`tasks draft` ({len(listing.json()):,} tasks)", drafting
    yield "`tasks list`", listing
    ready = [task for task in listing.json() if task["status"] == "awaiting_review"]
    approved = [task["id"] for task in ready[::2]]
    yield f"`tasks approve` ({len(approved):,})", pawl.run("tasks", "approve", *approved)
    for harness in ["jsonl", "inspect", "promptfoo", "adk"]:
        folder = bench.folder / f"export-{count}-{harness}"
        yield f"`export --format {harness}`", pawl.run("export", "--holdout", f"--format={harness}", folder)

    exported = pawl.run("cases", "export")
    yield "`cases export`", exported
    messages = {case["id"]: case["messages"] for case in map(json.loads, exported.output.splitlines())}
    trials = [{"task_id": t["id"], "trial": k, "messages": messages[t["case_id"]]} for t in ready for k in range(4)]
    grading = pawl.run("grade", bench.file(f"trials-{time.time_ns()}.jsonl", trials))
    expect("verdicts", len(grading.output.splitlines()), len(trials))
    yield f"`grade` ({len(trials):,} trials)", grading
    verdicts = bench.file(f"verdicts-{time.time_ns()}.jsonl", grading.output.splitlines())
    yield "`results summarize`", pawl.run("results", "summarize", verdicts)
    yield "`gate`", pawl.run("gate", verdicts, verdicts)
    agent = "cat >/dev/null; echo " + shlex.quote(json.dumps({"role": "assistant", "content": "No."}))
    chosen = [f"--task={task}" for task in approved[:MOST_TASKS_RUN]]
    yield f"`run` ({len(chosen)} tasks, 3 trials)", pawl.run("run", "--holdout", f"--command={agent}", *chosen)

    yield "`erase --subject`", pawl.run("erase", "--subject=customer-7")
    yield "`status`", pawl.run("status")


def every_stage(bench: Bench) -> None:
    for count in [bench.options.cases // 100, bench.options.cases]:
        table(f"Commands on {count:,} short cases, SQLite", "Command", *COST_HEADINGS)
        pawl = bench.on_sqlite(f"cases-{count}")
        for name, cost in commands(bench, pawl, count):
            row(name, *cost.cells())
        row("`--version`", *pawl.run("--version").cells())
        row(f"`serve`, idle for {IDLE_SECONDS} seconds", *idle(pawl).cells())


def idle(pawl: Pawl) -> Cost:
    with pawl.serve() as server:
        # It first checks the weeks that have no report yet.
        was = -1.0
        while server.cpu_seconds() - was > 0.1:
            was = server.cpu_seconds()
            time.sleep(3)
        with server.measuring() as cost:
            time.sleep(IDLE_SECONDS)
    return cost


def scale(bench: Bench) -> None:
    table("Ten times the cases, SQLite", "Command", "Cases", *COST_HEADINGS, "Microseconds a case")
    for count in [bench.options.cases, 10 * bench.options.cases]:
        for name, cost in analysed(bench, bench.on_sqlite(f"scale-{count}"), count):
            row(name, f"{count:,}", *cost.cells(), f"{1e6 * cost.seconds / count:,.0f}")
