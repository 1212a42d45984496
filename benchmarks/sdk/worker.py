"""Times rows on one side and vendor: `python -m benchmarks.sdk.worker SIDE VENDOR [ROW]`.

It warms up and prints a line. Then it answers each row's name on its input with one sample, as JSON. Given a row
as an argument, it profiles that instead.
"""

from __future__ import annotations

import asyncio
import functools
import importlib
import json
import sys
from types import ModuleType

from .. import process
from ..script import expect
from ..worker import Work, profile, sample, warm_up
from .rows import ROWS, Lookup, Row


def sync_calls(side: ModuleType, vendor: str, row: Row) -> Work:
    lookup = Lookup()

    def build() -> object:
        return side.build_agent(side.build_model(vendor), lookup.function)

    kept = None if row.rebuilds else build()

    def work(times: int) -> None:
        lookup.runs = 0
        for _ in range(times):
            expect("answer", side.ask(build() if row.rebuilds else kept, row.prompt), row.answer)
        expect("tool runs", lookup.runs, times * row.cycles)

    return work


def streams_at_once(side: ModuleType, vendor: str, row: Row, loop: asyncio.AbstractEventLoop) -> Work:
    model = side.build_model(vendor)
    agents = [side.build_agent(model, Lookup().function) for _ in range(row.streams)]

    async def ask_all() -> list[str]:
        return await asyncio.gather(*(side.ask_async(agent, row.prompt) for agent in agents))

    def work(times: int) -> None:
        for _ in range(times):
            expect("answers", loop.run_until_complete(ask_all()), [row.answer] * row.streams)

    return work


def prepare(side: ModuleType, vendor: str, row: Row, loop: asyncio.AbstractEventLoop) -> Work:
    return streams_at_once(side, vendor, row, loop) if row.streams else sync_calls(side, vendor, row)


def counted_sample(work: Work, times: int) -> dict[str, float]:
    """Take a sample, with the number of connections that each run opened."""
    process.connections.clear()
    figures = sample(work, times)
    return {**figures, "connections": len(process.connections) / times}


def main(side_name: str, vendor: str, profiled_row: str | None = None) -> None:
    process.allow_only_loopback()
    side = importlib.import_module(f"benchmarks.sdk.sides.{side_name}")
    loop = asyncio.new_event_loop()

    @functools.cache
    def warmed(name: str) -> tuple[Work, int]:
        row = ROWS[name]
        if row.streams:
            prepare(side, vendor, row._replace(streams=1, gap_ms=0), loop)(1)
        # One run of the long rows fills a sample, and the short run below has warmed their code.
        work = prepare(side, vendor, row, loop)
        return work, 1 if row.streams or row.cycles > 1 else warm_up(work)

    prepare(side, vendor, ROWS["kept"], loop)(2)
    if profiled_row:
        work, times = warmed(profiled_row)
        profile(work, times * 3)
        return
    replies = sys.stdout
    sys.stdout = sys.stderr  # A framework's logs must not pass for a reply.
    print("{}", file=replies, flush=True)
    for line in sys.stdin:
        print(json.dumps(counted_sample(*warmed(line.strip()))), file=replies, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
