"""Times Pawl, as whole processes, through each of its interfaces. Results are Markdown tables."""

import argparse
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

import pages
import peers
import stages
from processes import ROOT, Bench

import ingest

PARTS: dict[str, Callable[[Bench], None]] = {
    "interfaces": ingest.interfaces,
    "formats": ingest.each_format,
    "stages": stages.every_stage,
    "pages": pages.every_page,
    "presidio": peers.presidio,
    "embedding": peers.embedding,
    "bertopic": peers.bertopic,
    "scale": stages.scale,
}


def main() -> None:
    release = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"), "release")
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; by default all")
    parser.add_argument("--pawl", type=Path, default=release / "pawl", help="the binary to time")
    parser.add_argument("--seed", type=int, default=1, help="another seed gives other conversations")
    parser.add_argument("--cases", type=int, default=100_000, help="the large size; `scale` adds ten times as many")
    parser.add_argument("--transcripts", type=Path, help="your own events, to time beside Presidio")
    parser.add_argument("--requests", type=Path, help="your own events, to time beside the models and BERTopic")
    parser.add_argument("--peers-python", type=Path, help="a Python that has bench/rivals/requirements.txt already")
    parser.add_argument("--spacy-model", default="en_core_web_lg", help="Presidio's model, by name or folder")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the inputs and databases")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    with tempfile.TemporaryDirectory(prefix="pawl-bench-") as scratch:
        bench = Bench(options, options.keep or Path(scratch))
        for part in options.parts or PARTS:
            PARTS[part](bench)


if __name__ == "__main__":
    main()
