"""Times one row on one side: `python -m benchmarks.worker SIDE ROW [--profile]`.

It warms up and prints a line. Then it answers each line of input with one sample, as JSON.
"""

from __future__ import annotations

import asyncio
import gc
import importlib
import json
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from types import ModuleType

from . import process
from .rows import ROWS, Row
from .script import Script, Team, Tools, expect

SAMPLE_SECONDS = 0.15

Work = Callable[[int], None]  # Does a row's work that many times, and checks it.


@contextmanager
def conversation(side: ModuleType, row: Row, loop: asyncio.AbstractEventLoop) -> Iterator[Work]:
    script, tools = Script(row.cycles, width=row.width, deltas=row.deltas, tool=row.tool), Tools()
    agent = side.build(script, [getattr(tools, row.tool)] if row.cycles else [])
    enter = getattr(side, row.entry)
    wanted = script.words if row.entry == "stream" else script.answer
    runs = 0

    async def repeat(times: int) -> list[object]:
        return [await enter(agent) for _ in range(times)]

    def work(times: int) -> None:
        nonlocal runs
        runs += times
        is_sync = row.entry == "ask_sync"
        answers = [enter(agent) for _ in range(times)] if is_sync else loop.run_until_complete(repeat(times))
        expect("answers", answers, [wanted] * times)
        expect("model calls", script.turns, runs * (row.cycles + 1))
        expect("tool runs", tools.runs, runs * row.cycles * row.width)

    yield work


@contextmanager
def nested_pause(side: ModuleType, row: Row, loop: asyncio.AbstractEventLoop) -> Iterator[Work]:
    team = Team()
    runs = 0

    async def repeat(times: int) -> None:
        nonlocal runs
        for _ in range(times):
            paused = await pause()
            for _ in range(2):  # Until the loop has turned twice, a paused sub-agent of 1.70.0 is still busy.
                await asyncio.sleep(0)
            expect("tool runs before the approval", team.tools.runs, runs)
            expect("answer", await resume(paused), team.leaf.answer)
            runs += 1
        team.check(runs)

    with tempfile.TemporaryDirectory() as folder:
        options = {"layout": row.layout} if row.layout == "records" else {}
        nest = side.nest(team, folder if row.layout else None, **options)
        pause, resume = loop.run_until_complete(nest.__aenter__())
        try:
            yield lambda times: loop.run_until_complete(repeat(times))
        finally:
            loop.run_until_complete(nest.__aexit__(None, None, None))


def prepare(side: ModuleType, row: Row, loop: asyncio.AbstractEventLoop) -> AbstractContextManager[Work]:
    return (nested_pause if row.entry == "nest" else conversation)(side, row, loop)


def sample(work: Work, times: int, units: int = 1) -> dict[str, float]:
    gc.collect()
    cpu, wall = time.process_time(), time.perf_counter()
    work(times)
    cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
    expect("network attempts", process.network_attempts, [])
    return {"cpu_ms": cpu * 1000 / times / units, "wall_ms": wall * 1000 / times / units}


def warm_up(work: Work) -> int:
    """Return how many runs fill a sample."""
    if sample(work, 1)["cpu_ms"] > 1000:  # The first run also imports, so it only tells the slowest work apart.
        return 1
    times = 1
    while (spent := sample(work, times)["cpu_ms"] * times / 1000) < SAMPLE_SECONDS / 4:
        times *= 4
    return max(1, round(times * SAMPLE_SECONDS / spent))


def profile(work: Work, times: int) -> None:
    import cProfile
    import pstats

    with cProfile.Profile() as profiler:
        work(times)
    print(f"{times} runs")
    stats = pstats.Stats(profiler).strip_dirs()
    stats.sort_stats("tottime").print_stats(30)
    stats.sort_stats("cumulative").print_stats(50)


def main(side_name: str, row_name: str, *flags: str) -> None:
    process.forbid_network()
    replies = sys.stdout
    if "--profile" not in flags:
        sys.stdout = sys.stderr  # A framework's logs must not pass for a reply.
    side, row = importlib.import_module(f"benchmarks.sides.{side_name}"), ROWS[row_name]
    loop = asyncio.new_event_loop()
    with prepare(side, row, loop) as work:
        times = warm_up(work)
        if "--profile" in flags:
            profile(work, times * 5)
            return
        print("{}", file=replies, flush=True)
        for _ in sys.stdin:
            print(json.dumps(sample(work, times, row.units)), file=replies, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
