"""Code around model calls and tool calls."""

import pytest

from strands import tool
from strands.middleware import (
    ExecuteToolResult,
    ExecuteToolStage,
    InvokeModelStage,
    ModelStopReason,
    ToolResultEvent,
)
from strands.testing import tool_call
from tests.agent.models import add, kinds, said
from tests.pause.kit import agent, answer, delegating_to, gate, pay, texts


def adder(stage, handler):
    worker = agent("adder", tool_call("add", a=1, b=2), tools=[add])
    worker.add_middleware(stage, handler)
    return worker


async def passing(context, call_next):
    async for event in call_next(context):
        yield event


async def silent(context, call_next):
    return
    yield


@pytest.mark.parametrize("stage", [InvokeModelStage, ExecuteToolStage])
async def test_passing_through_changes_no_event(stage):
    @tool(name="add")
    async def streaming(a: int, b: int):
        yield a + b

    plain, wrapped = (agent("adder", tool_call("add", a=1, b=2), tools=[streaming]) for _ in range(2))
    wrapped.add_middleware(stage, passing)
    streams = []
    for each in (plain, wrapped):
        streams.append([event async for event in each.stream_async("go", invocation_state={"x": 1})])
    assert [sorted(event) for event in streams[0]] == [sorted(event) for event in streams[1]]
    assert "tool_stream_event" in kinds(streams[1])


def test_phases_run_in_order():
    seen = []

    def noting(name):
        return lambda value: seen.append(name) or value

    async def wrap(context, call_next):
        seen.append("wrap")
        async for event in call_next(context):
            yield event

    worker = adder(ExecuteToolStage.Output, noting("out 1"))
    for phase, handler in [
        (ExecuteToolStage.Output, noting("out 2")),
        (ExecuteToolStage.Wrap, wrap),
        (ExecuteToolStage.Input, noting("in")),
    ]:
        worker.add_middleware(phase, handler)
    worker("go")
    assert seen == ["in", "wrap", "out 2", "out 1"]


def test_a_request_is_the_handlers_own():
    async def edit(context):
        context.messages[0]["content"][0]["text"] = "edited"
        return context.replace(system_prompt="Be brief.")

    worker = adder(InvokeModelStage.Input, edit)
    worker("go")
    request = worker.model.requests[0]
    assert (request["messages"], request["system_prompt"]) == ([said("user", "edited")], "Be brief.")
    assert worker.messages[0]["content"] == [{"text": "go"}]


def test_a_handler_may_stand_in_for_the_model():
    async def cached(context, call_next):
        yield ModelStopReason("end_turn", said("assistant", "Cached."), {"totalTokens": 5}, {"latencyMs": 0})

    worker = adder(InvokeModelStage, cached)
    result = worker("go")
    assert (str(result), worker.model.requests, result.metrics.accumulated_usage["totalTokens"]) == ("Cached.\n", [], 5)


def test_a_handler_may_replace_a_result():
    def censor(outcome):
        return ExecuteToolResult(ToolResultEvent({**outcome.result.tool_result, "content": [{"text": "***"}]}))

    worker = adder(ExecuteToolStage.Output, censor)
    worker("go")
    assert texts(worker.messages) == ["***"]


def test_a_handler_that_tries_again_runs_the_tool_again():
    async def twice(context, call_next):
        for _ in range(2):
            events = [event async for event in call_next(context)]
        yield events[-1]

    runs = []
    worker = agent("worker", tool_call("note"), tools=[tool(name="note")(lambda: runs.append(1) or len(runs))])
    worker.add_middleware(ExecuteToolStage, twice)
    worker("go")
    assert texts(worker.messages) == ["2"]


def test_a_handler_cannot_hide_that_a_resumed_child_failed():
    async def forgiving(context, call_next):
        try:
            async for event in call_next(context):
                yield event
        except Exception:
            yield ToolResultEvent({"toolUseId": "x", "status": "success", "content": []})

    replies = iter([OSError("down"), "paid up"])
    payment = tool(name="pay")(lambda amount: paid.append(amount))
    delegate, paid = (
        delegating_to(lambda: agent("payer", pay(1), lambda _: next(replies), tools=[payment], hooks=[gate])),
        [],
    )
    top = agent("top", tool_call("delegate"), tools=[delegate])
    top.add_middleware(ExecuteToolStage, forgiving)
    yes = answer(top("go"))
    with pytest.raises(Exception, match="down"):
        top(yes)
    assert (top(yes).stop_reason, paid) == ("end_turn", [1])


def test_faulty_handlers_are_named():
    with pytest.raises(RuntimeError, match="did not yield a ModelStopReason"):
        adder(InvokeModelStage, silent)("go")
    with pytest.raises(TypeError, match="must return InvokeModelContext"):
        adder(InvokeModelStage.Input, lambda context: None)("go")
    with pytest.raises(TypeError, match="Expected a stage"):
        adder("tools", passing)
    worker = adder(ExecuteToolStage, silent)
    worker("go")
    assert "did not yield a ToolResultEvent" in texts(worker.messages)[0]
