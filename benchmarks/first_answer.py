"""The program of the new-process row: `python -m benchmarks.first_answer SIDE`. Prints its memory in MB."""

import asyncio
import importlib
import sys

from . import process
from .script import Script, Tools, expect

if __name__ == "__main__":
    process.forbid_network()
    side = importlib.import_module(f"benchmarks.sides.{sys.argv[1]}")
    script, tools = Script(1), Tools()
    expect("answer", asyncio.run(side.ask(side.build(script, [tools.add]))), script.answer)
    expect("tool runs", tools.runs, 1)
    expect("network attempts", process.network_attempts, [])
    print(process.resident_mb())
