"""Users' own tools and test doubles, which know nothing of our additions."""

import asyncio
import contextvars
import subprocess
import sys
from unittest.mock import MagicMock

import pytest

from strands import Agent, tool
from strands.hooks import AfterModelCallEvent, BeforeModelCallEvent
from strands.testing import ScriptedModel, tool_call
from strands.tools.executors import ConcurrentToolExecutor
from strands.types.exceptions import ContextWindowOverflowException
from tests.pause.kit import agent, assert_valid, texts


def test_a_tools_own_timeout_attribute_is_not_a_limit_on_its_call():
    @tool
    async def fetch() -> str:
        await asyncio.sleep(0.01)
        return "fetched"

    fetch.timeout = 1e-6
    top = agent("top", tool_call("fetch"), tools=[fetch])
    top("go")
    assert texts(top.messages) == ["fetched"]


@pytest.mark.parametrize("key", ["init_event_loop", "current_tool_use", "tool_stream_event", "data", "result"])
@pytest.mark.parametrize("streaming", [False, True])
async def test_the_error_of_a_callback_handler_reaches_the_caller_as_it_is(key, streaming):
    class Enough(Exception):
        pass

    def handler(**event):
        if key in event:
            raise Enough

    @tool
    async def report():
        yield "half"
        yield "done"

    top = Agent(ScriptedModel([tool_call("report"), "Done."]), tools=[report], callback_handler=handler)
    with pytest.raises(Enough):
        [event async for event in top.stream_async("go")] if streaming else await top.invoke_async("go")
    assert_valid(top.messages)


async def test_a_custom_executor_that_drops_cancelled_calls_does_not_drop_a_handlers_error():
    class Lenient(ConcurrentToolExecutor):
        async def run(self, calls, *, streaming):
            await asyncio.wait([asyncio.ensure_future(call.run()) for call in calls])

    def handler(**event):
        if "tool_stream_event" in event:
            raise OSError("socket closed")

    @tool
    async def report():
        yield "half"

    top = Agent(ScriptedModel([tool_call("report")]), tools=[report], callback_handler=handler, tool_executor=Lenient())
    with pytest.raises(OSError, match="socket closed"):
        await top.invoke_async("go")
    assert_valid(top.messages)


def test_a_mock_will_do_as_a_model():
    assert Agent(model=MagicMock(stateful=False), callback_handler=None)("go").stop_reason == "end_turn"


def test_a_patched_class_does_not_stay_among_the_exports():
    program = """
from unittest.mock import patch
import strands.session
with patch("strands.session.file_session_manager.FileSessionManager"):
    strands.session.FileSessionManager
assert isinstance(strands.session.FileSessionManager, type)
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_an_overflow_is_announced_before_the_history_is_shortened():
    def overflow_once(messages):
        if len(messages) > 3:
            raise ContextWindowOverflowException("too long")
        return "short enough"

    events, turns = [], [{"role": role, "content": [{"text": "old"}]} for role in ("user", "assistant") * 2]
    Agent(ScriptedModel([overflow_once] * 3), messages=turns, callback_handler=lambda **event: events.append(event))(
        "go"
    )
    assert [event["force_stop_reason"] for event in events if "force_stop" in event] == ["too long"]


def test_a_lone_sub_agent_keeps_its_context_variables_to_itself():
    tenant, seen = contextvars.ContextVar("tenant", default="top"), []

    async def enter(event: BeforeModelCallEvent):
        tenant.set("child")
        await asyncio.sleep(0)

    def note(event: AfterModelCallEvent):
        seen.append(tenant.get())

    agent("top", tool_call("child", input="go"), tools=[agent("child", hooks=[enter, note])], hooks=[note])("go")
    assert seen == ["top", "child", "top"]
