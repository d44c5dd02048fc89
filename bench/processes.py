"""Starts the programs under test, and measures them."""

import argparse
import contextlib
import http.client
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: str = ""

    def __add__(self, later: "Cost") -> "Cost":
        peak = max(self.megabytes, later.megabytes)
        return Cost(self.seconds + later.seconds, self.cpu_seconds + later.cpu_seconds, peak, later.output)

    def json(self) -> Any:  # noqa: ANN401
        return json.loads(self.output)

    def cells(self) -> list[str]:
        return [f"{self.seconds:,.2f}", f"{self.cpu_seconds:,.2f}", f"{self.megabytes:,.0f}"]


COST_HEADINGS = ["Seconds", "CPU-seconds", "Peak MB"]


def measure(*command: str | Path, environment: dict[str, str] | None = None) -> Cost:
    """Under GNU time, since a child of Python inherits Python's own peak of memory."""
    with tempfile.NamedTemporaryFile("r") as usage:
        timed = ["time", "--format=%U %S %M", f"--output={usage.name}", *map(str, command)]
        started = time.perf_counter()
        ran = subprocess.run(timed, capture_output=True, text=True, env=os.environ | (environment or {}))
        seconds = time.perf_counter() - started
        if ran.returncode != 0:
            sys.exit(f"{' '.join(timed[3:])} failed:\n{ran.stderr[-2000:]}")
        user, system, kilobytes = map(float, usage.read().split())
    return Cost(seconds, user + system, kilobytes / 1024, ran.stdout)


def expect(what: str, found: object, wanted: object) -> None:
    """A time counts only if the work was done."""
    if found != wanted:
        sys.exit(f"{what}: {found}, where {wanted} was expected")


def table(title: str, *headings: str) -> None:
    print(f"\n### {title}\n")
    row(*headings)
    print("|---" * len(headings) + "|")


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


@dataclass
class Server:
    process: subprocess.Popen[str]
    address: str
    token: str

    def connect(self) -> http.client.HTTPConnection:
        return http.client.HTTPConnection(self.address)

    def fetch(self, connection: http.client.HTTPConnection, path: str, body: bytes | None = None) -> bytes:
        connection.request("POST" if body else "GET", path, body, {"Authorization": f"Bearer {self.token}"})
        answer = connection.getresponse()
        expect(f"the status of {path}", answer.status, 200)
        return answer.read()

    @contextlib.contextmanager
    def measuring(self) -> Iterator[Cost]:
        """The cost is filled in when the block ends."""
        cost, started, before = Cost(0, 0, 0), time.perf_counter(), self.cpu_seconds()
        yield cost
        cost.seconds, cost.cpu_seconds = time.perf_counter() - started, self.cpu_seconds() - before
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        cost.megabytes = int(status.split("VmHWM:")[1].split()[0]) / 1024

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rsplit(")")[-1].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


@dataclass
class Pawl:
    """The binary, with one data folder and database."""

    command: list[str]
    environment: dict[str, str]

    def run(self, *arguments: str | Path) -> Cost:
        return measure(*self.command, *arguments, environment=self.environment)

    def ingest(self, file: Path, cases: int, *arguments: str) -> Cost:
        cost = self.run("ingest", "--format=json", *arguments, file)
        expect(f"cases stored from {file.name}", cost.json()["stored"], cases)
        return cost

    @contextlib.contextmanager
    def serve(self, *arguments: str, role: str = "admin") -> Iterator[Server]:
        if "bench" not in self.run("users", "list").output:
            self.run("users", "add", "bench", "--role=admin")
        owner = ["--owner=bench"] if role == "admin" else []
        token = self.run("tokens", "create", "bench", f"--role={role}", *owner).output.strip()
        command = [*self.command, "serve", "--listen=127.0.0.1:0", *arguments]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=os.environ | self.environment) as process:
            try:
                assert process.stderr
                listening = next(line for line in process.stderr if "listening on" in line)
                threading.Thread(target=process.stderr.read, daemon=True).start()
                yield Server(process, listening.split("http://")[1].strip(), token)
            finally:
                process.terminate()
                process.wait()


class Bench:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options, self.folder = options, folder
        folder.mkdir(parents=True, exist_ok=True)

    def file(self, name: str, lines: Iterable[object]) -> Path:
        """Made once. Whatever is not a string is written as JSON."""
        path = self.folder / f"{self.options.seed}-{name}"
        if not path.exists():
            with path.open("w", encoding="utf-8") as file:
                for line in lines:
                    file.write((line if isinstance(line, str) else json.dumps(line, ensure_ascii=False)) + "\n")
        return path

    def on_sqlite(self, name: str = "scratch", empty: bool = True) -> Pawl:
        if empty:
            shutil.rmtree(self.folder / name, ignore_errors=True)
        return Pawl([str(self.options.pawl), f"--data-dir={self.folder / name}"], {})

    @contextlib.contextmanager
    def on(self, engine: str) -> Iterator[Pawl]:
        """An empty database. PostgreSQL shares the machine, and syncs its commits to disk as SQLite does."""
        pawl = self.on_sqlite()
        if engine == "SQLite":
            yield pawl
            return
        script = ROOT / "scripts/postgres"
        server = measure(script, "create", environment={"PAWL_POSTGRES_FSYNC": "on"}).output.strip()
        try:
            yield Pawl(pawl.command, {"PAWL_DATABASE_URL": f"postgres://postgres@localhost/postgres?host={server}"})
        finally:
            measure(script, "remove", server)
