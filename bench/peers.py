"""Pawl beside the tools that a team would use in its place, on the same input and the same cores."""

import array
import json
import math
import statistics
from pathlib import Path

from conversations import LAST_WEEK, Json, events
from processes import COST_HEADINGS, ROOT, Bench, Cost, measure, row, table

from ingest import transcripts

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ENGLISH_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
# Presidio reads an even sample of this size, since the whole would take an hour.
PRESIDIO_BYTES = 200_000
TEXTS_EMBEDDED = 2_000


def peer(bench: Bench, script: str, *arguments: str | Path) -> Cost:
    folder = ROOT / "bench/rivals"
    python = bench.options.peers_python
    python = python or measure(ROOT / "scripts/python-env", "rivals", folder / "requirements.txt").output.strip()
    return measure(python, folder / script, *arguments)


def read(file: Path) -> list[Json]:
    return [json.loads(line) for line in file.read_bytes().splitlines()]


def said(event: Json) -> list[str]:
    """The text of every message but the system prompt, with the arguments of tool calls."""
    messages = [message for message in event["messages"] if message["role"] != "system"]
    arguments = [call["function"]["arguments"] for message in messages for call in message.get("tool_calls") or []]
    return [message["content"] for message in messages if message.get("content")] + arguments


def presidio(bench: Bench) -> None:
    file = bench.options.transcripts or transcripts(bench, bench.options.cases // 10)
    cases = read(file)
    texts = [text for event in cases for text in said(event)]
    size = sum(len(text.encode()) for text in texts)
    sample = texts[:: max(1, size // PRESIDIO_BYTES)]
    sample_size = sum(len(text.encode()) for text in sample)
    ours = bench.on_sqlite().ingest(file, len(cases))
    input_file = bench.file(f"presidio-{file.name}", [sample])
    theirs = peer(bench, "run_presidio.py", bench.options.spacy_model, input_file)
    rates = [size / ours.cpu_seconds, sample_size / theirs.json()["cpu_seconds"]]
    table("Redaction, without system prompts", "", "KB", *COST_HEADINGS, "KB a CPU-second", "Pawl's lead")
    row("`pawl ingest`, the whole process", f"{size / 1e3:,.0f}", *ours.cells(), f"{rates[0] / 1e3:,.0f}", "")
    lead = f"{rates[0] / rates[1]:,.0f}"
    row(
        "Presidio; the rate leaves out loading",
        f"{sample_size / 1e3:,.0f}",
        *theirs.cells(),
        f"{rates[1] / 1e3:,.1f}",
        lead,
    )


def requests(bench: Bench) -> tuple[Path, list[str]]:
    file = bench.options.requests or bench.file("requests.jsonl", events(5_000, bench.options.seed))
    first = [next(m["content"] for m in event["messages"] if m["role"] == "user") for event in read(file)]
    return file, [" ".join(text.split()) for text in first]


def mean_cosine(one: Path, other: Path) -> float:
    vectors = [array.array("f", path.read_bytes()) for path in (one, other)]
    # Every row has unit length.
    return math.fsum(a * b for a, b in zip(*vectors, strict=True)) / round(math.fsum(a * a for a in vectors[0]))


def embedding(bench: Bench) -> None:
    file, texts = requests(bench)
    distinct = bench.file(f"texts-{file.name}", list(dict.fromkeys(texts))[:TEXTS_EMBEDDED])
    table(
        "Embedding distinct requests, without loading",
        "Model",
        "Runtime",
        "Texts a second",
        "Pawl's lead",
        "Mean cosine",
    )
    for model, runtimes in [(DEFAULT_MODEL, ["torch"]), (ENGLISH_MODEL, ["torch", "onnx"])]:
        output = {runtime: bench.folder / f"{runtime}.f32" for runtime in ["pawl", *runtimes]}
        example = bench.options.pawl.parent / "examples/embed"
        rates = {"pawl": statistics.median(measure(example, model, distinct, output["pawl"]).json() for _ in range(3))}
        for runtime in runtimes:
            rates[runtime] = peer(bench, "run_embedding.py", runtime, model, distinct, output[runtime]).json()
        for runtime, rate in rates.items():
            name = {"pawl": "Pawl", "torch": "sentence-transformers", "onnx": "ONNX Runtime, int8"}[runtime]
            cosine = mean_cosine(output[runtime], output["torch"])
            row(model.split("/")[1], name, f"{rate:,.0f}", f"{rates['pawl'] / rate:.2f}", f"{cosine:.4f}")


def bertopic(bench: Bench) -> None:
    file, texts = requests(bench)
    pawl = bench.on_sqlite()
    ours = pawl.ingest(file, len(texts)) + pawl.run("report", f"--week={LAST_WEEK}", "--format=json")
    theirs = peer(bench, "run_bertopic.py", DEFAULT_MODEL, bench.file(f"topics-{file.name}", [texts]))
    table(f"From {len(texts):,} events to findings", "", *COST_HEADINGS)
    row("`pawl ingest` and `pawl report`", *ours.cells())
    row("BERTopic, which only embeds and clusters", *theirs.cells())
    row(
        "Pawl's lead",
        *(f"{getattr(theirs, of) / getattr(ours, of):.1f}" for of in ["seconds", "cpu_seconds", "megabytes"]),
    )
