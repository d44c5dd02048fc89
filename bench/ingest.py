"""Ingest, from the first byte to the last commit: each interface on each database, and each format."""

import itertools
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from confluent_kafka import Producer
from conversations import events
from formats import FORMATS
from processes import COST_HEADINGS, Bench, Cost, Pawl, Server, expect, row, table

TURNS = 4
LINES_PER_POST = 200
POSTS_AT_ONCE = 3
# librdkafka's mock cluster gives a topic four partitions, and keeps only 5 MiB of each.
RECORDS_PER_TOPIC = 2_500
PATIENCE_SECONDS = 600


def transcripts(bench: Bench, count: int) -> Path:
    return bench.file(f"transcripts-{count}.jsonl", events(count, bench.options.seed, TURNS))


def interfaces(bench: Bench) -> None:
    table("Ingest of whole transcripts", "Interface", "Database", "Cases", *COST_HEADINGS, "Cases a second")
    ways = {"file": through_file, "Kafka": through_kafka, "HTTP": through_http}
    for count in [bench.options.cases // 100, bench.options.cases // 4]:
        for engine, (name, way) in itertools.product(["SQLite", "PostgreSQL"], ways.items()):
            with bench.on(engine) as pawl:
                cost = way(pawl, transcripts(bench, count), count)
            row(name, engine, f"{count:,}", *cost.cells(), f"{count / cost.seconds:,.0f}")


def each_format(bench: Bench) -> None:
    table("Ingest of each format", "Format", "Cases", "MB", *COST_HEADINGS, "Cases a second")
    for count in [bench.options.cases // 1000, bench.options.cases // 20]:
        for name, (opening, write) in FORMATS.items():
            lines = itertools.chain(opening, map(write, events(count, bench.options.seed, TURNS)))
            file = bench.file(f"{name}-{count}", lines)
            cost = bench.on_sqlite().ingest(file, count, "--kind=failure")
            row(name, f"{count:,}", f"{file.stat().st_size / 1e6:,.1f}", *cost.cells(), f"{count / cost.seconds:,.0f}")


def stored(server: Server) -> int:
    lines = server.fetch(server.connect(), "/metrics").decode().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith('pawl_events_total{outcome="stored"}'))


def wait_until_stored(server: Server, count: int) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while stored(server) < count:
        if time.monotonic() > deadline:
            sys.exit(f"only {stored(server)} of {count} events were stored")
        time.sleep(0.05)


def through_file(pawl: Pawl, file: Path, count: int) -> Cost:
    return pawl.ingest(file, count)


def through_kafka(pawl: Pawl, file: Path, count: int) -> Cost:
    """A worker that has joined its group meets a backlog. It is paused while that is produced."""
    producer = Producer({"test.mock.num.brokers": 1, "compression.type": "lz4", "log_level": 3})
    topics = [f"events-{number}" for number in range(count // RECORDS_PER_TOPIC + 1)]
    for topic, event in zip(topics, events(len(topics), seed=0), strict=True):
        producer.produce(topic, f'{{"id": "{event["id"]}", "occurred_at": 1795511640, "kind": "success"}}'.encode())
    producer.flush()
    [broker] = producer.list_topics().brokers.values()
    kafka = {"PAWL_KAFKA_BROKERS": f"{broker.host}:{broker.port}", "PAWL_KAFKA_TOPICS": ",".join(topics)}
    with Pawl(pawl.command, pawl.environment | kafka).serve("--roles=ingest") as server:
        wait_until_stored(server, len(topics))
        server.process.send_signal(signal.SIGSTOP)
        for number, line in enumerate(file.read_bytes().splitlines()):
            producer.produce(topics[number % len(topics)], line, key=str(number))
        expect("records not produced", producer.flush(), 0)
        with server.measuring() as cost:
            server.process.send_signal(signal.SIGCONT)
            wait_until_stored(server, len(topics) + count)
    return cost


def through_http(pawl: Pawl, file: Path, count: int) -> Cost:
    lines = file.read_bytes().splitlines(keepends=True)
    bodies = [b"".join(lines[start : start + LINES_PER_POST]) for start in range(0, count, LINES_PER_POST)]
    with pawl.serve("--roles=ingest", role="ingest") as server:
        with server.measuring() as cost, ThreadPoolExecutor(POSTS_AT_ONCE) as senders:
            list(senders.map(lambda body: server.fetch(server.connect(), "/v1/events", body), bodies))
        expect("events stored", stored(server), count)
    return cost
