"""The benchmarks still run on this checkout, notice work that was skipped, and match the page that shows them."""

import asyncio
import json
from contextlib import asynccontextmanager, closing
from types import SimpleNamespace

import pytest

from benchmarks import chart, report, tables, worker
from benchmarks.rows import ROWS
from benchmarks.script import WorkNotDone
from benchmarks.sides import floor, strands


def do_twice(side, row):
    with closing(asyncio.new_event_loop()) as loop, worker.prepare(side, row, loop) as work:
        return worker.sample(work, 2)


@pytest.mark.parametrize("name", [name for name in ROWS if name != "start"])
def test_our_side_passes_the_checks_of_each_row(name):
    assert do_twice(strands, ROWS[name])["wall_ms"] > 0


def test_a_side_that_skips_its_tools_is_caught():
    async def ask(agent):
        script, _tools = agent
        while script.next_turn()[1]:
            pass
        return script.answer

    with pytest.raises(WorkNotDone, match="tool runs: expected 40, found 0"):
        do_twice(SimpleNamespace(build=floor.build, ask=ask), ROWS["cycle20"])


def test_a_side_that_merges_deltas_is_caught():
    async def stream(agent):
        return [await floor.ask(agent)]

    with pytest.raises(WorkNotDone, match="answers"):
        do_twice(SimpleNamespace(build=floor.build, stream=stream), ROWS["stream"])


def test_a_side_that_runs_the_tool_before_its_approval_is_caught():
    @asynccontextmanager
    async def nest(team, folder):
        async with floor.nest(team, folder) as (pause, resume):

            async def run_through():
                return await resume(await pause())

            yield run_through, resume

    with pytest.raises(WorkNotDone, match="tool runs before the approval"):
        do_twice(SimpleNamespace(nest=nest), ROWS["pause"])


def test_growth_past_its_limit_is_marked():
    lines = tables.growth({"checks": {"growth": {"cycle_us": [100, 131], "delta_us": [100, 129]}}}).splitlines()
    assert [line.split(" | ")[-1] for line in lines[2:]] == ["1.3×, short |", "1.3×, met |"]


def test_ratios_are_of_medians_and_name_the_best_peer():
    costs = {"cascade": [1, 2, 90], "upstream": [5, 5, 5], "agno": [8, 8, 8], "langgraph": [1, 1, 1], "floor": [0.1]}
    results = {"rows": {"call": {side: {"cpu_ms": cost, "wall_ms": cost} for side, cost in costs.items()}}}
    assert "| 2 | 2.5× | 3×, short | 2.5× | 0.50× LangGraph |" in tables.ratios(results)


def test_the_page_and_the_chart_show_the_stored_results():
    results = json.loads(report.PUBLISHED.read_text(encoding="utf-8"))
    page = report.PAGE.read_text(encoding="utf-8")
    assert report.fill(page, results) == page
    assert chart.draw(results) == report.CHART.read_text(encoding="utf-8")
