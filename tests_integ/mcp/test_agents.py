"""An agent's MCP tool is gated, approved, rejected, cancelled and killed, over each transport."""

import gc
import os
from datetime import timedelta

import pytest

from strands import Agent
from strands.approvals import RequireApproval
from strands.hooks import AfterToolCallEvent, BeforeToolCallEvent
from strands.testing import ScriptedModel, tool_call
from strands.tools.mcp import MCPAgentTool
from strands.types.exceptions import OutcomeUnknownError
from tests_integ.mcp.shop import eventually, is_alive, once, text_of

pytestmark = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")


class AskFirst:
    def register_hooks(self, registry):
        registry.add_callback(BeforeToolCallEvent, self.ask)

    def ask(self, event):
        if event.interrupt("approval", reason=event.tool_use["input"]) is not True:
            event.cancel_tool = "tool rejected"


@pytest.fixture(params=[lambda: RequireApproval("shop_refund"), AskFirst], ids=["RequireApproval", "hook"])
def gate(request):
    return request.param()


@pytest.fixture(scope="module")
def client(shop):
    with shop.client(prefix="shop") as client:
        yield client


def clerk(client, *hooks, **refund):
    model = ScriptedModel([tool_call("shop_refund", **refund), "done"])
    return Agent(name="clerk", model=model, tools=[client], hooks=list(hooks), callback_handler=None)


def outcome(agent):
    return agent.messages[2]["content"][0]["toolResult"]


def collected(shop):
    gc.collect()
    return not is_alive(shop.pid)


@pytest.mark.parametrize("approved", [True, False])
def test_a_gated_tool_reaches_the_server_only_if_approved(shop, client, gate, approved):
    earlier = shop.noted("refunds")
    agent = clerk(client, gate, order="A")
    (question,) = agent("Refund A").interrupts
    assert question.tool_use["input"] == {"order": "A"}
    assert shop.noted("refunds") == earlier

    assert agent([question.respond(approved)]).stop_reason == "end_turn"
    assert shop.noted("refunds") == earlier + ["A"] * approved
    assert outcome(agent)["status"] == ("success" if approved else "error")


def test_an_approver_above_a_sub_agent_can_edit_the_call(shop, client):
    child = clerk(client, order="asked").as_tool(description="Refunds.")
    model = ScriptedModel([tool_call("clerk", input="Refund"), "done"])
    desk = Agent(model=model, tools=[child], hooks=[RequireApproval("shop_*")], callback_handler=None)
    (question,) = desk("Refund").interrupts
    with pytest.raises(ValueError, match="order"):
        desk([question.approve(input={"order": 7})])
    desk([question.approve(input={"order": "edited"})])
    assert shop.noted("refunds")[-1] == "edited"
    assert "asked" not in shop.noted("refunds")


def test_cancelling_the_agent_stops_the_call(shop, client):
    agent = clerk(client, order="cancelled", seconds=600)
    once(lambda: "cancelled" in shop.noted("refunds"), agent.cancel)
    assert agent("Refund").stop_reason == "cancelled"
    eventually(lambda: "cancelled" in shop.noted("stopped"))


def test_a_tools_own_timeout_holds_in_an_agent(client):
    agent = clerk(client, order="late", seconds=600)
    refund = agent.tool_registry.registry["shop_refund"]
    agent.tool_registry.replace(MCPAgentTool(refund.mcp_tool, client, "shop_refund", timedelta(seconds=0.2)))
    errors = []
    agent.hooks.add_callback(AfterToolCallEvent, lambda event: errors.append(type(event.exception)))
    agent("Refund")
    assert "timed out after 0.2 seconds. The call was sent and may have run" in text_of(outcome(agent))
    assert errors == [OutcomeUnknownError]


def test_a_server_killed_in_an_approved_call_gives_the_model_an_error(own_shop, gate):
    agent = clerk(own_shop.client(prefix="shop", silence_timeout=4), gate, order="A", seconds=600)
    (question,) = agent("Refund A").interrupts
    once(lambda: own_shop.noted("refunds"), own_shop.kill)
    assert agent([question.respond(True)]).stop_reason == "end_turn"
    agent.cleanup()
    assert outcome(agent)["status"] == "error"
    assert "silent" not in text_of(outcome(agent))  # Its death was noticed, and not merely waited out.
    assert own_shop.noted("refunds") == ["A"]


@pytest.mark.parametrize("own_shop", ["stdio"], indirect=True)
def test_agents_share_a_server_which_ends_with_the_last(own_shop):
    client = own_shop.client(prefix="shop")
    first, second = clerk(client, order="A"), clerk(client, order="B")
    first.cleanup()
    assert text_of(second.tool.shop_refund(order="B")) == "refunded B"
    del second
    eventually(lambda: collected(own_shop))
    assert len(own_shop.noted("pids")) == 1


@pytest.mark.parametrize("own_shop", ["stdio"], indirect=True)
def test_a_server_that_a_call_restarted_ends_with_its_agent_too(own_shop):
    agent = clerk(own_shop.client(prefix="shop", auto_reconnect=True, startup_timeout=None), order="A")
    own_shop.kill()
    agent("Refund")
    assert text_of(outcome(agent)) == "refunded A"
    del agent
    eventually(lambda: collected(own_shop))
