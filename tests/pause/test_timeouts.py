"""A call that runs out of time gets an error result, and is never tried again beside itself."""

import asyncio
import contextlib
import threading

import pytest

from strands import tool
from strands.approvals import RequireApproval
from strands.hooks import AfterInvocationEvent, AfterToolCallEvent
from strands.middleware import ExecuteToolStage
from strands.testing import tool_call
from tests.pause.kit import agent, answer, pay, results, texts, working

LIMIT = 1234


@pytest.fixture
def time_is_up(monkeypatch):
    """Give a function that sets off the latest timer of `LIMIT` seconds, so that a test picks the moment."""
    timers, call_later = [], asyncio.BaseEventLoop.call_later

    def noting(loop, delay, *call, **options):
        if delay == LIMIT:
            timers.append((loop, call))
        return call_later(loop, delay, *call, **options)

    def set_off():
        loop, call = timers.pop()
        loop.call_soon_threadsafe(*call)

    monkeypatch.setattr(asyncio.BaseEventLoop, "call_later", noting)
    return set_off


@pytest.mark.parametrize("blocking", [False, True])
def test_a_timeout_gives_an_error_result(nested, blocking):
    release = threading.Event()

    async def waits() -> str:
        await asyncio.Event().wait()

    def blocks() -> str:
        return str(release.wait(30))

    work = tool(name="work", timeout=0.02)(blocks if blocking else waits)
    try:
        nested(answer(nested.clerk(tool_call("work"), tools=[work], hooks=[RequireApproval("work")]), True))
    finally:
        release.set()
    assert results(nested.seen)[0]["status"] == "error"
    assert "timed out after 0.02 seconds" in texts(nested.seen)[0]
    assert ("may still be running" in texts(nested.seen)[0]) == blocking


def test_a_thread_that_has_timed_out_starts_no_more_agents(world, time_is_up):
    timed_out, ended = threading.Event(), threading.Event()

    @tool(timeout=LIMIT)
    def work() -> str:
        try:
            time_is_up()
            timed_out.wait(30)
            return str(agent("payer", pay(1), tools=[world.pay])("go"))
        finally:
            ended.set()

    world.clerk(tool_call("work"), tools=[work])
    timed_out.set()
    assert (ended.wait(30), world.paid) == (True, [])


def test_a_tool_within_its_timeout_is_untouched(world):
    world.clerk(tool_call("quick"), tools=[tool(name="quick", timeout=60)(lambda: "done")])
    assert texts(world.seen) == ["done"]


def test_a_timeout_between_the_events_of_a_childs_stream_speaks_of_no_thread(live, time_is_up):
    async def work(tool_context):
        events = agent("child").stream_async("go")
        async for _ in events:
            time_is_up()
            await asyncio.Event().wait()

    working(live, work, timeout=LIMIT)
    assert "timed out" in texts(live.seen)[0] and "thread" not in texts(live.seen)[0]


def test_a_timeout_tells_the_model_what_the_child_had_done(live, time_is_up):
    async def work(tool_context):
        agent("child", pay(1), tools=[live.pay])("go")
        time_is_up()
        await asyncio.Event().wait()

    working(live, work, timeout=LIMIT)
    assert 'pay({"amount": 1}): success' in texts(live.seen)[0]


@pytest.mark.parametrize("threaded", [False, True])
def test_a_timed_out_tool_is_not_retried_while_its_child_is_still_paying(live, time_is_up, threaded):
    release = threading.Event()

    @tool(name="pay")
    def slow(amount: int) -> None:
        live.paid.append(amount)
        time_is_up()
        release.wait(30)

    async def work(tool_context):
        child = agent("child", pay(1), tools=[slow])
        await (asyncio.to_thread(child, "go") if threaded else child.invoke_async("go"))

    def retry(event: AfterToolCallEvent):
        event.retry = len(live.paid) < 2

    def let_go(event: AfterInvocationEvent):
        release.set()

    working(live, work, hooks=[retry, let_go], timeout=LIMIT)
    assert live.paid == [1] and "may still be running" in texts(live.seen)[0]


def test_a_timed_out_tool_is_not_retried_while_a_thread_that_timed_out_inside_it_lingers(live, time_is_up):
    release = threading.Event()

    @tool(name="pay", timeout=LIMIT)
    def slow(amount: int) -> None:
        live.paid.append(amount)
        time_is_up()
        release.wait(30)

    async def work(tool_context):
        await agent("child", pay(1), tools=[slow]).invoke_async("go")
        time_is_up()
        await asyncio.Event().wait()

    def retry(event: AfterToolCallEvent):
        event.retry = len(live.paid) < 2

    working(live, work, hooks=[retry], timeout=LIMIT)
    release.set()
    assert live.paid == [1] and "may still be running" in texts(live.seen)[0]


@pytest.mark.parametrize("kind", ["async", "idempotent"])
def test_a_timeout_can_be_retried_if_two_tries_cannot_collide(live, kind):
    def retry(event: AfterToolCallEvent):
        event.retry = isinstance(event.exception, TimeoutError)

    def on_a_thread(tool_context):
        return release.wait(30) if stalls and stalls.pop() else "in time"

    async def in_a_task(tool_context):
        return await asyncio.Event().wait() if stalls and stalls.pop() else "in time"

    stalls, release = [True], threading.Event()
    working(live, in_a_task if kind == "async" else on_a_thread, [retry], timeout=0.05, idempotent=kind != "async")
    release.set()
    assert texts(live.seen) == ["in time"]


@pytest.mark.parametrize("retrier", ["hook", "middleware"])
def test_a_thread_that_may_still_run_is_not_tried_again(time_is_up, retrier):
    tries, release = [], threading.Event()
    wire = tool(name="wire", timeout=LIMIT)(lambda: tries.append(1) or time_is_up() or release.wait(30))
    top = agent("top", tool_call("wire"), tools=[wire])

    async def twice(context, call_next):
        for _ in range(2):
            events = [event async for event in call_next(context)]
        yield events[-1]

    if retrier == "hook":
        top.add_hook(lambda event: setattr(event, "retry", len(tries) < 3), AfterToolCallEvent)
    else:
        top.add_middleware(ExecuteToolStage, twice)
    top("go")
    release.set()
    assert tries == [1]


def test_a_thread_that_swallows_its_question_and_times_out_is_not_tried_again(live, time_is_up):
    def retry(event: AfterToolCallEvent):
        tries.append(event.result)
        event.retry = len(tries) < 2

    def body(tool_context):
        with contextlib.suppress(BaseException):
            tool_context.interrupt("sure?")
        time_is_up()
        release.wait(30)

    tries, release = [], threading.Event()
    result = working(live, body, [retry], timeout=LIMIT)
    release.set()
    assert (result.stop_reason, len(tries)) == ("end_turn", 1)
    assert "may still be running" in texts(live.seen)[0]
