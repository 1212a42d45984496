"""Takes the samples of one vendor's rows, with the sides in turn."""

from __future__ import annotations

import sys
from contextlib import ExitStack
from functools import partial

from ..compare import Samples, new_process, next_sample, reply, take_turns
from ..environments import Side
from . import server

# A side whose sample lasts longer than this gets no further round, which keeps a whole run to some minutes.
SLOW_SAMPLE_MS = 6000


def can_run(side: Side, vendor: str, row: str | None = None) -> bool:
    if side.name == "openai-agents":
        return vendor == "openai"
    # Agno's async Bedrock model needs aioboto3, which would hold that side to an older botocore than the others.
    return (side.name, vendor, row) != ("agno", "bedrock", "streams")


def measure(vendor: str, rows: list[str], sides: list[Side], rounds: int) -> dict[str, Samples]:
    """Return the samples of each row, under the name `VENDOR-ROW`."""
    measured = {}
    with server.running() as url, ExitStack() as stack:
        settings = server.settings_for(url)
        workers = {
            side: stack.enter_context(side.start("sdk.worker", side.module, vendor, settings=settings))
            for side in sides
            if can_run(side, vendor)
        }
        for side, worker in workers.items():
            reply(side, worker)  # Its warm-up has also compiled the bytecode that a new process needs.
        for row in rows:
            print(f"Measuring {vendor}-{row}", file=sys.stderr)
            if row == "start":
                program = "sdk.first_answer"
                samplers = {s.name: partial(new_process, s, program, vendor, settings=settings) for s in workers}
            else:
                able = [side for side in workers if can_run(side, vendor, row)]
                samplers = {side.name: partial(next_sample, side, workers[side], row) for side in able}
            measured[f"{vendor}-{row}"] = take_turns(samplers, rounds, SLOW_SAMPLE_MS)
    return measured


def profile(side: Side, vendor: str, row: str) -> str:
    with server.running() as url:
        return side.run("sdk.worker", side.module, vendor, row, settings=server.settings_for(url))
