"""Checks of this project alone, at sizes that show growth: `python -m benchmarks.scale CHECK`. Prints JSON."""

from __future__ import annotations

import asyncio
import gc
import json
import resource
import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from statistics import median

from strands import tool
from strands.agent.conversation_manager import NullConversationManager

from . import process
from .script import PROMPT, WORD, Script, Team, Tools, expect
from .sides import strands as side

SIZES = (200, 2000)
ROUNDS = 5
WINDOW = 50  # Cycles either side of the one named.
DELTAS = 50
CROWD = 1000
SOAK = 20_000


class TimedScript(Script):
    """Notes when each turn begins, and how long its deltas take to be consumed."""

    def __init__(self, *, with_deltas: bool) -> None:
        super().__init__(SIZES[-1] + WINDOW + 1)
        self.with_deltas = with_deltas
        self.starts: list[float] = []
        self.delta_costs: list[float] = []

    def next_turn(self) -> tuple[Iterable[str], list[str]]:
        self.starts.append(time.process_time())
        words, calls = super().next_turn()
        return self._timed_words() if self.with_deltas and calls else words, calls

    def _timed_words(self) -> Iterator[str]:
        start = time.process_time()
        yield from [WORD] * DELTAS
        self.delta_costs.append((time.process_time() - start) / DELTAS)


def long_run(*, with_deltas: bool) -> list[float]:
    """Return the CPU seconds of each cycle, or of a delta in each cycle."""
    script, tools = TimedScript(with_deltas=with_deltas), Tools()
    words = asyncio.run(side.stream(side.build(script, [tools.add])))
    expect("tool runs", tools.runs, script.cycles)
    expect("deltas", len(words), script.cycles * DELTAS * with_deltas + 1)
    return script.delta_costs or [end - start for start, end in zip(script.starts, script.starts[1:], strict=False)]


def growth() -> dict[str, object]:
    figures = {}
    for name in ("cycle_us", "delta_us"):
        runs = [long_run(with_deltas=name == "delta_us") for _ in range(ROUNDS)]
        means = [[sum(run[at - WINDOW : at + WINDOW]) / (2 * WINDOW) for run in runs] for at in SIZES]
        figures[name] = [round(median(each) * 1e6, 2) for each in means]
    return figures


def readings() -> dict[str, float]:
    memory = round(process.resident_mb(), 1)
    return {"memory_mb": memory, "threads": threading.active_count(), "handles": process.open_handles()}


async def crowd_member(folder: str, arrived: list[Team], all_inside: asyncio.Event) -> None:
    team = Team()
    counted = team.tools.add

    async def add(a: int, b: int) -> int:
        """Add two numbers once every agent is in the middle of its resume."""
        arrived.append(team)
        if len(arrived) == CROWD:
            all_inside.set()
        await all_inside.wait()
        return await counted(a, b)

    team.tools.add = add
    async with side.nest(team, folder) as (pause, resume):
        expect("answer", await resume(await pause()), team.leaf.answer)
    team.check(1)


async def run_crowd(folder: str) -> dict[str, float]:
    arrived, all_inside, peak = [], asyncio.Event(), readings()
    everyone = asyncio.gather(*(crowd_member(folder, arrived, all_inside) for _ in range(CROWD)))
    inside = asyncio.ensure_future(all_inside.wait())
    while not everyone.done():
        await asyncio.wait([everyone if inside.done() else inside], timeout=0.05)
        peak = {name: max(value, peak[name]) for name, value in readings().items()}
    await everyone
    return peak


def crowd() -> dict[str, object]:
    # Each resume in flight holds a lock file open, and a common default allows 1,024 handles.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(max(soft, 8 * CROWD), hard), hard))
    with tempfile.TemporaryDirectory() as folder:
        cpu, wall = time.process_time(), time.perf_counter()
        peak = asyncio.run(asyncio.wait_for(run_crowd(folder), timeout=600))
        cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
    return {"agents": CROWD, "cpu_s": round(cpu, 1), "wall_s": round(wall, 1), "peak": peak, "after": readings()}


def soak(*, fresh: bool) -> dict[str, object]:
    """Take turns between the sync and the async entry point. Each invocation calls a sync tool."""
    script, tools = Script(1, tool="add_sync"), Tools()
    loop, kept, series = asyncio.new_event_loop(), side.build(script, [tools.add_sync]), []
    for number in range(1, SOAK + 1):
        agent = side.build(script, [tools.add_sync]) if fresh else kept
        result = agent(PROMPT) if number % 2 else loop.run_until_complete(agent.invoke_async(PROMPT))
        expect("answer", side.text_of(result), script.answer)
        if number % (SOAK // 10) == 0:
            gc.collect()
            series.append({"invocations": number, **readings()})
    expect("tool runs", tools.runs, SOAK)
    return {"series": series}


def stored_resume(layout: str, size: int) -> tuple[int, float, float]:
    """Pause on top of a history. Return the bytes stored, and the CPU and wall seconds to load and resume it."""
    history = [{"role": ("user", "assistant")[n % 2], "content": [{"text": WORD * 40}]} for n in range(size)]
    team = Team()
    add = tool(team.tools.add)

    def open_agent(**options: object) -> object:
        session = side.open_session(layout, "session", folder)
        untrimmed = NullConversationManager()
        return side.build_team(team, add, session_manager=session, conversation_manager=untrimmed, **options)

    with tempfile.TemporaryDirectory() as folder:
        answers = side.approvals(open_agent(messages=history)(PROMPT))
        stored = sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file())
        cpu, wall = time.process_time(), time.perf_counter()
        agent = open_agent()
        agent(answers)
        cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
    team.check(1)
    expect("messages", len(agent.messages), size + 4)
    return stored, cpu, wall


def sessions() -> dict[str, object]:
    figures = {}
    for layout in ("snapshot", "records"):
        stored_resume(layout, 2)  # Warms up.
        runs = [[stored_resume(layout, size) for size in SIZES] for _ in range(3)]
        for column, (name, scale) in enumerate([("stored_kb", 1e-3), ("cpu_ms", 1e3), ("wall_ms", 1e3)]):
            medians = [median(run[place][column] for run in runs) for place in range(len(SIZES))]
            figures.setdefault(layout, {})[name] = [round(value * scale, 1) for value in medians]
    return figures


CHECKS = {
    "growth": growth,
    "crowd": crowd,
    "soak-kept": partial(soak, fresh=False),
    "soak-fresh": partial(soak, fresh=True),
    "sessions": sessions,
}

if __name__ == "__main__":
    process.forbid_network()
    print(json.dumps(CHECKS[sys.argv[1]]()))
