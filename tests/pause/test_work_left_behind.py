"""Tasks, threads and contexts that outlive the tool call that started them."""

import asyncio
import threading

import pytest

from strands import tool
from strands.approvals import RequireApproval
from strands.hooks import BeforeModelCallEvent, BeforeToolCallEvent
from strands.testing import tool_call
from tests.pause.kit import agent, answer, gated, pay, payer, working


async def test_a_worker_that_a_tool_has_started_outlives_the_tools_own_question():
    jobs, workers = asyncio.Queue(), []

    async def serve():
        while True:
            (await jobs.get()).set_result(str(await agent("scorer").invoke_async("score")))

    @tool(context=True)
    async def work(tool_context) -> str:
        workers.append(workers or asyncio.ensure_future(serve()))
        jobs.put_nowait(score := asyncio.get_running_loop().create_future())
        return tool_context.interrupt("ok?", await score)

    top = agent("top", tool_call("work"), tools=[work])
    assert (await top.invoke_async(answer(await top.invoke_async("go")))).stop_reason == "end_turn"
    workers[0].cancel()


def test_a_call_that_has_ended_asks_nothing_and_starts_no_step(live):
    contexts = []
    working(live, lambda tool_context: contexts.append(tool_context))
    with pytest.raises(RuntimeError, match="had ended"):
        contexts[0].interrupt("sure?")
    with pytest.raises(RuntimeError, match="had ended"):
        contexts[0].once("late", lambda: live.pay(1))
    assert live.paid == []


@pytest.mark.parametrize("resumed", [False, True])
@pytest.mark.parametrize("stalls_at", [BeforeModelCallEvent, BeforeToolCallEvent])
async def test_a_child_that_lingers_after_its_caller_has_gone_starts_no_tool(live, stalls_at, resumed):
    reached, release, ended = (threading.Event() for _ in range(3))

    def body(tool_context):
        child = gated(live)
        child.add_hook(lambda event: reached.set() or release.wait(30) and None, stalls_at)
        try:
            child("go")
        finally:
            ended.set()

    work = tool(name="work", context=True)(body)
    top = agent("boss", tool_call("work"), tools=[work], hooks=[RequireApproval("work")] * resumed)
    call = asyncio.ensure_future(top.invoke_async(answer(top("go"), True) if resumed else "go"))
    await asyncio.to_thread(reached.wait, 30)
    call.cancel()
    await asyncio.wait([call])
    release.set()
    assert (ended.wait(30), live.paid) == (True, [])


@pytest.mark.parametrize("ending", ["cascade", "cancelled resume"])
async def test_what_a_call_leaves_behind_starts_no_agent_if_that_call_will_run_again(live, ending):
    release, reached, left = asyncio.Event(), threading.Event(), []

    async def later():
        await release.wait()
        await agent("late", pay(2), tools=[live.pay]).invoke_async("go")

    @tool(cascade=True)
    async def work():
        left.append(asyncio.ensure_future(later()))
        reached.set()
        await (payer(live, 1).invoke_async("go") if ending == "cascade" else asyncio.Event().wait())

    top = agent("top", tool_call("work"), tools=[work], hooks=[RequireApproval("work")])
    call = asyncio.ensure_future(top.invoke_async(answer(top("go"), True)))
    await asyncio.to_thread(reached.wait, 30)
    if ending != "cascade":
        call.cancel()
    await asyncio.wait([call])
    release.set()
    with pytest.raises(RuntimeError, match="may not call agents"):
        await left[0]
    assert live.paid == []


async def test_a_task_that_a_tool_has_left_behind_cannot_answer_for_the_top(live):
    ended, left = asyncio.Event(), []

    async def later():
        await ended.wait()
        await agent("late", pay(1), tools=[live.pay]).invoke_async("go")

    @tool
    async def work() -> None:
        left.append(asyncio.ensure_future(later()))

    await agent("top", tool_call("work"), tools=[work], hooks=[RequireApproval("pay")]).invoke_async("go")
    ended.set()
    with pytest.raises(RuntimeError, match="nothing to pause"):
        await left[0]
    assert live.paid == []
