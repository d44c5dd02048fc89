#!/usr/bin/env python3
"""Times the review pages on generated cases.

    bench/pages.py target/release/pawl [--cases 100000] [--data-dir DIR]

Fills a data folder through the real ingest, analysis and drafting, then asks `pawl serve` for each page as a
reviewer. A folder given with --data-dir is filled once and kept. Set PAWL_DATABASE_URL to measure PostgreSQL.
"""

import argparse
import http.client
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any
from urllib.parse import quote

REPEATS = 20
FIRST_DAY = datetime(2026, 10, 26, tzinfo=timezone.utc)
LAST_WEEK = "2026-W48"
THINGS = ["fridge", "washer", "dryer", "oven", "freezer", "dishwasher", "heater", "television"]
REQUESTS = {
    "book_repair": ["My {} stopped working, please send an engineer", "The {} is broken", "我的电器坏了，请安排维修"],
    "book_pickup": ["Please collect the {}", "Come and take the {} away", "请上门取走我租的电器"],
    "book_delivery": ["When can you deliver my {}?", "Move the delivery of the {}", "我想改一下送货时间"],
    "refund_deposit": ["I want the deposit for the {} back", "Refund my {} deposit", "请退还我的押金"],
    "extend_contract": ["I would like to keep the {} longer", "Extend the rental of my {}", "我想续租"],
    "change_payment": ["Use another card for the {}", "My payment for the {} failed", "我要更换付款方式"],
}
PROMPT = "You help the customers of an appliance rental company. Confirm every change before you make it. " * 8


def events(count: int) -> Iterator[dict[str, Any]]:
    """Six in ten failed, and one failure in ten is confirmed and so becomes a task."""
    chance = random.Random(1)
    for number in range(count):
        tool = chance.choices(list(REQUESTS), weights=[8, 5, 3, 2, 1, 1])[0]
        request = chance.choice(REQUESTS[tool]).format(chance.choice(THINGS))
        contract = f"R-{number}"
        failed = chance.random() < 0.6
        call = {"id": "c1", "function": {"name": tool, "arguments": json.dumps({"contract": contract})}}
        event: dict[str, Any] = {
            "id": f"case-{chance.getrandbits(48):012x}",
            "occurred_at": (FIRST_DAY + timedelta(days=35) * number / count).isoformat(),
            "kind": chance.choice(["rework", "escalation"]) if failed else "success",
            "messages": [
                {"role": "system", "content": PROMPT},
                {"role": "user", "content": f"{request}. Contract {contract}."},
                {"role": "assistant", "tool_calls": [call]},
                {"role": "tool", "tool_call_id": "c1", "content": "Error: try again" if failed else "ok"},
                {"role": "assistant", "content": "All done."},
            ],
        }
        if failed and chance.random() < 0.1:
            # Different tools keep most tasks from being near-duplicates, so that the queue is long.
            right = {"name": f"{tool}_{chance.randrange(1000)}", "arguments": {"contract": contract}}
            event |= {"confirmed": True, "resolution": {"actions": [right]}}
        yield event


def run(pawl: list[str], *arguments: str, given: str = "") -> str:
    return subprocess.run([*pawl, *arguments], input=given, stdout=subprocess.PIPE, text=True, check=True).stdout


def fill(pawl: list[str], count: int) -> None:
    print(run(pawl, "ingest", "-", given="\n".join(map(json.dumps, events(count)))), file=sys.stderr)
    run(pawl, "report", "--week", LAST_WEEK, "--format", "json")
    print(run(pawl, "tasks", "draft"), file=sys.stderr)
    run(pawl, "users", "add", "bench", "--role", "admin")


def measure(address: str, token: str) -> None:
    connection = http.client.HTTPConnection(address)

    def fetch(path: str) -> bytes:
        connection.request("GET", path, headers={"Authorization": f"Bearer {token}"})
        answer = connection.getresponse()
        if answer.status != 200:
            sys.exit(f"{path} answered {answer.status}")
        return answer.read()

    types = json.loads(fetch("/api/v1/types"))["agents"][0]["types"]
    queue = json.loads(fetch("/api/v1/queue"))
    task = queue["tasks"][0]["summary"]
    pages = {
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
        "search, Chinese": f"/cases?q={quote('押金')}",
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
    stored = json.loads(fetch("/api/v1/overview"))["pipeline"]["cases"]
    print(f"{stored} cases, {queue['size']['ready']} tasks ready; milliseconds over {REPEATS} requests")
    print(f"{'':40}{'median':>8}{'worst':>8}")
    for name, path in pages.items():
        times = []
        for _ in range(REPEATS):
            started = time.perf_counter()
            fetch(path)
            times.append(1000 * (time.perf_counter() - started))
        print(f"{name:40}{statistics.median(times):8.0f}{max(times):8.0f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pawl")
    parser.add_argument("--cases", type=int, default=100_000)
    parser.add_argument("--data-dir", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        pawl = [options.pawl, "--data-dir", str(options.data_dir or scratch)]
        if "bench" not in run(pawl, "users", "list"):
            fill(pawl, options.cases)
        token = run(pawl, "tokens", "create", "bench", "--role", "admin", "--owner", "bench").strip()
        command = [*pawl, "serve", "--roles", "web", "--listen", "127.0.0.1:0"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                listening = next(line for line in server.stderr or [] if "listening on" in line)
                measure(listening.split("http://")[1].strip(), token)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
