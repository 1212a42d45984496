"""A body that runs again finds each child and each step where it left them, and no other's."""

import asyncio
import contextlib
import threading

import pytest

from strands import tool
from strands.approvals import RequireApproval
from strands.hooks import BeforeToolCallEvent
from strands.middleware import ExecuteToolStage
from strands.testing import tool_call
from strands.tools.executors import SequentialToolExecutor
from tests.pause.kit import (
    agent,
    answer,
    delegating_to,
    failing_once,
    gate,
    gate_one,
    inflate,
    pay,
    payer,
    results,
    texts,
    working,
)


@pytest.mark.parametrize("difference", ["name", "system_prompt", "tools"])
def test_children_that_change_places_keep_their_answers(live, difference):
    def child(bank):
        tools = [tool(name="pay")(lambda amount: live.paid.append(bank))]
        tools += [tool(name=bank)(lambda: None)] * (difference == "tools")
        name, prompt = (bank if difference == each else "payer" for each in ("name", "system_prompt"))
        return agent(name, pay(1), tools=tools, hooks=[gate], system_prompt=prompt)

    def body(tool_context):
        questions = [question for bank in banks for question in child(bank)("go").interrupts or ()]
        return questions and tool_context.cascade_interrupts(questions)

    banks = ["north", "south"]
    north, south = working(live, body).interrupts
    banks.reverse()
    assert (live([north.respond("yes"), south.respond("no")]).stop_reason, live.paid) == ("end_turn", ["north"])


def test_a_tool_that_answers_one_of_two_namesakes_reaches_that_one(live):
    def body(tool_context):
        small, large = payer(live, 1), payer(live, 9999)
        yes = answer(small("small"))
        large("large")
        small(yes)

    working(live, body)
    assert live.paid == [1]


def test_a_prompt_of_messages_is_known_again_whatever_its_ids_and_the_order_of_its_keys(live):
    def body(tool_context):
        agent("payer", pay(1), tools=[live.pay])([prompts.pop()])
        tool_context.interrupt("sure?")

    content = [{"text": "go"}]
    prompts = [{"role": "user", "content": content, "tracking_id": "a"}, {"content": content, "role": "user"}]
    assert (live(answer(working(live, body))).stop_reason, live.paid) == ("end_turn", [1])


@pytest.mark.parametrize("within_a_namesake", [False, True])
def test_a_step_that_gets_its_value_forgets_only_its_own_children(live, within_a_namesake):
    @tool(context=True)
    def inner(tool_context):
        with contextlib.suppress(ZeroDivisionError):
            tool_context.once("job", lambda: 1 / 0)
        agent("payer", pay(1), tools=[live.pay])("go")
        order = tool_context.once("job", lambda: {"amount": 2})
        order["amount"] *= 100
        tool_context.interrupt("sure?")
        live.pay(**order)

    def body(tool_context):
        return tool_context.once("job", lambda: str(agent("middle", tool_call("inner"), tools=[inner])("go")))

    paused = working(live, body, cascade=True) if within_a_namesake else live.clerk(tool_call("inner"), tools=[inner])
    assert (live(answer(paused)).stop_reason, live.paid) == ("end_turn", [1, 200])


def test_a_child_that_broke_off_in_its_batch_does_not_repeat_its_finished_call(live):
    def body(tool_context):
        options = {"tools": [live.pay], "hooks": [fail_once], "tool_executor": SequentialToolExecutor()}
        with contextlib.suppress(Exception):
            agent("payer", [pay(1), pay(2)], **options)("go")
        tool_context.interrupt("try again?")

    fail_once = failing_once(BeforeToolCallEvent, lambda event: live.paid)
    assert (live(answer(working(live, body))).stop_reason, live.paid) == ("end_turn", [1])


def test_a_shared_child_that_was_answered_in_part_is_not_rewound(live):
    child = payer(live, 1, 2)
    yes = answer(live.clerk(tool_call("delegate"), tools=[delegating_to(lambda: child)]))
    child([child.pending_interrupts[0].respond("yes")])
    assert (live(yes).stop_reason, live.paid) == ("end_turn", [1, 2])


def test_a_later_batch_keeps_the_places_of_its_own_results(world):
    policy = RequireApproval("pay", when=lambda call: call["input"]["amount"] == 2)
    world(answer(world.clerk(pay(1), [pay(2), pay(3)], hooks=[policy]), True))
    assert world.paid == [1, 3, 2]


def test_a_call_is_not_entered_again_for_a_siblings_answer(world):
    @tool(context=True)
    def work(tool_context):
        world.pay(2)
        tool_context.interrupt("sure?")

    first, second = world.clerk([pay(1), tool_call("work")], tools=[work], hooks=[gate]).interrupts
    assert (world([first.respond("yes")]).interrupts, world.paid) == ([second], [2, 1])


@pytest.mark.parametrize("ending", ["pause", "failed child"])
def test_middleware_that_tries_again_does_not_enter_a_call_that_has_stopped(live, ending):
    async def twice(context, call_next):
        for _ in range(2):
            with contextlib.suppress(Exception):
                events = [event async for event in call_next(context)]
        yield events[-1]

    @tool(cascade=True)
    def work():
        entered.append(True)
        agent("payer", pay(1), OSError("down"), tools=[live.pay], hooks=[gate])("go")

    top, entered = agent("top", tool_call("work"), tools=[work]), []
    top.add_middleware(ExecuteToolStage, twice)
    yes = answer(top("go"))
    if ending == "failed child":
        with pytest.raises(Exception, match="down"):
            top(yes)
    assert (len(entered), live.paid) == ((1, []) if ending == "pause" else (2, [1]))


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


@pytest.mark.parametrize("before", ["nothing", "its own question", "a cascade"])
def test_a_tools_own_yes_can_come_too_late(live, before):
    def body(tool_context):
        policy = RequireApproval("pay", when=lambda call: call["input"]["amount"] == 2, expires_in=0)
        hooks = [policy, *[gate_one] * (before == "a cascade")]
        child = agent("payer", [pay(1), pay(2)], tools=[live.pay], hooks=hooks)
        if not kept or before == "a cascade":
            questions = child("go").interrupts
            kept[:] = [questions[-1].approve()]
            if len(questions) > 1:
                tool_context.cascade_interrupts(questions[:1])
        if before == "its own question":
            tool_context.interrupt("sure?")
        child(kept)

    kept = []
    if (result := working(live, body)).interrupts:
        result = live(answer(result))
    assert (result.stop_reason, live.paid) == ("end_turn", [1])


def test_a_tool_cannot_edit_the_approval_that_it_passes_down(live):
    def body(tool_context):
        inflate(tool_context.get_cascaded_interrupt_responses())
        agent("payer", pay(1), tools=[live.pay])("go")

    live([working(live, body, [RequireApproval("pay")]).interrupts[0].approve(input={"amount": 2})])
    assert live.paid == [2]


def test_a_tool_cannot_write_an_answer_into_an_inherited_question(live):
    def body(tool_context):
        child = agent("payer", pay(1), tools=[live.pay])
        with contextlib.suppress(BaseException):
            child("go")
        child.pending_interrupts[0].response = True
        child([])

    assert (working(live, body, [RequireApproval("pay")]).stop_reason, live.paid) == ("interrupt", [])


@pytest.mark.parametrize(
    ("before", "after"), [(["a"], ["b"]), (["a", "b"], ["a", None]), ([None, None], [None, None])], ids=str
)
def test_a_deploy_that_changes_system_prompts_and_tools_repeats_no_finished_child(live, before, after):
    def body(tool_context):
        prompts, more = deploys.pop(0)
        for prompt in prompts:
            agent("payer", pay(1), tools=[live.pay, *more], system_prompt=prompt)("go")
        tool_context.interrupt("sure?")

    deploys = [(before, []), (after, [tool(name="new")(lambda: None)])]
    assert (live(answer(working(live, body))).stop_reason, live.paid) == ("end_turn", [1] * len(before))
    assert [result["status"] for result in results(live.seen)] == ["success"]


def test_a_snapshot_during_which_a_child_ends_and_moves_on_holds_that_end(live):
    def dump():
        if threading.current_thread() is watcher:
            dumping.set()
            moved_on.wait(30)

    def start_watching(event: BeforeToolCallEvent):
        watcher.start()
        dumping.wait(30)

    def body(tool_context):
        child = agent("payer", pay(1), tools=[live.pay], hooks=[start_watching])
        child.add_snapshot_part("slow", dump, lambda value: None)
        child("go")
        child.messages.clear()
        moved_on.set()
        watcher.join(30)

    dumping, moved_on, taken = threading.Event(), threading.Event(), []
    watcher = threading.Thread(target=lambda: taken.append(live.top.take_snapshot(preset="session")))
    live(answer(working(live, body, [RequireApproval("work")]), True))
    [entry] = taken[0].data["interrupt_state"]["context"]["cascade"]["scopes"]["0"]["journal"]
    assert (entry["status"], texts(entry["snapshot"]["messages"])) == ("finished", ["paid 1"])
