"""Between two passes of a tool, its sub-agents may change their names or prompts, or serve somebody else."""

import asyncio
import threading
import uuid

import pytest

from strands.approvals import RequireApproval
from strands.hooks import BeforeInvocationEvent, BeforeModelCallEvent, BeforeToolCallEvent
from strands.multiagent import GraphBuilder
from strands.testing import tool_call
from strands.types.exceptions import ReplayError
from tests.pause.kit import LARGE, agent, answer, cancel_at, delegating_to, pay, payer, session_in, texts, working

pytestmark = pytest.mark.slow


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
    await cancel_at(reached, live.top.invoke_async(yes))
    release.set()
    ended.wait(30)
    live(yes)
    assert texts(live.seen) == ["1"]


@pytest.mark.parametrize("kind", ["as_tool", "node"])
def test_a_generated_id_does_no_harm_where_there_is_only_one_child(stored, kind):
    def build(**options):
        child = payer(stored, 1, agent_id=uuid.uuid4().hex)
        if kind == "as_tool":
            return agent("top", tool_call("payer", input="go"), tools=[child], **options)
        builder = GraphBuilder()
        builder.add_node(child)
        return builder.set_session_manager(options["session_manager"]).build()

    assert (stored(answer(stored.run(build))).interrupts or [], stored.paid) == ([], [1])


@pytest.mark.parametrize("differing", ["name", "prompt"])
def test_a_tool_may_skip_the_children_that_it_knows_to_have_finished(world, differing):
    done = set()

    def work(tool_context):
        for amount in sorted({1, 500, 600} - done):
            call = {"name": "child", "prompt": "go", differing: f"for {amount}"}
            agent(call["name"], pay(amount), tools=[world.pay])(call["prompt"])
            done.add(amount)

    result = working(world, work, hooks=[LARGE])
    while result.interrupts:
        result = world(answer(result, True))
    assert world.paid == [1, 500, 600]


@pytest.mark.parametrize("sibling", ["refund", "fees"])
def test_a_finished_child_with_a_changed_prompt_does_not_run_again_beside_a_quick_sibling(live, sibling):
    async def work(tool_context):
        fees = agent("fees", pay(1), tools=[live.pay]).invoke_async(uuid.uuid4().hex)
        await asyncio.gather(fees, agent(sibling, pay(500), tools=[live.pay]).invoke_async("go"))

    yes = answer(working(live, work, hooks=[LARGE]), True)
    with pytest.raises(ReplayError, match="other prompts"):
        live(yes)
    assert live.paid.count(1) == 1


@pytest.mark.parametrize("sibling", ["replayed", "paused again", "finished"])
def test_a_changed_prompt_is_not_taken_for_new_work_because_a_later_child_came_first(world, sibling):
    def first(prompt):
        return agent("first", pay(1), *[pay(2)] * (sibling == "finished"), tools=[world.pay], hooks=[gate_two])(prompt)

    def second():
        amounts = {"replayed": [3], "paused again": [2, 2], "finished": [2]}[sibling]
        return agent("second", *map(pay, amounts), tools=[world.pay], hooks=[gate_two])("go")

    def gate_two(event: BeforeToolCallEvent):
        if event.tool_use["input"]["amount"] == 2:
            event.interrupt("approve")

    def work(tool_context):
        if tool_context.get_cascaded_interrupt_responses():
            second(), first("another prompt")
        else:
            done = [first("go"), second(), agent("third", pay(2), tools=[world.pay], hooks=[gate_two])("go")]
            tool_context.cascade_interrupts([each for result in done for each in result.interrupts or ()])

    yes = answer(working(world, work))
    with pytest.raises(ReplayError, match="other prompts"):
        world(yes)
    assert world.paid.count(1) == 1


def test_a_finished_child_with_a_changed_prompt_does_not_run_again_beside_a_namesake_that_ends_at_once(live):
    def ask(event: BeforeModelCallEvent):
        event.interrupt("go on?")

    async def work(tool_context):
        fees = agent("child", pay(1), tools=[live.pay]).invoke_async(uuid.uuid4().hex)
        await asyncio.gather(fees, agent("child", hooks=[ask]).invoke_async("go"))

    yes = answer(working(live, work, cascade=True))
    with pytest.raises(ReplayError, match="other prompts"):
        live(yes)
    assert live.paid == [1]


def test_a_hook_may_stamp_the_prompt_of_an_agent_as_a_tool(world):
    def stamp(event: BeforeToolCallEvent):
        event.tool_use["input"]["input"] += uuid.uuid4().hex

    def build(**options):
        return agent("top", tool_call("payer", input="go"), tools=[payer(world, 1)], hooks=[stamp], **options)

    assert (world(answer(world.run(build))).stop_reason, world.paid) == ("end_turn", [1])


@pytest.mark.parametrize(
    ("changing", "advice"),
    [("name", "same name and agent_id"), ("agent_id", "same name and agent_id"), ("session", "same session id")],
)
def test_a_child_that_is_another_one_on_each_pass_does_not_start_over(stored, changing, advice):
    passes = iter(["first", "second", "first"])

    def work(tool_context):
        ids = {"name": "child", "agent_id": "child", "session": None, changing: next(passes)}
        session = ids["session"] and session_in("snapshot", stored.folder / "own", ids["session"])
        options = {"agent_id": ids["agent_id"], "session_manager": session, "tools": [stored.pay]}
        return str(agent(ids["name"], pay(1), pay(500), system_prompt=f"You are {ids['name']}.", **options)("go"))

    yes = answer(working(stored, work, hooks=[LARGE]), True)
    with pytest.raises(ReplayError, match=advice):
        stored(yes)
    assert stored.paid == [1]
    assert (stored(yes).stop_reason, stored.paid) == ("end_turn", [1, 500])
