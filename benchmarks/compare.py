"""Takes the samples of one row, with the sides in turn."""

from __future__ import annotations

import json
import resource
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from subprocess import Popen

from .environments import Side, SideFailed
from .rows import ROWS

Sample = dict[str, float]


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def new_process(side: Side) -> Sample:
    cpu, wall = children_cpu(), time.perf_counter()
    output = side.run("first_answer", side.module)
    cpu, wall = children_cpu() - cpu, time.perf_counter() - wall
    return {"cpu_ms": cpu * 1000, "wall_ms": wall * 1000, "memory_mb": float(output.split()[-1])}


def reply(side: Side, worker: Popen[str]) -> Sample:
    line = worker.stdout.readline()
    if not line:
        raise SideFailed(side)
    return json.loads(line)


def next_sample(side: Side, worker: Popen[str]) -> Sample:
    print(file=worker.stdin, flush=True)
    return reply(side, worker)


def warm_samplers(row: str, sides: list[Side], stack: ExitStack) -> list[tuple[str, Callable[[], Sample]]]:
    """Return each side's name with a function that takes one sample. All are idle by then."""
    if ROWS[row].entry == "process":
        for side in sides:
            new_process(side)
        return [(side.name, partial(new_process, side)) for side in sides]
    workers = {side: stack.enter_context(side.start("worker", side.module, row)) for side in sides}
    for side, worker in workers.items():
        reply(side, worker)
    return [(side.name, partial(next_sample, side, worker)) for side, worker in workers.items()]


def measure(row: str, sides: list[Side], rounds: int) -> dict[str, dict[str, list[float]]]:
    """Return the samples by side and then by quantity."""
    if ROWS[row].layout == "records":
        sides = [side for side in sides if side.module == "strands"]
    samples: dict[str, dict[str, list[float]]] = {side.name: {} for side in sides}
    with ExitStack() as stack:
        turns = warm_samplers(row, sides, stack)
        for _ in range(rounds):
            for name, take in turns:
                for quantity, value in take().items():
                    samples[name].setdefault(quantity, []).append(float(f"{value:.4g}"))
            turns = turns[1:] + turns[:1]  # No side always goes first.
    return samples
