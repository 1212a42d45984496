"""Cancels, Ctrl-C and closed streams."""

import asyncio
import os
import signal
import sys
import threading

import pytest

from strands import Agent, tool
from strands.hooks import AfterInvocationEvent, BeforeToolCallEvent
from strands.testing import ScriptedModel, tool_call
from tests.pause.kit import agent, assert_valid, delegating_to, gated, pay, texts


class Silent(ScriptedModel):
    def __init__(self):
        super().__init__([])
        self.reached, self.closed = threading.Event(), False

    async def stream(self, *args, **kwargs):
        self.reached.set()
        try:
            await asyncio.Event().wait()
            yield {}
        finally:
            self.closed = True


def cancel_when(event, top, **options):
    threading.Thread(target=lambda: event.wait(30) and top.cancel(**options)).start()


async def test_the_event_loop_gets_a_turn_though_neither_an_agent_nor_its_child_ever_waits():
    top = agent("top", *[tool_call("child", input="go")] * 20, tools=[agent("child")])
    asyncio.get_running_loop().call_soon(top.cancel)
    assert (await top.invoke_async("go")).stop_reason == "cancelled"


@pytest.mark.parametrize("depth", [0, 2])
def test_a_cancel_ends_the_wait_on_a_silent_model_at_any_depth(depth):
    model = Silent()
    top = Agent(model=model, callback_handler=None)
    for level in range(depth):
        top = agent(f"level{level}", tool_call("delegate"), tools=[delegating_to(lambda below=top: below)])
    cancel_when(model.reached, top)
    assert (top("go").stop_reason, model.closed) == ("cancelled", True)
    assert_valid(top.messages)


@pytest.mark.parametrize("depth", [0, 2])
@pytest.mark.parametrize("force", [False, True])
def test_only_force_ends_a_running_async_tool(depth, force):
    began, finished = threading.Event(), []

    @tool(context=True)
    async def work(tool_context) -> str:
        began.set()
        while force or not tool_context.cancel_signal.is_set():
            await asyncio.sleep(0.005)
        await asyncio.sleep(0.02)
        finished.append(True)
        return "finished"

    worker = top = agent("worker", tool_call("work"), tools=[work])
    for level in range(depth):
        top = agent(f"level{level}", tool_call("delegate"), tools=[delegating_to(lambda below=top: below)])
    cancel_when(began, top, force=force)
    assert top("go").stop_reason == "cancelled"
    assert texts(worker.messages) == ["Tool execution cancelled" if force else "finished"]
    assert finished == [True] * (not force)


@pytest.mark.parametrize("stop_at", range(1, 16))
async def test_a_stream_that_is_closed_early_leaves_nothing_running(stop_at):
    ended = []

    @tool
    async def ticker() -> str:
        while True:
            yield "tick"
            await asyncio.sleep(0)

    top = agent("top", [tool_call("ticker")] * 2, tools=[ticker])
    top.add_hook(ended.append, AfterInvocationEvent)
    before, stream = asyncio.all_tasks(), top.stream_async("go")
    for _ in range(stop_at + 3):
        await anext(stream)
    await stream.aclose()
    assert (asyncio.all_tasks(), top.is_invoking, len(ended)) == (before, False, 1)
    top.model.turns[0] = "recovered"
    await top.invoke_async("again")
    assert_valid(top.messages)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_ends_a_sync_call_that_is_made_on_a_running_loop(live):
    cancelled = []

    @tool
    async def wait() -> None:
        os.kill(os.getpid(), signal.SIGINT)
        try:
            await asyncio.sleep(30)
        except asyncio.CancelledError:
            cancelled.append(True)
            raise

    async def notebook_cell():
        with pytest.raises(KeyboardInterrupt):
            agent("top", tool_call("wait"), pay(1), tools=[wait, live.pay])("go")

    before, loop = signal.signal(signal.SIGINT, signal.default_int_handler), asyncio.new_event_loop()
    try:
        loop.run_until_complete(notebook_cell())
    finally:
        signal.signal(signal.SIGINT, before)
        loop.close()
    assert (cancelled, live.paid) == ([True], [])


def test_a_cancel_in_the_hook_before_a_tool_stops_it(live):
    def stop(event: BeforeToolCallEvent):
        event.agent.cancel()

    assert (gated(live, stop)("go").stop_reason, live.paid) == ("cancelled", [])
