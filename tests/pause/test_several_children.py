"""What a tool sees of its sub-agents, and what its caller sees of their questions."""

import asyncio
import builtins
import contextlib
import copy
import datetime

import pytest

from strands import tool
from strands.approvals import RequireApproval
from strands.hooks import BeforeModelCallEvent, BeforeToolCallEvent
from strands.interrupt import Interrupt, InterruptException
from strands.testing import tool_call
from strands.types.exceptions import ReplayError
from tests.pause.kit import agent, answer, delegating_to, failing_once, gate, gate_one, pay, payer, texts, working

needs_groups = pytest.mark.skipif(not hasattr(builtins, "ExceptionGroup"), reason="needs Python 3.11")


def amounts_in(result):
    return [question.tool_use["input"]["amount"] for question in result.interrupts]


def test_questions_come_in_the_order_of_the_children_though_their_ids_collide(live):
    def body(tool_context):
        north, south = payer(live, 1, 2, name="north")("go"), payer(live, 3, 4, name="south")("go")
        if questions := [*(south.interrupts or ()), *(north.interrupts or ())]:
            tool_context.cascade_interrupts(questions)

    first = working(live, body)
    second = live(answer(first)[2:3])
    assert (amounts_in(first), amounts_in(second), live.paid) == ([1, 2, 3, 4], [1, 2, 4], [3])


def test_a_calls_new_question_takes_its_place_and_the_others_keep_their_ids(live):
    def twice(event: BeforeToolCallEvent):
        event.interrupt("sure?")
        event.interrupt("quite sure?")

    child = delegating_to(lambda: agent("payer", [pay(1), pay(2)], tools=[live.pay], hooks=[twice]))
    one, two = live.clerk(tool_call("delegate"), tools=[child]).interrupts
    again = live([one.respond("yes")])
    assert (amounts_in(again), again.interrupts[1].id) == ([1, 2], two.id)
    assert len(live([one.respond("yes")]).interrupts) == 2


def test_an_answer_to_a_step_that_a_child_is_past_is_refused(live):
    def body(tool_context):
        north = agent("north", pay(1), pay(2), tools=[live.pay], hooks=[gate])
        tool_context.cascade_interrupts([*north("go").interrupts, *payer(live, 3)("go").interrupts])

    first = answer(working(live, body))[:1]
    live(first)
    with pytest.raises(KeyError, match="no interrupt found"):
        live(first)


def test_responses_are_those_of_the_children_that_are_still_to_be_called(live):
    def body(tool_context):
        questions = []
        for name, amounts in (("north", [1]), ("south", [2, 3])):
            seen.append(len(tool_context.get_cascaded_interrupt_responses() or ()))
            questions += payer(live, *amounts, name=name)("go").interrupts or ()
        seen.append(len(tool_context.get_cascaded_interrupt_responses() or ()))
        return questions and tool_context.cascade_interrupts(questions)

    seen = []
    one, two, three = answer(working(live, body))
    live([one, two])
    live([three])
    assert seen[3:] == [2, 1, 0, 2, 2, 0]


def test_responses_replay_a_child_that_had_finished(live):
    def body(tool_context):
        prompt = tool_context.get_cascaded_interrupt_responses() or "go"
        return str(agent("helper", pay(2), tools=[live.pay])(prompt)) + str(payer(live, 1)(prompt))

    live(answer(working(live, body, cascade=True)))
    assert (live.paid, texts(live.seen)) == ([2, 1], ["helper is done\npayer is done"])


def test_a_tool_answers_its_paused_child_through_a_new_object_after_a_namesake_has_finished(live):
    def body(tool_context):
        yes = answer(payer(live, 1)("go"))
        agent("payer")("something else")
        payer(live, 1)(yes)

    working(live, body)
    assert live.paid == [1]


def test_a_child_in_a_finished_step_is_not_taken_for_its_twin(world):
    def body(tool_context):
        tool_context.once("first", lambda: str(agent("payer", pay(2), tools=[world.pay])("go")))
        payer(world, 1)("go")

    assert (world(answer(working(world, body, cascade=True))).stop_reason, world.paid) == ("end_turn", [2, 1])


def test_copies_of_a_childs_questions_can_be_cascaded_and_strangers_cannot(live):
    def body(tool_context):
        if questions := payer(live, 1, 2)("go").interrupts:
            with pytest.raises(ValueError, match="do not come from"):
                tool_context.cascade_interrupts([Interrupt("mine", "sure?")])
            tool_context.cascade_interrupts(copy.deepcopy(questions))

    assert (live(answer(working(live, body))).stop_reason, sorted(live.paid)) == ("end_turn", [1, 2])


def test_a_tools_own_question_is_not_taken_for_its_childs_with_the_same_id(live):
    def body(tool_context):
        raise InterruptException(Interrupt(payer(live, 1)("go").interrupts[0].id, "mine"))

    assert [question.name for question in working(live, body).interrupts] == ["mine"]


def test_an_inherited_question_rises_together_with_the_childs_own(live):
    def body(tool_context):
        agent("payer", [pay(1), pay(2)], tools=[live.pay], hooks=[gate_one])("go")

    own, inherited = working(live, body, [RequireApproval("pay", when=lambda c: c["input"]["amount"] == 2)]).interrupts
    assert (live([own.respond("yes"), inherited.approve()]).stop_reason, sorted(live.paid)) == ("end_turn", [1, 2])


def test_another_tool_cannot_answer_an_inherited_question_of_a_shared_child(live):
    @tool
    def meddle():
        child([child.pending_interrupts[0].approve()])

    child = agent("payer", pay(1), tools=[live.pay])
    working(live, lambda tool_context: child("go"), [RequireApproval("pay")])
    (other := agent("other", tool_call("meddle"), tools=[meddle]))("go")
    assert (live.paid, "not for this tool" in texts(other.messages)[0]) == ([], True)


def test_children_that_are_gathered_ask_at_once(live):
    async def body(tool_context):
        await asyncio.gather(*(payer(live, each, name=str(each)).invoke_async("go") for each in (1, 2)))

    assert amounts_in(working(live, body, cascade=True)) == [1, 2]


def test_a_blocking_child_pauses_beside_a_task_that_it_holds_up(live):
    async def stall(event: BeforeModelCallEvent):
        reached.set()
        await release.wait()

    async def body(tool_context):
        task = asyncio.ensure_future(agent("helper", hooks=[stall]).invoke_async("go"))
        await reached.wait()
        release.set()
        payer(live, 1)("go")
        await task

    reached, release = asyncio.Event(), asyncio.Event()
    assert amounts_in(working(live, body, cascade=True)) == [1]


async def test_a_pause_does_not_wait_for_a_stream_that_nobody_reads(live):
    async def body(tool_context):
        streams.append(agent("helper").stream_async("go"))
        await anext(streams[0])
        await payer(live, 1).invoke_async("go")

    streams = []
    top = agent("top", tool_call("work"), tools=[tool(name="work", context=True, cascade=True)(body)])
    assert amounts_in(await top.invoke_async("go")) == [1]
    await streams[0].aclose()  # Left to the garbage collector, it would be closed during some other test.


def test_no_tool_on_the_way_up_can_swallow_a_replay_error(live):
    @tool(cascade=True)
    def inner():
        payer(live, 1)(prompts.pop(0))

    def body(tool_context):
        with contextlib.suppress(BaseException):
            agent("middle", tool_call("inner"), tools=[inner])("go")

    prompts = ["go", "another", "go"]
    yes = answer(working(live, body, cascade=True))
    with pytest.raises(ReplayError):
        live(yes)
    assert (live(yes).stop_reason, live.paid) == ("end_turn", [1])


def test_a_child_that_fails_in_its_first_pass_gives_an_error_result(live):
    working(live, lambda tool_context: agent("helper", OSError("down"))("go"))
    assert "down" in texts(live.seen)[0]


@needs_groups
def test_a_resumed_child_that_fails_in_a_task_group_keeps_the_pause(live):
    async def body(tool_context):
        async with asyncio.TaskGroup() as group:
            group.create_task(agent("payer", pay(1), tools=[live.pay], hooks=hooks).invoke_async("go"))

    hooks = [gate, failing_once(BeforeModelCallEvent, lambda event: live.paid)]
    yes = answer(working(live, body, cascade=True))
    with pytest.raises(Exception, match="TaskGroup"):
        live(yes)
    assert (live(yes).stop_reason, live.paid) == ("end_turn", [1])


@needs_groups
def test_a_question_in_a_group_with_an_error_still_pauses(live):
    def body(tool_context):
        try:
            tool_context.interrupt("sure?")
        except InterruptException as pause:
            raise builtins.BaseExceptionGroup("both", [OSError("down"), pause]) from None

    assert working(live, body).stop_reason == "interrupt"


def test_a_tool_that_has_dealt_with_its_childs_error_may_fail_in_its_own_way(live):
    def body(tool_context):
        with contextlib.suppress(Exception):
            agent("payer", pay(1), OSError("down"), tools=[live.pay], hooks=[gate])("go")
        raise ValueError("no receipt")

    assert live(answer(working(live, body, cascade=True))).stop_reason == "end_turn"
    assert "no receipt" in texts(live.seen)[0]


def test_a_replay_in_the_same_process_gives_the_same_result_object(live):
    def body(tool_context):
        replies.append(agent("helper")("go"))
        tool_context.interrupt("sure?")

    replies = []
    live(answer(working(live, body)))
    assert replies[0] is replies[1]


def test_under_a_session_a_childs_reason_has_its_stored_form_from_the_start(filed):
    def ask(event: BeforeModelCallEvent):
        event.interrupt("when?", datetime.date(2030, 1, 2))

    working(filed, lambda tool_context: repr(agent("helper", hooks=[ask])("go").interrupts[0].reason))
    assert texts(filed.seen) == ["'2030-01-02'"]


def test_a_later_pass_sees_each_error_of_a_step_and_then_its_next_try(live):
    def job(tool_context):
        if errors:
            raise errors.pop(0)
        tool_context.interrupt("sure?")

    def body(tool_context):
        for _ in range(3):
            try:
                return tool_context.once("job", lambda: job(tool_context))
            except OSError as error:
                seen.append(repr(error))

    errors, seen = [OSError("down"), TimeoutError("slow")], []
    live(answer(working(live, body)))
    assert seen == ["OSError('down')", "TimeoutError('slow')"] * 2


def test_responses_that_are_passed_to_two_copies_of_a_child_at_once_resume_one(live):
    def child(prompt):
        return agent("payer", pay(2), pay(1), tools=[live.pay], hooks=[gate_one]).invoke_async(prompt)

    async def body(tool_context):
        if not (responses := tool_context.get_cascaded_interrupt_responses()):
            tool_context.cascade_interrupts((await child("go")).interrupts)
        await asyncio.gather(child(responses), child(responses), return_exceptions=True)

    assert (live(answer(working(live, body))).stop_reason, live.paid) == ("end_turn", [2, 1])
