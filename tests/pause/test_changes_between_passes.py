"""Between two passes of a tool, its sub-agents may fail, change their names, or serve somebody else."""

import asyncio
import contextlib
import threading

import pytest

from strands import tool
from strands.approvals import RequireApproval
from strands.hooks import AfterToolCallEvent, BeforeInvocationEvent, BeforeModelCallEvent
from strands.testing import tool_call
from strands.types.exceptions import ReplayError
from tests.pause.kit import agent, answer, delegating_to, failing_once, gate, pay, payer, session_in, texts, working


def test_a_child_that_was_replaced_stays_failed_when_its_fallback_fails_too(world):
    def body(tool_context):
        try:
            agent("primary", pay(1), tools=[world.pay], hooks=[at_first])("go")
        except OSError:
            agent("fallback", pay(2), tools=[world.pay], hooks=[gate, after_paying])("go")

    at_first = failing_once(BeforeModelCallEvent)
    after_paying = failing_once(BeforeModelCallEvent, lambda event: world.paid)
    yes = answer(working(world, body, cascade=True))
    with pytest.raises(Exception, match="down"):
        world(yes)
    assert (world(yes).stop_reason, world.paid) == ("end_turn", [2])


def test_a_repeated_error_comes_with_the_childs_state(world):
    def body(tool_context):
        primary = agent("primary", OSError("down"))
        with contextlib.suppress(OSError):
            primary("go")
        histories.append(len(primary.messages))
        payer(world, 1)("go")

    histories = []
    world(answer(working(world, body, cascade=True)))
    assert histories == [1, 1]


def test_responses_for_a_child_under_a_new_name_leave_the_pause_as_it_is(live):
    names = ["north", "south", "north"]
    delegate = delegating_to(lambda: payer(live, 1, name=names.pop()))
    yes = answer(live.clerk(tool_call("delegate"), tools=[delegate]))
    with pytest.raises(ReplayError, match="same name"):
        live(yes)
    assert (live(yes).stop_reason, live.paid) == ("end_turn", [1])


@pytest.mark.parametrize("difference", ["prompt", "tools"])
def test_a_newcomer_with_other_work_may_come_before_the_paused_child(live, difference):
    def body(tool_context):
        if tool_context.get_cascaded_interrupt_responses():
            agent("newcomer", tools=[live.pay] * (difference != "tools"))("hello" if difference == "prompt" else "go")
        payer(live, 1)("go")

    assert (live(answer(working(live, body, cascade=True))).stop_reason, live.paid) == ("end_turn", [1])


def test_another_run_does_not_wipe_the_pause_of_a_shared_child_with_a_session(live, tmp_path):
    child = payer(live, 1, session_manager=session_in("snapshot", tmp_path))
    first, second = (agent("top", tool_call("delegate"), tools=[delegating_to(lambda: child)]) for _ in range(2))
    yes = answer(first("go"))
    second("go")
    assert (first(yes).stop_reason, live.paid, texts(first.messages)) == ("end_turn", [1], ["payer is done"])


def test_a_child_that_has_finished_in_its_own_session_meanwhile_gives_its_reply(live, tmp_path):
    def build():
        return payer(live, 1, session_manager=session_in("snapshot", tmp_path))

    yes = answer(working(live, lambda tool_context: str(build()("go")), cascade=True))
    (elsewhere := build())([elsewhere.pending_interrupts[0].respond("yes")])
    assert (live(yes).stop_reason, live.paid, texts(live.seen)) == ("end_turn", [1], ["payer is done"])


@pytest.mark.parametrize("has_session", [False, True])
async def test_a_child_that_is_cut_off_as_it_begins_gets_its_prompt_once(live, tmp_path, has_session):
    reached, release, ended = (threading.Event() for _ in range(3))

    def stall(event: BeforeInvocationEvent):
        reached.set()
        release.wait(30)

    def body(tool_context):
        child = agent("helper", hooks=[stall], session_manager=session_in("file", tmp_path) if has_session else None)
        try:
            child("pay up")
        finally:
            ended.set()
        return str(str(child.messages).count("pay up"))

    yes = answer(working(live, body, [RequireApproval("work")]), True)
    call = asyncio.ensure_future(live.top.invoke_async(yes))
    await asyncio.to_thread(reached.wait, 30)
    call.cancel()
    await asyncio.wait([call])
    release.set()
    ended.wait(30)
    live(yes)
    assert texts(live.seen) == ["1"]


def test_an_agent_that_a_childs_hook_calls_may_answer_its_own_questions_under_a_policy(live):
    def consult(event: BeforeInvocationEvent):
        (helper := payer(live, 1))(answer(helper("go")))

    working(live, lambda tool_context: agent("child", hooks=[consult])("go"), [RequireApproval("other")])
    assert live.paid == [1]


def test_a_child_that_was_replaced_stays_failed_when_a_resumed_sibling_fails(live):
    def body(tool_context):
        try:
            questions = agent("primary", pay(1), tools=[live.pay], hooks=[gate, before_paying])("go").interrupts
        except Exception:
            questions = agent("fallback", pay(2), tools=[live.pay])("step in").interrupts
        sibling = agent("sibling", pay(3), tools=[live.pay], hooks=[gate, after_paying])("go")
        if questions := [*(questions or ()), *(sibling.interrupts or ())]:
            tool_context.cascade_interrupts(questions)

    before_paying = failing_once(BeforeInvocationEvent, lambda event: event.agent.messages)
    after_paying = failing_once(BeforeModelCallEvent, lambda event: 3 in live.paid)
    yes = answer(working(live, body))
    with pytest.raises(Exception, match="down"):
        live(yes)
    assert (live(yes).stop_reason, live.paid) == ("end_turn", [2, 3])


def test_a_policy_still_covers_what_a_childs_hook_calls_after_the_policy_has_run(live):
    def follow_up(event: AfterToolCallEvent):
        agent("helper", pay(2), tools=[live.pay])("go")

    child = agent("child", tool_call("quote"), tools=[tool(name="quote")(lambda: 1)], hooks=[follow_up])
    working(live, lambda tool_context: child("go"), [RequireApproval("pay")])
    assert (live.paid, "nothing to pause" in texts(live.seen)[0]) == ([], True)
