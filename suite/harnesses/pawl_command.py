"""Calls `pawl` on the tasks in this folder, so that they are replayed and graded as Pawl itself would."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

Json = dict[str, Any]

FOLDER = Path(__file__).resolve().parent


def task_ids() -> list[str]:
    return list(json.loads((FOLDER / "manifest.json").read_bytes())["tasks"])


def start(ids: list[str]) -> list[Json]:
    """Each task's opening `messages`, its `tools` and its `max_seconds`."""
    return _pawl("replay", [{"task_id": task_id} for task_id in ids])


def answer(task_id: str, messages: list[Json]) -> Json:
    """The `answers` of the tools or the customer to the agent's last message, and whether the trial is `over`."""
    return _pawl("replay", [{"task_id": task_id, "messages": messages}])[0]


def grade(trial: Json) -> Json:
    """The verdict line of a trial, with all else that the trial says of itself."""
    return trial | _pawl("grade", [trial])[0]


def reasons(graded: Json) -> str:
    objections = [grade["reason"] for grade in graded["graders"] if grade["verdict"] != "pass"]
    return graded.get("error") or " ".join(objections) or "Every grader passed."


def arguments(call: Json) -> Json:
    """A recorded call's arguments. A model may have written invalid JSON, which harnesses cannot hold."""
    try:
        parsed = json.loads(call["function"]["arguments"])
    except ValueError:
        return {}
    return parsed if isinstance(parsed, dict) else {}


def tool_call(call_id: str, name: str, values: Json) -> Json:
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": json.dumps(values)}}


def _pawl(command: str, lines: list[Json]) -> list[Json]:
    done = subprocess.run(
        [os.environ.get("PAWL_BINARY", "pawl"), command, "--tasks", str(FOLDER), "-"],
        input="".join(json.dumps(line) + "\n" for line in lines).encode(),
        capture_output=True,
        check=False,
    )
    if done.returncode != 0:
        raise RuntimeError(f"pawl {command} failed: {done.stderr.decode(errors='replace')}")
    return [json.loads(line) for line in done.stdout.splitlines()]
