"""Each test leaves one guard as all that stands between a tool and a run that is unapproved, repeated or altered."""

import asyncio
import contextlib
import threading

import pytest

from strands import tool
from strands.approvals import RequireApproval
from strands.hooks import AfterToolCallEvent, BeforeModelCallEvent, BeforeToolCallEvent
from strands.interrupt import Interrupt, InterruptException
from strands.middleware import ExecuteToolStage
from strands.testing import tool_call
from tests.pause.kit import agent, answer, gate, inflate, pay, texts, working


def hold(context):
    context.interrupt("hold")
    return context


def gated(live, *hooks, middleware=None):
    top = agent("top", pay(1), tools=[live.pay], hooks=list(hooks))
    if middleware is not None:
        top.add_middleware(ExecuteToolStage.Input, middleware)
    return top


@pytest.mark.parametrize("depth", [0, 1])
@pytest.mark.parametrize("edit", [None, 2])
@pytest.mark.parametrize("policy", [False, True])
async def test_nothing_that_the_caller_holds_can_change_an_approved_call(live, depth, edit, policy):
    top = gated(live, RequireApproval("pay") if policy else gate, middleware=hold)
    if depth:
        top = agent("boss", tool_call("top", input="go"), tools=[top])
    events = [event async for event in top.stream_async("go")]
    [question] = events[-1]["result"].interrupts
    inflate([question.reason, question.tool_use, [event.get("tool_interrupt_event") for event in events]])
    assert question.tool_use["input"] == {"amount": 1}
    yes = [question.approve(input=edit and {"amount": edit}) if policy else question.respond("yes")]
    held = await top.invoke_async(yes)
    inflate(yes)
    assert (await top.invoke_async(answer(held))).stop_reason == "end_turn"
    assert live.paid == [edit if policy and edit else 1]


async def test_a_reader_that_edits_the_pause_event_as_it_arrives_does_not_change_the_call(live):
    top = gated(live, gate)
    async for event in top.stream_async("go"):
        inflate(event.get("tool_interrupt_event"))
    await top.invoke_async(answer(event["result"]))
    assert live.paid == [1]


def test_a_snapshot_shares_no_question_or_answer_with_its_agent(live):
    top = gated(live, RequireApproval("pay"), middleware=hold)
    held = top([top("go").interrupts[0].approve(input={"amount": 2})])
    top.load_snapshot(snapshot := top.take_snapshot(preset="session"))
    for each in (snapshot, top.take_snapshot(preset="session")):
        inflate(each.data["interrupt_state"]["interrupts"])
    inflate(snapshot.data["interrupt_state"]["pending_tool_execution"])
    top(answer(held))
    assert live.paid == [2]


def test_a_hook_that_edits_its_answer_or_its_reason_gets_them_fresh_on_the_next_pass(live):
    def to_cents(event: BeforeToolCallEvent):
        given = event.interrupt("how much?", event.tool_use["input"])
        given["amount"] *= 100
        event.tool_use["input"].update(given)

    top = gated(live, to_cents, middleware=hold)
    top(answer(top(answer(top("go"), {"amount": 2}))))
    assert live.paid == [200]


def test_a_reason_that_is_edited_in_place_is_another_question(live):
    def body(tool_context):
        order = {}
        for order["amount"] in (1, 2):
            tool_context.interrupt("pay?", order)
            tool_context.once(str(order), lambda: live.pay(**order))

    assert (live(answer(working(live, body))).interrupts[0].reason, live.paid) == ({"amount": 2}, [1])


def test_an_answer_to_a_namesake_is_no_approval(live):
    def namesake(event: BeforeToolCallEvent):
        event.interrupt("approval", {"tool": "pay", "input": {"amount": 1}})

    top = gated(live, namesake, RequireApproval("pay"))
    assert (top(answer(top("go"), "no")).stop_reason, live.paid) == ("interrupt", [])


def test_an_approval_does_not_cover_a_tool_that_a_hook_picks_later(live):
    def swap(event: BeforeToolCallEvent):
        event.selected_tool = tools.pop(0)

    tools = [tool(name="quote")(lambda amount: amount), live.pay]
    top = gated(live, swap, RequireApproval("*"))
    assert (top(answer(top("go"), True)).interrupts[0].reason["tool"], live.paid) == ("pay", [])


def test_a_tools_own_yes_does_not_serve_a_policy_from_above_that_asks_later(live):
    answered = []

    def body(tool_context):
        child = gated(live, RequireApproval("pay"))
        answered.extend(answer(child("go"), True))
        child(answered)

    result = working(live, body, [RequireApproval("pay", when=lambda call: bool(answered))])
    assert (result.stop_reason, live.paid) == ("interrupt", [])


def test_a_policy_is_inherited_beside_a_hook_on_another_event(live):
    middle = agent("middle", tool_call("top", input="go"), tools=[gated(live)])
    middle.add_hook(lambda event: None, BeforeModelCallEvent, inherit=True)
    boss = agent("boss", tool_call("middle", input="go"), tools=[middle], hooks=[RequireApproval("pay")])
    assert (boss("go").stop_reason, live.paid) == ("interrupt", [])


@pytest.mark.parametrize("seconds", [(0, 60), (60, 0)])
def test_of_two_policies_the_earlier_deadline_holds(live, seconds):
    top = gated(live, *(RequireApproval("pay", expires_in=each) for each in seconds))
    assert (top(answer(top("go"), True)).stop_reason, live.paid) == ("end_turn", [])


def test_a_policy_that_cannot_ask_cancels(live):
    top = gated(live, RequireApproval("pay"))
    event = BeforeToolCallEvent(top, live.pay, {"toolUseId": "x", "name": "pay", "input": {"amount": 1}}, {})
    top.hooks.invoke_callbacks(event)
    assert "needs approval" in event.cancel_tool
    with pytest.raises(TypeError, match="when takes a function"):
        RequireApproval("pay", when=True)


@pytest.mark.parametrize("asker", ["hook", "middleware"])
def test_a_handmade_question_bars_each_call_anew(live, asker):
    mine, passed = Interrupt("mine", "sure?"), []

    def ask(asking):
        if mine.response is None or asking.tool_use["input"]["amount"] not in passed:
            passed.append(asking.tool_use["input"]["amount"])
            raise InterruptException(mine)
        return asking

    top = agent("top", pay(1), pay(2), tools=[live.pay])
    top.add_hook(ask, BeforeToolCallEvent) if asker == "hook" else top.add_middleware(ExecuteToolStage.Input, ask)
    first = top("go")
    assert (first.interrupts, live.paid) == ([mine], [])
    assert (top(answer(first)).interrupts, live.paid) == ([mine], [1])
    assert (top([mine.reject()]).stop_reason, live.paid) == ("end_turn", [1])


def test_a_rejection_cannot_be_overwritten_in_place(live):
    top = agent("top", [pay(1), pay(2)], tools=[live.pay], hooks=[RequireApproval("pay")])
    first, second = top("go").interrupts
    top([first.approve(input={"amount": 3})])
    for other in (first.approve(input={"amount": 4}), first.reject(), first.respond(True)):
        with pytest.raises(ValueError, match="acted on"):
            top([other])
    first.response = False
    with pytest.raises(ValueError, match="acted on"):
        top([second.approve()])
    assert live.paid == [3]


def test_a_resume_that_is_past_its_batch_takes_no_other_answer(live):
    paused = live.clerk(pay(1), OSError("down"), hooks=[RequireApproval("pay")])
    with pytest.raises(Exception, match="down"):
        live(answer(paused, False))
    with pytest.raises(ValueError, match="acted on"):
        live(answer(paused, True))
    assert live.paid == []


def test_an_edit_that_cannot_be_checked_is_refused(live):
    schema = {"json": {"type": "object", "properties": {"amount": {"$ref": "#/$defs/missing"}}}}
    top = agent("top", pay(1), tools=[live.pay], hooks=[RequireApproval("pay")])
    live.pay.tool_spec["inputSchema"] = schema
    [question] = top("go").interrupts
    with pytest.raises(ValueError, match="could not be checked"):
        top([question.approve(input={"amount": 2})])
    assert live.paid == []


def test_a_cancel_in_the_hook_before_a_tool_stops_it(live):
    def stop(event: BeforeToolCallEvent):
        event.agent.cancel()

    assert (gated(live, stop)("go").stop_reason, live.paid) == ("cancelled", [])


@pytest.mark.parametrize("obstacle", ["question", "rejection", "cancel"])
def test_a_retry_does_not_get_past(live, obstacle):
    def retry(event: AfterToolCallEvent):
        event.retry = len(live.paid) < 2
        event.agent.cancel() if obstacle == "cancel" else event.interrupt("again?")

    top = gated(live, retry)
    result = top("go")
    if obstacle == "rejection":
        top([result.interrupts[0].reject()])
    assert live.paid == [1]


def test_a_retry_repeats_only_the_steps_that_failed(live):
    def retry(event: AfterToolCallEvent):
        event.retry = len(tries) < 2

    def body(tool_context):
        tool_context.once("kept", lambda: live.pay(1))
        with contextlib.suppress(ZeroDivisionError):
            tool_context.once("failed", lambda: tries.append(1) or 1 / 0)
        tool_context.once("lost", lambda: live.pay(2) and object())

    tries = []
    result = working(live, body, [retry])
    assert (result.interrupts[0].reason["once"], live.paid, len(tries)) == ("lost", [1, 2], 2)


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


def test_middleware_that_swallows_its_question_does_not_get_the_tool_run(live):
    def careless(context):
        with contextlib.suppress(BaseException):
            hold(context)
        return context

    assert (gated(live, middleware=careless)("go").stop_reason, live.paid) == ("interrupt", [])


def test_a_known_answer_does_not_overrule_a_persons(live):
    def ask(event: BeforeToolCallEvent):
        event.cancel_tool = event.interrupt("sure?", response=known.pop()) != "yes"

    known = ["yes", None]
    top = gated(live, ask)
    assert (top(answer(top("go"), "no")).stop_reason, live.paid) == ("end_turn", [])


def test_a_reason_that_the_caller_edits_does_not_get_into_a_snapshot_or_out_of_one(live):
    top = gated(live, RequireApproval("pay"))
    inflate(top("go").interrupts[0].reason)
    top.load_snapshot(top.take_snapshot(preset="session"))
    inflate(top.pending_interrupts[0].reason)
    top([top.pending_interrupts[0].approve()])
    assert live.paid == [1]


def test_an_edit_that_is_changed_in_place_is_checked_again(live):
    top = gated(live, RequireApproval("pay"), middleware=hold)
    [question] = top("go").interrupts
    yes = answer(top([question.approve(input={"amount": 2})]))
    for _ in range(2):
        question.response["input"]["amount"] = "lots"
        with pytest.raises(ValueError, match="amount"):
            top(yes)
    assert (top(yes).stop_reason, live.paid) == ("end_turn", [2])
