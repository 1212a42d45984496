"""Rewrites the chart and the tables of docs/performance.md from results.json: `python -m benchmarks.report`."""

from __future__ import annotations

import json
import re

from . import chart
from .environments import ROOT
from .tables import SECTIONS, Results

PUBLISHED = ROOT / "benchmarks" / "results.json"
PAGE = ROOT / "docs" / "performance.md"
CHART = ROOT / "docs" / "performance.svg"


def to_json(results: Results) -> str:
    """Indent, but keep each list of numbers on one line."""
    text = json.dumps(results, indent=1)
    return re.sub(r"\[[\d\s.,e+-]+\]", lambda numbers: json.dumps(json.loads(numbers[0])), text) + "\n"


def fill(page: str, results: Results) -> str:
    def section(found: re.Match[str]) -> str:
        return f"<!-- bench:{found[1]} -->\n{SECTIONS[found[1]](results)}\n<!-- /bench -->"

    return re.sub(r"<!-- bench:(\w+) -->.*?<!-- /bench -->", section, page, flags=re.DOTALL)


def regenerate() -> None:
    results = json.loads(PUBLISHED.read_text(encoding="utf-8"))
    PAGE.write_text(fill(PAGE.read_text(encoding="utf-8"), results), encoding="utf-8")
    CHART.write_text(chart.draw(results), encoding="utf-8")


def publish(results: Results) -> None:
    """Replace the rows and checks that were measured, and keep the others."""
    earlier = json.loads(PUBLISHED.read_text(encoding="utf-8")) if PUBLISHED.exists() else {}
    merged = {part: {**earlier.get(part, {}), **values} for part, values in results.items()}
    PUBLISHED.write_text(to_json({**earlier, **merged}), encoding="utf-8")
    regenerate()


if __name__ == "__main__":
    regenerate()
