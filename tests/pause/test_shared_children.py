"""A sub-agent that outlives the call, as an object or in a session of its own, has a life between the passes."""

import asyncio
import contextlib
import threading

import pytest
from pydantic import BaseModel

from strands import tool
from strands.approvals import RequireApproval
from strands.hooks import BeforeModelCallEvent
from strands.testing import tool_call
from strands.tools.executors import SequentialToolExecutor
from strands.types.agent import ConcurrentInvocationMode
from tests.pause.kit import World, agent, answer, delegating_to, gate, gate_one, pay, payer, session_in, texts, working


def delegate_to(world, build):
    return world.clerk(tool_call("delegate"), tools=[delegating_to(build)])


def test_a_child_that_is_built_anew_on_a_kept_history_repeats_no_call(live):
    history = []

    def build():
        return agent("payer", [pay(1), pay(2)], tools=[live.pay], hooks=[gate_one], messages=history)

    assert (live(answer(delegate_to(live, build))).stop_reason, live.paid) == ("end_turn", [2, 1])


def test_a_shared_child_pauses_again_and_keeps_the_state_that_it_was_given_meanwhile(live):
    child = agent("payer", pay(1), pay(2), tools=[live.pay], hooks=[gate])
    first = delegate_to(live, lambda: child)
    child.state.set("note", "urgent")
    assert (live(answer(live(answer(first)))).stop_reason, live.paid) == ("end_turn", [1, 2])
    assert child.state.get("note") == "urgent"


@pytest.mark.parametrize("pauses_again", [False, True])
def test_a_shared_child_that_was_released_for_other_work_is_brought_back(live, pauses_again):
    child = agent("payer", pay(1), lambda messages: "Paid." if live.paid else pay(2), tools=[live.pay], hooks=[gate])
    yes = answer(delegate_to(live, lambda: child))
    child.abandon_interrupts()
    if pauses_again:
        child("something else")
    assert (live(yes).stop_reason, live.paid) == ("end_turn", [1])


def test_abandoning_leaves_alone_what_a_shared_child_has_asked_since(live):
    child = agent("payer", pay(1), pay(2), tools=[live.pay], hooks=[gate])
    delegate_to(live, lambda: child)
    later = child([child.pending_interrupts[0].respond("no")])
    live.top.abandon_interrupts()
    assert (child(answer(later)).stop_reason, live.paid) == ("end_turn", [2])


def test_one_child_serves_two_sessions_whose_questions_have_the_same_id(tmp_path):
    worlds = [World("snapshot", tmp_path / name) for name in ("north", "south")]
    children = []
    answers = [answer(delegate_to(world, lambda: (children or [payer(worlds[0], 1)])[0])) for world in worlds]
    children.append(payer(worlds[0], 1))
    assert [world(yes).stop_reason for world, yes in zip(worlds, answers, strict=True)] == ["end_turn"] * 2
    assert worlds[0].paid == [1, 1]


def test_a_shared_child_that_is_busy_leaves_the_pause_as_it_is(live):
    def resume_meanwhile(event: BeforeModelCallEvent):
        def resume():
            with contextlib.suppress(Exception):
                ended.append(live(yes))

        if "other work" in str(event.agent.messages[-1]):
            (thread := threading.Thread(target=resume)).start()
            thread.join()

    child, ended = payer(live, 1), []
    child.add_hook(resume_meanwhile)
    yes = answer(delegate_to(live, lambda: child))
    child.abandon_interrupts()
    child("other work")
    assert (ended, live(yes).stop_reason, live.paid) == ([], "end_turn", [1])


def test_an_answer_that_is_left_in_a_shared_childs_question_costs_no_call_its_turn(live):
    def pay_as_told(messages):
        told = messages[0]["content"][0]["text"]
        return pay(int(told), tool_use_id=told)

    child = agent("payer", pay_as_told, tools=[live.pay], hooks=[gate])
    yes = answer(live.clerk([tool_call("payer", input=each) for each in "12"], tools=[child]))
    child.pending_interrupts[0].response = "yes"
    assert (live(yes).stop_reason, sorted(live.paid)) == ("end_turn", [1, 2])


def with_session(world, name):
    return payer(world, 1, name=name, session_manager=session_in("snapshot", world.folder / name))


@pytest.mark.parametrize("depth", [0, 1])
def test_abandoning_after_a_restart_frees_every_child_that_has_a_session(filed, depth):
    def body(tool_context):
        questions = [each for name in ("north", "south") for each in with_session(filed, name)("go").interrupts or ()]
        tool_context.cascade_interrupts(questions) if questions else freed.append(True)

    def build(**options):
        tools = [tool(name="work", context=True)(body)]
        return agent("clerk", *[tool_call("work")] * (2 - depth), tools=tools, **options)

    def boss(**options):
        return agent("boss", *[tool_call("delegate")] * 2, tools=[delegating_to(build)], **options)

    freed = []
    filed.run(boss if depth else build)
    filed.top.abandon_interrupts()
    filed("again")
    assert (freed, filed.paid) == ([True], [])


def test_a_new_prompt_from_a_tool_does_not_give_up_a_pause_that_is_somebody_elses(filed):
    yes = answer(with_session(filed, "north")("go"))
    first, second = (
        delegating_to(lambda name=name: with_session(filed, name), name=name) for name in ("south", "north")
    )
    filed.clerk(tool_call("south"), tool_call("north"), tools=[first, second])
    filed.top.abandon_interrupts()
    filed("again")
    assert "must resume from interrupt" in texts(filed.seen)[1]
    assert (with_session(filed, "north")(yes).stop_reason, filed.paid) == ("end_turn", [1])


class Receipt(BaseModel):
    total: int


def test_a_child_that_is_built_anew_remembers_the_output_model_of_its_call(live):
    def body(tool_context):
        child = agent("payer", pay(1), tool_call("Receipt", total=1), tools=[live.pay], hooks=[gate])
        responses = tool_context.get_cascaded_interrupt_responses()
        return repr((child(responses) if responses else child("go", structured_output_model=Receipt)).structured_output)

    live(answer(working(live, body, cascade=True)))
    assert texts(live.seen) == ["Receipt(total=1)"]


def test_an_output_model_does_not_outlive_its_call(live):
    top = agent("top", tool_call("Receipt", total=1), pay(1), tools=[live.pay], hooks=[gate])
    top("go", structured_output_model=Receipt)
    assert top(answer(top("more"))).structured_output is None


@pytest.mark.parametrize("begins", ["before", "after"])
async def test_a_task_that_a_finished_tool_leaves_behind_runs_on(live, begins):
    async def stall(event: BeforeModelCallEvent):
        reached.set()
        await release.wait()

    async def later():
        if begins == "after":
            await stall(None)
            child = payer(live, 1)
            return await child.invoke_async(answer(await child.invoke_async("go")))
        return await agent("payer", pay(1), tools=[live.pay], hooks=[stall]).invoke_async("go")

    @tool(cascade=True)
    async def work():
        left.append(asyncio.ensure_future(later()))
        await reached.wait()

    reached, release, left = asyncio.Event(), asyncio.Event(), []
    await agent("top", tool_call("work"), tools=[work]).invoke_async("go")
    release.set()
    assert ((await left[0]).stop_reason, live.paid) == ("end_turn", [1])


async def test_a_policy_does_not_cover_what_the_caller_runs_next(live):
    options = {"hooks": [RequireApproval("pay", when=lambda call: call["input"]["amount"] == 2)]}
    await agent("top", pay(1), tools=[live.pay], tool_executor=SequentialToolExecutor(), **options).invoke_async("go")
    await agent("other", pay(2), tools=[live.pay]).invoke_async("go")
    assert live.paid == [1, 2]


async def test_a_reentrant_call_that_pauses_can_be_resumed(live):
    async def stall(event: BeforeModelCallEvent):
        if not reached.is_set():
            reached.set()
            await asyncio.Event().wait()

    top, reached = payer(live, 1, concurrent_invocation_mode=ConcurrentInvocationMode.UNSAFE_REENTRANT), asyncio.Event()
    top.add_hook(stall)
    first = asyncio.ensure_future(top.invoke_async("wait"))
    await reached.wait()
    yes = answer(await top.invoke_async("go"))
    first.cancel()
    await asyncio.wait([first])
    assert ((await top.invoke_async(yes)).stop_reason, live.paid) == ("end_turn", [1])


@pytest.mark.parametrize("shared_as", ["plain tool", "as_tool"])
def test_a_shared_child_serves_on_after_another_worker_has_resumed_its_pause(stored, shared_as):
    def worker():
        child = payer(stored, 1)
        plain = tool(name="payer", cascade=True)(lambda input: str(child(input)))
        delegate = plain if shared_as == "plain tool" else child.as_tool(preserve_context=True)

        def top(customer):
            session = session_in(stored.store, stored.folder, customer)
            return agent("top", tool_call("payer", input="go"), tools=[delegate], session_manager=session)

        return top

    one, other = worker(), worker()
    yes = answer(one("ann")("go"))
    other("ann")(yes)
    next_customer = one("bob")
    next_customer("go")
    assert (stored.paid, texts(next_customer.messages)) == ([1], ["payer is done"])


@pytest.mark.parametrize("directly", ["yes", "no"])
def test_a_shared_child_that_was_answered_directly_is_not_rewound(directly):
    paid = []
    child = agent("payer", pay(1), tools=[tool(name="pay")(lambda amount: paid.append(amount))], hooks=[gate])
    top = agent("top", tool_call("delegate"), tools=[delegating_to(lambda: child)])
    yes = answer(top("go"))
    child([child.pending_interrupts[0].respond(directly)])
    assert (top(yes).stop_reason, paid) == ("end_turn", [1] * (directly == "yes"))


@pytest.mark.parametrize("cleared", [False, True])
def test_replaying_a_shared_child_keeps_what_it_has_heard_since_but_restores_what_was_cleared(cleared):
    child = agent("drafter")

    @tool(context=True)
    def work(tool_context) -> str:
        return tool_context.interrupt("send?", str(child("draft")))

    top = agent("top", tool_call("work"), tools=[work])
    yes = answer(top("go"))
    child.messages.clear() if cleared else child("another user")
    top(yes)
    assert len(child.messages) == (2 if cleared else 4)


def test_a_shared_child_that_was_answered_in_part_is_not_rewound(live):
    child = payer(live, 1, 2)
    yes = answer(live.clerk(tool_call("delegate"), tools=[delegating_to(lambda: child)]))
    child([child.pending_interrupts[0].respond("yes")])
    assert (live(yes).stop_reason, live.paid) == ("end_turn", [1, 2])
