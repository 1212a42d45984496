"""The program of the new-process row: `python -m benchmarks.sdk.first_answer SIDE VENDOR`. Prints its memory in MB."""

import importlib
import sys

from .. import process
from ..script import expect
from .rows import ROWS, Lookup

if __name__ == "__main__":
    process.allow_only_loopback()
    side = importlib.import_module(f"benchmarks.sdk.sides.{sys.argv[1]}")
    row = ROWS["start"]
    lookup = Lookup()
    agent = side.build_agent(side.build_model(sys.argv[2]), lookup.function)
    expect("answer", side.ask(agent, row.prompt), row.answer)
    expect("tool runs", lookup.runs, 1)
    expect("network attempts", process.network_attempts, [])
    print(process.resident_mb())
