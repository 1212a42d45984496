"""The chart: a band for each row, with a dot for each side at its CPU time as a multiple of ours."""

from __future__ import annotations

import math
from collections.abc import Iterator
from html import escape

from .environments import FLOOR, OURS, PEERS, SIDES, UPSTREAM
from .rows import ROWS
from .tables import Results, measured_rows, medians

WIDTH, LEFT, RIGHT, TOP, LINE = 860, 290, 830, 80, 32
COLOURS = dict(zip(SIDES, ["#000", "#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#999"], strict=True))
LANES = dict(zip(PEERS, [-9, -3, 3, 9], strict=True))  # Heights of their own, so that no dot hides another.


def _text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'


def _dot(x: float, y: float, side: str) -> str:
    if side == UPSTREAM:
        return f'<path d="M{x:.0f} {y - 7}l7 7l-7 7l-7 -7z" fill="{COLOURS[side]}"/>'
    return f'<circle cx="{x:.0f}" cy="{y}" r="4.5" fill="{COLOURS[side]}"/>'


def _rule(x1: float, y1: float, x2: float, y2: float, colour: str) -> str:
    return f'<path d="M{x1:.0f} {y1}L{x2:.0f} {y2}" stroke="{colour}"/>'


def _multiples(results: Results) -> dict[str, dict[str, float]]:
    costs = {ROWS[name].title: medians(samples, "cpu_ms") for name, samples in measured_rows(results)}
    return {
        title: {side: cost / cpu[OURS] for side, cost in cpu.items() if side != FLOOR}
        for title, cpu in costs.items()
        if OURS in cpu
    }


def _shapes(rows: dict[str, dict[str, float]], bottom: int) -> Iterator[str]:
    logs = [0.0, *(math.log10(value) for row in rows.values() for value in row.values())]
    low, high = min(logs) - 0.1, max(logs) + 0.1

    def x_of(multiple: float) -> float:
        return LEFT + (math.log10(multiple) - low) / (high - low) * (RIGHT - LEFT)

    yield _text(16, 24, "CPU time as a multiple of Cascade's, on a log scale. Further right is slower.")
    for place, side in enumerate(name for name in SIDES if name != FLOOR):
        yield _dot(22 + place * 135, 46, side) + _text(32 + place * 135, 50, SIDES[side].title)
    for y in range(TOP - LINE // 2, bottom, 2 * LINE):
        yield f'<rect x="8" y="{y}" width="{RIGHT - 8}" height="{LINE}" fill="#f3f3f3"/>'
    for tick in (0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000):
        if low <= math.log10(tick) <= high:
            yield _rule(x_of(tick), TOP - LINE // 2, x_of(tick), bottom, "#000" if tick == 1 else "#ddd")
            yield _text(x_of(tick), bottom + 16, f"{tick}×", "middle")
    for place, (title, row) in enumerate(rows.items()):
        y = TOP + place * LINE
        yield _text(LEFT - 10, y + 4, title, "end")
        yield "".join(_dot(x_of(multiple), y + LANES.get(side, 0), side) for side, multiple in row.items())


def draw(results: Results) -> str:
    rows = _multiples(results)
    bottom = TOP + len(rows) * LINE - LINE // 2
    size = f'viewBox="0 0 {WIDTH} {bottom + 28}" font-family="sans-serif" font-size="13"'
    start = f'<svg xmlns="http://www.w3.org/2000/svg" {size}><rect width="100%" height="100%" fill="#fff"/>'
    return "\n".join([start, *_shapes(rows, bottom), "</svg>\n"])
