"""strands-agents-tools, whose tools come as modules with a `TOOL_SPEC` and as decorated functions."""

import importlib
import sys

import pytest
from strands_tools import (
    batch,
    calculator,
    file_read,
    file_write,
    graph,
    http_request,
    load_tool,
    mcp_client,
    stop,
    swarm,
    think,
    use_agent,
)

from strands import Agent, tool
from strands.approvals import RequireApproval
from strands.testing import ScriptedModel, tool_call
from tests_integ.servers import bedrock
from tests_integ.servers.http import Server, json_reply


@pytest.fixture(autouse=True)
def unattended(monkeypatch, tmp_path):
    monkeypatch.setenv("BYPASS_TOOL_CONSENT", "true")
    monkeypatch.chdir(tmp_path)


def agent_with(tools, turns, **options):
    return Agent(ScriptedModel(turns), tools=tools, callback_handler=None, **options)


def last_result(agent):
    *_, result = (block["toolResult"] for m in agent.messages for block in m["content"] if "toolResult" in block)
    assert result["status"] == "success", result
    return str(result["content"])


def result_of(tools, call):
    agent = agent_with(tools, [call, "Done."])
    agent("Go.")
    return last_result(agent)


def by_prompt(**scripts):
    """One model for a parent and the agents that its tools build: the first message picks the script."""

    def turn(number):
        return lambda messages: next(s for word, s in scripts.items() if word in str(messages[0]["content"]))[number]

    return [turn(number) for number in range(max(map(len, scripts.values())))]


@pytest.mark.parametrize(
    "name",
    [
        "agent_graph",
        "cron",
        "current_time",
        "editor",
        "environment",
        "generate_image",
        "handoff_to_user",
        "image_reader",
        "journal",
        "memory",
        "python_repl",
        "retrieve",
        "shell",
        "sleep",
        "use_aws",
        "use_llm",
        "workflow",
    ],
)
def test_the_tool_loads(name):
    assert name in agent_with([importlib.import_module(f"strands_tools.{name}")], []).tool_names


def test_a_decorated_tool():
    assert "42" in result_of([calculator], tool_call("calculator", expression="6 * 7"))


def test_module_tools_write_and_read_a_file_once_approved(tmp_path):
    path = tmp_path / "né ici.txt"
    turns = [
        tool_call("file_write", path=str(path), content="bonjour"),
        tool_call("file_read", path=str(path), mode="view"),
        "Done.",
    ]
    agent = agent_with([file_write, file_read], turns, hooks=[RequireApproval("file_write")])
    [question] = agent("Go.").interrupts
    assert not path.exists()
    agent([question.approve()])
    assert "bonjour" in last_result(agent)


def test_a_direct_call():
    agent = agent_with([calculator], [])
    assert "42" in agent.tool.calculator(expression="6 * 7")["content"][0]["text"]


def test_http_request():
    with Server(lambda request: json_reply({"answer": 42})) as server:
        assert '"answer": 42' in result_of([http_request], tool_call("http_request", method="GET", url=server.url))


def test_stop_ends_the_loop():
    agent = agent_with([stop], [tool_call("stop", reason="Enough.")])
    assert agent("Go.").stop_reason == "tool_use"
    assert "Enough." in last_result(agent)


def test_batch_calls_other_tools():
    calls = [{"name": "calculator", "arguments": {"expression": text}} for text in ("6 * 7", "2 ** 10")]
    text = result_of([batch, calculator], tool_call("batch", invocations=calls))
    assert "42" in text and "1024" in text


def test_load_tool_adds_a_tool_in_the_middle_of_a_run(tmp_path):
    source = 'from strands import tool\n\n@tool\ndef shout(text: str) -> str:\n    "Shout."\n    return text.upper()\n'
    (tmp_path / "shout.py").write_text(source)
    turns = [tool_call("load_tool", path="shout.py", name="shout"), tool_call("shout", text="hi"), "Done."]
    agent = agent_with([load_tool], turns)
    agent("Go.")
    assert "HI" in last_result(agent)


def test_an_approval_covers_the_agent_that_use_agent_builds():
    paid = []

    @tool
    def refund(order: str) -> str:
        """Pay back."""
        paid.append(order)
        return "paid"

    delegation = tool_call("use_agent", prompt="Inner", system_prompt="A clerk.", tools=["refund"])
    turns = by_prompt(Outer=[delegation, "Done."], Inner=[tool_call("refund", order="A1"), "Refunded."])
    agent = agent_with([use_agent, refund], turns, hooks=[RequireApproval("refund")])
    [question] = agent("Outer").interrupts
    assert paid == []
    agent([question.approve()])
    assert paid == ["A1"]
    assert "Refunded." in last_result(agent)


def test_swarm_whose_members_use_the_default_bedrock_model(aws):
    aws.respond = lambda request: bedrock.answer(request, "A verse.")
    call = tool_call("swarm", task="Inner", agents=[{"name": "poet", "system_prompt": "Write."}])
    agent = agent_with([swarm], [call, "Done."])
    agent("Outer")
    assert "Status.COMPLETED" in last_result(agent)
    assert "Inner" in str(aws.requests[0].json["messages"])


def test_think():
    call = tool_call("think", thought="Inner", cycle_count=1, system_prompt="Ponder.")
    agent = agent_with([think], by_prompt(Outer=[call, "Done."], Inner=["An insight."]))
    agent("Outer")
    assert "An insight." in last_result(agent)


def test_mcp_client_loads_a_servers_tools_into_the_agent():
    server = "from mcp.server.fastmcp import FastMCP; s = FastMCP(); s.tool('ping')(lambda: 'pong'); s.run()"
    agent = agent_with([mcp_client], [tool_call("ping"), "Done."], record_direct_tool_call=False)
    agent.tool.mcp_client(
        action="connect", connection_id="c", transport="stdio", command=sys.executable, args=["-c", server]
    )
    try:
        agent.tool.mcp_client(action="load_tools", connection_id="c")
        agent("Go.")
    finally:
        agent.tool.mcp_client(action="disconnect", connection_id="c")
    assert "pong" in last_result(agent)


def test_graph():
    nodes = [{"id": name, "role": name, "system_prompt": "Work."} for name in ("first", "second")]
    topology = {"nodes": nodes, "edges": [{"from": "first", "to": "second"}], "entry_points": ["first"]}
    agent = agent_with([graph], ["A step."])
    assert agent.tool.graph(action="create", graph_id="g", topology=topology)["status"] == "success"
    assert agent.tool.graph(action="execute", graph_id="g", task="Inner")["status"] == "success"
    assert len(agent.model.requests) == 2
