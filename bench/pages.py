"""The review pages, as a reviewer asks for them."""

import json
import statistics
import time
from collections.abc import Callable

from processes import Bench, row, table
from stages import analysed

REPEATS = 10


def paths(fetch: Callable[[str], bytes]) -> dict[str, str]:
    types = json.loads(fetch("/api/v1/types"))["agents"][0]["types"]
    task = json.loads(fetch("/api/v1/queue"))["tasks"][0]["summary"]
    return {
        "home": "/",
        "queue": "/queue",
        "queue, 1,000 tasks in": "/queue?offset=1000",
        "cases": "/cases",
        "cases of the first week": "/cases?to=2026-10-27",
        "cases, a filter that nothing matches": "/cases?judgement=right",
        "cases of the largest type": f"/cases?request_type={types[0]['id']}",
        "cases of the smallest type": f"/cases?request_type={types[-1]['id']}",
        "cases of a failure mode": "/cases?mode=error_ignored",
        "search, a common word": "/cases?q=the",
        "search, two words": "/cases?q=deposit+freezer",
        "search, no match": "/cases?q=zebra",
        "request types": "/types",
        "suites": "/suites",
        "reports": "/reports",
        "audit log": "/audit",
        "one case": f"/cases/{task['case_id']}",
        "one task": f"/tasks/{task['id']}",
        "the largest type": f"/types/{types[0]['id']}",
        "whole transcripts, no match": "/cases?q=zebra&everywhere=true",
    }


def every_page(bench: Bench) -> None:
    count = bench.options.cases
    pawl = bench.on_sqlite(f"cases-{count}", empty=False)
    if pawl.run("status", "--format=json").json()["cases"] == 0:
        list(analysed(bench, pawl, count))
        pawl.run("tasks", "draft")
    table(f"Pages on {count:,} cases, SQLite, in milliseconds", "Page", "Median", "Worst")
    with pawl.serve("--roles=web") as server:
        connection = server.connect()
        for name, path in paths(lambda path: server.fetch(connection, path)).items():
            times = []
            for _ in range(REPEATS):
                started = time.perf_counter()
                server.fetch(connection, path)
                times.append(1000 * (time.perf_counter() - started))
            row(name, f"{statistics.median(times):.0f}", f"{max(times):.0f}")
