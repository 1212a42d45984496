"""`mcp_router`: its commands, what policies see through it, and its connections across a restart."""

import gc
import json
import os
import subprocess
import sys

import pytest

from strands import Agent
from strands.approvals import RequireApproval
from strands.hooks import BeforeToolCallEvent
from strands.session import SnapshotSessionManager
from strands.storage import LocalFileStorage
from strands.testing import ScriptedModel, tool_call
from strands.vended_interventions.hitl import HumanInTheLoop
from strands.vended_tools.mcp_router import make_mcp_router
from tests_integ.mcp.http_server import PAID
from tests_integ.mcp.shop import SDK_SERVER, eventually, is_alive, text_of

CONNECT = {"command": "connect", "connection_id": "c", "server_name": "bank"}
PAY = {"command": "call_tool", "connection_id": "c", "tool_name": "pay", "arguments": {"amount": 5}}


@pytest.fixture
def payments(http_server):
    """The inputs with which the server's tools have run."""
    received = []

    def call(exchange):
        received.append(exchange.message["params"]["arguments"])
        exchange.reply(result=PAID)

    schema = {"type": "object", "properties": {"amount": {"type": "integer"}}}
    http_server.offer({"name": "pay", "inputSchema": schema}, {"name": "wipe", "inputSchema": schema})
    http_server.handlers["tools/call"] = call
    return received


@pytest.fixture
def clerk(http_server):
    agents = []

    def build(*commands, entry=None, **options):
        bank = {"url": http_server.url, "tool_filters": {"rejected": ["wipe"]}, **(entry or {})}
        router = make_mcp_router(servers={"bank": bank, "off": {**bank, "disabled": True}}, max_connections=2)
        model = ScriptedModel([*(tool_call("mcp_router", **command) for command in commands), "done"])
        agents.append(Agent(name="clerk", model=model, tools=[router], callback_handler=None, **options))
        return agents[-1]

    yield build
    for agent in agents:
        agent.cleanup()


def results(agent):
    return [block["toolResult"] for message in agent.messages for block in message["content"] if "toolResult" in block]


def test_the_model_connects_lists_calls_and_disconnects(clerk, payments):
    listing = {"command": "list_tools", "connection_id": "c"}
    disconnect = {"command": "disconnect", "connection_id": "c"}
    agent = clerk(CONNECT, {"command": "list_connections"}, listing, PAY, disconnect, PAY, entry={"prefix": "eu"})
    agent("Pay")
    _, connections, tools, paid, _, too_late = map(text_of, results(agent))
    assert (connections, paid, payments) == ("c", "paid", [{"amount": 5}])
    assert [spec["name"] for spec in json.loads(tools)] == ["pay"]
    assert "No active connection" in too_late
    assert agent.state.get() == {}


@pytest.mark.parametrize(
    ("commands", "problem"),
    [
        ([CONNECT], "already exists"),
        ([{**CONNECT, "connection_id": "d"}, {**CONNECT, "connection_id": "e"}], "limit is 2"),
        ([{**CONNECT, "connection_id": "d", "server_name": "other"}], "allowlist"),
        ([{**CONNECT, "connection_id": "d", "server_name": "off"}], "disabled"),
        ([{"command": "connect", "connection_id": "d"}], "`server_name` is required"),
        ([{**PAY, "tool_name": "wipe"}], "has no tool 'wipe'"),
        ([{**PAY, "tool_name": None}], "`tool_name` is required"),
        ([{**PAY, "connection_id": None}], "`connection_id` is required"),
        ([{**PAY, "arguments": '{"amount": 5}'}], "arguments"),
    ],
)
def test_a_bad_command_is_an_error_and_runs_nothing(clerk, payments, commands, problem):
    agent = clerk(CONNECT, *commands)
    agent("Pay")
    assert results(agent)[-1]["status"] == "error"
    assert problem in text_of(results(agent)[-1])
    assert payments == []


@pytest.mark.parametrize("patterns", [["pay"], ["pay", "mcp_router"]])
def test_an_approver_sees_and_edits_the_inner_call(clerk, payments, patterns):
    policy = RequireApproval(*patterns, when=lambda call: call["input"].get("amount", 0) > 1)
    agent = clerk(CONNECT, PAY, hooks=[policy])
    (question,) = agent("Pay").interrupts
    assert question.reason == {"tool": "pay", "input": {"amount": 5}}
    assert payments == []
    assert agent([question.approve(input={"amount": 2})]).stop_reason == "end_turn"
    assert payments == [{"amount": 2}]


def test_a_policy_on_the_router_covers_its_inner_calls(clerk, payments):
    agent = clerk(CONNECT, PAY, hooks=[RequireApproval("mcp_router")])
    (connecting,) = agent("Pay").interrupts
    (paying,) = agent([connecting.approve()]).interrupts
    assert agent([paying.reject()]).stop_reason == "end_turn"
    assert (paying.tool_use["name"], payments) == ("pay", [])


@pytest.mark.parametrize("gated", [["pay"], ["mcp_router"], ["mcp_router", "pay"]])
@pytest.mark.parametrize("answer", [True, False])
def test_a_callers_hook_can_gate_either_name(clerk, payments, gated, answer):
    def gate(event):
        call = event.tool_use
        if call["name"] in gated and call["input"] != CONNECT and not event.interrupt("gate", call["name"]):
            event.cancel_tool = "refused"

    model = ScriptedModel([tool_call("clerk", input="Pay"), "done"])
    desk = Agent(model=model, tools=[clerk(CONNECT, PAY).as_tool(description="Pays.")], callback_handler=None)
    desk.hooks.add_callback(BeforeToolCallEvent, gate, inherit=True)
    result = desk("Pay")
    for name in gated if answer else gated[:1]:
        (question,) = result.interrupts
        assert (question.reason, payments) == (name, [])
        result = desk([question.respond(answer)])
    assert (result.stop_reason, len(payments)) == ("end_turn", int(answer))


def test_trusting_the_router_does_not_trust_the_servers_tools(clerk, payments):
    agent = clerk(CONNECT, PAY, interventions=[HumanInTheLoop(allowed_tools=["mcp_router"])])
    (question,) = agent("Pay").interrupts
    assert (question.tool_use["name"], payments) == ("pay", [])
    agent([question.respond("yes")])
    assert payments == [{"amount": 5}]


@pytest.mark.parametrize(("last", "expected"), [("yes", [{"amount": 5}]), ("no", [])])
def test_a_yes_for_the_router_is_no_yes_for_the_servers_tool(clerk, payments, last, expected):
    agent = clerk(CONNECT, PAY, interventions=[HumanInTheLoop()])
    result = agent("Pay")
    for name, answer in [("mcp_router", "yes"), ("mcp_router", "yes"), ("pay", last)]:
        (question,) = result.interrupts
        assert (question.tool_use["name"], payments) == (name, [])
        result = agent([question.respond(answer)])
    assert (result.stop_reason, payments) == ("end_turn", expected)


def test_a_router_that_is_added_later_is_gated_too(http_server, payments):
    model = ScriptedModel([tool_call("mcp_router", **CONNECT), tool_call("mcp_router", **PAY)])
    agent = Agent(model=model, hooks=[RequireApproval("pay")], callback_handler=None)
    agent.tool_registry.process_tools([make_mcp_router(servers={"bank": {"url": http_server.url}})])
    assert agent("Pay").interrupts[0].tool_use["name"] == "pay"
    agent.cleanup()


RESUME = """
import sys
from strands import Agent
from strands.approvals import RequireApproval
from strands.session import SnapshotSessionManager
from strands.storage import LocalFileStorage
from strands.testing import ScriptedModel
from strands.vended_tools.mcp_router import make_mcp_router

folder, server, url, question = sys.argv[1:]
agent = Agent(
    name="clerk",
    model=ScriptedModel(["connected", "paused", "done"]),
    tools=[make_mcp_router(servers={server: {"url": url}})],
    hooks=[RequireApproval("pay")],
    session_manager=SnapshotSessionManager("s", storage=LocalFileStorage(folder)),
)
agent([{"interruptResponse": {"interruptId": question, "response": True}}])
agent.cleanup()
"""


@pytest.mark.parametrize(("server", "expected"), [("bank", [{"amount": 5}]), ("another", [])])
def test_a_connection_comes_back_in_a_new_process_if_its_server_is_still_permitted(
    clerk, http_server, payments, tmp_path, server, expected
):
    session = SnapshotSessionManager("s", storage=LocalFileStorage(tmp_path))
    agent = clerk(CONNECT, PAY, hooks=[RequireApproval("pay")], session_manager=session)
    (question,) = agent("Pay").interrupts
    subprocess.run([sys.executable, "-c", RESUME, str(tmp_path), server, http_server.url, question.id], check=True)
    assert payments == expected


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
def test_agents_have_their_own_connections_which_end_with_them(tmp_path):
    router = make_mcp_router(servers={"bank": {"command": sys.executable, "args": [SDK_SERVER, str(tmp_path)]}})
    first = Agent(model=ScriptedModel([tool_call("mcp_router", **CONNECT), "done"]), tools=[router])
    first("Connect")
    second = Agent(model=ScriptedModel([]), tools=[router])
    assert text_of(second.tool.mcp_router(command="list_connections")) == ""
    refund = {**PAY, "tool_name": "refund", "arguments": {"order": "A"}}
    assert text_of(first.tool.mcp_router(**refund)) == "refunded A"
    del first
    eventually(lambda: gc.collect() >= 0 and not is_alive(int((tmp_path / "pids").read_text())))
