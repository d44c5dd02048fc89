"""What `adk eval` loads. The metric is found by its module's name, so this folder joins the path."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent))

from pawl_adk import Replay  # noqa: E402

root_agent = Replay(name="pawl")
