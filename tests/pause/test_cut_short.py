"""Wherever a run is cut short, its finished work is neither lost nor done again."""

import asyncio
import contextlib
import shutil
import threading
from types import SimpleNamespace

import pytest

from strands import tool
from strands.approvals import RequireApproval
from strands.hooks import (
    AfterInvocationEvent,
    BeforeModelCallEvent,
    BeforeToolCallEvent,
    BeforeToolsEvent,
    MessageAddedEvent,
)
from strands.middleware import ExecuteToolStage
from strands.multiagent import GraphBuilder
from strands.testing import tool_call
from strands.tools.executors import SequentialToolExecutor
from strands.types.tools import AgentTool
from tests.pause.kit import (
    agent,
    answer,
    assert_valid,
    cancel_at,
    delegating_to,
    failing_once,
    gate,
    gate_one,
    outcomes,
    pay,
    payer,
    texts,
    working,
)


class Kill:
    """Copies the store as a kill would leave it. From `take_effect` on, the world's workers use that copy."""

    def __init__(self, world):
        self.world, self.copy = world, world.folder / "copy"
        world.folder /= "store"

    def __call__(self, event=None):
        if not self.copy.exists():
            shutil.copytree(self.world.folder, self.copy)

    def take_effect(self):
        self.world.folder = self.copy


class Handwritten(AgentTool):
    tool_name, tool_type = "work", "agent"
    tool_spec = {"name": "work", "description": "Works.", "inputSchema": {"json": {}}}

    def __init__(self, effect):
        super().__init__()
        self.effect = effect

    async def stream(self, tool_use, invocation_state, **kwargs):
        self.effect()
        yield {"toolUseId": tool_use["toolUseId"], "status": "success", "content": []}


@pytest.mark.parametrize("kind", ["plain", "idempotent", "handwritten"])
def test_a_result_is_stored_before_the_next_call_begins(stored, kind):
    def before_pay(event: BeforeToolCallEvent):
        if event.tool_use["name"] == "pay":
            kill()

    def work():
        stored.pay(1)

    kill = Kill(stored)
    first = Handwritten(work) if kind == "handwritten" else tool(idempotent=kind == "idempotent")(work)
    options = {"hooks": [RequireApproval("work"), before_pay], "tool_executor": SequentialToolExecutor()}
    yes = answer(stored.clerk([tool_call("work"), pay(2)], tools=[first], **options), True)
    stored(yes)
    kill.take_effect()
    stored.paid.remove(2)
    assert (stored(yes).stop_reason, stored.paid) == ("end_turn", [1, 2])


@pytest.mark.parametrize("ending", ["answers", "abandon"])
def test_a_kill_between_the_results_and_the_record_adds_no_second_result(filed, ending):
    def as_results_are_added(event: MessageAddedEvent):
        if texts([event.message]):
            kill()

    kill = Kill(filed)
    yes = answer(filed.clerk(pay(1), hooks=[gate]))
    top = filed.top
    top.add_hook(as_results_are_added, order=-200)
    top(yes)
    [message] = filed.folder.rglob("message_2.json")
    shutil.copy(message, kill.copy / message.relative_to(filed.folder))
    kill.take_effect()
    top = filed.top
    top(yes) if ending == "answers" else top.abandon_interrupts()
    assert (filed.paid, texts(top.messages)) == ([1], ["paid 1"])
    assert_valid(top.messages)


def test_calls_that_share_an_id_keep_their_own_results_in_a_later_batch(world):
    down = failing_once(BeforeToolCallEvent, lambda event: event.tool_use["input"]["amount"] == 2)
    yes = answer(world.clerk(pay(1), [pay(2, tool_use_id="x"), pay(3, tool_use_id="x")], hooks=[gate_one, down]))
    with pytest.raises(Exception, match="down"):
        world(yes)
    world(yes)
    assert (world.paid, texts(world.seen)) == ([1, 3, 2], ["paid 1", "paid 2", "paid 3"])


def test_a_cancel_just_before_an_approved_call_leaves_it_waiting(live):
    def stop(event: BeforeToolCallEvent):
        if cancelling:
            event.agent.cancel()

    cancelling = False
    yes = answer(live.clerk(pay(1), hooks=[gate, stop]))
    cancelling = True
    assert (live(yes).stop_reason, live.paid) == ("cancelled", [])
    cancelling = False
    assert (live(yes).stop_reason, live.paid) == ("end_turn", [1])


def test_force_waits_for_the_result_of_a_tool_on_a_thread(live):
    def body(tool_context):
        tool_context.agent.cancel(force=True)
        threading.Event().wait(0.02)
        return live.pay(1)

    yes = answer(working(live, body, [RequireApproval("work")]), True)
    assert [live(yes).stop_reason for _ in range(2)] == ["cancelled", "end_turn"]
    assert texts(live.seen) == ["paid 1"]


async def test_middleware_does_not_turn_a_cancelled_task_into_an_error_result(live):
    @tool
    async def work():
        reached.set()
        await asyncio.Event().wait()

    reached = asyncio.Event()
    top = agent("top", tool_call("work"), tools=[work], hooks=[RequireApproval("work")])
    top.add_middleware(ExecuteToolStage.Input, lambda context: context)
    yes = answer(await top.invoke_async("go"), True)
    call = asyncio.ensure_future(top.invoke_async(yes))
    await reached.wait()
    call.cancel()
    await asyncio.wait([call])
    assert call.cancelled()
    assert [question.name for question in (await top.invoke_async(yes)).interrupts] == ["outcome_unknown"]


@pytest.mark.parametrize("in_once", [False, True])
async def test_a_thread_that_lingers_does_not_get_past_its_child(live, in_once):
    reached, release, ended = (threading.Event() for _ in range(3))

    def stall(event: AfterInvocationEvent):
        reached.set()
        release.wait(30)

    def job():
        agent("helper", hooks=[stall])("go")
        live.pay(1)

    def body(tool_context):
        try:
            tool_context.once("job", job) if in_once else job()
        finally:
            ended.set()

    yes = answer(working(live, body, [RequireApproval("work")]), True)
    await cancel_at(reached, live.top.invoke_async(yes))
    release.set()
    assert (ended.wait(30), live.paid) == (True, [])
    asked = [question.name for question in live(yes).interrupts or ()]
    assert (asked, live.paid) == ((["outcome_unknown"], []) if in_once else ([], [1]))


def test_a_retry_of_one_lost_step_does_not_cover_another(live):
    def body(tool_context):
        for amount in amounts:
            with contextlib.suppress(TypeError):  # A value that cannot be kept is as good as lost.
                tool_context.once(str(amount), lambda amount=amount: live.pay(amount) and object())
        tool_context.interrupt("sure?")

    amounts = [1, 2]
    first = live(answer(working(live, body)))
    amounts.reverse()
    second = live(answer(first, "retry"))
    assert ([each.interrupts[0].reason["once"] for each in (first, second)], live.paid) == (["1", "2"], [1, 2])


@pytest.mark.parametrize("how", ["skip", "reject"])
def test_a_lost_step_that_is_skipped_gives_none(live, how):
    def body(tool_context):
        with contextlib.suppress(TypeError):
            values.append(tool_context.once("job", lambda: live.pay(1) and object()))
        tool_context.interrupt("sure?")

    values = []
    [question] = live(answer(working(live, body))).interrupts
    live([question.reject() if how == "reject" else question.respond("skip")])
    assert (values, live.paid) == ([None], [1])


def lose_a_result(world, *hooks):
    """Give the question about an approved call of `work` that was killed after its effect."""
    kill = Kill(world)
    yes = answer(working(world, lambda tool_context: (world.pay(1), kill()), [RequireApproval("work"), *hooks]), True)
    world(yes)
    kill.take_effect()
    return world(yes).interrupts[0]


def test_a_retry_that_a_hook_error_holds_up_is_not_asked_about_again(stored):
    armed = []
    retry = [lose_a_result(stored, failing_once(BeforeToolCallEvent, lambda event: armed)).respond("retry")]
    armed.append(True)
    with pytest.raises(Exception, match="down"):
        stored(retry)
    assert (stored(retry).stop_reason, stored.paid) == ("end_turn", [1, 1])


@pytest.mark.parametrize(
    ("value", "status", "text", "outcome"),
    [
        ({"status": "error", "content": [{"text": "bounced"}]}, "error", "bounced", "failed"),
        ({"status": "sent", "content": []}, "success", '{"status": "sent", "content": []}', "succeeded"),
        ({"status": "error", "content": 1}, "success", '{"status": "error", "content": 1}', "succeeded"),
        ("skip", "error", "It was not tried again.", "unknown"),
        (" Skip\n", "error", "It was not tried again.", "unknown"),
    ],
)
def test_what_an_answer_makes_of_a_lost_result(stored, value, status, text, outcome):
    question = lose_a_result(stored)
    assert ("once" in question.reason, outcomes(stored)) == (False, ["started"])
    stored([question.respond(value)])
    assert stored.seen[2]["content"][0]["toolResult"]["status"] == status
    assert (texts(stored.seen)[0].endswith(text), outcomes(stored)[0]) == (True, outcome)


def test_the_record_of_a_lost_result_that_is_abandoned(stored):
    lose_a_result(stored)
    stored.top.abandon_interrupts()
    assert outcomes(stored) == ["unknown", "abandoned"]


def test_a_child_that_failed_and_is_continued_is_entered_again_after_a_kill(stored):
    def body(tool_context):
        agent("payer", pay(1), pay(2), tools=[stored.pay], hooks=[gate_one, down, at_the_model])("go")

    def at_the_model(event: BeforeModelCallEvent):
        if 2 in stored.paid:
            kill()

    kill = Kill(stored)
    down = failing_once(BeforeModelCallEvent, lambda event: stored.paid)
    yes = answer(working(stored, body, cascade=True))
    with pytest.raises(Exception, match="down"):
        stored(yes)
    stored(yes)
    kill.take_effect()
    assert (stored(yes).stop_reason, stored.paid) == ("end_turn", [1, 2])


def test_a_graph_that_failed_before_its_tool_paused_does_not_repeat_its_nodes_calls(world):
    def body(tool_context):
        builder = GraphBuilder()
        builder.add_node(agent("payer", pay(1), tools=[world.pay], hooks=[down]), "payer")
        try:
            return builder.build()("go").status.value
        except OSError:
            tool_context.interrupt("try again?")

    down = failing_once(AfterInvocationEvent)
    world(answer(working(world, body)))
    assert (world.paid, texts(world.seen)) == ([1], ["completed"])


def test_a_child_that_came_into_the_call_paused_is_not_answered_from_its_start_again(world):
    def body(tool_context):
        child = payer(world, 1)
        child.load_snapshot(snapshot)
        if not world.paid:
            child.add_hook(lambda event: tool_context.agent.cancel(), BeforeModelCallEvent)
        child(childs_yes)

    elsewhere = payer(world, 1)
    childs_yes, snapshot = answer(elsewhere("go")), elsewhere.take_snapshot(preset="session")
    yes = answer(working(world, body, [RequireApproval("work")]), True)
    assert ([world(yes).stop_reason for _ in range(2)], world.paid) == (["cancelled", "end_turn"], [1])


def test_a_child_that_fails_inside_once_is_continued(world):
    def body(tool_context):
        return tool_context.once("job", lambda: str(agent("payer", pay(1), tools=[world.pay], hooks=hooks)("go")))

    hooks = [gate, failing_once(BeforeModelCallEvent, lambda event: world.paid)]
    yes = answer(working(world, body, cascade=True))
    with pytest.raises(Exception, match="down"):
        world(yes)
    assert (world(yes).stop_reason, world.paid, texts(world.seen)) == ("end_turn", [1], ["payer is done"])


@pytest.mark.parametrize("prompt", [None, []])
def test_a_resume_goes_on_with_its_stored_answers_and_still_knows_them(world, prompt):
    hooks = [failing_once(BeforeModelCallEvent, lambda event: world.paid) for _ in range(2)]
    yes = answer(world.clerk(pay(1), hooks=[gate, *hooks]))
    for attempt in (yes, prompt):
        with pytest.raises(Exception, match="down"):
            world(attempt)
    assert (world(yes).stop_reason, world.paid) == ("end_turn", [1])


def test_no_prompt_is_no_answer_to_a_pause(live):
    live.clerk(pay(1), hooks=[gate])
    with pytest.raises(TypeError, match=r"prompt_type.*abandon_interrupts"):
        live(None)


def test_a_hook_that_fails_after_the_end_is_stored_leaves_the_answers_good(stored):
    yes = answer(stored.clerk(pay(1), hooks=[gate]))
    top = stored.top
    top.add_hook(failing_once(AfterInvocationEvent), order=200)
    with pytest.raises(OSError, match="down"):
        top(yes)
    assert (stored(yes).stop_reason, stored.paid) == ("end_turn", [1])


@pytest.mark.parametrize("then", ["no", "abandon"])
def test_a_yes_that_nothing_has_acted_on_can_be_taken_back(world, then):
    down = failing_once(BeforeToolsEvent, lambda event: not event.agent.pending_interrupts and asked)
    asked = None
    asked = world.clerk(pay(1), hooks=[gate, down])
    with pytest.raises(Exception, match="down"):
        world(answer(asked))
    world(answer(asked, "no")) if then == "no" else world.top.abandon_interrupts()
    assert (world.paid, outcomes(world)[-1]) == ([], "cancelled" if then == "no" else "abandoned")


def test_a_resumed_child_that_cancels_itself_does_not_stop_its_caller(live):
    def stop(event: BeforeModelCallEvent):
        if live.paid:
            event.agent.cancel()

    child = delegating_to(lambda: agent("payer", pay(1), tools=[live.pay], hooks=[gate, stop]))
    assert (live(answer(live.clerk(tool_call("delegate"), tools=[child]))).stop_reason, live.paid) == ("end_turn", [1])


async def test_outside_a_resume_a_hook_error_does_not_wait_for_the_other_calls(live):
    @tool
    async def work():
        await asyncio.Event().wait()

    down = failing_once(BeforeToolCallEvent, lambda event: event.tool_use["name"] == "pay")
    with pytest.raises(Exception, match="down"):
        await agent("top", [tool_call("work"), pay(1)], tools=[work, live.pay], hooks=[down]).invoke_async("go")


def test_a_stand_in_that_a_hook_selects_is_not_taken_for_idempotent(stored):
    def swap(event: BeforeToolCallEvent):
        real = Handwritten(lambda: (stored.pay(1), kill()))
        event.selected_tool = SimpleNamespace(tool_name="pay", tool_type="python", stream=real.stream)

    kill = Kill(stored)
    yes = answer(stored.clerk(pay(1), hooks=[gate, swap]))
    stored(yes)
    kill.take_effect()
    assert ([question.name for question in stored(yes).interrupts], stored.paid) == (["outcome_unknown"], [1])


def test_a_result_that_the_caller_supplies_for_a_broken_batch_takes_the_calls_place(live):
    down = failing_once(BeforeToolCallEvent, lambda event: live.paid)
    yes = answer(live.clerk(pay(1), pay(2, tool_use_id="two"), hooks=[gate_one, down]))
    with pytest.raises(Exception, match="down"):
        live(yes)
    live([{"toolResult": {"toolUseId": "two", "status": "success", "content": [{"text": "paid by hand"}]}}])
    assert (live.paid, texts(live.seen)) == ([1], ["paid 1", "paid by hand"])


@pytest.mark.parametrize("kind", ["async", "sync"])
async def test_a_childs_tool_that_lingers_starts_no_step(world, kind):
    reached, release, ended = (threading.Event() for _ in range(3))

    async def paying():
        return world.pay(1)

    @tool(context=True, idempotent=True)
    async def step(tool_context):
        reached.set()
        await asyncio.to_thread(release.wait, 30)
        await tool_context.once("pay", paying) if kind == "async" else tool_context.once("pay", lambda: world.pay(1))

    def body(tool_context):
        try:
            agent("child", tool_call("step"), tools=[step])("go")
        finally:
            ended.set()

    yes = answer(working(world, body, [RequireApproval("work")]), True)
    await cancel_at(reached, world.top.invoke_async(yes))
    release.set()
    ended.wait(30)
    assert (world(yes).stop_reason, world.paid) == ("end_turn", [1])


@pytest.mark.parametrize("trouble", ["timeout", "hook"])
async def test_a_run_that_breaks_off_keeps_the_results_that_it_has(world, trouble):
    reached = asyncio.Event()

    async def stall(event: BeforeToolCallEvent):
        if event.tool_use["input"]["amount"] == 2:
            reached.set()
            assert trouble == "timeout"
            await asyncio.Event().wait()

    world._build = lambda **options: agent(
        "top", [pay(1), pay(2)], tools=[world.pay], hooks=[stall], tool_executor=SequentialToolExecutor(), **options
    )
    call = asyncio.ensure_future(world.top.invoke_async("go"))
    await reached.wait()
    if trouble == "timeout":
        call.cancel()
    await asyncio.gather(call, return_exceptions=True)
    await world.top.invoke_async()
    assert (world.paid, texts(world.top.messages)) == ([1], ["paid 1", "Tool was interrupted."])
