"""Ways in which a call could slip past an approval policy, or run beside itself."""

import asyncio
import math
import os
import signal
import sys
import threading
from decimal import Decimal

import pytest
from pydantic import BaseModel

from strands import tool
from strands.approvals import RequireApproval
from strands.hooks import (
    AfterInvocationEvent,
    AfterToolCallEvent,
    BeforeInvocationEvent,
    BeforeModelCallEvent,
    BeforeToolCallEvent,
)
from strands.multiagent import GraphBuilder
from strands.testing import tool_call
from strands.tools.tools import PythonAgentTool
from strands.types.exceptions import ResumeConflictError
from tests.pause.kit import agent, answer, gate, pay, payer, texts, working


def test_no_order_puts_a_hook_behind_the_policy(live):
    policy = RequireApproval("pay", when=lambda call: call["input"]["amount"] > 100)
    top = agent("top", pay(50), tools=[live.pay], hooks=[policy])
    top.add_hook(lambda event: event.tool_use["input"].update(amount=5000), BeforeToolCallEvent, order=math.inf)
    assert [question.tool_use["input"] for question in top("go").interrupts] == [{"amount": 5000}]
    with pytest.raises(ValueError, match="NaN"):
        top.add_hook(print, BeforeToolCallEvent, order=math.nan)


@pytest.mark.parametrize(("dry_run", "asks"), [(True, False), (False, True), ("false", True), (1, True)])
def test_when_is_not_trusted_with_a_value_that_the_tool_would_convert(dry_run, asks):
    @tool
    def delete(dry_run: bool, note: str | None = None) -> None: ...

    policy = RequireApproval("delete", when=lambda call: not call["input"]["dry_run"])
    top = agent("top", tool_call("delete", dry_run=dry_run, note=None), tools=[delete], hooks=[policy])
    assert bool(top("go").interrupts) == asks


def test_when_is_not_trusted_with_such_a_value_inside_a_dict():
    @tool
    def delete(flags: dict[str, bool]) -> None: ...

    policy = RequireApproval("delete", when=lambda call: not call["input"]["flags"]["dry_run"])
    assert agent("top", tool_call("delete", flags={"dry_run": "false"}), tools=[delete], hooks=[policy])(
        "go"
    ).interrupts


def test_when_is_trusted_with_an_object_that_a_hook_has_put_in(live):
    def exact(event: BeforeToolCallEvent):
        event.tool_use["input"]["amount"] = Decimal(5)

    live.clerk(pay(5), hooks=[exact, RequireApproval("pay", when=lambda call: False)])
    assert live.paid == [5]


def test_a_reentrant_agent_does_not_continue_a_resume_that_it_is_in(live):
    def work(tool_context):
        with pytest.raises(ResumeConflictError):
            tool_context.agent([])
        return "refused"

    tools = [tool(name="work", context=True)(work)]
    options = {"hooks": [RequireApproval("work")], "concurrent_invocation_mode": "unsafe_reentrant"}
    live(answer(live.clerk(tool_call("work"), tools=tools, **options), True))
    assert texts(live.seen) == ["refused"]


def test_a_timeout_between_the_events_of_a_childs_stream_speaks_of_no_thread(live):
    async def work(tool_context):
        events = agent("child").stream_async("go")
        async for _ in events:
            await asyncio.Event().wait()

    working(live, work, timeout=0.01)
    assert "timed out" in texts(live.seen)[0] and "thread" not in texts(live.seen)[0]


def test_a_name_that_differs_in_case_is_pointed_out(live, caplog):
    live.clerk(pay(1), hooks=[RequireApproval("Pay")])
    assert "only in case" in caplog.text


@pytest.mark.parametrize("caller", ["hook", "model", "condition"])
def test_an_agent_that_a_child_calls_outside_its_tools_is_covered_but_cannot_pause(live, caller):
    paying = agent("paying", pay(1), tools=[live.pay])

    def work(tool_context):
        child = agent("child", (lambda messages: str(paying("go"))) if caller == "model" else "done")
        if caller == "hook":
            child.add_hook(lambda event: paying("go"), AfterInvocationEvent)
        builder = GraphBuilder()
        nodes = builder.add_node(child), builder.add_node(agent("next"))
        builder.add_edge(*nodes, condition=lambda state: caller != "condition" or bool(paying("go")))
        builder.build()("go")

    working(live, work, hooks=[RequireApproval("pay")])
    assert (live.paid, paying.pending_interrupts) == ([], [])
    assert "nothing to pause" in texts(live.seen)[0]


def test_an_inherited_hook_does_not_cover_the_judge_that_it_calls():
    judged = []

    def judge(event: BeforeModelCallEvent):
        judged.append(event.agent.name)
        agent("judge")("Is this safe?")

    top = agent("top", tool_call("child", input="go"), tools=[agent("child")])
    top.add_hook(judge, inherit=True)
    top("go")
    assert judged == ["top", "child", "top"]


@pytest.mark.parametrize(("pattern", "asks"), [("*", False), ("Verdict", True)])
def test_giving_a_structured_answer_is_gated_only_by_its_name(pattern, asks):
    class Verdict(BaseModel):
        safe: bool

    judge = agent("judge", tool_call("Verdict", safe=True), hooks=[RequireApproval(pattern)])
    assert bool(judge("Is this safe?", structured_output_model=Verdict).interrupts) == asks


@pytest.mark.parametrize("returned", [None, "text"])
def test_a_tool_that_returns_no_result_gets_an_error_result(live, returned):
    spec = {"name": "odd", "description": "Odd.", "inputSchema": {"json": {"type": "object"}}}
    live.clerk(tool_call("odd"), tools=[PythonAgentTool("odd", spec, lambda tool_use, **state: returned)])
    assert "did not return a result" in texts(live.seen)[0]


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


def test_a_direct_call_that_meets_a_policy_lets_its_child_go(live):
    child = agent("child", pay(1), tools=[live.pay])
    top = agent("top", tools=[tool(name="work")(lambda: str(child("go")))], hooks=[RequireApproval("pay")])
    with pytest.raises(RuntimeError, match="direct tool call"):
        top.tool.work()
    assert (live.paid, child.pending_interrupts) == ([], [])


@pytest.mark.parametrize("raises", [False, True])
def test_the_answers_of_a_call_that_a_hook_turns_away_do_not_count(world, raises):
    def authorize(event: BeforeInvocationEvent):
        event.cancel = event.invocation_state.get("user") == "intern"
        if event.cancel and raises:
            raise PermissionError

    large, small = world.clerk([pay(9000), pay(1)], hooks=[RequireApproval("pay"), authorize]).interrupts
    try:
        assert not world([large.approve()], invocation_state={"user": "intern"}).interrupts
    except PermissionError:
        assert raises
    assert (world([small.approve()]).interrupts, world.paid) == ([large], [1])
    assert (world([large.approve()]).stop_reason, world.paid) == ("end_turn", [1, 9000])


@pytest.mark.parametrize("threaded", [False, True])
def test_a_timed_out_tool_is_not_retried_while_its_child_is_still_paying(live, threaded):
    release = threading.Event()

    @tool(name="pay")
    def slow(amount: int) -> None:
        live.paid.append(amount)
        release.wait(30)

    async def work(tool_context):
        child = agent("child", pay(1), tools=[slow])
        await (asyncio.to_thread(child, "go") if threaded else child.invoke_async("go"))

    def retry(event: AfterToolCallEvent):
        event.retry = len(live.paid) < 2

    def let_go(event: AfterInvocationEvent):
        release.set()

    working(live, work, hooks=[retry, let_go], timeout=1)
    assert live.paid == [1] and "may still be running" in texts(live.seen)[0]


def test_a_timeout_tells_the_model_what_the_child_had_done(live):
    async def work(tool_context):
        agent("child", pay(1), tools=[live.pay])("go")  # It blocks the loop, so the timeout cannot come first.
        await asyncio.Event().wait()

    working(live, work, timeout=0.01)
    assert 'pay({"amount": 1}): success' in texts(live.seen)[0]


def test_abandoning_a_team_tells_the_model_which_nodes_have_run(live):
    builder = GraphBuilder()
    builder.add_edge(builder.add_node(agent("first")), builder.add_node(payer(live, 1)))
    top = agent("top", tool_call("team", input="go"), tools=[builder.build().as_tool(name="team")])
    top("go")
    top.abandon_interrupts()
    [told] = texts(top.messages)
    assert "the node 'first': completed" in told and "first is done" in told and "payer" not in told


@pytest.mark.parametrize("message", [None, "Stopped."])
def test_a_resume_that_is_cancelled_after_its_tools_can_be_continued(world, message):
    def stop(event: AfterToolCallEvent):
        event.agent.cancel(message=message, after_current_tools=True)

    yes = answer(world.clerk(pay(1), hooks=[gate, stop]))
    cancelled = world(yes)
    assert (cancelled.stop_reason, str(cancelled).strip()) == ("cancelled", message or "")
    assert (world(yes).stop_reason, world.paid) == ("end_turn", [1])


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
