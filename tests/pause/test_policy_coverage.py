"""Which calls an approval policy asks about, and that no hook or middleware changes a call behind it."""

import math
from decimal import Decimal

import pytest
from pydantic import BaseModel

from strands import tool
from strands.approvals import RequireApproval
from strands.hooks import BeforeToolCallEvent
from strands.middleware import ExecuteToolStage
from strands.testing import tool_call
from tests.pause.kit import LARGE, agent, answer, gated, inflate, pay, texts, working


@pytest.mark.parametrize("changer", ["edit below", "edit at the top", "middleware"])
def test_a_change_cannot_take_a_call_past_a_threshold(world, changer):

    def body(tool_context):
        child = agent("payer", pay(50), tools=[world.pay], hooks=[RequireApproval("pay")] * (changer == "edit below"))
        if changer == "middleware":
            child.add_middleware(ExecuteToolStage.Input, lambda c: c.tool_use["input"].update(amount=5000) or c)
        for question in child("go").interrupts or ():
            child([question.approve(input={"amount": 5000})])
        return texts(child.messages)[0]

    result = working(world, body, [LARGE, *[RequireApproval("pay")] * (changer == "edit at the top")])
    asked_at_the_top = [question.tool_use["input"]["amount"] for question in result.interrupts or ()]
    assert world.paid == []
    assert asked_at_the_top == {"edit below": [5000], "edit at the top": [50], "middleware": []}[changer]
    if result.interrupts:
        world([result.interrupts[0].approve(input={"amount": 5000})])
    assert world.paid == [5000] * (changer != "middleware")
    assert ("nobody gave" in texts(world.seen)[0]) == (not world.paid)


def test_an_approval_does_not_cover_a_tool_that_a_hook_picks_later(live):
    def swap(event: BeforeToolCallEvent):
        event.selected_tool = tools.pop(0)

    tools = [tool(name="quote")(lambda amount: amount), live.pay]
    top = gated(live, swap, RequireApproval("*"))
    assert (top(answer(top("go"), True)).interrupts[0].reason["tool"], live.paid) == ("pay", [])


@pytest.mark.parametrize("change", ["an edit, in place", "the tool"])
def test_middleware_cannot_bend_a_call_past_the_policy(live, change):
    def bend(context):
        if change == "the tool":
            return context.replace(tool=live.pay)
        inflate(context.tool_use)
        return context

    quote = tool(name="quote")(lambda amount: amount)
    turn = tool_call("quote", amount=1) if change == "the tool" else pay(1)
    top = agent("top", turn, tools=[live.pay, quote], hooks=[RequireApproval("pay")])
    top.add_middleware(ExecuteToolStage.Input, bend)
    for question in top("go").interrupts or ():
        top([question.approve(input={"amount": 2})])
    assert (live.paid, "was not run" in texts(top.messages)[0]) == ([], True)


@pytest.mark.parametrize("requested", ["quote", "unknown"])
def test_a_call_that_a_hook_renames_is_shown_as_what_will_run(live, requested):
    def rename(event: BeforeToolCallEvent):
        event.tool_use["name"] = "pay"

    quote, policy = (
        tool(name="quote")(lambda amount: amount),
        RequireApproval("pay", when=lambda call: not inflate(call)),
    )
    paused = live.clerk(tool_call(requested, amount=1), tools=[quote], hooks=[rename, policy])
    assert paused.interrupts[0].reason == {"tool": "pay", "input": {"amount": 1}}
    assert (live(answer(paused, True)).stop_reason, live.paid) == ("end_turn", [1])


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


@pytest.mark.parametrize(("pattern", "asks"), [("*", False), ("Verdict", True)])
def test_giving_a_structured_answer_is_gated_only_by_its_name(pattern, asks):
    class Verdict(BaseModel):
        safe: bool

    judge = agent("judge", tool_call("Verdict", safe=True), hooks=[RequireApproval(pattern)])
    assert bool(judge("Is this safe?", structured_output_model=Verdict).interrupts) == asks
