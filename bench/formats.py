#!/usr/bin/env python3
"""Times `pawl ingest` on the same generated conversations in each format, each into an empty SQLite database.

bench/formats.py target/release/pawl [CONVERSATIONS]
"""

import csv
import io
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

Message = dict[str, object]
START = 1_795_511_640


def conversation(number: int) -> list[Message]:
    """Two turns, each with a tool call."""
    messages: list[Message] = []
    for turn, tool in enumerate(["find_contract", "book_pickup"]):
        call = {"id": f"c{turn}", "function": {"name": tool, "arguments": json.dumps({"contract": f"R-{number}"})}}
        messages += [
            {"role": "user", "content": f"Step {turn} for contract R-{number}, please. I am at ann{number}@mail.org."},
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": f"c{turn}", "content": json.dumps({"last_name": "Lee", "step": turn})},
            {"role": "assistant", "content": f"Thank you, Ms Lee. Step {turn} is done. Is there anything else?"},
        ]
    return messages


def events(count: int) -> Iterator[str]:
    for number in range(count):
        yield json.dumps({"id": f"case-{number}", "occurred_at": START, "messages": conversation(number)})


def spans(number: int) -> Iterator[dict[str, object]]:
    """A span for each model call and tool call; each model call repeats the conversation so far."""
    messages = conversation(number)
    for step, message in enumerate(messages):
        attributes = {"gen_ai.conversation.id": f"case-{number}"}
        if message["role"] == "assistant":
            attributes["gen_ai.input.messages"] = json.dumps(messages[:step])
            attributes["gen_ai.output.messages"] = json.dumps([message])
        elif message["role"] == "tool":
            attributes["gen_ai.tool.name"] = ["find_contract", "book_pickup"][step // 4]
            attributes["gen_ai.tool.call.result"] = str(message["content"])
        else:
            continue
        yield {
            "traceId": f"{number + 1:031x}{step // 4}",
            "spanId": f"{step:016x}",
            "startTimeUnixNano": (START + step) * 10**9,
            "attributes": [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()],
        }


def otlp(count: int) -> Iterator[str]:
    for number in range(count):
        yield json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": list(spans(number))}]}]})


def table(count: int) -> Iterator[str]:
    """A row for each message of the user or the agent."""
    text = io.StringIO()
    rows = csv.writer(text, lineterminator="\n")
    rows.writerow(["Ticket ID", "Created at", "Role", "Body"])
    for number in range(count):
        said = [message for message in conversation(number) if message["role"] != "tool" and message["content"]]
        rows.writerows([number, START + step, each["role"], each["content"]] for step, each in enumerate(said))
    yield text.getvalue()


def main(pawl: str, conversations: str = "10000") -> None:
    count = int(conversations)
    writers: list[Callable[[int], Iterator[str]]] = [events, otlp, table]
    for write in writers:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "input")
            path.write_text("\n".join(write(count)))
            command = [pawl, "--data-dir", f"{folder}/data", "ingest", "--kind=failure", "--format=json", str(path)]
            started = time.monotonic()
            counts = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
            seconds = time.monotonic() - started
            if counts["stored"] != count:
                sys.exit(f"{write.__name__}: {counts}")
            megabytes = path.stat().st_size / 1e6
            print(f"{write.__name__}: {count / seconds:,.0f} conversations a second ({megabytes:.1f} MB)")


if __name__ == "__main__":
    main(*sys.argv[1:])
