"""Takes the samples of one row, with the sides in turn."""

from __future__ import annotations

import json
import math
import resource
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from subprocess import Popen

from .environments import Side, SideFailed
from .rows import ROWS

Sample = dict[str, float]
Samples = dict[str, dict[str, list[float]]]  # By side and then by quantity.


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def new_process(side: Side, program: str, *arguments: str, settings: dict[str, str] | None = None) -> Sample:
    cpu_before = children_cpu()
    wall_before = time.perf_counter()
    output = side.run(program, side.module, *arguments, settings=settings)
    return {
        "cpu_ms": (children_cpu() - cpu_before) * 1000,
        "wall_ms": (time.perf_counter() - wall_before) * 1000,
        "memory_mb": float(output.split()[-1]),
    }


def reply(side: Side, worker: Popen[str]) -> Sample:
    line = worker.stdout.readline()
    if not line:
        raise SideFailed(side)
    return json.loads(line)


def next_sample(side: Side, worker: Popen[str], row: str = "") -> Sample:
    print(row, file=worker.stdin, flush=True)
    return reply(side, worker)


def warm_samplers(row: str, sides: list[Side], stack: ExitStack) -> dict[str, Callable[[], Sample]]:
    """Return each side's name with a function that takes one sample. All are idle by then."""
    if ROWS[row].entry == "process":
        for side in sides:
            new_process(side, "first_answer")
        return {side.name: partial(new_process, side, "first_answer") for side in sides}
    workers = {side: stack.enter_context(side.start("worker", side.module, row)) for side in sides}
    for side, worker in workers.items():
        reply(side, worker)
    return {side.name: partial(next_sample, side, worker) for side, worker in workers.items()}


def take_turns(samplers: dict[str, Callable[[], Sample]], rounds: int, slow_ms: float = math.inf) -> Samples:
    """Take a sample from each side in each round. A side stops after a sample that lasts longer than `slow_ms`."""
    samples: Samples = {name: {} for name in samplers}
    order = list(samplers)
    for _ in range(rounds):
        for name in order:
            for quantity, value in samplers[name]().items():
                samples[name].setdefault(quantity, []).append(float(f"{value:.4g}"))
        rotated = order[1:] + order[:1]  # No side always goes first.
        order = [name for name in rotated if samples[name]["wall_ms"][-1] <= slow_ms]
    return samples


def measure(row: str, sides: list[Side], rounds: int) -> Samples:
    if ROWS[row].layout == "records":
        sides = [side for side in sides if side.module == "strands"]
    with ExitStack() as stack:
        return take_turns(warm_samplers(row, sides, stack), rounds)
