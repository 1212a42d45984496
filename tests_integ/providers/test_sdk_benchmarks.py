"""The benchmark rows that go through real SDKs still run on this checkout, and notice work that was skipped."""

import asyncio
from contextlib import closing
from types import SimpleNamespace

import pytest

from benchmarks.script import WorkNotDone
from benchmarks.sdk import server, worker
from benchmarks.sdk.rows import RESULT, ROWS, VENDORS
from benchmarks.sdk.sides import floor, strands


@pytest.fixture(scope="module", autouse=True)
def vendors():
    with server.running() as url, pytest.MonkeyPatch.context() as patch:
        for name, value in server.settings_for(url).items():
            patch.setenv(name, value)
        yield


def do_twice(side, vendor, row):
    with closing(asyncio.new_event_loop()) as loop:
        figures = worker.counted_sample(worker.prepare(side, vendor, row, loop), 2)
        loop.run_until_complete(loop.shutdown_asyncgens())
    return figures


@pytest.mark.parametrize("vendor", VENDORS)
@pytest.mark.parametrize(
    "row", [ROWS["fresh"], ROWS["long"]._replace(cycles=3), ROWS["streams"]._replace(streams=3, gap_ms=1)]
)
def test_our_side_passes_the_checks_of_each_kind_of_row(vendor, row):
    assert do_twice(strands, vendor, row)["wall_ms"] > 0


def test_a_side_that_skips_its_tool_is_caught():
    def build_agent(model, function):
        return model, lambda key: RESULT

    side = SimpleNamespace(build_model=floor.build_model, build_agent=build_agent, ask=floor.ask)
    with pytest.raises(WorkNotDone, match="tool runs: expected 2, found 0"):
        do_twice(side, "openai", ROWS["kept"])
