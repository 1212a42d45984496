"""Instrumentors wrap our methods, and other packages call `ToolExecutor._stream`."""

import functools

import pytest
import wrapt

from strands import Agent
from strands.multiagent import Swarm
from strands.testing import tool_call
from strands.tools.executors import ToolExecutor
from strands.types._events import ToolInterruptEvent, ToolResultEvent
from tests.pause.kit import World, agent, answer, gate, payer


def with_wrapt(function, note):
    return wrapt.FunctionWrapper(function, lambda wrapped, self, args, kwargs: note(self) or wrapped(*args, **kwargs))


def with_functools(function, note):
    return functools.wraps(function)(lambda self, *args, **kwargs: note(self) or function(self, *args, **kwargs))


@pytest.mark.parametrize("wrap", [with_wrapt, with_functools])
def test_a_wrapper_on_stream_async_sees_every_agent(monkeypatch, wrap):
    seen = []
    monkeypatch.setattr(Agent, "stream_async", wrap(Agent.stream_async, lambda self: seen.append(self.name)))
    team = Swarm([agent("member")]).as_tool(name="team")
    calls = [tool_call("child", input="go"), tool_call("team", input="go")]
    agent("boss", *calls, tools=[agent("child").as_tool(), team])("go")
    assert seen == ["boss", "child", "member"]


def test_a_wrapper_on_the_executors_stream_sees_every_call_and_its_end(monkeypatch):
    world, seen, own = World(None, None), [], ToolExecutor._stream

    async def spy(agent, tool_use, tool_results, *args, **kwargs):
        async for event in own(agent, tool_use, tool_results, *args, **kwargs):
            seen.append((tool_use["input"]["amount"], type(event), len(tool_results)))
            yield event

    monkeypatch.setattr(ToolExecutor, "_stream", staticmethod(spy))
    clerk = payer(world, 1)
    clerk(answer(clerk("go")))
    agent("other", tools=[world.pay]).tool.pay(amount=2)
    assert seen == [(1, ToolInterruptEvent, 0), (1, ToolResultEvent, 1), (2, ToolResultEvent, 1)]
    assert world.paid == [1, 2]


@pytest.mark.parametrize(("hooks", "last", "paid"), [([], ToolResultEvent, [1]), ([gate], ToolInterruptEvent, [])])
async def test_a_package_can_run_one_call_through_the_hooks(hooks, last, paid):
    world, results = World(None, None), []
    clerk = agent("clerk", tools=[world.pay], hooks=hooks)
    call = {"toolUseId": "x", "name": "pay", "input": {"amount": 1}}
    events = [event async for event in ToolExecutor._stream(clerk, call, results, {})]
    assert (type(events[-1]), world.paid, len(results), clerk.messages) == (last, paid, len(paid), [])
