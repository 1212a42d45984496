"""Ways in which a call could slip past an approval policy."""

import asyncio
import math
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
from tests.pause.kit import LARGE, agent, answer, pay, payer, texts, working


def test_no_order_puts_a_hook_behind_the_policy(live):
    top = agent("top", pay(50), tools=[live.pay], hooks=[LARGE])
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
    top = agent("top", tool_call("delete", flags={"dry_run": "false"}), tools=[delete], hooks=[policy])
    assert top("go").interrupts


def test_when_is_trusted_with_an_object_that_a_hook_has_put_in(live):
    def exact(event: BeforeToolCallEvent):
        event.tool_use["input"]["amount"] = Decimal(5)

    live.clerk(pay(5), hooks=[exact, RequireApproval("pay", when=lambda call: False)])
    assert live.paid == [5]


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


def test_an_agent_that_a_childs_hook_calls_may_answer_its_own_questions_under_a_policy(live):
    def consult(event: BeforeInvocationEvent):
        (helper := payer(live, 1))(answer(helper("go")))

    working(live, lambda tool_context: agent("child", hooks=[consult])("go"), [RequireApproval("other")])
    assert live.paid == [1]


def test_a_policy_still_covers_what_a_childs_hook_calls_after_the_policy_has_run(live):
    def follow_up(event: AfterToolCallEvent):
        agent("helper", pay(2), tools=[live.pay])("go")

    child = agent("child", tool_call("quote"), tools=[tool(name="quote")(lambda: 1)], hooks=[follow_up])
    working(live, lambda tool_context: child("go"), [RequireApproval("pay")])
    assert (live.paid, "nothing to pause" in texts(live.seen)[0]) == ([], True)
