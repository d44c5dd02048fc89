"""Writes an event in each of the formats that Pawl reads, as the lines of a file."""

import csv
import io
import json
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta

from conversations import Json


def steps(event: Json) -> Iterator[tuple[datetime, str, list[Json], Json]]:
    """For each model call and tool call: its time, the tool's name if it is one, what went in, and what came out."""
    messages = event["messages"]
    for step, message in enumerate(messages):
        at = datetime.fromisoformat(event["occurred_at"]) + timedelta(seconds=step)
        if message["role"] == "assistant":
            yield at, "", messages[:step], message
        elif message["role"] == "tool":
            function = messages[step - 1]["tool_calls"][0]["function"]
            yield at, function["name"], function["arguments"], message["content"]


def otlp(event: Json) -> Json:
    spans = []
    for number, (at, tool, given, result) in enumerate(steps(event), 1):
        if tool:
            attributes = {"tool.name": tool, "tool.call.arguments": given, "tool.call.result": result}
        else:
            attributes = {"input.messages": json.dumps(given), "output.messages": json.dumps([result])}
        attributes["conversation.id"] = event["id"]
        spans.append(
            {
                "traceId": event["id"][-16:] * 2,
                "spanId": f"{number:016x}",
                "startTimeUnixNano": int(at.timestamp()) * 10**9,
                "attributes": [{"key": f"gen_ai.{k}", "value": {"stringValue": v}} for k, v in attributes.items()],
            }
        )
    return {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}


def langfuse(event: Json) -> Json:
    observations = [
        {"id": f"o{number}", "type": "TOOL" if tool else "GENERATION", "name": tool or "chat"}
        | {"startTime": at.isoformat(), "input": given, "output": result}
        for number, (at, tool, given, result) in enumerate(steps(event))
    ]
    return {"trace": {"id": event["id"], "timestamp": event["occurred_at"]}, "observations": observations}


def cloud_event(event: Json) -> Json:
    return {"specversion": "1.0", "id": event["id"], "source": "/support", "type": "case", "data": event}


def table_rows(event: Json) -> str:
    """A row for each message of the user or the agent."""
    text = io.StringIO()
    said = [message for message in event["messages"] if message["role"] in ("user", "assistant") and message["content"]]
    rows = ([event["id"], event["occurred_at"], message["role"], message["content"]] for message in said)
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().rstrip()


# Each with the lines that open its file.
FORMATS: dict[str, tuple[list[str], Callable[[Json], object]]] = {
    "Events": ([], lambda event: event),
    "CloudEvents": ([], cloud_event),
    "OTLP JSON": ([], otlp),
    "Langfuse": ([], langfuse),
    "CSV": (["Ticket ID,Created at,Role,Body"], table_rows),
}
