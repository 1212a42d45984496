"""The private names that other packages rely on. Each test is named for its package; nothing else private is owed."""

import inspect
import sys

import pytest
from mcp.types import CallToolResult, TextContent, Tool

from strands import Agent, ToolContext, tool
from strands._identifier import Identifier, validate
from strands.agent.conversation_manager import SlidingWindowConversationManager
from strands.interrupt import Interrupt, _InterruptState
from strands.session import FileSessionManager, SnapshotSessionManager
from strands.storage import InMemoryStorage
from strands.testing import ScriptedModel, tool_call
from strands.tools import ToolProvider
from strands.tools._tool_helpers import generate_missing_tool_result_content
from strands.tools.decorator import DecoratedFunctionTool, FunctionToolMetadata
from strands.tools.executors._executor import ToolExecutor
from strands.tools.mcp import MCPAgentTool, MCPClient
from strands.types._events import ToolInterruptEvent, ToolResultEvent, ToolStreamEvent
from strands.types.tools import AgentTool


@tool
def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


@tool(context=True)
def ask(tool_context: ToolContext) -> str:
    """Ask a person."""
    return tool_context.interrupt("why")


def scripted(turns=(), **options):
    return Agent(ScriptedModel(turns), callback_handler=None, **options)


def result(call, text):
    return {"toolUseId": call["toolUseId"], "status": "success", "content": [{"text": text}]}


def texts(message):
    return [block["toolResult"]["content"][0]["text"] for block in message["content"]]


class ByEvents(AgentTool):
    tool_name, tool_type = "by_events", "custom"
    tool_spec = {"name": "by_events", "description": "Asks once.", "inputSchema": {"json": {"type": "object"}}}
    question = None

    async def stream(self, tool_use, invocation_state, **kwargs):
        yield ToolStreamEvent(tool_use, "working")
        if self.question is None:
            self.question = Interrupt("own-id", "why")
            yield ToolInterruptEvent(tool_use, [self.question])
        else:
            yield ToolResultEvent(result(tool_use, self.question.response))


async def test_ag_ui_and_temporal_yield_our_tool_events():
    agent = scripted([tool_call("by_events"), "Done."], tools=[ByEvents()])
    events = [event async for event in agent.stream_async("Go.")]
    assert [event["tool_stream_event"]["data"] for event in events if "tool_stream_event" in event] == ["working"]
    await agent.invoke_async([question.respond("because") for question in events[-1]["result"].interrupts])
    assert texts(agent.messages[2]) == ["because"]


def test_ag_ui_and_temporal_edit_the_registrys_tables():
    agent = scripted(["Done."], tools=[add, ask])
    agent("Go.")
    agent.tool_registry.registry.pop("add")
    agent.tool_registry.dynamic_tools.pop("add", None)
    assert [spec["name"] for spec in agent.tool_registry.get_all_tool_specs()] == ["ask"]


def test_ag_ui_reads_and_edits_a_pause():
    agent = scripted([[tool_call("add", a=1, b=2), tool_call("ask")], "Done."], tools=[add, ask])
    [question] = agent("Go.").interrupts
    state = agent._interrupt_state
    assert state.activated and state.interrupts == {question.id: question} and isinstance(state.context, dict)
    assert state.pending_tool_execution.assistant_message == agent.messages[1]

    [finished] = state.pending_tool_execution.completed_tool_results
    state.set_pending_tool_results([result(finished, "edited")])
    agent([question.respond("because")])
    assert texts(agent.messages[2]) == ["edited", "because"]


def test_ag_ui_drops_a_pause():
    agent = scripted([tool_call("ask")], tools=[ask])
    agent("Go.")
    agent._interrupt_state.deactivate()
    assert agent.pending_interrupts == []


@pytest.mark.parametrize("name", sorted(set(inspect.signature(Agent).parameters) - {"plugins"}))
def test_ag_ui_finds_each_constructor_argument_on_the_agent(name):
    forms = (name, f"_{name}", f"_default_{name}", "tool_registry" if name == "tools" else name)
    assert any(hasattr(scripted(), form) for form in forms)


def test_ag_ui_reads_settings_of_an_agents_parts():
    manager = SnapshotSessionManager("s", storage=InMemoryStorage(), save_latest_on="message")
    agent = scripted(session_manager=manager, context_manager="auto")
    assert agent._session_manager is manager and manager._save_latest_on == "message"
    assert agent.context_manager.name.startswith("strands:") and agent._plugin_registry is not None
    assert SlidingWindowConversationManager(pin_first=1)._pin_first_applied is False
    assert add._tool_func(1, 2) == 3


def test_agentcore_subclasses_the_repository_session_manager(tmp_path):
    manager = FileSessionManager("s", storage_dir=str(tmp_path))
    assert manager._is_new_session
    scripted(["Done."], session_manager=manager)("Go.")
    assert manager._latest_agent_message["default"].message["content"] == [{"text": "Done."}]
    assert list(manager._last_synced_internal_state) == ["default"]
    assert not FileSessionManager("s", storage_dir=str(tmp_path))._is_new_session


def test_temporal_lists_the_tool_providers():
    class Provider(ToolProvider):
        async def load_tools(self, **kwargs):
            return [add]

        add_consumer = remove_consumer = lambda self, consumer_id, **kwargs: None

    provider = Provider()
    assert list(scripted(tools=[provider]).tool_registry._tool_providers) == [provider]


def test_temporal_drives_an_mcp_clients_transport_itself():
    transport, elicit = (lambda: None), (lambda *_: None)
    client = MCPClient(transport, prefix="till", tool_filters={"rejected": ["void"]}, elicitation_callback=elicit)
    assert (client._transport_callable, client._prefix, client._elicitation_callback) == (transport, "till", elicit)

    offered = [MCPAgentTool(Tool(name=name, inputSchema={"type": "object"}), client) for name in ("pay", "void")]
    assert [client._should_include_tool_with_filters(each, client._tool_filters) for each in offered] == [True, False]

    reply = CallToolResult(content=[TextContent(type="text", text="paid")])
    assert client._handle_tool_result("c1", reply)["content"] == [{"text": "paid"}]
    assert client._handle_tool_execution_error("c1", OSError("down"))["status"] == "error"


def test_evals_rebuilds_a_tool_around_another_function():
    assert isinstance(add._metadata, FunctionToolMetadata)
    stand_in = DecoratedFunctionTool("add", add.tool_spec, lambda **_: "simulated", add._metadata)
    agent = scripted(tools=[stand_in])
    assert agent.tool.add(a=1, b=2)["content"] == [{"text": "simulated"}]


def test_dapr_validates_ids():
    assert validate("s1", Identifier.SESSION) == "s1"
    with pytest.raises(ValueError):
        validate("a/b", Identifier.AGENT)


def test_ai_functions_closes_calls_that_have_no_result():
    blocks = generate_missing_tool_result_content(["c1", "c2"])
    assert [(block["toolResult"]["toolUseId"], block["toolResult"]["status"]) for block in blocks] == [
        ("c1", "error"),
        ("c2", "error"),
    ]


def test_applications_store_a_pause_through_its_state_class():
    agent = scripted([tool_call("ask")], tools=[ask])
    [question] = agent("Go.").interrupts
    restored = _InterruptState.from_dict(agent._interrupt_state.to_dict())
    assert restored.activated and list(restored.interrupts) == [question.id]


async def test_harness_runs_one_call_through_the_hooks():
    agent = scripted(tools=[add])
    call = {"toolUseId": "c1", "name": "add", "input": {"a": 1, "b": 2}}
    results = []
    events = [event async for event in ToolExecutor._stream(agent, call, results, {})]
    assert results == [events[-1].tool_result] == [result(call, "3")]


def test_newrelic_finds_a_tools_exception_while_its_result_is_made(monkeypatch):
    seen = []
    make_result = DecoratedFunctionTool._wrap_tool_result

    def spy(*args, **kwargs):
        seen.append(sys.exc_info()[0])
        return make_result(*args, **kwargs)

    monkeypatch.setattr(DecoratedFunctionTool, "_wrap_tool_result", spy)
    scripted([tool_call("add", a="one", b=2), "Done."], tools=[add])("Go.")
    assert seen == [ValueError]
