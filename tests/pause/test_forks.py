"""A forked child inherits no call and no claim."""

import multiprocessing
import os

import pytest

from strands import tool
from strands.approvals import RequireApproval
from strands.testing import tool_call
from tests.pause.kit import World, answer, gate, pay

pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork"),
    pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning"),
]


def pause_and_resume(folder):
    world = World("snapshot", folder)
    return world(answer(world.clerk(pay(1), hooks=[gate]))).stop_reason, world.paid


def test_a_pool_that_is_born_in_a_resume_serves_that_tool_and_later_sessions(stored, tmp_path):
    pools, seen = [], []

    @tool
    def publish():
        pools.append(multiprocessing.get_context("fork").Pool(1))
        seen.append(pools[0].apply_async(pause_and_resume, [tmp_path / "during"]).get(30))

    hooks = [RequireApproval("publish", "pay")]
    stored(answer(stored.clerk(tool_call("publish"), tools=[publish], hooks=hooks), True))
    with pools[0] as pool:
        seen.append(pool.apply_async(pause_and_resume, [tmp_path / "after"]).get(30))
        assert stored("Again.").stop_reason == "end_turn"
    assert seen == [("end_turn", [1])] * 2
