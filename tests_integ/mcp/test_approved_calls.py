"""An approved MCP call whose reply is lost is not taken for a failure."""

import pytest

from strands.approvals import RequireApproval
from strands.testing import tool_call
from strands.tools.mcp import MCPClient
from tests.pause.kit import World, approve, names, outcomes


@pytest.mark.parametrize(("store", "depth"), [(None, 0), ("snapshot", 2)])
@pytest.mark.parametrize("strict", [False, True])
def test_the_record_says_unknown_or_a_strict_policy_asks(http_server, tmp_path, store, depth, strict):
    received = []
    http_server.handlers["tools/call"] = received.append  # It sends no reply.
    world = World(store, tmp_path, depth)
    with MCPClient(url=http_server.url) as client:
        [world.pay] = [each for each in client.list_tools_sync() if each.tool_name == "pay"]
        result = world(approve(world.clerk(tool_call("pay"), hooks=[RequireApproval("pay", strict=strict)])))
        if strict:
            assert names(result) == ["outcome_unknown"]
            result = world([result.interrupts[0].respond("skip")])
        else:
            assert outcomes(world) == ["unknown"]
    assert (names(result), len(received)) == ([], 1)
